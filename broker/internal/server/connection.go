package server

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/inflight"
)

// errDisconnected ends a connection with nothing to report.
var errDisconnected = errors.New("disconnected")

// connection moves one client's frames between its socket and the core. frame.go reads them, and reply.go writes.
type connection struct {
	server       *Server
	tls          *listenerTLS // nil for plaintext
	socket       net.Conn
	in           *bufio.Reader
	core         *core.Conn
	claim        *inflight.Claim // the memory of the request in progress
	disconnected chan struct{}
	ahead        *aheadReader // below in, unless TLS is
	// scratch holds the replies that wait for the next write, and buffered counts them.
	scratch  []byte
	buffered int
}

func (s *Server) serve(runner *core.Runner, p *port, socket *net.TCPConn) {
	defer func() { _ = socket.Close() }()
	c := &connection{server: s, tls: p.tls, socket: socket, disconnected: make(chan struct{})}
	c.ahead = newAheadReader(socket, c.flush)
	c.in = bufio.NewReader(c.ahead)
	remote := socket.RemoteAddr().(*net.TCPAddr)
	c.claim = runner.InProgress().Claim(c.disconnected, func() { c.drop(remote) })
	var err error
	c.core, err = runner.Connect(p.broker, core.Peer{
		Listener:   p.index,
		Remote:     netip.AddrPortFrom(remote.AddrPort().Addr().Unmap(), remote.AddrPort().Port()),
		Host:       socket.LocalAddr().(*net.TCPAddr).IP.String(),
		Direct:     p.guess && isNeighbour(remote),
		Claim:      c.claim,
		Disconnect: func() { close(c.disconnected); _ = socket.Close() },
		Wake:       func() { _ = socket.SetReadDeadline(time.Unix(1, 0)) },
	})
	if err == nil {
		defer c.core.Close()
		c.mute(c.core.AcceptDelay())
		err = c.run()
		_ = c.flush() // the replies before a bad request are still sent
	} else if throttled, ok := errors.AsType[core.ThrottledError](err); ok {
		time.Sleep(throttled.Wait)
	}
	if !errors.Is(err, errDisconnected) && !errors.Is(err, core.ErrClosed) {
		s.log.Warn(fmt.Sprintf("broker %d closes the connection of %s: %v", p.broker, remote, err))
	}
}

// run answers requests in order until the connection ends.
func (c *connection) run() (err error) {
	err = errDisconnected // what a panic leaves, which has been logged
	defer c.core.Panics().Recover("a client's request")
	if err := c.secure(); err != nil {
		return err
	}
	for {
		mute, err := c.answerNext()
		if err != nil {
			return err
		}
		c.mute(mute)
	}
}

// answerNext serves one request, and returns how long to wait before the next.
func (c *connection) answerNext() (mute time.Duration, err error) {
	defer c.claim.Release()
	frame, err := c.readFrame()
	if err != nil {
		return 0, err
	}
	arrived := time.Now()
	if err := c.core.Handle(frame); err != nil {
		return 0, err
	}
	if c.core.Woke() && !c.more() {
		runtime.Gosched() // the waiter answers on this thread, which saves waking another
	}
	outcome, err := c.await()
	if err != nil {
		c.core.Close() // before the release, since a step could still count a reply
		return 0, err
	}
	c.core.Measure(outcome, time.Since(arrived))
	if _, isLogin := outcome.Response.(*kmsg.SASLAuthenticateResponse); isLogin && outcome.Close {
		c.mute(c.server.failedLoginDelay)
	}
	err = c.deliver(outcome)
	if err == nil && outcome.Close {
		err = errDisconnected
	}
	return outcome.Mute, err
}

// idleDeadline is when a wait for the client that begins now ends. Zero is never.
func (c *connection) idleDeadline() time.Time {
	if c.server.maxIdle <= 0 {
		return time.Time{}
	}
	return time.Now().Add(c.server.maxIdle)
}

// pinTime is how long a wait for the client may keep the log's slabs in memory. A small
// frame or batch holds its whole slab, whose other batches may be deleted meanwhile.
func (c *connection) pinTime() time.Duration {
	if c.server.maxIdle <= 0 {
		return time.Second
	}
	return min(time.Second, c.server.maxIdle)
}

// drop closes a connection whose request holds memory that others wait for.
func (c *connection) drop(remote net.Addr) {
	c.server.log.Warn(fmt.Sprintf("closing the connection of %s: other requests wait for memory, and its request or reply does not move", remote))
	c.core.Close()
}

// await returns the outcome of the request in progress. While it waits it watches
// the socket, so that a client that leaves is noticed at once; the core ends that
// read by moving its deadline into the past.
func (c *connection) await() (core.Outcome, error) {
	select {
	case outcome := <-c.core.Outcomes():
		return outcome, nil
	default:
	}
	if err := c.flush(); err != nil {
		return core.Outcome{}, err
	}
	c.claim.Park()
	if c.clientClosed() {
		if c.in.Buffered() == 0 && !c.core.Unread() {
			return core.Outcome{}, errDisconnected
		}
		c.core.MarkClientGone()
	}
	return <-c.core.Outcomes(), nil
}

// clientClosed looks past queued requests for the end of the stream, as far as the buffer reaches.
func (c *connection) clientClosed() bool {
	for {
		if _, err := c.in.Peek(c.in.Buffered() + 1); err != nil {
			return !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, bufio.ErrBufferFull)
		}
	}
}

func (c *connection) more() bool { return c.in.Buffered() > 0 || c.ahead.more() }

// mute reads nothing for a while, which is how a quota throttles a client.
func (c *connection) mute(d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-c.disconnected:
		}
	}
}
