package search

import (
	"fmt"
	"hash/maphash"
	"math/bits"
	"slices"
	"strings"
)

const (
	// maxText is how much of a key, a value or the headers is looked at.
	maxText   = 2048
	maxTraits = 64
)

// Record is the start of a record's text, and a hash of all its key and value.
type Record struct {
	Key, Value, Headers string
	size                int
	sum                 uint64
}

var hashSeed = maphash.MakeSeed()

// NewRecord copies what it keeps.
func NewRecord(key, value, headers []byte) Record {
	clip := func(b []byte) string { return string(b[:min(len(b), maxText)]) }
	return Record{
		Key: clip(key), Value: clip(value), Headers: clip(headers), size: len(value),
		sum: maphash.Bytes(hashSeed, key)*31 + maphash.Bytes(hashSeed, value),
	}
}

func (r Record) contains(text string) bool {
	return strings.Contains(r.Key, text) || strings.Contains(r.Value, text) || strings.Contains(r.Headers, text)
}

// String is short enough for a sentence.
func (r Record) String() string {
	if r.Key == "" {
		return fmt.Sprintf("value %.60q", r.Value)
	}
	return fmt.Sprintf("key %.40q", r.Key)
}

var (
	alphanumeric = lazyRegexp(`[\pL\pN]+`)
	word         = lazyRegexp(`^(\pL{3,40})\pN*$`)
	hexadecimal  = lazyRegexp(`^[0-9a-fA-F]{4,}$`)
)

// Traits returns what the records of one place in the code have in common: their words, in
// order, and facts about their form, which begin with a space.
func (r Record) Traits() []string {
	traits := []string{fmt.Sprint(" size ", bits.Len(uint(r.size))/3), fmt.Sprint(" keyed ", r.Key != "")}
	for _, token := range alphanumeric().FindAllString(r.Headers+" "+r.Key+" "+r.Value, 4*maxTraits) {
		if m := word().FindStringSubmatch(token); m != nil && !hexadecimal().MatchString(token) && len(traits) < maxTraits {
			traits = append(traits, m[1])
		}
	}
	slices.Sort(traits)
	return slices.Compact(traits)
}

var identifier = lazyRegexp(`[\pL\pN][\pL\pN_-]*`)

// identifiers returns the pieces of a record that could be ids, which an output is likely to share with its input.
func (r Record) identifiers() (ids []string) {
	for _, id := range identifier().FindAllString(r.Key+" "+r.Value, maxTraits) {
		if len(id) >= 4 || id == r.Key {
			ids = append(ids, strings.ToLower(id))
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// resembles reports whether r may be a lost record, written again in another form.
func (r Record) resembles(lost Record) bool {
	const telling = 4 // a shorter text is in many records by chance
	return lost.Key != "" && r.Key == lost.Key || r.Value == lost.Value ||
		len(lost.Key) >= telling && r.contains(lost.Key) ||
		len(lost.Value) >= telling && strings.Contains(strings.ReplaceAll(r.Value, `\`, ""), lost.Value)
}
