package server

import (
	"bytes"
	"errors"
	"net"
	"os"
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
