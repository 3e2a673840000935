package core

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/wire"
)

// faultHit is what faults do to one call.
type faultHit struct {
	fault.Hits
	// failed is the part of the request that is answered with Fate's error.
	failed kmsg.Request
	delay  timers.Timer
}

// applyRequestFaults applies the faults that hit a request, and reports whether its handler should still run.
func (c *Core) applyRequestFaults(call *Call) (serve bool) {
	req := c.expandRequest(call)
	h := &faultHit{Hits: c.faults.Hit(req, call.conn.origin(), c.topicName, func(f *fault.Fault) bool { return c.canHit(call, f) })}
	for _, f := range []*fault.Fault{h.Failure, h.Delay, h.Throttle, h.Effect} {
		if f != nil {
			call.hit = h
			c.emitHit(call, f)
		}
	}
	if h.Effect != nil {
		c.applyEffect(call, h.Effect)
	}
	if h.Failure == nil {
		return true
	}
	switch h.Failure.Action {
	case fault.DropRequest:
		call.finish(Outcome{Close: true})
		return false
	case fault.Hang:
		call.conn.hungBy = h.Failure
		call.send(Outcome{})
		return false
	case fault.Error:
		var rest kmsg.Request
		h.failed, rest = h.Failure.Split(req, c.topicName)
		return c.removeFailedParts(call, rest)
	case fault.ErrorAfter:
		h.failed, _ = h.Failure.Split(req, c.topicName)
	}
	return true
}

// expandRequest returns a request that lists every topic and partition which the client's only implies, so that a
// fault's selectors can match them.
func (c *Core) expandRequest(call *Call) kmsg.Request {
	switch req := call.request.(type) {
	case *kmsg.MetadataRequest:
		if req.Topics == nil {
			return c.allTopics(call, *req)
		}
	case *kmsg.FetchRequest:
		return c.fetchSessions.Expand(call.conn.broker, req)
	case *kmsg.ShareFetchRequest:
		return c.shareBroker(call.conn.broker).sessions.Expand(req)
	}
	return call.request
}

func (c *Core) allTopics(call *Call, req kmsg.MetadataRequest) *kmsg.MetadataRequest {
	for _, t := range c.cluster.Topics() {
		if c.mayUseTopic(call, kmsg.ACLOperationDescribe, t.Name) {
			req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &t.Name, TopicID: t.ID})
		}
	}
	return &req
}

// removeFailedParts takes the parts that a fault fails out of a request, and reports whether its handler must
// still run.
func (c *Core) removeFailedParts(call *Call, rest kmsg.Request) bool {
	switch req := call.request.(type) {
	case *kmsg.ProduceRequest:
		c.failWrites(call, req)
		return true
	case *kmsg.FetchRequest:
		req.MaxWaitMillis = 0 // an error ends the wait; the read still runs, to advance the session's epoch
		return true
	case *kmsg.ShareFetchRequest:
		req.MaxWaitMillis = 0
	case *kmsg.MetadataRequest:
		// The reply lists the brokers all the same. The failed topics must not be created.
		if others, ok := rest.(*kmsg.MetadataRequest); req.Topics != nil {
			req.Topics = req.Topics[:0:0]
			if ok {
				req.Topics = others.Topics
			}
		}
		return true
	}
	if call.hit.Failure.InSession(call.header.Key) {
		return true // see checkSharePartition
	}
	if rest == nil {
		call.reply(call.header.Key.Response())
		return false
	}
	call.request = rest
	return true
}

func (c *Core) failWrites(call *Call, req *kmsg.ProduceRequest) {
	writes := call.produce.writes
	for _, t := range req.Topics {
		_, name, _ := c.namedTopic(req.Version >= 13, t.TopicID, t.Topic)
		for i, p := range t.Partitions {
			if call.hit.Failure.Covers(name, p.Partition) {
				writes[i].malformed = wire.Err(kerr.InvalidRecord) // the fault's error replaces it in the reply
			}
		}
		writes = writes[len(t.Partitions):]
	}
}

// applyResponseFaults changes a call's outcome as its faults say, and sends it when they allow.
func (c *Core) applyResponseFaults(call *Call, o Outcome) {
	h := call.hit
	switch {
	case h.failed != nil && o.Response != nil:
		o.Response = h.Failure.Fail(h.failed, o.Response, c.topicName)
	case h.Failure != nil:
		o = Outcome{Close: true} // which is also how Kafka reports an error to acks=0
	}
	if h.Throttle != nil {
		o.Mute = max(o.Mute, time.Duration(h.Throttle.Delay))
		if resp, ok := o.Response.(kmsg.SetThrottleResponse); ok {
			resp.SetThrottle(int32(o.Mute.Milliseconds()))
		}
	}
	h.delay.Fire = func() { c.whenRunning(call.conn, func() { call.send(o) }) }
	if h.Delay == nil || call.conn.call != call {
		h.delay.Fire()
	} else {
		c.timers.Set(&h.delay, c.now.Add(time.Duration(h.Delay.Delay)))
	}
}

// endDelay sends the delayed answer now, or as soon as there is one.
func (h *faultHit) endDelay(c *Core) {
	h.Delay = nil
	if !h.delay.At().IsZero() {
		c.timers.Stop(&h.delay)
		h.delay.Fire()
	}
}

func (c *Core) topicName(id [16]byte) string {
	if t := c.cluster.TopicByID(id); t != nil {
		return t.Name
	}
	return ""
}

func (c *Core) emitHit(call *Call, f *fault.Fault) {
	if f.Hits == 1 {
		c.runner.faultUses.note(f)
	}
	c.emit(journal.Event{
		Kind: "fault-hit", Cause: f.Action, Broker: new(call.conn.broker), Topic: f.Topic, Partition: f.Partition, Group: f.Group, Client: call.header.ClientID,
		Message: fmt.Sprintf("fault %d (%s) hits %s from client %q on broker %d", f.ID, f, fault.APIName(call.header.Key), call.header.ClientID, call.conn.broker),
	})
}
