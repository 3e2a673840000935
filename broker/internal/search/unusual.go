package search

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// One careless write among hundreds of sound ones comes from another place in the code, and that
// shows: in its words, headers or size, in its acks, or in a producer that writes little else.

// maxUnusual bounds the unusual writes of one role.
const maxUnusual = 12

// class is the records of one role that have the same traits.
type class struct {
	traits []string
	count  int
	// first is the stream of its first record, and record is that one's number there.
	first  *stream
	record int
	use    use
	// distance says how far its traits are from those of the role's other records.
	distance float64
	// strength is 1 for a class that is rare or far from the others, and less for one that may only be another value of a field.
	strength float64
	// settings are its producer's, and ownSettings says that it is the first class with those.
	settings    string
	ownSettings bool
	step        Step
}

// unusualWrites returns the classes, but for that of the role's first record, with the most unusual first.
func (b *baseline) unusualWrites(streams []*stream, kind *Kind) []*class {
	classes := b.classify(streams, kind)
	if len(classes) < 2 {
		return nil
	}
	total, having := 0, map[string]int{}
	for _, c := range classes {
		total += c.count
		for _, trait := range c.traits {
			having[trait] += c.count
		}
	}
	usual := 0.0
	for _, trait := range slices.Sorted(maps.Keys(having)) {
		usual += float64(having[trait]) / float64(total)
	}
	const far, few = 4, 20 // traits, and a twentieth of the records
	seen := map[string]bool{}
	for _, c := range classes {
		c.distance, c.strength = usual, 1
		for _, trait := range c.traits {
			c.distance += 1 - 2*float64(having[trait])/float64(total)
		}
		if c.distance < far && c.count > 1 && c.count*few > total {
			c.strength = 0.5
		}
		c.ownSettings, seen[c.settings] = !seen[c.settings], true
		if c.ownSettings {
			c.distance += maxTraits
		}
	}
	classes = classes[1:]
	slices.SortStableFunc(classes, func(x, y *class) int { return cmp.Compare(y.distance, x.distance) })
	classes = classes[:min(len(classes), maxUnusual)]
	for _, c := range classes {
		c.step = c.selector(having)
	}
	return classes
}

// classify returns the classes in the order of their first records.
func (b *baseline) classify(streams []*stream, kind *Kind) (classes []*class) {
	known := map[string]*class{}
	for _, s := range streams {
		uses := s.fitting(kind)
		total, byProducer := 0, map[[2]int64]int{}
		for _, u := range uses {
			total += u.Records
			byProducer[u.producer()] += u.Records
		}
		record := 0
		for _, u := range uses {
			const few = 20 // a producer with under a twentieth of the stream's records
			form := fmt.Sprint(" acks ", u.Acks, u.Producer >= 0, u.Transaction != "")
			share := fmt.Sprint(" few ", byProducer[u.producer()]*few < total)
			for i, shape := range u.Shapes {
				traits := slices.DeleteFunc(slices.Clone(s.trace.Shapes[shape]), func(trait string) bool { return !b.traits[trait] })
				traits = append(traits, form, share)
				id := strings.Join(traits, "\n")
				if known[id] == nil {
					known[id] = &class{traits: traits, settings: form, first: s, record: record + i + 1, use: u}
					classes = append(classes, known[id])
				}
				known[id].count++
			}
			record += u.Records
		}
	}
	return classes
}

// producer tells producers with one client id apart.
func (u use) producer() [2]int64 {
	if u.Producer >= 0 {
		return [2]int64{u.Producer, 0}
	}
	return [2]int64{-1, u.Conn}
}

// selector prefers a word that only the class has to its position, which another order of writes would change.
func (c *class) selector(having map[string]int) Step {
	s := c.first.selector
	for _, trait := range c.traits {
		if having[trait] == c.count && trait[0] != ' ' && len(trait) > len(s.Contains) && !partOfAnother(trait, having) {
			s.Contains = trait
		}
	}
	if s.Contains == "" {
		return c.first.at(c.record)
	}
	return s
}

func partOfAnother(word string, words map[string]int) bool {
	for other := range words {
		if other != word && strings.Contains(other, word) {
			return true
		}
	}
	return false
}
