package main

import (
	"fmt"
	"net"
	"net/http"
	"sync/atomic"

	"go.uber.org/zap"
)

// maxHTTPConnections bounds the control API's connections, each of which may hold 1 MiB of headers.
const maxHTTPConnections = 1000

// limitConnections returns a ConnState hook that closes connections past the limit.
func limitConnections(logger *zap.Logger) func(net.Conn, http.ConnState) {
	var open atomic.Int64
	return func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			if open.Add(1) > maxHTTPConnections {
				logger.Warn(fmt.Sprintf("the control API is at its limit of %d connections, and closes a new one", maxHTTPConnections))
				_ = conn.Close()
			}
		case http.StateClosed, http.StateHijacked:
			open.Add(-1)
		}
	}
}
