// Package broker runs a whole Kafka cluster inside a Go program, in memory, and
// lets the program inspect it and break it.
//
// [Start] returns a [Cluster] whose [Cluster.Addrs] any Kafka client can use.
// Every method is safe for concurrent use, and one that changes the cluster
// returns once its effects have settled: after [Cluster.KillBroker], the new
// leaders are elected. Tests can use package brokertest, which also cleans up.
package broker

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/datadir"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/oauth"
	"github.com/kafsim/kafsim/broker/internal/server"
	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/config"
)

// ErrNotFound is wrapped by the error of a method that names a broker, topic,
// partition, group or fault that does not exist.
var ErrNotFound = core.ErrNotFound

// ErrClosed is the error, after Close, of a method that would change the cluster or wait for it to change.
var ErrClosed = errors.New("the cluster is closed")

// Cluster is a running cluster. Only [Start] makes one.
type Cluster struct {
	opts   config.Options
	runner *core.Runner
	tokens *oauth.Service
	addrs  []string // on the first listener
	closed chan struct{}
	// seeds are those of opts.Topics as they were read, and firstSeeds what a cluster without a fixture is reset to.
	seeds, firstSeeds []seed
	// fixture is opts.Snapshot, or nil. Each reset builds on its bytes.
	fixture *snapshot.Image
	// These are nil without opts.DataDir. The keeper has dir once Start has returned.
	dir    *datadir.Dir
	keeper *datadir.Keeper

	firstBroker int32
	listeners   []ListenerStatus // without what is advertised

	jump sync.Mutex // held for a jump of the clock
	// ports keeps a broker's port and its state in the core from being changed apart.
	ports  sync.Mutex
	server *server.Server // nil after Close
}

// Start starts a cluster. When it returns, the topics in opts exist and every broker answers.
// The cluster keeps no map or slice that a caller passes in, here or later, and hands out only copies.
func Start(opts config.Options) (*Cluster, error) {
	fixture, err := readSnapshot(opts)
	if err != nil {
		return nil, fmt.Errorf("cannot start from %s: %w", opts.Snapshot, err)
	}
	dir, saved, err := openDataDir(opts)
	if err != nil {
		return nil, err
	}
	c, err := start(opts, fixture, dir, saved)
	if err != nil && dir != nil {
		dir.Close()
	}
	return c, err
}

