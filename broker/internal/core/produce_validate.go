package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// validatedProduce is what is known about a Produce request before the lock is taken.
type validatedProduce struct {
	refused       *wire.Error // fails the whole request
	transactional bool
	writes        []write // in the request's order
}

// write is one partition's part of a Produce request.
type write struct {
	records      []byte
	config       *config.Topic // what batch and rejection were made under
	header       log.Header
	malformed    *wire.Error
	batch        *log.Batch
	rejection    *log.Rejection
	verification partitionCheck

	partition *replication.Partition
	result    *kmsg.ProduceResponseTopicPartition
	// Once stored is set, the batch is at appended, in epoch.
	stored   bool
	appended log.Appended
	epoch    int32
	// awaited is the offset that the high watermark must reach before the answer, or 0.
	awaited int64
}

// maxGrowth bounds how much one request's batches may grow when a topic's codec is not
// the producer's. They are rebuilt before the memory limit sees them.
const maxGrowth = 128 << 20

// recordErrorBytes is a refused record's entry and message.
const recordErrorBytes = 200

// prepareProduce does all that a Produce needs before the lock is taken.
func (r *Runner) prepareProduce(call *Call) {
	r.validateProduce(call)
	r.AdmitRecords(len(call.frame.Bytes))
}

// validateProduce checks checksums and records, and recompresses. It needs the topics' settings, which a short step fetches.
func (r *Runner) validateProduce(call *Call) {
	req := call.request.(*kmsg.ProduceRequest)
	req.Topics = wire.DistinctWrites(req.Topics)
	v := &validatedProduce{}
	call.produce = v
	var now wire.Now
	r.Step(func(c *Core) {
		now = c.now
		for _, t := range req.Topics {
			topic, _, _ := c.namedTopic(req.Version >= 13, t.TopicID, t.Topic)
			for _, p := range t.Partitions {
				w := write{records: p.Records}
				if topic.Partition(p.Partition) != nil {
					w.config = topic.ConfigOn(call.conn.broker)
				}
				v.writes = append(v.writes, w)
			}
		}
	})
	listable := log.MaxRecordErrors // in the whole reply
	growth := 0
	for i := range v.writes {
		w := &v.writes[i]
		transactional, err := log.CheckFraming(w.records)
		if err != nil && !v.transactional {
			v.refused = err
			return
		}
		v.transactional = v.transactional || transactional
		w.header, w.malformed = log.CheckShape(w.records, req.Version)
		if w.malformed != nil || w.config == nil {
			continue
		}
		if growth > maxGrowth {
			w.rejection = &log.Rejection{Err: wire.Errorf(kerr.KafkaStorageError,
				"the request's other batches grew by over %d bytes in their topics' codecs: send this one again", maxGrowth)}
			continue
		}
		w.batch, w.rejection = log.Validate(w.records, w.config, now, call.frame.slab)
		if w.batch != nil {
			growth += len(w.batch.Bytes()) - len(w.records)
			call.conn.peer.Claim.Take(int64(w.batch.OwnBytes())) // fails only when Handle is about to
		}
		if r := w.rejection; r != nil {
			r.Records = append([]log.RecordError(nil), r.Records[:min(len(r.Records), listable)]...)
			listable -= len(r.Records)
			call.conn.peer.Claim.Take(int64(len(r.Records)) * recordErrorBytes)
		}
	}
	copyOutSparse(v.writes, len(call.frame.Bytes))
}

// copyOutSparse gives batches memory of their own if they would leave over an eighth of their frame unused.
func copyOutSparse(writes []write, frameSize int) {
	inFrame := 0
	for i := range writes {
		if b := writes[i].batch; b != nil && b.OwnBytes() == 0 {
			inFrame += len(b.Bytes())
		}
	}
	if inFrame >= frameSize-frameSize/8 {
		return
	}
	for i := range writes {
		if b := writes[i].batch; b != nil {
			b.CopyOut()
		}
	}
}
