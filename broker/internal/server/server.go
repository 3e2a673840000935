// Package server is the core's TCP side: a port for each listener of each broker, and one
// goroutine for each connection.
package server

import (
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
	// maxLoginSize bounds a frame before a SASL login, and failedLoginDelay holds back the answer to a failed one.
	maxLoginSize     int
	failedLoginDelay time.Duration
	maxIdle          time.Duration

	ports   []*port // every broker's on the first listener, then on the next
	secured []*listenerTLS
	running sync.WaitGroup
}

// port is one listener of one broker.
type port struct {
	broker int32
	index  int          // of the listener
	tls    *listenerTLS // nil for plaintext
	guess  bool         // a neighbour is told the address it reached, whatever is advertised

	addr     *net.TCPAddr
	listener *net.TCPListener // nil while shut
	serving  bool
	release  func() // ends the reservation of a port that is shut
}

// Listen opens every broker's port. Clients can connect, but get no answer before Serve.
func Listen(opts config.Options, settings *config.Store) (*Server, error) {
	s := &Server{
		log:              opts.Logger,
		maxSize:          int(settings.Broker().SocketRequestMaxBytes),
		maxLoginSize:     min(int(settings.Broker().SASLServerMaxReceiveSize), maxLoginFrame),
		failedLoginDelay: time.Duration(settings.Broker().FailedLoginDelayMs) * time.Millisecond,
		maxIdle:          time.Duration(min(settings.Broker().ConnectionsMaxIdleMs, 1<<40)) * time.Millisecond,
	}
	for index := range settings.Listeners() {
		if err := s.listen(settings, index); err != nil {
			s.Close()
			return nil, err
		}
	}
	return s, nil
}

func (s *Server) listen(settings *config.Store, index int) error {
	listener := settings.Listeners()[index]
	secured, err := newListenerTLS(listener)
	if err != nil {
		return err
	}
	if secured != nil {
		s.secured = append(s.secured, secured)
	}
	for i, address := range listener.Brokers {
		broker := settings.FirstBroker() + int32(i)
		l, err := net.Listen("tcp", net.JoinHostPort(listener.Host, strconv.Itoa(address.Port)))
		if err != nil {
			return fmt.Errorf("broker %d cannot open its port: %w (see %s, %s)", broker, err, config.Listeners, listener.Name)
		}
		s.ports = append(s.ports, &port{
			broker: broker, index: index, tls: secured, guess: listener.Guess,
			addr: l.Addr().(*net.TCPAddr), listener: l.(*net.TCPListener),
		})
	}
	return nil
}

// Ports returns the brokers' port numbers in order of id, for one listener after another.
func (s *Server) Ports() []int {
	numbers := make([]int, len(s.ports))
	for i, p := range s.ports {
		numbers[i] = p.addr.Port
	}
	return numbers
}

// Serve starts answering on every open port that is not served yet.
func (s *Server) Serve(runner *core.Runner) {
	for _, p := range s.ports {
		if l := p.listener; l != nil && !p.serving {
			p.serving = true
			s.running.Go(func() { s.accept(runner, p, l) })
		}
	}
}

// Open listens again on all of a broker's ports, or on none. Serve follows once the broker is up.
func (s *Server) Open(broker int32) error {
	for _, p := range s.ports {
		if p.broker != broker || p.listener != nil {
			continue
		}
		p.release()
		l, err := net.ListenTCP("tcp", p.addr)
		if err != nil {
			p.release = reservePort(p.addr)
			s.Shut(broker)
			return fmt.Errorf("broker %d cannot open its port again: %w", broker, err)
		}
		p.listener = l
	}
	return nil
}

// Shut makes a broker's ports refuse connections.
func (s *Server) Shut(broker int32) {
	for _, p := range s.ports {
		if p.broker == broker && p.listener != nil {
			_ = p.listener.Close()
			p.listener, p.serving, p.release = nil, false, reservePort(p.addr)
		}
	}
}

// Close gives up all ports, and waits for the connections, which the core has closed.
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

func (s *Server) accept(runner *core.Runner, p *port, l *net.TCPListener) {
	for {
		socket, err := l.AcceptTCP()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			s.log.Warn(fmt.Sprintf("broker %d cannot accept a connection: %v", p.broker, err))
			time.Sleep(acceptRetry)
			continue
		}
		s.running.Go(func() { s.serve(runner, p, socket) })
	}
}
