package core

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// Call is one request, from its arrival to its outcome.
type Call struct {
	conn    *Conn
	frame   Frame
	header  wire.Header
	request kmsg.Request // its byte fields alias the frame

	produce  *validatedProduce
	hit      *faultHit     // nil unless a fault hits the request
	waiter   *waiter       // dropped if the connection closes
	throttle time.Duration // what the quotas ask of the client
	served   bool          // its broker has read it, which a frozen one has not
	began    time.Time     // when work on it began, until a quota has counted that
	waited   bool          // the step that it arrived in is over
	trial    trialState

	intercepted *Intercepted // until it is answered
}

// serve runs a request's handler, unless a fault gets in the way.
func (c *Core) serve(a api, call *Call) {
	conn := call.conn
	if conn.call != call {
		return
	}
	call.served = true
	conn.clientID = call.header.ClientID
	if isHeartbeat(a.key) {
		conn.heartbeat = a.key
	}
	switch {
	case conn.hungBy != nil:
		// Answers keep their order, so none can follow. The transport goes on reading, to notice a disconnect.
		call.send(Outcome{})
	case c.closeIfUnauthenticated(call):
	case !c.faults.Watches(a.key, conn.origin()) || c.applyRequestFaults(call):
		a.serve(c, call)
	}
}

// reply answers the call. It does nothing if the client has gone. The response is
// encoded outside the lock, so it must share nothing that the core changes.
func (call *Call) reply(resp kmsg.Response) {
	if call.outgrows(resp) {
		return
	}
	resp.SetVersion(call.request.GetVersion())
	call.finish(Outcome{Response: resp})
}

// finish ends the call with an outcome, once its broker is able to send one.
func (call *Call) finish(o Outcome) {
	call.conn.core.applyQuotas(call, &o)
	if call.hit != nil {
		call.conn.core.applyResponseFaults(call, o)
		return
	}
	call.conn.core.whenRunning(call.conn, func() { call.send(o) })
}

func (call *Call) send(o Outcome) {
	conn := call.conn
	if conn.call != call {
		return
	}
	conn.call = nil
	if call.hit != nil {
		conn.core.timers.Stop(&call.hit.delay)
	}
	conn.core.callEnded(call, o)
	conn.core.release(&call.frame)
	if call.waited {
		conn.core.runner.wakes++
		conn.peer.Wake()
	}
	conn.core.countFetched(o.Response)
	o.CorrelationID = call.header.CorrelationID
	conn.outcomes <- o
}

// Unread reports whether a frozen broker has yet to read a request that matters even if its
// client has left. Kafka finds such a request in the socket when it goes on, and applies it.
func (conn *Conn) Unread() (unread bool) {
	conn.step(func(*Core) {
		if call := conn.call; call != nil && !call.served {
			// Clients repeat these on ever new connections, which must not pile up.
			key := call.header.Key
			unread = key != kmsg.ApiVersions && key != kmsg.Metadata && key != kmsg.Fetch && key != kmsg.ShareFetch && !conn.login.pending
		}
	})
	return unread
}