// start goes on from the state saved in dir if there is one, and else from the fixture. Any of the three may be nil.
func start(opts config.Options, fixture *snapshot.Image, dir *datadir.Dir, saved *snapshot.Image) (*Cluster, error) {
	asked, first := opts.Topics, cmp.Or(saved, fixture)
	opts, settings, err := adoptShape(opts, first).Resolve()
	if err != nil {
		return nil, err
	}
	if first != nil {
		leaveTopicDefaultsOpen(opts.Topics, asked)
	}
	opts.Logger = config.LimitRepeats(opts.Logger)
	for _, notice := range settings.Notices() {
		opts.Logger.Info(notice)
	}
	c := &Cluster{opts: opts, fixture: fixture, dir: dir, closed: make(chan struct{})}
	c.seeds, err = readSeeds(opts)
	if err == nil && fixture == nil {
		c.firstSeeds, err = withSchemas(opts, c.seeds, nil)
	}
	if err != nil {
		return nil, err
	}
	var savedID string
	if first != nil {
		savedID = first.Cluster.ID
	}
	c.tokens, err = oauth.Start(opts, settings.Listeners(), func() string { return cmp.Or(opts.ClusterID, savedID, c.runner.ClusterID()) })
	if err != nil {
		return nil, err
	}
	srv, err := server.Listen(opts, settings)
	if err != nil {
		c.tokens.Close()
		return nil, err
	}
	c.server, c.runner = srv, core.NewRunner(opts, settings, srv.Ports(), nil)
	c.runner.AcceptTokens(c.tokens.Validators)
	c.firstBroker, c.listeners = settings.FirstBroker(), describeListeners(settings, srv.Ports())
	c.addrs = c.listeners[0].Addresses
	if err := c.begin(saved); err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

// begin gives the cluster its first state, and serves its ports.
func (c *Cluster) begin(saved *snapshot.Image) error {
	switch {
	case saved != nil:
		if err := c.resume(saved); err != nil {
			return dataDirError(c.opts, err)
		}
	case c.fixture != nil:
		event := journal.Event{Kind: "state-restored", Cause: "configured", Message: "the cluster starts from " + describeImage("a snapshot", c.fixture)}
		if err := c.load(c.fixture, c.populateRestored, event); err != nil {
			return fmt.Errorf("cannot start from %s: %w", c.opts.Snapshot, err)
		}
	default:
		return c.replace(func(state *core.Core) (*core.Core, error) { return state, c.populate(state, c.prepareSeeds(state)) })
	}
	c.warnOfRestored()
	return nil
}

func (c *Cluster) prepareSeeds(state *core.Core) []seededTopic {
	topics := make([]seededTopic, len(c.firstSeeds))
	for i, s := range c.firstSeeds {
		topics[i] = prepareSeed(state, s.spec, s.file, true)
	}
	return topics
}

// populate gives an empty core what the options put there from the start.
func (c *Cluster) populate(state *core.Core, topics []seededTopic) error {
	for _, t := range topics {
		state.Spend(core.ItemCost)
		if err := t.create(state, "configured"); err != nil {
			return fmt.Errorf("topic %q: %w", t.spec.Name, err)
		}
	}
	return c.addFaults(state)
}

func (c *Cluster) addFaults(state *core.Core) error {
	for i, spec := range c.opts.Faults {
		if _, err := state.AddFault(spec); err != nil {
			return fmt.Errorf("%s: %w", cmp.Or(spec.Origin, fmt.Sprint("fault ", i+1)), err)
		}
	}
	return nil
}

// Addrs returns each broker's host:port, in order of id, as bootstrap servers for a client on this machine.
// They are those of the first listener; [Cluster.Status] lists the others.
func (c *Cluster) Addrs() []string { return slices.Clone(c.addrs) }

// Reset returns the cluster to its state at start, on the same ports, and closes
// the clients' connections. Producer ids are not used again. A data directory's state does not count, and is replaced.
func (c *Cluster) Reset() error {
	if c.fixture != nil {
		return c.load(c.fixture, c.populateRestored, core.ResetEvent())
	}
	return c.replace(func(state *core.Core) (*core.Core, error) {
		topics := c.prepareSeeds(state) // while the old cluster still serves
		state = state.Reset()
		return state, c.populate(state, topics)
	})
}

// replace runs a control that may return a new Core, and leaves open the ports of the brokers that are up in it.
func (c *Cluster) replace(with func(*core.Core) (*core.Core, error)) error {
	return c.changePorts(func(srv *server.Server) (err error) {
		for id := range int32(c.opts.Brokers) {
			err = cmp.Or(err, srv.Open(c.firstBroker+id))
		}
		err = c.control(func(state *core.Core) error {
			if err == nil {
				srv.RestoreCertificates()
				state, err = with(state)
			}
			for _, b := range state.Cluster().Brokers() {
				if b.State.Down() {
					srv.Shut(b.ID)
				}
			}
			return err
		})
		if err == nil {
			c.saveNow()
		}
		return err
	})
}

// Close stops the cluster and returns once its goroutines have ended. Calling it again does nothing.
// Methods that only read, such as Audit and Topic, go on working. With a data directory it saves
// the state first, and [Status.DataDir] then says if that failed.
func (c *Cluster) Close() {
	c.ports.Lock()
	defer c.ports.Unlock()
	if c.server != nil {
		close(c.closed)
		c.runner.Close()
		c.server.Close()
		c.tokens.Close()
		c.server = nil
		if c.keeper != nil {
			c.keeper.Close()
		}
	}
}

// step runs f on the core, and returns its error.
func (c *Cluster) step(f func(*core.Core) error) (err error) {
	c.runner.Step(func(state *core.Core) { err = f(state) })
	return err
}

// change is step for what a closed cluster refuses.
func (c *Cluster) change(f func(*core.Core) error) error {
	return c.step(func(state *core.Core) error {
		if c.isClosed() {
			return ErrClosed
		}
		return f(state)
	})
}

// control is change for what may take many steps: it waits its turn in the controller's queue.
func (c *Cluster) control(f func(*core.Core) error) error {
	return c.runner.Control(func(state *core.Core) error {
		if c.isClosed() {
			return ErrClosed
		}
		return f(state)
	})
}

// run is step for an f that may take many steps, beside other work.
func (c *Cluster) run(f func(*core.Core) error) (err error) {
	c.runner.Run(func(state *core.Core) { err = f(state) })
	return err
}

func (c *Cluster) isClosed() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

// changePorts runs a control that opens or shuts ports, then serves those that are open.
func (c *Cluster) changePorts(change func(*server.Server) error) error {
	c.ports.Lock()
	defer c.ports.Unlock()
	if c.server == nil {
		return ErrClosed
	}
	defer c.server.Serve(c.runner)
	return change(c.server)
}
