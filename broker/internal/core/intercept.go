package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/meter"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// RunnerOf returns the Runner of a *broker.Cluster. Package broker sets it, so that it need export nothing for the explorer.
var RunnerOf func(cluster interface{ Addrs() []string }) *Runner

// An Interceptor sees each request before it is served. It runs on the connection's goroutine, without
// the lock, so it may hold the request up and use the cluster's controls.
type Interceptor func(*Intercepted)

// Intercepted is a request as an Interceptor sees it. Body and the batches may be read only until that returns.
type Intercepted struct {
	// Core changes at a reset. It is only for comparing.
	Core   *Core
	Conn   *Conn
	Broker int32
	Client string
	Body   kmsg.Request
	// Topics has an entry for each partition of a Produce, and for each topic of a Fetch,
	// ListOffsets, Metadata, CreateTopics or OffsetFetch. A commit has its offsets there.
	Topics []InterceptedTopic

	// Faults, which the Interceptor may set, hit this request and no other.
	Faults []config.Fault
	// Answered, which the Interceptor may set, is called once, under the lock.
	Answered func(Answer)

	faultMissed string
}

// Answer is the outcome of an intercepted request.
type Answer struct {
	// Closed says that the client gets no answer, and loses its connection.
	Closed bool
	// Errors are the codes in the response, at any depth.
	Errors []int16
	// Stored and Duplicate are by entry of a Produce's Topics.
	Stored, Duplicate []bool
	// Fetched lists the partitions for which a Fetch returns records.
	Fetched []FetchedRange
	// FaultMissed says why the request's own faults did not hit it.
	FaultMissed string
}

// Intercept sets the interceptor, which outlives a reset. Nil removes it.
func (r *Runner) Intercept(i Interceptor) {
	if i == nil {
		r.interceptor.Store(nil)
	} else {
		r.interceptor.Store(&i)
	}
}

// ID numbers a cluster's connections.
func (conn *Conn) ID() int64 { return conn.id }

// Open reports whether the client is still connected. It takes the lock.
func (conn *Conn) Open() (open bool) {
	conn.step(func(*Core) { open = !conn.clientGone })
	return open
}

func (conn *Conn) intercept(i Interceptor, call *Call) {
	seen := &Intercepted{Core: conn.core, Conn: conn, Broker: conn.broker, Client: call.header.ClientID, Body: call.request}
	if conn.step(func(c *Core) { seen.Topics = c.interceptedTopics(call) }) {
		i(seen)
		call.intercepted = seen
	}
}

// answerIfDropped tells the interceptor of a request whose connection closed before it could be served.
func (conn *Conn) answerIfDropped(call *Call) {
	conn.core.runner.Step(func(*Core) {
		if conn.call != call {
			conn.core.answerIntercepted(call, Outcome{Close: true})
		}
	})
}

// serveIntercepted is serve, with the request's own faults in force meanwhile.
func (c *Core) serveIntercepted(a api, call *Call) {
	seen := call.intercepted
	if seen == nil || len(seen.Faults) == 0 {
		c.serve(a, call)
		return
	}
	// The answer may come within serve, and must find the result.
	answered := seen.Answered
	var early *Answer
	seen.Answered = func(answer Answer) { early = &answer }
	var added []*fault.Fault
	for _, spec := range seen.Faults {
		spec.Times = 1
		if f, err := c.AddFault(spec); err != nil {
			seen.faultMissed = err.Error()
		} else {
			added = append(added, f)
		}
	}
	c.serve(a, call)
	for _, f := range added {
		c.faults.Remove(f.ID) // not RemoveFault, which would end its delay
	}
	if len(added) > 0 && !slices.ContainsFunc(added, func(f *fault.Fault) bool { return f.Hits > 0 }) {
		seen.faultMissed = "it does not apply to that request"
	}
	seen.Answered = answered
	if early != nil && answered != nil {
		early.FaultMissed = seen.faultMissed
		answered(*early)
	}
}

func (c *Core) answerIntercepted(call *Call, o Outcome) {
	seen := call.intercepted
	call.intercepted = nil
	if seen == nil || seen.Answered == nil {
		return
	}
	answer := Answer{Closed: o.Close && o.Response == nil, FaultMissed: seen.faultMissed}
	if o.Response != nil {
		answer.Errors = meter.ErrorCodes(o.Response)
	}
	if call.produce != nil {
		for _, w := range call.produce.writes {
			answer.Stored, answer.Duplicate = append(answer.Stored, w.stored), append(answer.Duplicate, w.appended.Duplicate)
		}
	}
	if resp, ok := o.Response.(*wire.FetchResponse); ok {
		answer.Fetched = c.fetchedRanges(resp)
	}
	seen.Answered(answer)
}
