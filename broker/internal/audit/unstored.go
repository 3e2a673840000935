package audit

import (
	"bytes"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"time"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// A client may send a failed record again in another batch, to another partition, or with another
// timestamp. So only a scan of the topic can tell that it never did, and that runs outside the lock.

// The bounds on the failed batches that are kept. The oldest go first.
const (
	maxFailedBatches = 256
	maxFailedBytes   = 4 << 20
)

// failedBatch is a batch that was not acknowledged, as its client sent it.
type failedBatch struct {
	client    Client
	partition *replication.Partition
	sent      []byte
	outcome   string
	at        time.Time
}

// Failed takes note of a batch that got an error or no answer. outcome says which, as in "got MESSAGE_TOO_LARGE".
func (a *Auditor) Failed(client Client, p *replication.Partition, sent []byte, outcome string) {
	if len(sent) > maxFailedBytes || a.indexOfFailed(p, sent) >= 0 {
		return
	}
	a.failed = append(a.failed, failedBatch{client, p, bytes.Clone(sent), outcome, a.cluster.Wall()})
	size := 0
	for i, b := range slices.Backward(a.failed) {
		size += len(b.sent) + len(b.client.ID)
		if size > maxFailedBytes || len(a.failed)-i > maxFailedBatches {
			a.failed = slices.Delete(a.failed, 0, i+1)
			return
		}
	}
}

// Succeeded forgets a failed batch that has now been acknowledged unchanged, as most are.
func (a *Auditor) Succeeded(p *replication.Partition, sent []byte) {
	if i := a.indexOfFailed(p, sent); i >= 0 {
		a.failed = slices.Delete(a.failed, i, i+1)
	}
}

func (a *Auditor) indexOfFailed(p *replication.Partition, sent []byte) int {
	const patchedHeader = 16 // an append writes the base offset and the leader epoch there
	return slices.IndexFunc(a.failed, func(b failedBatch) bool {
		return b.partition == p && len(b.sent) == len(sent) && len(sent) > patchedHeader && bytes.Equal(b.sent[patchedHeader:], sent[patchedHeader:])
	})
}

// An UnstoredScan looks in a topic for the records of its failed batches. Run needs no lock.
type UnstoredScan struct {
	failed  []failedBatch
	batches []*log.Batch
	offsets int64 // how many the topic has used
}

// PlanUnstoredScans takes what the scans need. It calls pause, which may give up the lock, before each partition.
func (a *Auditor) PlanUnstoredScans(pause func()) (scans []UnstoredScan) {
	for failed := slices.Clone(a.failed); len(failed) > 0; {
		t := failed[0].partition.Topic
		inTopic := func(b failedBatch) bool { return b.partition.Topic == t }
		s := UnstoredScan{failed: slices.DeleteFunc(slices.Clone(failed), func(b failedBatch) bool { return !inTopic(b) })}
		failed = slices.DeleteFunc(failed, inTopic)
		if s.collect(t, pause) {
			scans = append(scans, s)
		}
	}
	return scans
}

// collect fails if a partition cannot be read whole.
func (s *UnstoredScan) collect(t *replication.Topic, pause func()) bool {
	for _, p := range t.Partitions {
		pause()
		l := p.LeaderLog()
		if l == nil || p.Deleted {
			return false
		}
		s.offsets += l.EndOffset()
		batches, whole := l.CollectBatches(l.StartOffset(), l.EndOffset())
		if !whole {
			return false
		}
		s.batches = append(s.batches, batches...)
	}
	return true
}

// anyRecords lets a batch be read whatever its topic refused it for.
var anyRecords = config.Topic{
	CompressionType: "producer", MaxMessageBytes: math.MaxInt32, SegmentBytes: math.MaxInt32, MaxDecompressedMessageBytes: math.MaxInt32,
	MessageTimestampAfterMaxMs: math.MaxInt64, MessageTimestampBeforeMaxMs: math.MaxInt64,
}

// maxSought bounds the distinct records that a scan looks for.
const maxSought = 1 << 16

// Run returns a finding for each client and partition with records that are nowhere in the topic.
func (s UnstoredScan) Run() []Finding {
	seed := maphash.MakeSeed()
	identify := func(r log.Record) [2]uint64 {
		return [2]uint64{maphash.Bytes(seed, r.Key), maphash.Bytes(seed, r.Value)}
	}
	type sought struct {
		in     *failedBatch
		sample string
		stored bool
	}
	var all []*sought
	byContent := map[[2]uint64]*sought{}
	for i := range s.failed {
		b := s.failed[i].decode()
		if b == nil {
			continue
		}
		for r := range b.Records() {
			if id := identify(r); byContent[id] == nil && len(all) < maxSought {
				byContent[id] = &sought{in: &s.failed[i], sample: fmt.Sprintf("key %.20q and value %.40q", r.Key, r.Value)}
				all = append(all, byContent[id])
			}
		}
	}
	seen := int64(0)
	for _, b := range s.batches {
		seen += int64(b.Header().Count)
		for r := range b.Records() {
			if record := byContent[identify(r)]; record != nil {
				record.stored = true
			}
		}
	}
	if seen < s.offsets {
		return nil // retention or compaction may have removed the copy that was stored
	}
	var found []Finding
	for _, r := range all {
		if !r.stored {
			found = append(found, r.in.finding(r.sample))
		}
	}
	return Merge(nil, found)
}

// decode returns nil for bytes that are no batch.
func (b *failedBatch) decode() *log.Batch {
	const anyVersion = math.MaxInt16
	if _, err := log.CheckFraming(b.sent); err != nil {
		return nil
	}
	if _, err := log.CheckShape(b.sent, anyVersion); err != nil {
		return nil
	}
	sent := bytes.Clone(b.sent)
	clear(sent[:8]) // the base offset of a batch that was appended
	batch, _ := log.Validate(sent, &anyRecords, wire.Now{Time: b.at}, nil)
	return batch
}

func (b *failedBatch) finding(sample string) Finding {
	return Finding{Subject: subject(writeNeverStored, b.client, b.partition), Count: 1, Time: b.at, Evidence: Evidence{
		Message: fmt.Sprintf("%s sent a record with %s to %s and %s. The record is nowhere in the topic.", b.client, sample, b.partition, b.outcome),
		Fix:     "Check each send's result, flush before the process ends, and set acks=all with retries.",
	}}
}
