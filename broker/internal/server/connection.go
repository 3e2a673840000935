package server

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/inflight"
	"github.com/kafsim/kafsim/wire"
)

const (
	// maxScratch bounds the encoding buffer that a connection keeps between responses.
	maxScratch = 64 << 10
	// maxBuffered is how many Produce replies may wait to share a write with the next.
	// Producers keep five requests in flight, so this leaves them some.
	maxBuffered = 2
	// tlsPiece is how much is written over TLS between two reports of progress.
	tlsPiece = 256 << 10
)

// errDisconnected ends a connection with nothing to report.
var errDisconnected = errors.New("disconnected")

// connection moves one client's frames between its socket and the core.
type connection struct {
	server       *Server
	tls          *listenerTLS // nil for plaintext
	socket       net.Conn
	in           *bufio.Reader
	core         *core.Conn
	claim        *inflight.Claim // the memory of the request in progress
	disconnected chan struct{}
	ahead        *aheadReader // below in, unless TLS is
	// scratch holds the replies that wait for the next write, which number held.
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

// coalesce buffers a Produce reply whose successor has begun to arrive, or that
// follows one that is held. Such replies go out together, and before any wait.
func (c *connection) coalesce(o core.Outcome) bool {
	_, isProduce := o.Response.(*kmsg.ProduceResponse)
	if !isProduce || o.Close || o.Mute > 0 || c.tls != nil || c.buffered == 0 && !c.more() {
		return false
	}
	c.scratch = append(c.scratch, wire.EncodeResponse(c.scratch[len(c.scratch):], o.CorrelationID, o.Response)[0]...)
	c.buffered++
	if c.buffered > maxBuffered || len(c.scratch) > maxScratch || !c.more() {
		_ = c.flush() // the next read finds a broken socket
	}
	return true
}

func (c *connection) more() bool { return c.in.Buffered() > 0 || c.ahead.more() }

func (c *connection) flush() error {
	if c.buffered == 0 {
		return nil
	}
	err := c.write(net.Buffers{c.scratch})
	c.scratch, c.buffered = c.scratch[:0], 0
	if cap(c.scratch) > maxScratch {
		c.scratch = nil
	}
	return err
}

// write fails if the client reads nothing for the idle time. It tells the claim
// of the client's progress, so that a slow client is not taken for a stalled one.
func (c *connection) write(frames net.Buffers) error {
	c.claim.Stall()
	if c.tls != nil {
		return c.writeTLS(frames)
	}
	began := time.Now()
	for now, moved := began, began; ; {
		// It looks less often at a client that has been still for long.
		_ = c.socket.SetWriteDeadline(now.Add(min(max(now.Sub(moved)/2, inflight.LeastGrace/4), c.pinTime())))
		n, err := frames.WriteTo(c.socket)
		if err == nil {
			return nil
		}
		now = time.Now()
		if n > 0 {
			moved = now
			c.claim.Stall()
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) || c.server.maxIdle > 0 && now.Sub(moved) >= c.server.maxIdle {
			return errDisconnected
		}
		if len(frames) > 1 && now.Sub(began) >= c.pinTime() { // more than one buffer means references to the log's slabs
			frames = joined(frames)
		}
	}
}

// writeTLS goes by pieces, since a TLS write cannot be resumed after a deadline.
func (c *connection) writeTLS(frames net.Buffers) error {
	if len(frames) > 1 {
		frames = joined(frames)
	}
	for piece := range slices.Chunk(frames[0], tlsPiece) {
		_ = c.socket.SetWriteDeadline(c.idleDeadline())
		if _, err := c.socket.Write(piece); err != nil {
			return errDisconnected
		}
		c.claim.Stall()
	}
	return nil
}

// joined copies buffers into one, and drops the references to them.
func joined(frames net.Buffers) net.Buffers {
	defer clear(frames)
	return net.Buffers{bytes.Join(frames, nil)}
}

// deliver sends a request's response, if it has one.
func (c *connection) deliver(o core.Outcome) error {
	if o.Response == nil {
		return c.flush()
	}
	size, err := c.core.RoomToEncode(o.Response)
	if err != nil {
		return err
	}
	if c.coalesce(o) {
		return nil
	}
	if err := c.flush(); err != nil {
		return err
	}
	frame := wire.EncodeResponse(slices.Grow(c.scratch, size), o.CorrelationID, o.Response)
	switch fetch := o.Response.(type) { // so that frame alone refers to the slabs
	case *wire.FetchResponse:
		fetch.Records = nil
	case *wire.ShareFetchResponse:
		fetch.Records = nil
	}
	if cap(frame[0]) <= maxScratch {
		c.scratch = frame[0][:0]
	}
	return c.write(frame)
}

// mute reads nothing for a while, which is how a quota throttles a client.
func (c *connection) mute(d time.Duration) {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-c.disconnected:
		}
	}
}
