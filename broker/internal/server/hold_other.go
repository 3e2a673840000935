//go:build !unix

package server

import "net"

// hold does nothing here: a port is free for others while its broker is down.
func hold(*net.TCPAddr) (release func()) { return func() {} }
