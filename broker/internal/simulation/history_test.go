package simulation

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

type outcome int

const (
	undecided outcome = iota
	committed
	aborted
)

func (o outcome) String() string { return [...]string{"undecided", "committed", "aborted"}[o] }

// record is one offset of a log.
type record struct {
	offset        int64
	leaderEpoch   int32
	producer      int64
	transactional bool
	marker        outcome // undecided unless it is a marker
	writer        string
	number        uint64
}

// decode reads whole batches, and leaves a last one that is cut short.
func decode(b []byte) (records []record) {
	for batch := (kmsg.RecordBatch{}); len(b) > 0 && batch.ReadFrom(b) == nil; b = b[12+batch.Length:] {
		for rest := batch.Records; len(rest) > 0; {
			var r kmsg.Record
			must(r.ReadFrom(rest))
			length, n := binary.Varint(rest)
			rest = rest[n+int(length):]
			out := record{offset: batch.FirstOffset + int64(r.OffsetDelta), leaderEpoch: batch.PartitionLeaderEpoch, producer: batch.ProducerID}
			if batch.Attributes&controlBit != 0 {
				out.marker = []outcome{aborted, committed}[r.Key[3]]
			} else if len(r.Value) >= 8 {
				out.transactional = batch.Attributes&transactionalBit != 0
				out.writer, out.number = string(r.Key), binary.BigEndian.Uint64(r.Value)
			}
			records = append(records, out)
		}
	}
	return records
}

// history is all that was ever below one partition's high watermark. It only grows,
// except at an election that loses records on Kafka too.
type history struct {
	topicPartition
	committed []record // by offset
	batches   [][]byte // for each offset, a copy of its batch
	losses    int      // elections that were free to lose records
	atRisk    bool     // there was one since the last look

	leader, lastLeader int32              // 0 for none
	emptied            map[int32]bool     // brokers that lost their disk, and have not caught up
	agreed             map[*log.Log]int64 // how far each log has been compared

	// formerLeader led at the last look. What it has committed since, the new leader may not know to be committed.
	formerLeader int32

	// unmarked lists the transactional ids that ended a transaction while the partition had no
	// leader. Kafka skips that marker, so the records hang or share the next transaction's outcome.
	// checker.forgotten adds to it.
	unmarked      []string
	readCommitted []transactionalRead // since the last loss
}

// transactionalRead is a record that a read_committed consumer took, or skipped as aborted.
type transactionalRead struct {
	offset  int64
	skipped bool
}

// elected notes a new leader, or 0 for none. Kafka may lose records in two ways only:
// by an unclean election that the topic allows, or when the partition waits for its last
// leader and that comes back without its disk.
func (h *history) elected(broker int32, unclean bool) {
	if (unclean && h.topic == riskyTopic) || (h.leader == 0 && broker == h.lastLeader && h.emptied[broker]) {
		h.losses++
		h.atRisk, h.readCommitted = true, nil
	}
	if h.formerLeader == 0 {
		h.formerLeader = h.leader
	}
	h.leader = broker
	if broker != 0 {
		h.lastLeader = broker
	}
	clear(h.agreed)
}

// agreesUpTo returns how far a log has the history's bytes.
func (h *history) agreesUpTo(l *log.Log) int64 {
	end := min(l.EndOffset(), int64(len(h.batches)))
	at := max(min(h.agreed[l], end)-1, 0)
	for b := range l.Batches(at, l.EndOffset()) {
		if at >= end || !bytes.Equal(b.Bytes(), h.batches[at]) {
			break
		}
		at = b.LastOffset() + 1
	}
	h.agreed[l] = at
	return at
}

