package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

const (
	acksNone   = 0
	acksLeader = 1
	acksAll    = -1
)

func (c *Core) appendAll(call *Call, req *kmsg.ProduceRequest) {
	v := call.produce
	resp := &kmsg.ProduceResponse{Topics: make([]kmsg.ProduceResponseTopic, len(req.Topics))}
	var awaited []*replication.Partition
	writes := v.writes
	for i, t := range req.Topics {
		results := make([]kmsg.ProduceResponseTopicPartition, len(t.Partitions))
		resp.Topics[i] = kmsg.ProduceResponseTopic{Topic: t.Topic, TopicID: t.TopicID, Partitions: results}
		topic, name, refused := c.requestedTopic(call, req.Version >= 13, t.TopicID, t.Topic)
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
		if !completeWrites(v.writes, call.conn.broker, expired) {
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
	case w.verification.err != nil:
		return w.verification.err
	case req.Acks != acksAll && req.Acks != acksNone && req.Acks != acksLeader:
		return wire.Err(kerr.InvalidRequiredAcks)
	case IsInternal(p.Topic.Name) && call.header.ClientID != "__admin_client":
		return wire.Err(kerr.InvalidTopicException)
	}
	l, err := p.LogOn(call.conn.broker, replication.NoEpoch, true)
	if err != nil {
		return err
	}
	err = c.appendToLeader(call, req, w)
	if !err.Has(kerr.MessageTooLarge) && !err.Has(kerr.RecordListTooLarge) && !err.Has(kerr.CorruptMessage) {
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
	if err := c.makeRoomFor(int64(len(w.batch.Bytes()))); err != nil {
		if req.Version < 4 { // these clients do not know the storage error
			return wire.Errorf(kerr.NotLeaderForPartition, "%s", *err.Message())
		}
		return err
	}
	appended, err := p.Append(w.batch, c.now)
	if err != nil {
		return err
	}
	w.stored, w.appended, w.epoch = true, appended, p.LeaderEpoch
	if appended.Duplicate {
		w.epoch = p.LeaderLog().EpochAt(appended.BaseOffset)
	}
	c.auditor.Stored(call.auditedWrite(w))
	c.counters.appended(p.Topic, w.batch, appended)
	c.auditor.Appended(p.Topic, w.batch)
	w.result.BaseOffset, w.result.LogAppendTime = appended.BaseOffset, appended.LogAppendTime
	if req.Acks == acksAll {
		w.awaited = appended.LastOffset + 1
	}
	return nil
}

// completeWrites sets the result of each acks=all write that now has one, and reports whether all do
// (DelayedProduce).
func completeWrites(writes []write, leader int32, expired bool) bool {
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
	var newLeaders []int32
	for i := range call.produce.writes {
		w := &call.produce.writes[i]
		failed = failed || w.result.ErrorCode != 0
		if req.Version >= 10 && w.result.ErrorCode == kerr.NotLeaderForPartition.Code {
			w.result.CurrentLeader.LeaderID, w.result.CurrentLeader.LeaderEpoch = w.partition.Leader, w.partition.LeaderEpoch
			newLeaders = append(newLeaders, w.partition.Leader)
		}
	}
	if req.Acks == acksNone {
		// Closing is the only way to tell this client that its metadata is stale (KafkaApis).
		call.finish(Outcome{Close: failed})
		return
	}
	for _, n := range c.leaderEndpoints(call, newLeaders) {
		resp.Brokers = append(resp.Brokers, kmsg.ProduceResponseBroker{NodeID: n.id, Host: n.host, Port: n.port, Rack: n.rack})
	}
	call.reply(resp)
}
