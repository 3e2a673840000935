package core

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/inflight"
	"github.com/kafsim/kafsim/broker/internal/msgsize"
)

// A reply that tells of the cluster may be far larger than its request, and its size is known only once
// it is built. While requests in progress have no room, such a handler first runs on trial. A small reply
// is sent. A large one is thrown away, so that it takes no memory while its request waits to run again.

// sliceBytes is about the most of a reply that one slice builds.
const sliceBytes = 2 << 20

type trialState uint8

const (
	notOnTrial trialState = iota
	onTrial
	outgrown
)

// describes is inSlices for a handler whose reply grows with the cluster. The handler
// may be abandoned at any pause and run again, so it must be harmless to repeat.
func (a api) describes() api {
	serve := a.serve
	a.serve = func(c *Core, call *Call) {
		if call.waited { // its broker has thawed, and this is not its connection's goroutine
			serve(c, call)
			return
		}
		if !call.conn.peer.Claim.MayGrow() {
			c.serveOnTrial(serve, call)
			fitted := call.trial == onTrial
			call.trial = notOnTrial
			if fitted {
				return
			}
			c.jobs.Run(func() { c.Unlocked(call.conn.claimSlice) }, nil)
		}
		if call.conn.call == call {
			c.jobs.Run(func() { serve(c, call) }, call.conn.claimSlice)
		}
	}
	return a
}

// serveOnTrial unwinds the handler at its first pause, which only a large reply reaches.
func (c *Core) serveOnTrial(serve func(*Core, *Call), call *Call) {
	abandoned := false
	defer func() {
		if abandoned {
			_ = recover()
			call.trial = outgrown
		}
	}()
	call.trial = onTrial
	c.jobs.Run(func() { serve(c, call) }, func() {
		abandoned = true
		panic("the reply needs room")
	})
}

// outgrows reports whether a reply must be thrown away.
func (call *Call) outgrows(resp kmsg.Response) bool {
	if call.trial == onTrial {
		if size := msgsize.Response(resp, inflight.Free); size.Encoded > inflight.Free {
			call.trial = outgrown
		}
	}
	return call.trial == outgrown
}

// claimSlice waits for room for more of a reply, since many connections may be building one at once.
func (conn *Conn) claimSlice() {
	conn.peer.Claim.Take(sliceBytes + conn.unclaimed)
	conn.unclaimed = 0
}

// claimList precedes Allocate, whose pause for a long list then waits for that room too.
func (call *Call) claimList(items int, each uintptr) {
	if items > maxLockedItems && call.trial == notOnTrial {
		call.conn.unclaimed += int64(items) * int64(each)
	}
}
