package server

import (
	"io"
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/kafsim/kafsim/broker/internal/inflight"
)

func TestASlowReaderIsDroppedOnlyOnceItStops(t *testing.T) {
	const size, piece = 32 << 20, 256 << 10
	for _, tls := range []*listenerTLS{nil, {}} {
		synctest.Test(t, func(t *testing.T) {
			socket, client := net.Pipe()
			budget := inflight.New(size / 2)
			var dropped atomic.Bool
			c := &connection{server: &Server{}, tls: tls, socket: socket}
			c.claim = budget.Claim(nil, func() { dropped.Store(true); _ = socket.Close() })
			c.claim.Take(size)
			go func() {
				defer c.claim.Release()
				_ = c.write(net.Buffers{make([]byte, size/2), make([]byte, size/2)})
			}()
			served := make(chan bool)
			go func() { served <- budget.Claim(nil, nil).Take(size) }()
			for range 60 {
				time.Sleep(time.Second)
				if _, err := io.CopyN(io.Discard, client, piece); err != nil {
					t.Errorf("a client that reads each second gets %v", err)
					break
				}
			}
			if !<-served || !dropped.Load() {
				t.Error("a client that has stopped is kept")
			}
		})
	}
}
