package server

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/inflight"
	"github.com/kafsim/kafsim/wire"
)

const (
	// maxAhead is how much memory a frame's declared size may claim before the bytes
	// arrive. It fits a request with one batch of Kafka's default greatest size.
	maxAhead = 1<<20 + 4<<10
	// minAhead is that much when memory is short.
	minAhead = inflight.Free / 4
	// ownSlabFrom is the size from which the log gives a frame a slab of its own.
	ownSlabFrom = 128 << 10
)

func (c *connection) readFrame() (core.Frame, error) {
	_ = c.socket.SetReadDeadline(c.idleDeadline())
	if err := c.beforeFrame(); err != nil {
		return core.Frame{}, err
	}
	prefix, err := c.peekPrefix()
	if err != nil {
		return core.Frame{}, err
	}
	_, _ = c.in.Discard(4) // the size, which Peek has buffered
	if prefix.Key == kmsg.Produce && prefix.Size <= maxAhead && c.claim.TryTake(int64(prefix.Size)) {
		return c.readIntoSlab(prefix)
	}
	return c.readInPieces(prefix, nil)
}

// readIntoSlab reads a Produce frame to where its batches can stay.
func (c *connection) readIntoSlab(prefix wire.Prefix) (core.Frame, error) {
	frame := c.core.Reserve(prefix.Size)
	prefault(frame.Fresh)
	mayPinOthers := prefix.Size < ownSlabFrom && c.in.Buffered() < prefix.Size
	if mayPinOthers {
		_ = c.socket.SetReadDeadline(time.Now().Add(c.pinTime()))
	}
	c.claim.Stall()
	n, err := io.ReadFull(c.in, frame.Bytes)
	if mayPinOthers {
		_ = c.socket.SetReadDeadline(c.idleDeadline())
	}
	if err == nil {
		return frame, nil
	}
	arrived := slices.Clone(frame.Bytes[:n])
	c.core.Discard(frame)
	if mayPinOthers && errors.Is(err, os.ErrDeadlineExceeded) {
		return c.readInPieces(prefix, arrived)
	}
	return core.Frame{}, errDisconnected
}

// readInPieces reads the rest of a frame, and takes memory as its bytes arrive.
func (c *connection) readInPieces(prefix wire.Prefix, arrived []byte) (core.Frame, error) {
	pieces, err := c.readPieces(prefix.Size, arrived)
	if err != nil {
		return core.Frame{}, err
	}
	if len(pieces) == 1 && prefix.Key != kmsg.Produce {
		return core.Frame{Bytes: pieces[0]}, nil
	}
	if !c.claim.Take(int64(prefix.Size)) {
		return core.Frame{}, errDisconnected
	}
	if prefix.Key != kmsg.Produce {
		return core.Frame{Bytes: slices.Concat(pieces...)}, nil
	}
	frame, at := c.core.Reserve(prefix.Size), 0
	for _, piece := range pieces {
		at += copy(frame.Bytes[at:], piece)
	}
	return frame, nil
}

func (c *connection) readPieces(size int, arrived []byte) (pieces [][]byte, err error) {
	if len(arrived) > 0 {
		pieces = append(pieces, arrived)
	}
	for have := len(arrived); have < size; {
		n := min(size-have, maxAhead)
		if !c.claim.TryTake(int64(n)) {
			n = min(n, max(have, minAhead))
			if !c.claim.Take(int64(n)) {
				return nil, errDisconnected
			}
		}
		piece := make([]byte, n)
		c.claim.Stall()
		if _, err := io.ReadFull(c.in, piece); err != nil {
			return nil, errDisconnected
		}
		pieces, have = append(pieces, piece), have+n
	}
	return pieces, nil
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
