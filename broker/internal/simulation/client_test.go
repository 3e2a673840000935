package simulation

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/netip"
	"regexp"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/core"
)

const (
	requestTimeout = 2500 * time.Millisecond
	// joinTimeout outlasts a rebalance.
	joinTimeout = rebalanceTimeout + 2*time.Second
)

var errWorldEnded = errors.New("the world has ended")

// client is a coroutine with connections. It knows the cluster only from replies.
type client struct {
	*world
	name      string
	formatter *kmsg.RequestFormatter
	// straggles leaves a connection open after a timeout, so that its request may land late.
	straggles bool

	resume      func() (struct{}, bool)
	stop        func()
	yield       func(struct{}) bool
	asleepUntil time.Time

	conns       map[int32]*core.Conn
	leaders     map[topicPartition]leader
	topicIDs    map[string][16]byte
	coordinator int32 // 0 when unknown
}

type leader struct{ broker, epoch int32 }

// pause ends the client's turn.
func (c *client) pause() {
	if !c.yield(struct{}{}) {
		panic(errWorldEnded)
	}
}

func (c *client) sleep(upTo time.Duration) {
	c.asleepUntil = c.now.Add(c.duration(upTo))
	c.pause()
}

// ask returns the reply to a request, or nil if there was none.
func ask[R kmsg.Response](c *client, broker int32, req kmsg.Request) (resp R) {
	conn := c.connect(broker)
	if conn == nil {
		return resp
	}
	c.note("request")
	c.scratch = c.formatter.AppendRequest(c.scratch[:0], req, 0)
	var frame core.Frame
	if encoded := c.scratch[4:]; req.Key() == kmsg.Produce.Int16() {
		frame = conn.Reserve(len(encoded))
		copy(frame.Bytes, encoded)
	} else {
		frame.Bytes = bytes.Clone(encoded)
	}
	if *trace {
		c.tracef("%s -> %d %s %s", c.name, broker, kmsg.NameForKey(req.Key()), describe(req))
	}
	if err := conn.Handle(frame); errors.Is(err, core.ErrClosed) {
		delete(c.conns, broker)
		return resp
	} else if err != nil {
		panic(err)
	}
	outcome := c.await(broker, req)
	if outcome.Response == nil {
		c.tracef("%s <- %d nothing", c.name, broker)
		return resp
	}
	c.scratch = outcome.Response.AppendTo(c.scratch[:0])
	body := bytes.Clone(c.scratch)
	c.record(body)
	resp = req.ResponseKind().(R)
	must(resp.ReadFrom(body))
	if *trace {
		c.tracef("%s <- %d %s", c.name, broker, describe(resp))
	}
	return resp
}

func (c *client) connect(broker int32) *core.Conn {
	if c.conns[broker] == nil && broker > 0 {
		peer := core.Peer{Remote: netip.MustParseAddrPort("127.0.0.1:1"), Host: "localhost", Disconnect: func() {}, Wake: func() {}}
		c.conns[broker], _ = c.runner.Connect(broker, peer) // nil if it is down
	}
	return c.conns[broker]
}

func (c *client) await(broker int32, req kmsg.Request) (outcome core.Outcome) {
	conn, deadline := c.conns[broker], c.now.Add(requestTimeout)
	if key := kmsg.Key(req.Key()); key == kmsg.JoinGroup || key == kmsg.SyncGroup {
		deadline = c.now.Add(joinTimeout)
	}
	if c.chance(0.2) {
		c.pause() // the reply is slow to arrive
	}
	for ; c.now.Before(deadline); c.pause() {
		select {
		case outcome = <-conn.Outcomes():
			if outcome.Close {
				c.disconnect(broker)
			}
			if outcome.Close || outcome.Response != nil {
				return outcome
			}
		default:
		}
	}
	if c.straggles && c.chance(0.5) {
		delete(c.conns, broker)
	}
	c.disconnect(broker)
	return core.Outcome{}
}

func (c *client) disconnect(broker int32) {
	if conn := c.conns[broker]; conn != nil {
		conn.Close()
	}
	delete(c.conns, broker)
}

// leaderOf returns broker 0 if the leader is not known.
func (c *client) leaderOf(tp topicPartition) leader {
	if c.leaders[tp].broker <= 0 {
		c.refreshMetadata()
	}
	return c.leaders[tp]
}

func (c *client) refreshMetadata() {
	req := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new(safeTopic)}, {Topic: new(riskyTopic)}}}
	resp := ask[*kmsg.MetadataResponse](c, c.anyBroker(), req)
	if resp == nil {
		return
	}
	c.topicIDs = map[string][16]byte{}
	for _, t := range resp.Topics {
		c.topicIDs[*t.Topic] = t.TopicID
		for _, p := range t.Partitions {
			c.leaders[topicPartition{*t.Topic, p.Partition}] = leader{p.Leader, p.LeaderEpoch}
		}
	}
}

const groupKey, transactionKey = 0, 1

// askCoordinator is ask for the coordinator of a key, which it looks for again after a failure.
func askCoordinator[R kmsg.Response](c *client, kind int8, key string, req kmsg.Request) R {
	if c.coordinator <= 0 {
		find := &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: kind, CoordinatorKey: key}
		if found := ask[*kmsg.FindCoordinatorResponse](c, c.anyBroker(), find); found != nil && found.ErrorCode == 0 {
			c.coordinator = found.NodeID
		}
	}
	resp := ask[R](c, c.coordinator, req)
	if c.conns[c.coordinator] == nil {
		c.coordinator = 0
	}
	return resp
}

// coordinatorLost reports whether an error only calls for finding the coordinator and asking again.
func (c *client) coordinatorLost(code int16) bool {
	lost := code == kerr.NotCoordinator.Code || code == kerr.CoordinatorNotAvailable.Code || code == kerr.CoordinatorLoadInProgress.Code
	if lost {
		c.coordinator = 0
	}
	return lost
}

// describe shows a message in a trace.
func describe(message any) string {
	text, _ := json.Marshal(message)
	return noise.ReplaceAllString(string(text), "")
}

var noise = regexp.MustCompile(`"\w+":(null|\{\}|""|\[(\d+,){15}\d+\]),?|"`)
