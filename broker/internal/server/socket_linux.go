package server

import (
	"errors"
	"io"
	"net"
	"syscall"

	"golang.org/x/sys/unix"
)

// aheadReader reads a little past what it is asked for, in the same system call.
// A pipelined request then costs one read, and is known to be there before the
// one in front of it is answered.
type aheadReader struct {
	raw syscall.RawConn
	// idle is called before a read waits for the client.
	idle  func() error
	room  [64]byte
	ahead []byte

	// The read in progress. As fields, they save each read an allocation.
	attempt func(fd uintptr) bool
	into    []byte
	n       int
	err     error
}

func newAheadReader(socket *net.TCPConn, idle func() error) *aheadReader {
	raw, _ := socket.SyscallConn() // fails only for a nil connection
	r := &aheadReader{raw: raw, idle: idle}
	r.attempt = r.readv
	return r
}

// more reports whether bytes have arrived that Read has not returned.
func (r *aheadReader) more() bool { return len(r.ahead) > 0 }

func (r *aheadReader) Read(p []byte) (int, error) {
	if r.more() {
		n := copy(p, r.ahead)
		r.ahead = r.ahead[n:]
		return n, nil
	}
	r.into = p
	err := r.raw.Read(r.attempt)
	r.into = nil
	switch {
	case err != nil:
		return 0, err
	case r.err != nil:
		return 0, r.err
	case r.n == 0:
		return 0, io.EOF
	}
	r.ahead = r.room[:max(r.n-len(p), 0)]
	return min(r.n, len(p)), nil
}

func (r *aheadReader) readv(fd uintptr) (done bool) {
	for r.err = unix.EINTR; errors.Is(r.err, unix.EINTR); {
		r.n, r.err = unix.Readv(int(fd), [][]byte{r.into, r.room[:]})
	}
	if errors.Is(r.err, unix.EAGAIN) {
		r.err = r.idle()
		return r.err != nil
	}
	return true
}

// prefault maps new memory in one call, which costs less than a fault for each
// page. Where the kernel cannot, the faults do it.
func prefault(memory []byte) {
	if len(memory) > 0 {
		_ = unix.Madvise(memory, unix.MADV_POPULATE_WRITE)
	}
}
