package snapshot

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"iter"
	"math"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/log"
)

// A page holds a run of a partition's batches, each once, in order of last offset: a count, a
// row of varints for each batch, then the batches as Kafka stores them. A replica has each batch
// whose last offset is from its start up to its end, unless the batch's row excludes its broker.
// So a page stays as it is while followers catch up and while retention moves a start.

// pageBytes is where a page ends. A page is one allocation once it is read, and a data directory rewrites whole pages.
const pageBytes = 512 << 10

// Extent says which batches a page holds.
type Extent struct {
	// First and Last are the last offsets of its first and last batch. First numbers the page's frame.
	First, Last int64
	Bytes       int64
}

// Pager encodes partitions and their pages, reusing its memory. The zero value is ready.
type Pager struct {
	extent   Extent
	batches  [][]byte
	previous log.DurableBatch
	rows     []byte
	value    []byte
	cursors  []cursor
	state    bytes.Buffer
}

// Partition returns the value of a partition's frame, which is valid until the next call. It sorts what was exported in no order.
func (g *Pager) Partition(p *Captured) []byte {
	byID := func(a, b log.DurableProducer) int { return cmp.Compare(a.ID, b.ID) }
	for _, r := range p.State.Replicas {
		sorting.Sort(r.Log.Producers, byID)
		for _, s := range r.Log.ProducerSnapshots {
			sorting.Sort(s.Producers, byID)
		}
	}
	g.state.Reset()
	return encodeIn(&g.state, &p.State)
}

// Pages yields the pages of a partition's captured batches. A page also ends before each of
// the sorted offsets in cuts. A value is valid until the next is yielded.
func (g *Pager) Pages(p *Captured, cuts []int64) iter.Seq2[Extent, []byte] {
	return func(yield func(Extent, []byte) bool) {
		for b, excluded := range g.distinctBatches(p) {
			last := b.LastOffset()
			full := g.extent.Bytes >= pageBytes && last > g.extent.Last
			for len(cuts) > 0 && cuts[0] <= last {
				full, cuts = true, cuts[1:]
			}
			if full && len(g.batches) > 0 && !yield(g.finish()) {
				return
			}
			g.add(b.Export(), last, excluded)
		}
		if len(g.batches) > 0 {
			yield(g.finish())
		}
	}
}

func (g *Pager) add(b log.DurableBatch, last int64, excluded []int32) {
	if len(g.batches) == 0 {
		g.extent.First = last
	}
	g.extent.Last = last
	g.extent.Bytes += int64(len(b.Data))
	for _, n := range [...]int64{
		int64(len(b.Data)), int64(int32(b.Serial - g.previous.Serial)), int64(b.Skew - g.previous.Skew), b.Horizon - g.previous.Horizon, int64(len(excluded)),
	} {
		g.rows = binary.AppendVarint(g.rows, n)
	}
	for _, broker := range excluded {
		g.rows = binary.AppendVarint(g.rows, int64(broker))
	}
	g.batches, g.previous = append(g.batches, b.Data), b
}

func (g *Pager) finish() (Extent, []byte) {
	extent, value := g.extent, append(binary.AppendVarint(g.value[:0], int64(len(g.batches))), g.rows...)
	for _, data := range g.batches {
		value = append(value, data...)
	}
	clear(g.batches)
	g.extent, g.previous, g.batches, g.rows, g.value = Extent{}, log.DurableBatch{}, g.batches[:0], g.rows[:0], value
	return extent, value
}

// distinctBatches merges the replicas' lists. With each batch it yields the brokers whose
// logs span its last offset and yet lack it, in order, as after a compaction or an election that they missed.
func (g *Pager) distinctBatches(p *Captured) iter.Seq2[*log.Batch, []int32] {
	return func(yield func(*log.Batch, []int32) bool) {
		g.cursors = g.cursors[:0]
		for _, l := range p.Logs {
			g.cursors = append(g.cursors, cursor{runs: l.runs})
		}
		p.merge(g.cursors, yield)
		clear(g.cursors)
	}
}

func (p *Captured) merge(rest []cursor, yield func(*log.Batch, []int32) bool) {
	for i := range rest {
		for rest[i].first() != nil && rest[i].first().LastOffset() < p.State.Replicas[i].Log.Start {
			rest[i].dropFirst()
		}
	}
	var excluded []int32
	for {
		var next *log.Batch
		for i := range rest {
			if b := rest[i].first(); b != nil && b != next && (next == nil || b.LastOffset() < next.LastOffset()) {
				next = b
			}
		}
		if next == nil {
			return
		}
		excluded = excluded[:0]
		for i := range rest {
			if r, b := &p.State.Replicas[i], rest[i].first(); b != nil && same(b, next) {
				rest[i].dropFirst()
			} else if spans(&r.Log, next.LastOffset()) {
				excluded = append(excluded, r.Broker)
			}
		}
		slices.Sort(excluded)
		if !yield(next, excluded) {
			return
		}
	}
}

// A cursor reads a CapturedLog.
type cursor struct {
	runs [][]*log.Batch
	next int // in the first run
}

// first returns the next batch, or nil.
func (c *cursor) first() *log.Batch {
	if len(c.runs) == 0 {
		return nil
	}
	return c.runs[0][c.next]
}

func (c *cursor) dropFirst() {
	c.next++
	if c.next == len(c.runs[0]) {
		c.runs, c.next = c.runs[1:], 0
	}
}

func spans(l *log.Durable, offset int64) bool { return l.Start <= offset && offset < l.End }

// same also holds for a batch and its copy, which repacking may have made between two steps of a capture.
func same(a, b *log.Batch) bool {
	if a == b {
		return true
	}
	x, y := a.Export(), b.Export()
	return x.Serial == y.Serial && x.Skew == y.Skew && x.Horizon == y.Horizon && bytes.Equal(x.Data, y.Data)
}

// decodePage returns a page's batches, which use its memory, and notes the brokers that each excludes.
func decodePage(value []byte, exclusions map[*log.Batch][]int32) ([]*log.Batch, error) {
	const smallestRow = 5
	rest, malformed := value, false
	next := func(least, most int64) int64 {
		n, size := binary.Varint(rest)
		if size <= 0 || n < least || n > most {
			malformed = true
			return 0
		}
		rest = rest[size:]
		return n
	}
	batches := make([]log.DurableBatch, next(1, int64(len(value)/smallestRow)))
	lengths := make([]int64, len(batches))
	excluded := map[int][]int32{}
	var b log.DurableBatch
	for i := 0; i < len(batches) && !malformed; i++ {
		lengths[i] = next(0, int64(len(value)))
		b.Serial += uint32(next(math.MinInt32, math.MaxInt32))
		b.Skew += time.Duration(next(math.MinInt64, math.MaxInt64))
		b.Horizon += next(math.MinInt64, math.MaxInt64)
		for range next(0, int64(len(rest))) {
			excluded[i] = append(excluded[i], int32(next(0, math.MaxInt32)))
		}
		batches[i] = b
	}
	for i, n := range lengths {
		malformed = malformed || n > int64(len(rest))
		if !malformed {
			batches[i].Data, rest = rest[:n:n], rest[n:]
		}
	}
	if malformed || len(rest) > 0 {
		return nil, damaged("a page is malformed")
	}
	restored, err := log.RestoreBatches(value, batches)
	if err != nil {
		return nil, damaged("%v", err)
	}
	for i, brokers := range excluded {
		exclusions[restored[i]] = brokers
	}
	return restored, nil
}
