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
}

// A doubt is a batch whose client was not told that it is stored, and so may send it again.
type unackedBatch struct {
	client Client
	conn   int64
	// The first record identifies the batch, since some clients add records to a retry.
	timestamp int64
	content   uint64
	// offset and epoch say where it is stored. offset is -1 if it was not.
	offset int64
	epoch  int32
	// newestConn is set while the answer is still to come. A client that gives up on it connects
	// anew, so an equal batch on a connection up to this one is another producer's.
	newestConn int64
	// laterBatches are batches of the same client that were stored since: the first on each connection.
	laterBatches []laterBatch
}

type laterBatch struct{ conn, offset int64 }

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
		if !w.Appended.Duplicate && d.client == w.Client && d.timestamp <= w.Header.BaseTimestamp && !slices.ContainsFunc(d.laterBatches, onThisConn) {
			d.laterBatches = bounded(d.laterBatches, laterBatch{w.Conn, w.Appended.BaseOffset})
		}
	}
}

const idempotenceFix = "Set enable.idempotence=true on the producer, and leave retries to it."

func (a *Auditor) checkRetry(d *unackedBatch, w Write) {
	p, again := w.Partition, w.Appended.BaseOffset
	if l := p.LeaderLog(); d.offset >= 0 && d.offset < again && (d.offset < l.StartOffset() || l.EpochAt(d.offset) == d.epoch) {
		a.report(subject(duplicateWrite, w.Client, p), func() Evidence {
			return Evidence{
				Message: fmt.Sprintf("%s got no acknowledgement for the batch at offset %d of %s and sent it again, so it is also at offset %d.", w.Client, d.offset, p, again),
				Fix:     idempotenceFix, Offsets: []int64{d.offset, again},
			}
		})
		return
	}
	for _, o := range d.laterBatches {
		// Producers may share a client id, but not a connection.
		if o.conn == d.conn || o.conn == w.Conn {
			a.report(subject(reorderedWrite, w.Client, p), func() Evidence {
				return Evidence{
					Message: fmt.Sprintf("%s retried a batch to %s, which landed at offset %d, after the batch that it sent later, at offset %d.", w.Client, p, again, o.offset),
					Fix:     "Set enable.idempotence=true on the producer, or max.in.flight.requests.per.connection=1.", Offsets: []int64{again, o.offset},
				}
			})
			return
		}
	}
}

// Unacknowledged takes note of a batch that was answered with an error, or not at all.
func (a *Auditor) Unacknowledged(w Write) {
	// A transaction's failed writes are aborted, and sequence numbers keep a refused batch in its place.
	if w.Header.Transactional || (!w.Stored && w.Header.ProducerID >= 0) || w.Partition.Deleted {
		return
	}
	state := a.partition(w.Partition)
	state.answered(w.Conn)
	if state.indexOfUnacked(w) < 0 {
		state.addUnacked(w, 0)
	}
}

// Delayed takes note of a batch whose answer has to wait. Its client may time out
// and retry first, and requests queued on the old connection hide that it has closed.
func (a *Auditor) Delayed(w Write, newestConn int64) {
	if w.Stored && w.Header.ProducerID < 0 && !w.Partition.Deleted {
		a.partition(w.Partition).addUnacked(w, newestConn)
	}
}

// answered forgets the batch that was delayed on a connection.
func (p *partition) answered(conn int64) {
	p.unacked = slices.DeleteFunc(p.unacked, func(d *unackedBatch) bool { return d.conn == conn && d.newestConn != 0 })
}

func (p *partition) addUnacked(w Write, newestConn int64) {
	d := &unackedBatch{client: w.Client, conn: w.Conn, timestamp: w.Header.BaseTimestamp, content: firstRecord(w.Batch), offset: -1, newestConn: newestConn}
	if w.Stored {
		d.offset, d.epoch = w.Appended.BaseOffset, w.Epoch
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
