//go:build unix

package server

import (
	"net"
	"sync"
	"syscall"
)

// reservePort binds a port without listening, so that it refuses connections and yet the
// system gives it to nobody else while its broker is down. If that fails, the
// port is only at the usual risk of being taken.
func reservePort(addr *net.TCPAddr) (release func()) {
	family, sockaddr := syscall.AF_INET6, syscall.Sockaddr(&syscall.SockaddrInet6{Port: addr.Port, Addr: addr.AddrPort().Addr().As16()})
	if ip := addr.IP.To4(); ip != nil {
		family, sockaddr = syscall.AF_INET, &syscall.SockaddrInet4{Port: addr.Port, Addr: [4]byte(ip)}
	}
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := syscall.Socket(family, syscall.SOCK_STREAM, 0)
	if err != nil {
		return func() {}
	}
	syscall.CloseOnExec(fd)
	_ = syscall.SetsockoptInt(fd, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1)
	_ = syscall.Bind(fd, sockaddr)
	return sync.OnceFunc(func() { _ = syscall.Close(fd) })
}