// observe takes in what has been committed since the last look, and compares the replicas with it.
func (h *history) observe(w *world, p *replication.Partition, minISR int) {
	former := h.formerLeader
	h.formerLeader = 0
	if h.atRisk {
		h.atRisk, former = false, 0
		minISR = 1 // the new leader may bring back what was lost, with its old high watermark
		if kept := h.agreesUpTo(p.Replica(h.lastLeader).Log); kept < int64(len(h.committed)) {
			w.note("committed records lost")
			h.committed, h.batches = h.committed[:kept], h.batches[:kept]
			clear(h.agreed)
		}
	}
	before := len(h.committed)
	for _, id := range [...]int32{former, h.lastLeader} {
		if r := p.Replica(id); r != nil && !h.emptied[id] {
			h.extend(r.Log)
		}
	}
	end, holders := int64(len(h.committed)), 0
	for _, r := range p.Replicas() {
		id, agreed := r.Broker.ID, h.agreesUpTo(r.Log)
		switch {
		case agreed == end:
			holders++
			delete(h.emptied, id)
		case slices.Contains(p.ISR, id) || slices.Contains(p.ELR, id):
			violated("durability", "broker %d may lead %s, but has only %d of its %d committed records", id, h, agreed, end)
		case agreed < r.Log.HighWatermark() && h.losses == 0:
			violated("agreement", "broker %d differs at offset %d of %s, below its high watermark", id, agreed, h)
		}
	}
	if len(h.committed) > before && holders < minISR {
		violated("durability", "%s committed offset %d on %d replicas, where the minimum is %d", h, end-1, holders, minISR)
	}
}

func (h *history) extend(leader *log.Log) {
	if leader.HighWatermark() <= int64(len(h.committed)) {
		return
	}
	for b := range leader.Batches(int64(len(h.committed)), leader.HighWatermark()) {
		kept := bytes.Clone(b.Bytes())
		for _, r := range decode(kept) {
			if r.offset != int64(len(h.committed)) {
				violated("agreement", "%s has offset %d where %d should be", h, r.offset, len(h.committed))
			}
			h.checkOnce(r)
			h.committed, h.batches = append(h.committed, r), append(h.batches, kept)
		}
	}
}

func (h *history) checkOnce(r record) {
	if r.producer < 0 || r.marker != undecided {
		return
	}
	for _, earlier := range slices.Backward(h.committed) {
		if earlier.producer != r.producer || earlier.writer != r.writer {
			continue
		}
		if earlier.number >= r.number {
			violated("idempotence", "%s has %+v after %+v", h, r, earlier)
		}
		return
	}
}

// acknowledged checks an acks=all write that was told an offset.
func (h *history) acknowledged(b *pending, offset int64) {
	for number := b.first; number <= b.last; number, offset = number+1, offset+1 {
		if offset >= int64(len(h.committed)) || h.committed[offset].writer != b.writer || h.committed[offset].number != number {
			violated("durability", "record %d of %s was acknowledged at offset %d of %s, and is not committed there", number, b.writer, offset, h)
		}
	}
}

// wasRead checks a record that a consumer got from a position.
func (h *history) wasRead(r record, from position, highWatermark int64) {
	switch {
	case r.offset >= min(highWatermark, int64(len(h.committed))):
		violated("visibility", "offset %d of %s was read above the high watermark", r.offset, h)
	case r != h.committed[r.offset] || r.offset != from.offset:
		violated("visibility", "%+v was read from %s in place of %+v", r, h, h.committed[from.offset])
	case from.epoch >= 0 && from.epoch != h.committed[r.offset-1].leaderEpoch:
		violated("visibility", "a consumer read on at offset %d of %s, and was not told that its last record is gone", r.offset, h)
	}
}

// checkIsolation waits for the end of the run. As on Kafka, a restarted broker may show
// a transaction whose marker it has, before that marker is below the high watermark.
func (h *history) checkIsolation() {
	for _, read := range h.readCommitted {
		if got := h.outcomeAt(read.offset); got == undecided || read.skipped != (got == aborted) {
			violated("isolation", "offset %d of %s is %s, and a read_committed consumer got it (skipped: %t)", read.offset, h, got, read.skipped)
		}
	}
}

func (h *history) diverged(consumer string, offset int64) {
	if h.losses == 0 {
		violated("durability", "%s is told that %s no longer reaches offset %d", consumer, h, offset)
	}
}

// outcomeAt returns what the next marker of a transactional record's producer says.
func (h *history) outcomeAt(offset int64) outcome {
	for _, r := range h.committed[offset:] {
		if r.marker != undecided && r.producer == h.committed[offset].producer {
			return r.marker
		}
	}
	return undecided
}
