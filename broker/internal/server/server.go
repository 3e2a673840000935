// Package server is the core's TCP side: one listener for each broker, and one
// goroutine for each connection.
package server

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/config"
)

// acceptRetry is the pause after a failed accept, which is usually a lack of file descriptors.
const acceptRetry = 50 * time.Millisecond

// Server holds the brokers' ports. The caller keeps Open, Shut and Close from overlapping.
type Server struct {
	log     *zap.Logger
	maxSize int
	maxIdle time.Duration
	tls     *tls.Config // nil for plaintext
	// neighbour says whether a client is told the address it reached, whatever is advertised.
	neighbour func(client *net.TCPAddr) bool

	ports   []*port // by broker id - 1
	running sync.WaitGroup
}

type port struct {
	addr     *net.TCPAddr
	listener *net.TCPListener // nil while shut
	serving  bool
	release  func() // gives up the hold on a port that is shut
}

// Listen opens every broker's port. Clients can connect, but get no answer before Serve.
func Listen(opts config.Options, settings *config.Broker) (*Server, error) {
	s := &Server{
		log:       opts.Logger,
		maxSize:   int(settings.SocketRequestMaxBytes),
		maxIdle:   time.Duration(min(settings.ConnectionsMaxIdleMs, 1<<40)) * time.Millisecond,
		neighbour: func(client *net.TCPAddr) bool { return opts.Container && isNeighbour(client) },
	}
	var err error
	s.tls, err = tlsConfig(opts, settings)
	if err != nil {
		return nil, err
	}
	for i := range opts.Brokers {
		number := opts.Port
		if number != 0 {
			number += i
		}
		l, err := net.Listen("tcp", net.JoinHostPort(opts.Host, strconv.Itoa(number)))
		if err != nil {
			s.Close()
			return nil, fmt.Errorf("broker %d cannot open its port: %w", i+1, err)
		}
		s.ports = append(s.ports, &port{addr: l.Addr().(*net.TCPAddr), listener: l.(*net.TCPListener)})
	}
	return s, nil
}

// Ports returns the brokers' port numbers in order of id.
func (s *Server) Ports() []int {
	numbers := make([]int, len(s.ports))
	for i, p := range s.ports {
		numbers[i] = p.addr.Port
	}
	return numbers
}

// Serve starts answering on every open port that is not served yet.
func (s *Server) Serve(runner *core.Runner) {
	for i, p := range s.ports {
		if l := p.listener; l != nil && !p.serving {
			p.serving = true
			s.running.Go(func() { s.accept(runner, int32(i+1), l) })
		}
	}
}

// Open listens again on the port of a broker that exists. Serve follows once the broker is up.
func (s *Server) Open(broker int32) error {
	p := s.ports[broker-1]
	if p.listener != nil {
		return nil
	}
	p.release()
	l, err := net.ListenTCP("tcp", p.addr)
	if err != nil {
		p.release = reservePort(p.addr)
		return fmt.Errorf("broker %d cannot open its port again: %w", broker, err)
	}
	p.listener = l
	return nil
}

// Shut makes the port of a broker that exists refuse connections.
func (s *Server) Shut(broker int32) {
	if p := s.ports[broker-1]; p.listener != nil {
		_ = p.listener.Close()
		p.listener, p.serving, p.release = nil, false, reservePort(p.addr)
	}
}

// Close gives up all ports, and waits for the connections, which the core has hung up on.
func (s *Server) Close() {
	for _, p := range s.ports {
		if p.listener != nil {
			_ = p.listener.Close()
		} else {
			p.release()
		}
	}
	s.running.Wait()
}

func (s *Server) accept(runner *core.Runner, broker int32, l *net.TCPListener) {
	for {
		socket, err := l.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.log.Warn(fmt.Sprintf("broker %d cannot accept a connection: %v", broker, err))
			time.Sleep(acceptRetry)
			continue
		}
		s.running.Go(func() { s.serve(runner, broker, socket) })
	}
}
