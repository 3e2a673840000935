package view

import (
	"encoding/binary"
	"slices"
	"sort"
	"sync"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/log"
)

// The states of a transaction.
const (
	committed = "committed"
	aborted   = "aborted"
	open      = "open"
)

// markedBatch is a batch with what its log knew of it. A batch never changes, so it is read without the lock.
type markedBatch struct {
	*log.Batch
	transaction   string
	highWatermark int64
}

func (b markedBatch) maxTimestamp() int64 {
	const position = 35 // in the header of Kafka's record batch
	return int64(binary.BigEndian.Uint64(b.Bytes()[position:]))
}

// batchesFrom returns up to n batches that hold the offsets from from to before upTo, the oldest first.
func batchesFrom(state *core.Core, l *log.Log, from, upTo int64, n int) (batches []markedBatch) {
	producers := sync.OnceValue(l.Producers)
	for b := range l.Batches(from, l.EndOffset()) {
		if len(batches) == n || b.BaseOffset() >= upTo {
			break
		}
		batches = append(batches, markedBatch{b, transactionOf(l, b, producers), l.HighWatermark()})
	}
	state.Spend(4 * core.ItemCost) // not in the loop, during which the log must not change
	return batches
}

// batchesBefore returns up to n such batches, the newest first.
func batchesBefore(state *core.Core, l *log.Log, from, upTo int64, n int) []markedBatch {
	// Compaction leaves gaps, so an offset says nothing of how many batches follow it.
	upTo = min(upTo, l.EndOffset())
	from += int64(sort.Search(int(max(upTo-from, 0)), func(i int) bool { return l.OffsetAfter(from+int64(i), n) >= upTo }))
	batches := batchesFrom(state, l, from, upTo, n)
	slices.Reverse(batches)
	return batches
}

func transactionOf(l *log.Log, b *log.Batch, producers func() []log.ProducerInfo) string {
	h, offset := b.Header(), b.LastOffset()
	isAborted := func(t log.AbortedTxn) bool { return t.ProducerID == h.ProducerID }
	isOpen := func(p log.ProducerInfo) bool {
		return p.ID == h.ProducerID && p.TransactionStart >= 0 && p.TransactionStart <= offset
	}
	switch {
	case !h.Transactional || h.Control:
		return ""
	case slices.ContainsFunc(l.Aborted(offset, offset+1), isAborted):
		return aborted
	case offset >= l.LastStableOffset() && slices.ContainsFunc(producers(), isOpen):
		return open
	}
	return committed
}
