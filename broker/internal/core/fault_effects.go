package core

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/replication"
)

// These faults change the cluster's state when they hit, and the handlers answer from that state.

// delayedEffect is something that a fault holds back for its delay, or until it is removed.
type delayedEffect struct {
	timers.Timer
	fault     *fault.Fault
	markersOf string             // a transactional id, for late-markers
	topic     *replication.Topic // for late-metadata

	afterwards []func()
}

func (c *Core) beginDelay(l *delayedEffect) {
	l.Fire = func() {
		c.timers.Stop(&l.Timer)
		c.faults.late = slices.DeleteFunc(c.faults.late, func(other *delayedEffect) bool { return other == l })
		for _, f := range l.afterwards {
			f()
		}
	}
	c.faults.late = append(c.faults.late, l)
	c.timers.Set(&l.Timer, c.now.Add(time.Duration(l.fault.Delay)))
}

// endDelays ends all that a removed fault holds back.
func (c *Core) endDelays(f *fault.Fault) {
	for _, l := range slices.Clone(c.faults.late) {
		if l.fault == f {
			l.Fire()
		}
	}
}

// canHit makes the checks of a fault that need the cluster's state, so that a hit always has an effect.
func (c *Core) canHit(call *Call, f *fault.Fault) bool {
	if f.Offset != nil && !c.reachesOffset(call, f) {
		return false
	}
	switch f.Action {
	case fault.LateMarkers:
		return c.lateMarkers(call.request.(*kmsg.EndTxnRequest).TransactionalID) == nil
	case fault.CoordinatorLoading:
		p := c.requestedCoordinator(call, f)
		return p != nil && !c.stateTopic(p.Topic.Name).Loading(p)
	case fault.EvictMember:
		id, memberID := sendingMember(call.request)
		return slices.ContainsFunc(c.groupKindOf(id).Seats(id), func(s group.Seat) bool { return s.MemberID == memberID })
	}
	return true
}

// applyEffect runs before the handler of the request that a fault has hit.
func (c *Core) applyEffect(call *Call, f *fault.Fault) {
	switch f.Action {
	case fault.LateMarkers:
		c.beginDelay(&delayedEffect{fault: f, markersOf: call.request.(*kmsg.EndTxnRequest).TransactionalID})
	case fault.CoordinatorLoading:
		p := c.requestedCoordinator(call, f)
		t := c.stateTopic(p.Topic.Name)
		t.BeginLoading(p)
		c.flush(t)
		c.beginDelay(&delayedEffect{fault: f, afterwards: []func(){func() {
			t.EndLoading(p)
			t.Follow(p)
			c.flush(t)
		}}})
	case fault.EvictMember:
		_ = c.EvictMember(sendingMember(call.request)) // fails only for a group with no coordinator, as the request will
	}
}

func (c *Core) lateMarkers(transactionalID string) *delayedEffect {
	for _, l := range c.faults.late {
		if l.markersOf == transactionalID && l.fault.Action == fault.LateMarkers {
			return l
		}
	}
	return nil
}

// requestedCoordinator returns the partition that a request is about, if the called broker coordinates it.
func (c *Core) requestedCoordinator(call *Call, f *fault.Fault) *replication.Partition {
	selected, _ := f.Split(call.request, c.topicName)
	topic, key := offsetsTopic, fault.GroupOf(selected)
	// AddOffsetsToTxn names a group, but goes to the transaction's coordinator.
	if key == "" || call.header.Key == kmsg.AddOffsetsToTxn {
		topic, key = transactionsTopic, fault.TransactionalIDOf(selected)
	}
	if key == "" {
		return nil
	}
	if p := c.coordinatorPartition(topic, key); p != nil && p.Leader == call.conn.broker {
		return p
	}
	return nil
}

func sendingMember(req kmsg.Request) (groupID, memberID string) {
	return fault.GroupOf(req), fault.MemberOf(req)
}

// delayMetadata runs when a topic has been created.
func (c *Core) delayMetadata(t *replication.Topic) {
	if IsInternal(t.Name) {
		return
	}
	if f := c.faults.HitCreation(t.Name); f != nil {
		c.beginDelay(&delayedEffect{fault: f, topic: t})
		c.runner.faultUses.note(f)
		c.emitFault(f, "fault-hit", f.Action, "hits the creation of topic "+t.Name)
	}
}

// knownTopic returns t, or nil while the called broker has yet to learn of it.
func (c *Core) knownTopic(call *Call, t *replication.Topic) *replication.Topic {
	for _, l := range c.faults.late {
		if t != nil && l.topic == t && (!l.fault.SelectsBroker() || l.fault.Broker == call.conn.broker) {
			return nil
		}
	}
	return t
}

// reachesOffset reports whether a Produce would store a record at the fault's offset, or a commit passes it.
func (c *Core) reachesOffset(call *Call, f *fault.Fault) bool {
	p := c.partition(f.Topic, *f.Partition)
	if p == nil || p.LeaderLog() == nil {
		return false
	}
	switch selected, _ := f.Split(call.request, c.topicName); req := selected.(type) {
	case *kmsg.ProduceRequest:
		var batch kmsg.RecordBatch
		end := p.LeaderLog().EndOffset()
		return batch.UnsafeReadFrom(req.Topics[0].Partitions[0].Records) == nil && end <= *f.Offset && *f.Offset < end+int64(batch.NumRecords)
	case *kmsg.OffsetCommitRequest:
		return req.Topics[0].Partitions[0].Offset > *f.Offset
	case *kmsg.TxnOffsetCommitRequest:
		return req.Topics[0].Partitions[0].Offset > *f.Offset
	}
	return false
}
