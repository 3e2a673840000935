// Package replication is the part of Kafka that decides where records live:
// topics, broker liveness, leaders, the ISR, the high watermark and elections.
//
// It is a state machine with no goroutine, lock or clock. Each call takes the
// time, and the caller collects what happened with TakeEvents and TakeChanged.
//
// Invariants:
//   - Every replica has a log of its own; followers copy references, not bytes.
//   - A follower that is running, not paused and not slowed has caught up before
//     any call returns.
//   - The leader's high watermark is at most the least end offset it knows of in
//     the ISR, and does not move while the ISR is below its minimum.
//   - The leader epoch rises with every change of leader, also to and from none.
package replication

import (
	"math/rand/v2"
	"time"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
)

// NoLeader is the leader of a partition that has none.
const NoLeader int32 = -1

// Settings gives the current value of Kafka's settings.
type Settings interface {
	Broker() *config.Broker
	Topic(name string) *config.Topic
	TopicOn(broker int32, name string) *config.Topic
}

// Options describes a new cluster.
type Options struct {
	Brokers  int
	IDOffset int32    // the brokers' ids run from 1 + IDOffset
	Racks    []string // by broker, repeating when there are fewer
	Settings Settings
	Arena    *log.Arena
	Rand     *rand.Rand
	// FenceOnKill fences a killed broker at once, not when its session times out.
	FenceOnKill bool
}

// Cluster holds the brokers and topics.
type Cluster struct {
	opts          Options
	started       time.Time
	brokers       []*Broker
	topics        map[string]*Topic
	topicsByID    map[[16]byte]*Topic
	sorted        []*Topic // as of the last call of Topics
	added         []*Topic // since then
	removed       bool     // since then
	collisionKeys map[string]string
	partitions    int
	replicas      int
	nextLeader    int // where placement goes on, so that small topics spread too

	eligibleLeaders bool

	events  []Event
	changed []*Partition
	pacer   Pacer // nil for none
}

// New returns a cluster of running brokers with no topics.
func New(opts Options, now time.Time) *Cluster {
	c := &Cluster{
		eligibleLeaders: true,
		opts:            opts,
		started:         now,
		topics:          map[string]*Topic{},
		topicsByID:      map[[16]byte]*Topic{},
		collisionKeys:   map[string]string{},
	}
	for i := range opts.Brokers {
		b := &Broker{ID: 1 + opts.IDOffset + int32(i)}
		if len(opts.Racks) > 0 {
			b.Rack = opts.Racks[i%len(opts.Racks)]
		}
		c.brokers = append(c.brokers, b)
	}
	return c
}

// Started returns when the cluster began.
func (c *Cluster) Started() time.Time { return c.started }

// settingsOn returns one broker's settings, if the Settings can tell brokers apart.
func (c *Cluster) settingsOn(broker int32) *config.Broker {
	if store, ok := c.opts.Settings.(interface{ BrokerOn(int32) *config.Broker }); ok {
		return store.BrokerOn(broker)
	}
	return c.opts.Settings.Broker()
}

// TakeEvents returns what happened since the last call, in order.
func (c *Cluster) TakeEvents() []Event {
	events := c.events
	c.events = nil
	return events
}

// TakeChanged appends to dst the partitions whose logs, leader, ISR or deadline
// may have changed since the last call.
func (c *Cluster) TakeChanged(dst []*Partition) []*Partition {
	for _, p := range c.changed {
		p.marked = false
	}
	dst = append(dst, c.changed...)
	clear(c.changed)
	c.changed = c.changed[:0]
	return dst
}

func (c *Cluster) emit(e Event) {
	c.events = append(c.events, e)
	if c.pacer != nil {
		c.pacer.Emitted(e)
	}
}

// EligibleLeaders reports whether eligible leader replicas (KIP-966) are on, as they are at first.
func (c *Cluster) EligibleLeaders() bool { return c.eligibleLeaders }

// SetEligibleLeaders turns eligible leader replicas on or off.
func (c *Cluster) SetEligibleLeaders(on bool) { c.eligibleLeaders = on }
