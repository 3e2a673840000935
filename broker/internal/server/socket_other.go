//go:build !linux

package server

import "net"

// aheadReader is a plain reader here.
type aheadReader struct {
	socket *net.TCPConn
	idle   func() error
}

func newAheadReader(socket *net.TCPConn, idle func() error) *aheadReader {
	return &aheadReader{socket, idle}
}

func (*aheadReader) more() bool { return false }

func (r *aheadReader) Read(p []byte) (int, error) {
	if err := r.idle(); err != nil {
		return 0, err
	}
	return r.socket.Read(p)
}

func prefault([]byte) {}
