package audit

import (
	"fmt"
	"hash/crc64"
	"slices"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// Write is one valid batch that a client sent to one partition.
type Write struct {
	Client    Client
	Conn      int64
	Partition *replication.Partition
	Acks      int16
	Header    log.Header // as sent
	Batch     *log.Batch
	// Stored says that the log took the batch, or had it already, at Appended in Epoch.
	Stored   bool
	Appended log.Appended
	Epoch    int32
	// OutOfOrder says that the log refused the batch for its sequence.
	OutOfOrder bool
}

// An unackedBatch is a batch whose client was not told that it is stored, and so may send it again.
type unackedBatch struct {
	client Client
	conn   int64
	// The first record identifies the batch, since some clients add records to a retry.
	timestamp int64
	content   uint64
	sequence  sequence
	// refused says that an idempotent producer's retry got OUT_OF_ORDER_SEQUENCE_NUMBER.
	refused bool
	stored  position // its offset is -1 if it was not stored
	// newestConn is set while the answer is still to come. A client that gives up on it connects
	// anew, so an equal batch on a connection up to this one is another producer's.
	newestConn int64
	// laterBatches are batches of the same client that were stored since: the first on each connection.
	laterBatches []laterBatch
}

type laterBatch struct {
	conn int64
	position
}

// position is where a batch was stored, and in which leader epoch.
type position struct {
	offset int64
	epoch  int32
}

// precedes reports whether the batch is still in a log, or was until it was cleaned, and before offset.
func (p position) precedes(l *log.Log, offset int64) bool {
	return p.offset >= 0 && p.offset < offset && (p.offset < l.StartOffset() || l.EpochAt(p.offset) == p.epoch)
}

// sequence is how an idempotent producer numbered a batch. Its producerID is -1 for any other producer.
type sequence struct {
	producerID int64
	epoch      int16
	base       int32
}

func (w Write) sequence() sequence {
	return sequence{w.Header.ProducerID, w.Header.ProducerEpoch, w.Header.BaseSequence}
}

// follows reports whether s is a later batch of the same idempotent producer and epoch.
func (s sequence) follows(earlier sequence) bool {
	return s.producerID >= 0 && s.producerID == earlier.producerID && s.epoch == earlier.epoch && s.base > earlier.base
}

// sentBefore reports whether the batch's producer may have sent w after it.
func (d *unackedBatch) sentBefore(w Write) bool {
	if d.sequence.producerID >= 0 {
		return w.sequence().follows(d.sequence)
	}
	return d.client == w.Client && d.timestamp <= w.Header.BaseTimestamp
}

// Stored checks a batch at the moment that the log takes it.
func (a *Auditor) Stored(w Write) {
	p := w.Partition
	if w.Acks != -1 && p.Topic.Config.MinInsyncReplicas > 1 {
		a.report(Subject{Rule: weakDurability, Client: w.Client, Topic: p.Topic.Name, Partition: NoPartition}, func() Evidence {
			return Evidence{
				Message: fmt.Sprintf("%s writes to %s with acks=%d, first at offset %d of partition %d. The topic's min.insync.replicas=%d protects only writes with acks=all.",
					w.Client, p.Topic.Name, w.Acks, w.Appended.BaseOffset, p.Index, p.Topic.Config.MinInsyncReplicas),
				Fix: "Set acks=all on the producer.", Offsets: []int64{w.Appended.BaseOffset},
			}
		})
	}
	a.checkProducerPerRecord(w)
	state := a.partitions[p]
	if state == nil || len(state.unacked) == 0 || w.Header.Transactional {
		return
	}
	earlier := state.unacked
	if i := state.indexOfUnacked(w); i >= 0 {
		if !w.Appended.Duplicate {
			a.checkRetry(state.unacked[i], w)
		}
		state.unacked = slices.Delete(state.unacked, i, i+1)
		earlier = state.unacked[:i]
	}
	for _, d := range earlier {
		onThisConn := func(o laterBatch) bool { return o.conn == w.Conn }
		if !w.Appended.Duplicate && d.sentBefore(w) && !slices.ContainsFunc(d.laterBatches, onThisConn) {
			d.laterBatches = bounded(d.laterBatches, laterBatch{w.Conn, position{w.Appended.BaseOffset, w.Epoch}})
			a.remembered(Client{})
		}
	}
}

func (a *Auditor) checkRetry(d *unackedBatch, w Write) {
	p, again := w.Partition, w.Appended.BaseOffset
	if d.stored.precedes(p.LeaderLog(), again) {
		a.report(subject(duplicateWrite, w.Client, p), func() Evidence { return d.duplicated(w) })
		return
	}
	for _, o := range d.laterBatches {
		// Producers may share a client id, but not a connection.
		if (o.conn == d.conn || o.conn == w.Conn) && o.precedes(p.LeaderLog(), again) {
			a.report(subject(reorderedWrite, w.Client, p), func() Evidence { return reordered(w, o.offset) })
			return
		}
	}
}

const oneInFlight = "max.in.flight.requests.per.connection=1"

func (d *unackedBatch) duplicated(w Write) Evidence {
	first, again := d.stored.offset, w.Appended.BaseOffset
	e := Evidence{
		Message: fmt.Sprintf("%s got no acknowledgement for the batch at offset %d of %s and sent it again, so it is also at offset %d.", w.Client, first, w.Partition, again),
		Offsets: []int64{first, again},
	}
	switch {
	case w.Header.ProducerID < 0:
		e.Fix = "Set enable.idempotence=true on the producer, and leave retries to it."
	case w.sequence() == d.sequence:
		e.Message += " It is idempotent, but the broker had forgotten its producer id."
		e.Fix = "Keep producer.id.expiration.ms above delivery.timeout.ms, and give records a current timestamp."
	case d.refused:
		e.Message += " It is idempotent, but its retry was refused, so it resent the batch under a new epoch or producer id." +
			" As in Kafka, a broker that has restarted remembers only a producer's last batch, and refuses the retry of an earlier one."
		e.Fix = "Set " + oneInFlight + " on the producer, or use transactions, or have consumers drop duplicates."
	default:
		e.Message += " It is idempotent, but the second copy has a new epoch or producer id. A client takes one when it gives up on a batch," +
			" or when a broker that has restarted, and so remembers only its last batch, refuses a retry."
		e.Fix = "Raise delivery.timeout.ms, set " + oneInFlight + " and leave retries to the producer; or use transactions."
	}
	return e
}

func reordered(w Write, later int64) Evidence {
	again := w.Appended.BaseOffset
	e := Evidence{
		Message: fmt.Sprintf("%s retried a batch to %s, which landed at offset %d, after the batch that it sent later, at offset %d.", w.Client, w.Partition, again, later),
		Fix:     "Set enable.idempotence=true on the producer, or " + oneInFlight + ".", Offsets: []int64{again, later},
	}
	if w.Header.ProducerID >= 0 {
		e.Message += " It is idempotent, but a leader that does not know a producer takes any sequence from it, as in Kafka."
		e.Fix = "Set " + oneInFlight + " on the producer, or use transactions."
	}
	return e
}

// Unacknowledged takes note of a batch that was answered with an error, or not at all.
func (a *Auditor) Unacknowledged(w Write) {
	// A transaction's failed writes are aborted.
	if w.Header.Transactional || w.Partition.Deleted {
		return
	}
	state := a.partition(w.Partition)
	if !w.Stored && w.Header.ProducerID >= 0 { // sequence numbers keep a refused batch in its place
		for _, d := range state.unacked {
			d.refused = d.refused || (w.OutOfOrder && d.sequence == w.sequence())
		}
		return
	}
	state.answered(w.Conn)
	if state.indexOfUnacked(w) < 0 {
		state.addUnacked(w, 0)
		a.remembered(w.Client)
	}
}

// Delayed takes note of a batch whose answer has to wait. Its client may time out
// and retry first, and requests queued on the old connection hide that it has closed.
func (a *Auditor) Delayed(w Write, newestConn int64) {
	if w.Stored && w.Header.ProducerID < 0 && !w.Partition.Deleted {
		a.partition(w.Partition).addUnacked(w, newestConn)
		a.remembered(w.Client)
	}
}

// answered forgets the batch that was delayed on a connection.
func (p *partition) answered(conn int64) {
	p.unacked = slices.DeleteFunc(p.unacked, func(d *unackedBatch) bool { return d.conn == conn && d.newestConn != 0 })
}

func (p *partition) addUnacked(w Write, newestConn int64) {
	d := &unackedBatch{client: w.Client, conn: w.Conn, timestamp: w.Header.BaseTimestamp, content: firstRecord(w.Batch), sequence: w.sequence(), newestConn: newestConn}
	d.stored.offset = -1
	if w.Stored {
		d.stored = position{w.Appended.BaseOffset, w.Epoch}
	}
	p.unacked = bounded(p.unacked, d)
}

// indexOfUnacked returns the index of the doubt that w repeats, or -1.
func (p *partition) indexOfUnacked(w Write) int {
	var content uint64
	return slices.IndexFunc(p.unacked, func(d *unackedBatch) bool {
		if d.client != w.Client || d.timestamp != w.Header.BaseTimestamp || w.Conn <= d.newestConn {
			return false
		}
		if w.sequence().follows(d.sequence) || d.sequence.follows(w.sequence()) {
			return false // equal records, sent twice on purpose
		}
		if content == 0 {
			content = firstRecord(w.Batch) // this may decompress, so it comes last
		}
		return d.content == content
	})
}

func firstRecord(b *log.Batch) uint64 {
	sum := crc64.New(crc64.MakeTable(crc64.ISO))
	for r := range b.Records() {
		_, _ = fmt.Fprintf(sum, "%d:%s%d:%s%q", len(r.Key), r.Key, len(r.Value), r.Value, r.Headers)
		break
	}
	return sum.Sum64()
}
