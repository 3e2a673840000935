package view

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

const (
	// maxBatchesAtOnce bounds one step under the lock.
	maxBatchesAtOnce = 256
	// maxOpenBytes bounds the batches that are decompressed at a time. Past it, a batch is read
	// to its end before any other, even if their timestamps overlap.
	maxOpenBytes = 64 << 20
	recordBytes  = 100
)

// merge reads a topic's partitions as one sequence, in either direction: each partition in the order of its
// offsets, and between them by timestamp. It opens a batch only when its header says that it may be next.
type merge struct {
	runner     *core.Runner
	topic      *replication.Topic
	search     search
	forward    bool
	hasSchemas bool
	leaderless []int32
	// recordsBehind says that there are offsets in the other direction.
	recordsBehind bool

	// offsets divides each partition into what has been read and what has not.
	offsets   []int64
	sources   sourceHeap
	openBytes int
}

// stored is a record with its place.
type stored struct {
	log.Record
	partition    int32
	transaction  string
	unreplicated bool
}

// source is what remains to be read of one partition, in the order of reading.
type source struct {
	partition  *replication.Partition
	start, end int64
	batches    []markedBatch
	nextCount  int          // of batches to take from the log
	records    []log.Record // of batches[0], once that is open
	openBytes  int
	urgent     bool
	// The source with the lowest rank is read next.
	rank [2]int64
}

func newMerge(state *core.Core, runner *core.Runner, t *replication.Topic, q RecordsQuery, s search) (*merge, error) {
	partitions := t.Partitions
	m := &merge{
		runner: runner, topic: t, search: s, forward: q.After != "" || q.Oldest || q.Offset != nil,
		leaderless: []int32{}, offsets: make([]int64, len(partitions)),
	}
	cursor := cmp.Or(q.Before, q.After)
	if cursor != "" {
		if err := decodeCursor(cursor, t, m.offsets); err != nil {
			return nil, err
		}
	}
	if q.Partition != nil {
		partitions = partitions[*q.Partition:][:1]
	}
	if q.Offset != nil {
		m.offsets[*q.Partition] = max(*q.Offset, 0)
	}
	for _, p := range partitions {
		state.Spend(core.ItemCost)
		if p.LeaderLog() == nil {
			m.leaderless = append(m.leaderless, p.Index)
		} else {
			m.add(state, p, cursor == "" && !m.forward)
		}
	}
	heap.Init(&m.sources)
	return m, nil
}

func (m *merge) add(state *core.Core, p *replication.Partition, atEnd bool) {
	l, offset := p.LeaderLog(), &m.offsets[p.Index]
	s := &source{partition: p, start: l.StartOffset(), end: l.EndOffset(), nextCount: 1}
	if m.search.Committed {
		s.end = max(l.LastStableOffset(), s.start)
	}
	if atEnd {
		*offset = s.end
	}
	*offset = min(max(*offset, s.start), s.end)
	m.recordsBehind = m.recordsBehind || m.forward && *offset > s.start || !m.forward && *offset < s.end
	m.takeBatches(state, s)
	if len(s.batches) > 0 {
		m.setRank(s)
		m.sources = append(m.sources, s)
	}
}

func (m *merge) cursor() string { return encodeCursor(m.topic, m.offsets) }

// peek returns the next record, and stays before it.
func (m *merge) peek() (r stored, found bool) {
	for len(m.sources) > 0 {
		s := m.sources[0]
		b := s.batches[0]
		if len(s.records) > 0 {
			return stored{s.records[0], s.partition.Index, b.transaction, s.records[0].Offset >= b.highWatermark}, true
		}
		if !m.search.skips(b) {
			m.openBatch(s)
		}
		m.reorder(s)
	}
	return stored{}, false
}

// advance passes the record that peek has returned.
func (m *merge) advance() {
	s := m.sources[0]
	m.pass(s, s.records[0].Offset, s.records[0].Offset)
	s.records = s.records[1:]
	m.reorder(s)
}

func (m *merge) pass(s *source, firstOffset, lastOffset int64) {
	if m.forward {
		m.offsets[s.partition.Index] = lastOffset + 1
	} else {
		m.offsets[s.partition.Index] = firstOffset
	}
}

// unread returns the offsets that remain.
func (m *merge) unread(s *source) (from, upTo int64) {
	if m.forward {
		return m.offsets[s.partition.Index], s.end
	}
	return s.start, m.offsets[s.partition.Index]
}

func (m *merge) openBatch(s *source) {
	from, upTo := m.unread(s)
	s.records = make([]log.Record, 0, s.batches[0].Header().Count)
	for r := range s.batches[0].Records() {
		s.openBytes += recordBytes + len(r.Key) + len(r.Value)
		if from <= r.Offset && r.Offset < upTo {
			s.records = append(s.records, r)
		}
	}
	if !m.forward {
		slices.Reverse(s.records)
	}
	m.openBytes += s.openBytes
	s.urgent = m.openBytes > maxOpenBytes
}

// reorder follows a change to the first source. If that has no open record, it moves on to its next batch.
func (m *merge) reorder(s *source) {
	if len(s.records) == 0 {
		m.pass(s, s.batches[0].BaseOffset(), s.batches[0].LastOffset())
		m.openBytes -= s.openBytes
		s.batches, s.records, s.openBytes, s.urgent = s.batches[1:], nil, 0, false
	}
	if from, upTo := m.unread(s); len(s.batches) == 0 && from < upTo {
		m.runner.Run(func(state *core.Core) { m.takeBatches(state, s) })
	}
	if len(s.batches) == 0 {
		heap.Pop(&m.sources)
		return
	}
	m.setRank(s)
	heap.Fix(&m.sources, 0)
}

func (m *merge) takeBatches(state *core.Core, s *source) {
	l := s.partition.LeaderLog()
	if l == nil {
		return // the topic's version has changed, so the page will ask again
	}
	s.start = max(s.start, l.StartOffset())
	from, upTo := m.unread(s)
	switch {
	case from >= upTo:
	case m.forward:
		s.batches = batchesFrom(state, l, from, upTo, s.nextCount)
	default:
		s.batches = batchesBefore(state, l, from, upTo, s.nextCount)
	}
	s.nextCount = min(4*s.nextCount, maxBatchesAtOnce)
}

func (m *merge) setRank(s *source) {
	b := s.batches[0]
	timestamp := b.maxTimestamp()
	if len(s.records) > 0 {
		timestamp = s.records[0].Timestamp
	} else if m.forward {
		timestamp = min(timestamp, b.Header().BaseTimestamp)
	}
	switch {
	case s.urgent:
		s.rank = [2]int64{math.MinInt64}
	case m.forward:
		s.rank = [2]int64{timestamp, int64(s.partition.Index)}
	default:
		s.rank = [2]int64{^timestamp, -int64(s.partition.Index)}
	}
}

type sourceHeap []*source

func (h sourceHeap) Len() int           { return len(h) }
func (h sourceHeap) Less(i, j int) bool { return slices.Compare(h[i].rank[:], h[j].rank[:]) < 0 }
func (h sourceHeap) Swap(i, j int)      { h[i], h[j] = h[j], h[i] }
func (h *sourceHeap) Push(s any)        { *h = append(*h, s.(*source)) }

func (h *sourceHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
