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
	waiter   *waiter       // dropped if the connection closes
	throttle time.Duration // what the quotas ask of the client
	waited   bool          // the step that it arrived in is over
}

// serve runs a request's handler.
func (c *Core) serve(a api, call *Call) {
	if call.conn.call == call && !c.sessionExpired(call) {
		a.serve(c, call)
	}
}

// reply answers the call. It does nothing if the client has gone. The response is
// encoded outside the lock, so it must share nothing that the core changes.
func (call *Call) reply(resp kmsg.Response) {
	resp.SetVersion(call.request.GetVersion())
	call.finish(Outcome{Response: resp})
}

// finish ends the call with an outcome, once its broker is able to send one.
func (call *Call) finish(o Outcome) {
	call.conn.core.applyQuotas(call, &o)
	call.conn.core.whenRunning(call.conn, func() { call.send(o) })
}

func (call *Call) send(o Outcome) {
	conn := call.conn
	if conn.call != call {
		return
	}
	conn.call = nil
	conn.core.release(&call.frame)
	if call.waited {
		conn.peer.Wake()
	}
	o.CorrelationID = call.header.CorrelationID
	conn.outcomes <- o
}
