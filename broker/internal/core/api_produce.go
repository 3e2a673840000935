package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

const (
	acksNone   = 0
	acksLeader = 1
	acksAll    = -1
)

// maxGrowth bounds how much one request's batches may grow when a topic's codec is not
// the producer's. They are rebuilt before the memory limit sees them.
const maxGrowth = 128 << 20

// validatedProduce is what is known about a Produce request before the lock is taken.
type validatedProduce struct {
	refused       *wire.Error // fails the whole request
	transactional bool
	writes        []write // in the request's order
}

// write is one partition's part of a Produce request.
type write struct {
	records   []byte
	config    *config.Topic // what batch and rejection were made under
	header    log.Header
	malformed *wire.Error
	batch     *log.Batch
	rejection *log.Rejection

	partition *replication.Partition
	result    *kmsg.ProduceResponseTopicPartition
	// Once stored is set, the batch is at appended, in epoch.
	stored   bool
	appended log.Appended
	epoch    int32
	// awaited is the offset that the high watermark must reach before the answer, or 0.
	awaited int64
}

// validateProduce does the checksums and codecs. It needs the topics' settings, which a short step fetches.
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
		if w.header, w.malformed = log.CheckShape(w.records, req.Version); w.malformed != nil || w.config == nil {
			continue
		}
		if growth > maxGrowth {
			w.rejection = &log.Rejection{Err: wire.Errorf(kerr.KafkaStorageError,
				"the request's other batches grew by over %d bytes in their topics' codecs: send this one again", maxGrowth)}
			continue
		}
		if w.batch, w.rejection = log.Validate(w.records, w.config, now, call.frame.slab); w.batch != nil {
			growth += len(w.batch.Bytes()) - len(w.records)
		}
		if r := w.rejection; r != nil {
			r.Records = append([]log.RecordError(nil), r.Records[:min(len(r.Records), listable)]...)
			listable -= len(r.Records)
		}
	}
}

func (c *Core) produce(call *Call, req *kmsg.ProduceRequest) {
	if v := call.produce; v.refused == nil && v.transactional {
		c.produceInTransaction(call, req)
	} else {
		c.appendAll(call, req)
	}
}

func (c *Core) appendAll(call *Call, req *kmsg.ProduceRequest) {
	v := call.produce
	resp := &kmsg.ProduceResponse{Topics: make([]kmsg.ProduceResponseTopic, len(req.Topics))}
	var awaited []*replication.Partition
	writes := v.writes
	for i, t := range req.Topics {
		results := make([]kmsg.ProduceResponseTopicPartition, len(t.Partitions))
		resp.Topics[i] = kmsg.ProduceResponseTopic{Topic: t.Topic, TopicID: t.TopicID, Partitions: results}
		topic, name, refused := c.namedTopic(req.Version >= 13, t.TopicID, t.Topic)
		if v.refused != nil {
			refused = v.refused
		} else if refused == nil {
			refused = c.authorizeTopic(call, kmsg.ACLOperationWrite, name)
		}
		for j, p := range t.Partitions {
			w := &writes[j]
			w.partition, w.result = topic.Partition(p.Partition), &results[j]
			w.result.Default()
			w.result.Partition, w.result.BaseOffset = p.Partition, -1
			err := refused
			if err == nil {
				err = c.write(call, req, w)
			}
			w.result.ErrorCode, w.result.ErrorMessage = err.Code(), err.Message()
			if w.awaited > 0 {
				awaited = append(awaited, w.partition)
			}
		}
		writes = writes[len(t.Partitions):]
	}
	call.waiter = c.await(awaited, millis(req.TimeoutMillis), func(expired bool) bool {
		if !settleWrites(v.writes, call.conn.broker, expired) {
			return false
		}
		c.answerProduce(call, req, resp)
		return true
	})
}

