package server

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/wire"
)

const (
	// maxAhead is how much memory a frame's declared size may claim before the bytes
	// arrive. It fits a request with one batch of Kafka's default greatest size.
	maxAhead = 1<<20 + 4<<10
	// maxScratch bounds the encoding buffer that a connection keeps between responses.
	maxScratch = 64 << 10
	// maxBuffered is how many Produce replies may wait to share a write with the next.
	// Producers keep five requests in flight, so this leaves them some.
	maxBuffered = 2
)

// errDisconnected ends a connection with nothing to report.
var errDisconnected = errors.New("disconnected")

// connection moves one client's frames between its socket and the core.
type connection struct {
	server       *Server
	socket       net.Conn
	in           *bufio.Reader
	core         *core.Conn
	disconnected chan struct{}
	ahead        *aheadReader // below in, unless TLS is
	// scratch holds the replies that wait for the next write, which number held.
	scratch  []byte
	buffered int
}

func (s *Server) serve(runner *core.Runner, broker int32, socket *net.TCPConn) {
	defer func() { _ = socket.Close() }()
	c := &connection{server: s, socket: socket, disconnected: make(chan struct{})}
	c.ahead = newAheadReader(socket, c.flush)
	c.in = bufio.NewReader(c.ahead)
	remote := socket.RemoteAddr().(*net.TCPAddr)
	var err error
	c.core, err = runner.Connect(broker, core.Peer{
		Remote:     netip.AddrPortFrom(remote.AddrPort().Addr().Unmap(), remote.AddrPort().Port()),
		Host:       socket.LocalAddr().(*net.TCPAddr).IP.String(),
		Direct:     s.neighbour(remote),
		Disconnect: func() { close(c.disconnected); _ = socket.Close() },
		Wake:       func() { _ = socket.SetReadDeadline(time.Unix(1, 0)) },
	})
	if err == nil {
		defer c.core.Close()
		err = c.run()
		_ = c.flush() // a bad request does not take back the answers before it
	} else if throttled, ok := errors.AsType[core.ThrottledError](err); ok {
		time.Sleep(throttled.Wait)
	}
	if !errors.Is(err, errDisconnected) && !errors.Is(err, core.ErrClosed) {
		s.log.Warn(fmt.Sprintf("broker %d hangs up on %s: %v", broker, remote, err))
	}
}

// run answers requests in order until the connection ends.
func (c *connection) run() (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("its request exposed a bug in kafsim: %v\n%s", p, debug.Stack())
		}
	}()
	if err := c.secure(); err != nil {
		return err
	}
	for {
		frame, err := c.readFrame()
		if err != nil {
			return err
		}
		arrived := time.Now()
		if err := c.core.Handle(frame); err != nil {
			return err
		}
		if c.core.Woke() && !c.more() {
			runtime.Gosched() // the waiter answers on this thread, and is spared the wait for another to wake
		}
		outcome, err := c.await()
		if err != nil {
			return err
		}
		c.core.Measure(outcome, time.Since(arrived))
		if err := c.deliver(outcome); err != nil {
			return err
		}
	}
}

func (c *connection) readFrame() (core.Frame, error) {
	var deadline time.Time
	if c.server.maxIdle > 0 {
		deadline = time.Now().Add(c.server.maxIdle)
	}
	_ = c.socket.SetReadDeadline(deadline)
	if err := c.beforeFrame(); err != nil {
		return core.Frame{}, err
	}
	prefix, err := c.peekPrefix()
	if err != nil {
		return core.Frame{}, err
	}
	_, _ = c.in.Discard(4) // the size, which Peek has buffered
	if prefix.Key == kmsg.Produce && prefix.Size <= maxAhead {
		frame := c.core.Reserve(prefix.Size)
		prefault(frame.Fresh)
		if _, err := io.ReadFull(c.in, frame.Bytes); err != nil {
			c.core.Discard(frame)
			return core.Frame{}, errDisconnected
		}
		return frame, nil
	}
	var pieces [][]byte
	for left := prefix.Size; left > 0; left -= maxAhead {
		piece := make([]byte, min(left, maxAhead))
		if _, err := io.ReadFull(c.in, piece); err != nil {
			return core.Frame{}, errDisconnected
		}
		pieces = append(pieces, piece)
	}
	if len(pieces) == 1 {
		return core.Frame{Bytes: pieces[0]}, nil
	}
	if prefix.Key != kmsg.Produce {
		return core.Frame{Bytes: slices.Concat(pieces...)}, nil
	}
	frame := c.core.Reserve(prefix.Size)
	for i, piece := range pieces {
		copy(frame.Bytes[i*maxAhead:], piece)
	}
	return frame, nil
}

// peekPrefix does not wait for more bytes once the size alone is wrong.
func (c *connection) peekPrefix() (wire.Prefix, error) {
	start, err := c.in.Peek(4)
	if err == nil && c.in.Buffered() < wire.PrefixSize {
		if size := int(int32(binary.BigEndian.Uint32(start))); size < wire.PrefixSize || size > c.server.maxSize {
			return wire.Prefix{}, fmt.Errorf("no request can have %d bytes", size)
		}
	}
	start, err = c.in.Peek(wire.PrefixSize)
	if err != nil {
		return wire.Prefix{}, errDisconnected
	}
	return wire.ParsePrefix(start, c.server.maxSize)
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
	if !isProduce || o.Close || o.Mute > 0 || c.server.tls != nil || c.buffered == 0 && !c.more() {
		return false
	}
	c.scratch = append(c.scratch, wire.EncodeResponse(c.scratch[len(c.scratch):], o.CorrelationID, o.Response)[0]...)
	c.buffered++
	if c.buffered > maxBuffered || !c.more() {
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

// write gives up on a client that takes nothing for the idle time, whose reply
// would otherwise keep deleted records in memory for good.
func (c *connection) write(frames net.Buffers) error {
	for {
		if c.server.maxIdle > 0 {
			_ = c.socket.SetWriteDeadline(time.Now().Add(c.server.maxIdle))
		}
		n, err := frames.WriteTo(c.socket)
		if err == nil {
			return nil
		}
		if n == 0 || !errors.Is(err, os.ErrDeadlineExceeded) {
			return errDisconnected
		}
	}
}

func (c *connection) deliver(o core.Outcome) error {
	if c.coalesce(o) {
		return nil
	}
	if err := c.flush(); err != nil {
		return err
	}
	if o.Response != nil {
		frame := wire.EncodeResponse(c.scratch, o.CorrelationID, o.Response)
		if cap(frame[0]) <= maxScratch {
			c.scratch = frame[0][:0]
		}
		if err := c.write(frame); err != nil {
			return err
		}
	}
	if o.Close {
		return errDisconnected
	}
	if o.Mute > 0 {
		select {
		case <-time.After(o.Mute):
		case <-c.disconnected:
		}
	}
	return nil
}
