package search

import (
	"strings"
)

// roles turns the names of one calm run into patterns that hold in any run, by comparing them with those of a second.
type roles struct {
	again map[string]bool // the second run's names
	// others are the second run's names that the first lacks.
	others   []string
	patterns map[string]string
}

// maxCompared bounds the names that a random one is compared with.
const maxCompared = 500

func newRoles(first, second []string) *roles {
	r := &roles{again: map[string]bool{}, patterns: map[string]string{}}
	inFirst := map[string]bool{}
	for _, name := range first {
		inFirst[name] = true
	}
	for _, name := range second {
		if !inFirst[name] && !r.again[name] && len(r.others) < maxCompared {
			r.others = append(r.others, name)
		}
		r.again[name] = true
	}
	return r
}

var (
	// timestamp is in a name that two runs may share, and a later run will not.
	timestamp = lazyRegexp(`\d{8,}|\d{4}-\d\d-\d\d`)
	piece     = lazyRegexp(`\pL+|\pN+|[^\pL\pN]`)
	// token is text between separators.
	token    = lazyRegexp(`[\pL\pN]+|[^\pL\pN]`)
	numbered = lazyRegexp(`[\pL\pN]*\pN[\pL\pN]*`)
	stars    = lazyRegexp(`\*([^\pL\pN]*\*)+`)
	digits   = lazyRegexp(`\pN+`)
)

// pattern returns a name that repeats as it is, and for any other the words that it shares with its counterpart.
func (r *roles) pattern(name string) string {
	if r.again[name] || name == "" {
		return timestamp().ReplaceAllString(name, "*")
	}
	if known, ok := r.patterns[name]; ok {
		return known
	}
	best := "*"
	for _, other := range r.others {
		if p := common(name, other); literalLength(p) > literalLength(best) {
			best = p
		}
	}
	r.patterns[name] = best
	return best
}

func literalLength(pattern string) int { return len(pattern) - strings.Count(pattern, "*") }

// common returns the pattern of two names. A number in a random name is never kept, since it may be equal by chance.
func common(a, b string) string {
	as, bs := token().FindAllString(a, -1), token().FindAllString(b, -1)
	start, end := 0, 0
	for start < min(len(as), len(bs)) && as[start] == bs[start] {
		start++
	}
	for start+end < min(len(as), len(bs)) && as[len(as)-1-end] == bs[len(bs)-1-end] {
		end++
	}
	middle := "*"
	if start < min(len(as), len(bs)) {
		middle = commonWord(as[start], bs[start]) + "*"
	}
	pattern := strings.Join(as[:start], "") + middle + strings.Join(as[len(as)-end:], "")
	return stars().ReplaceAllString(numbered().ReplaceAllString(pattern, "*"), "*")
}

// commonWord returns the word with which two tokens such as orders17 and orders42 begin.
func commonWord(a, b string) string {
	if first := piece().FindString(a); first == piece().FindString(b) && word().MatchString(first) && !hexadecimal().MatchString(first) {
		return first
	}
	return ""
}

// family is what the numbered names of one role share, as producer-1 and producer-2 do.
func family(pattern string) string { return digits().ReplaceAllString(pattern, "*") }
