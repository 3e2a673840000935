package main

import (
	"net"
	"net/http"
	"testing"

	"go.uber.org/zap"
)

type closeCounter struct {
	net.Conn
	closed int
}

func (c *closeCounter) Close() error { c.closed++; return nil }

func TestTheControlAPIClosesConnectionsPastItsLimit(t *testing.T) {
	hook, conn := limitConnections(zap.NewNop()), &closeCounter{}
	for range maxHTTPConnections + 1 {
		hook(conn, http.StateNew)
	}
	hook(conn, http.StateClosed) // the one that was refused
	hook(conn, http.StateClosed)
	hook(conn, http.StateNew)
	if conn.closed != 1 {
		t.Errorf("%d connections were closed, and one was too many", conn.closed)
	}
}
