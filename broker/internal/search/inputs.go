package search

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// A broker is not told which record a write was made from. These rules find the
// records that it may have been, and say that its input is committed only if all are.

const (
	// maxInputs bounds the records of one partition that are looked at, and maxTracked the partitions and topics.
	maxInputs  = 5000
	maxTracked = 10_000
	// rare is the most inputs that may share an id, other than a key, for it to identify them.
	rare = 3
)

// Commit is a group's committed offset.
type Commit struct {
	Group, Topic string
	Partition    int32
	Offset       int64
}

// Range is the offsets of a partition that clients may have fetched.
type Range struct {
	Topic      string
	Partition  int32
	From, UpTo int64
}

// Input is a record in a Range.
type Input struct {
	Record
	Topic     string
	Partition int32
	Offset    int64
}

type partition struct {
	topic string
	index int32
}

// source is an offset that must be committed for a write's input to be.
type source struct {
	partition
	offset int64
}

type inputs struct {
	fetched map[partition]Range
	// firstRead and firstWritten number the topics' first fetches and writes.
	firstRead, firstWritten map[string]int
	ticks                   int
	// committed is by topic and group. A group that only reads the topic has an empty entry.
	committed map[string]map[string]map[int32]int64
}

func (in *inputs) note(first *map[string]int, topic string) {
	if *first == nil {
		*first = map[string]int{}
	}
	if (*first)[topic] == 0 && len(*first) < maxTracked {
		in.ticks++
		(*first)[topic] = in.ticks
	}
}

func (in *inputs) written(topic string) { in.note(&in.firstWritten, topic) }

// Fetched takes note that a client was given records.
func (l *Ledger) Fetched(r Range) {
	in, p := &l.inputs, partition{r.Topic, r.Partition}
	in.note(&in.firstRead, r.Topic)
	if old, known := in.fetched[p]; known {
		r.From, r.UpTo = min(r.From, old.From), max(r.UpTo, old.UpTo)
	} else if len(in.fetched) == maxTracked {
		return
	} else if in.fetched == nil {
		in.fetched = map[partition]Range{}
	}
	in.fetched[p] = r
}

// Reads takes note that a group consumes a topic.
func (l *Ledger) Reads(group, topic string) {
	in := &l.inputs
	if in.committed == nil {
		in.committed = map[string]map[string]map[int32]int64{}
	}
	if in.committed[topic] == nil && len(in.committed) < maxTracked {
		in.committed[topic] = map[string]map[int32]int64{}
	}
	if groups := in.committed[topic]; groups != nil && groups[group] == nil && len(groups) < maxTracked {
		groups[group] = map[int32]int64{}
	}
}

func (in *inputs) commit(c Commit) {
	if offsets := in.committed[c.Topic][c.Group]; offsets != nil {
		offsets[c.Partition] = c.Offset
	}
}

// Reset takes note that the cluster is empty again, so that its offsets mean other records from now on.
func (l *Ledger) Reset() {
	for _, r := range l.refused {
		r.Input, r.sources = cmp.Or(r.Input, l.inputs.committedSource(r.sources, r.Topic)), nil
	}
	l.inputs, l.open = inputs{}, nil
}

// Ranges returns the records from which a write to a topic may have been made: those of
// the topics that a group reads, and that were read before that topic was first written.
func (l *Ledger) Ranges(output string) (ranges []Range) {
	in := &l.inputs
	for _, r := range in.fetched {
		if written := in.firstWritten[output]; r.Topic != output && len(in.committed[r.Topic]) > 0 && (written == 0 || in.firstRead[r.Topic] < written) {
			r.From = max(r.From, r.UpTo-maxInputs)
			ranges = append(ranges, r)
		}
	}
	sorting.Sort(ranges, func(a, b Range) int {
		return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(a.Partition, b.Partition))
	})
	return ranges
}

// inputIndex finds inputs by their keys and ids.
type inputIndex struct {
	byKey, byID map[string][]source
	last        map[partition]int64
}

func indexInputs(fetched []Input) inputIndex {
	index := inputIndex{map[string][]source{}, map[string][]source{}, map[partition]int64{}}
	for _, in := range fetched {
		s := source{partition{in.Topic, in.Partition}, in.Offset}
		index.last[s.partition] = in.Offset
		if in.Key != "" {
			index.byKey[in.Key] = append(index.byKey[in.Key], s)
		}
		for _, id := range in.identifiers() {
			index.byID[id] = append(index.byID[id], s)
		}
	}
	return index
}

// sourcesOf returns the inputs that share a rare id with a record, or else its key. If none
// does, it returns the last record of each partition that has some which are not yet committed.
func (in *inputs) sourcesOf(r Record, output string, index inputIndex) (sources []source) {
	for _, id := range r.identifiers() {
		if sharing := index.byID[id]; len(sharing) <= rare && slices.ContainsFunc([]byte(id), isDigit) {
			sources = append(sources, sharing...)
		}
	}
	sources = append(sources, index.byKey[r.Key]...)
	if len(sources) > 0 {
		return sources
	}
	for _, p := range sorting.Sorted(maps.Keys(index.last), func(a, b partition) int { return cmp.Or(cmp.Compare(a.topic, b.topic), cmp.Compare(a.index, b.index)) }) {
		if s := (source{p, index.last[p]}); in.committedSource([]source{s}, output) == nil {
			sources = append(sources, s)
		}
	}
	return sources
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

// committedSource returns a commit of the first source, if every group that reads them has committed them all.
// A group that reads the output too is not the writer's.
func (in *inputs) committedSource(sources []source, output string) (first *Commit) {
	for _, s := range sources {
		groups := in.committed[s.topic]
		for _, group := range slices.Sorted(maps.Keys(groups)) {
			offset := groups[group][s.index]
			if offset <= s.offset || in.committed[output][group] != nil {
				return nil
			}
			first = cmp.Or(first, &Commit{group, s.topic, s.index, offset})
		}
	}
	return first
}