// write appends one partition's batch. The checks come in Kafka's order, since the first failure wins.
func (c *Core) write(call *Call, req *kmsg.ProduceRequest, w *write) *wire.Error {
	p := w.partition
	switch {
	case p == nil:
		return wire.Err(kerr.UnknownTopicOrPartition)
	case w.malformed != nil:
		return w.malformed
	}
	if err := c.verifyWrite(call, req, w); err != nil {
		return err
	}
	switch {
	case req.Acks != acksAll && req.Acks != acksNone && req.Acks != acksLeader:
		return wire.Err(kerr.InvalidRequiredAcks)
	case IsInternal(p.Topic.Name) && call.header.ClientID != "__admin_client":
		return wire.Err(kerr.InvalidTopicException)
	}
	l, err := p.LogOn(call.conn.broker, replication.NoEpoch, true)
	if err != nil {
		return err
	}
	if err = c.appendToLeader(call, req, w); !err.Has(kerr.MessageTooLarge) && !err.Has(kerr.RecordListTooLarge) && !err.Has(kerr.CorruptMessage) {
		w.result.LogStartOffset = l.StartOffset()
	}
	return err
}

func (c *Core) appendToLeader(call *Call, req *kmsg.ProduceRequest, w *write) *wire.Error {
	p := w.partition
	if req.Acks == acksAll && p.UnderMinISR() {
		return wire.Err(kerr.NotEnoughReplicas)
	}
	if w.config != p.Config() {
		// Rare: the topic was created or reconfigured while the batch was being validated.
		w.batch, w.rejection = log.Validate(w.records, p.Config(), c.now, call.frame.slab)
	}
	if w.rejection != nil {
		for _, r := range w.rejection.Records {
			w.result.ErrorRecords = append(w.result.ErrorRecords, kmsg.ProduceResponseTopicPartitionErrorRecord{RelativeOffset: r.Index, ErrorMessage: &r.Message})
		}
		return w.rejection.Err
	}
	if err := c.makeRoom(w.batch); err != nil {
		if req.Version < 4 { // these clients do not know the storage error
			return wire.Errorf(kerr.NotLeaderForPartition, "%s", *err.Message())
		}
		return err
	}
	appended, err := p.Append(w.batch, c.now)
	if err != nil {
		return err
	}
	if w.stored, w.appended, w.epoch = true, appended, p.LeaderEpoch; appended.Duplicate {
		w.epoch = p.LeaderLog().EpochAt(appended.BaseOffset)
	}
	c.auditor.Stored(call.auditedWrite(w))
	c.counters.appended(p.Topic, w.batch, appended)
	w.result.BaseOffset, w.result.LogAppendTime = appended.BaseOffset, appended.LogAppendTime
	if req.Acks == acksAll {
		w.awaited = appended.LastOffset + 1
	}
	return nil
}

// settleWrites gives the waiting writes the answers they now have, and reports whether all have one.
func settleWrites(writes []write, leader int32, expired bool) bool {
	all := true
	for i := range writes {
		w := &writes[i]
		if w.awaited == 0 {
			continue
		}
		settled, err := w.partition.Committed(leader, w.awaited)
		switch {
		case settled:
			w.awaited, w.result.ErrorCode = 0, err.Code()
		case expired:
			w.awaited, w.result.ErrorCode = 0, kerr.RequestTimedOut.Code
		default:
			all = false
		}
	}
	return all
}

func (c *Core) answerProduce(call *Call, req *kmsg.ProduceRequest, resp *kmsg.ProduceResponse) {
	failed := false
	var hinted []int32
	for i := range call.produce.writes {
		w := &call.produce.writes[i]
		failed = failed || w.result.ErrorCode != 0
		if req.Version >= 10 && w.result.ErrorCode == kerr.NotLeaderForPartition.Code {
			w.result.CurrentLeader.LeaderID, w.result.CurrentLeader.LeaderEpoch = w.partition.Leader, w.partition.LeaderEpoch
			hinted = append(hinted, w.partition.Leader)
		}
	}
	if req.Acks == acksNone {
		// Hanging up is the only way to tell this client that its metadata is stale.
		call.finish(Outcome{Close: failed})
		return
	}
	for _, n := range c.hintedNodes(call, hinted) {
		resp.Brokers = append(resp.Brokers, kmsg.ProduceResponseBroker{NodeID: n.id, Host: n.host, Port: n.port, Rack: n.rack})
	}
	call.reply(resp)
}

// hintedNodes returns the live brokers among the leaders that a reply names (KIP-951).
func (c *Core) hintedNodes(call *Call, leaders []int32) []node {
	if len(leaders) == 0 {
		return nil
	}
	return slices.DeleteFunc(c.liveNodes(call), func(n node) bool { return !slices.Contains(leaders, n.id) })
}
