//go:build !unix

package server

import "net"

// reservePort does nothing here: a port is free for others while its broker is down.
func reservePort(*net.TCPAddr) (release func()) { return func() {} }
