package core

import (
	"errors"
	"fmt"
	"net/netip"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/acl"
	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/inflight"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/panics"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// Peer is the transport's side of a connection. Its functions are called under the lock, and must not block.
type Peer struct {
	Remote netip.AddrPort
	// Listener is the one that the client reached, by its index in the settings' Listeners.
	Listener int
	// Host is what this client is told as the brokers' host, unless one is advertised.
	Host string
	// Direct says that Host is right for this client whatever is advertised.
	Direct bool
	// Claim counts the memory of the request in progress. The transport releases it. Nil has no limit.
	Claim *inflight.Claim
	// Disconnect closes the connection.
	Disconnect func()
	// Wake says that the outcome of a request that had to wait is about to be sent.
	Wake func()
}

// Conn is one client connection. It has one request in progress at a time, which
// is how Kafka keeps a connection's answers in order.
type Conn struct {
	id       int64
	core     *Core
	broker   int32
	listener *listener
	peer     Peer
	outcomes chan Outcome
	woke     bool

	acceptDelay time.Duration
	unclaimed   int64 // bytes of the reply in progress that the claim has yet to take

	// Guarded by the lock.
	client acl.Client
	login  login
	call   *Call
	onThaw func() // what waits for a frozen broker
	closed bool
	// clientGone is set once the client has closed its end with requests still to be served.
	clientGone bool
	// These follow from the software that ApiVersions named.
	takesShortHeartbeats, joinsBeforeMetadata bool

	// What faults select by.
	clientID  string   // of the latest request
	heartbeat kmsg.Key // the API of its latest heartbeat, or 0
	hungBy    *fault.Fault
}

// Outcome is what the transport does about one request.
type Outcome struct {
	CorrelationID int32
	// Response is nil when there is none, as with acks=0.
	Response kmsg.Response
	// Close ends the connection, after the response if there is one.
	Close bool
	// Mute is how long to read nothing after the response: a throttle.
	Mute time.Duration
}

// Frame is a request without its size field.
type Frame struct {
	Bytes []byte
	// Fresh is the new memory, if any, that Reserve had to take for this frame and the next ones.
	Fresh []byte
	slab  *log.Slab
}

// Connect opens a connection to a broker.
func (r *Runner) Connect(broker int32, peer Peer) (conn *Conn, err error) {
	r.Step(func(c *Core) {
		b := c.broker(broker)
		listener := &r.listeners[peer.Listener]
		if limit := min(int(c.settings.BrokerOn(broker).MaxConnections), maxConnections); len(b.conns) >= limit {
			err = fmt.Errorf("broker %d is at its limit of %d connections", broker, limit)
		} else if listener.isFull(b) {
			err = fmt.Errorf("its listener %s is at its limit of %d connections", listener.Name, listener.MaxConnections)
		} else if b.State.Down() || r.closed {
			err = ErrClosed
		} else if wait := c.quotas.Connect(broker, peer.Remote.Addr().String(), c.quotaWindow(), c.now.Time); wait > 0 {
			err = ThrottledError{wait}
		} else if c.atAddressLimit(b, peer.Remote.Addr()) {
			err = errors.New("its address is at its max.connections.per.ip")
		} else {
			r.lastConn++
			conn = &Conn{id: r.lastConn, core: c, broker: broker, listener: listener, peer: peer, outcomes: make(chan Outcome, 1)}
			conn.client = acl.Client{Principal: acl.Anonymous, Host: acl.Host(peer.Remote.Addr())}
			conn.login.pending = listener.Protocol.UsesSASL()
			conn.acceptDelay = c.acceptDelay(b)
			b.conns[conn.id] = conn
		}
	})
	return conn, err
}

// Reserve returns room for a Produce frame where its batches can stay.
func (conn *Conn) Reserve(size int) (f Frame) {
	conn.step(func(c *Core) {
		f.Bytes, f.slab = c.arena.Reserve(size)
		f.Fresh = f.slab.TakeFresh()
	})
	if f.Bytes == nil {
		f.Bytes = make([]byte, size) // the connection is closed, as Handle will say
	}
	return f
}

// Discard gives up a reserved frame that will not be passed to Handle.
func (conn *Conn) Discard(f Frame) {
	conn.core.runner.Step(func(*Core) { conn.core.release(&f) })
}

// Handle starts a request. Unless it fails, which should end the connection,
// exactly one Outcome follows. The caller takes that before the next Handle.
func (conn *Conn) Handle(f Frame) error {
	call := &Call{conn: conn, frame: f}
	a, err := conn.decode(call)
	if err != nil {
		conn.Discard(f)
		return err
	}
	conn.core.counters.Requests.Arrived(a.key)
	if a.prepare != nil {
		a.prepare(conn.core.runner, call)
	}
	if i := conn.core.runner.interceptor.Load(); i != nil {
		conn.intercept(*i, call)
		defer conn.answerIfDropped(call)
	}
	if !conn.start(a, call) {
		conn.Discard(f)
		return ErrClosed
	}
	return nil
}

// start serves a call, unless the connection is closed.
func (conn *Conn) start(a api, call *Call) (started bool) {
	return conn.step(func(c *Core) {
		wakes := c.runner.wakes
		conn.call = call
		c.runner.requests++
		if !c.quotas.Empty() {
			call.began = c.runner.clock()
		}
		c.whenRunning(conn, func() { c.serveIntercepted(a, call) })
		c.settle()
		c.recordRequestTime(call) // now, so that the time for which it waits is not counted
		call.waited, conn.woke = true, c.runner.wakes > wakes
		if conn.call == call {
			c.callWaits(call)
		}
	})
}

// Woke reports whether the latest Handle ended the wait of another connection's request.
func (conn *Conn) Woke() bool { return conn.woke }

// Requests returns how many requests the brokers have taken in.
func (c *Core) Requests() int64 { return c.runner.requests }

// ErrClosed says that the broker is down, or has closed the connection.
var ErrClosed = errors.New("the connection is closed")

// Outcomes delivers the outcome of each request.
func (conn *Conn) Outcomes() <-chan Outcome { return conn.outcomes }

// MarkClientGone reports that the client has gone, and that its requests are still to be served.
func (conn *Conn) MarkClientGone() {
	conn.step(func(c *Core) {
		if !conn.clientGone {
			conn.clientGone = true
			c.emit(journal.Event{
				Level: zapcore.DebugLevel, Kind: "client-left", Cause: "disconnected", Broker: new(conn.broker), Client: conn.clientID,
				Message: fmt.Sprintf("a client at %s leaves broker %d with requests that will still be served", conn.client.Host, conn.broker),
			})
		}
	})
}

// Close reports that the connection has gone.
func (conn *Conn) Close() { conn.step(func(c *Core) { c.closeConn(conn) }) }

// step runs f unless the connection is closed, which after a reset it is.
func (conn *Conn) step(f func(*Core)) (ran bool) {
	conn.core.runner.Step(func(c *Core) {
		ran = !conn.closed
		if ran {
			f(c)
		}
	})
	return ran
}

func (conn *Conn) decode(call *Call) (api, error) {
	header, body, err := wire.ParseRequest(call.frame.Bytes)
	if err != nil {
		return api{}, err
	}
	call.header = header
	if err := conn.login.admit(header); err != nil {
		return api{}, err
	}
	a, served := conn.core.runner.apis[header.Key]
	switch {
	case served && a.versions.Contains(header.Version):
		call.request, err = conn.parseBody(header, body)
	case header.Key == kmsg.ApiVersions:
		call.request = kmsg.NewPtrApiVersionsRequest() // answered at v0, so that the client can retry with an older version
	case served:
		err = conn.core.runner.unsupportedVersion(header)
	default:
		err = fmt.Errorf("client %q sent API %d (%s), which is not served", header.ClientID, header.Key, header.Key.Name())
	}
	return a, err
}

// closeConn closes a connection and drops the request it has in progress.
func (c *Core) closeConn(conn *Conn) {
	if conn.closed {
		return
	}
	conn.closed = true
	delete(c.broker(conn.broker).conns, conn.id)
	conn.peer.Disconnect()
	c.sharesDisconnected(conn)
	if call := conn.call; call != nil {
		c.cancel(call.waiter)
		call.send(Outcome{Close: true})
	}
}

func (c *Core) release(f *Frame) {
	if f.slab != nil {
		c.arena.Release(f.slab, f.Bytes)
		f.slab = nil
		if c.arena.Fragmented() { // by batches that were refused beside those that were stored
			c.later(c.cleaner.Reclaim)
		}
	}
}

// Panics returns the reporter for the connection's goroutine.
func (conn *Conn) Panics() panics.Reporter { return conn.core.runner.Panics() }
