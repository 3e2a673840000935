package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	offsetsTopic      = "__consumer_offsets"
	transactionsTopic = "__transaction_state"

	groupKey       int8 = 0
	transactionKey int8 = 1
)

// cluster looks things up on a target, over connections that no step uses.
type cluster struct {
	shape  Shape
	target Target
	// patience is how long to wait for anything that should happen.
	patience time.Duration
	control  map[int32]*conn
	// down holds the action that took each absent broker away.
	down      map[int32]Action
	disrupted bool
	// unsettled says that an ISR may have grown since every broker was last known to be up to date.
	unsettled bool

	party *party
	// In a party, where each request to Kafka counts, look-ups are kept until something may have changed them.
	topics       map[string]*kmsg.MetadataResponseTopic
	coordinators map[coordinatorKey]int32
}

type coordinatorKey struct {
	kind int8
	key  string
}

func newCluster(shape Shape, target Target) *cluster {
	c := &cluster{
		shape: shape, target: target, patience: 20 * time.Second, control: map[int32]*conn{}, down: map[int32]Action{},
		topics: map[string]*kmsg.MetadataResponseTopic{}, coordinators: map[coordinatorKey]int32{},
	}
	if target.Asynchronous() {
		c.patience = 90 * time.Second
	}
	return c
}

func (c *cluster) disconnect() {
	for _, conn := range c.control {
		conn.close()
	}
	clear(c.control)
}

func (c *cluster) addr(broker int32) string {
	if broker < 1 || int(broker) > c.shape.Brokers {
		fail("there is no broker %d", broker)
	}
	return c.target.Addrs()[broker-1]
}

func (c *cluster) live() []int32 {
	var ids []int32
	for id := int32(1); int(id) <= c.shape.Brokers; id++ {
		if c.down[id] == "" {
			ids = append(ids, id)
		}
	}
	if ids == nil {
		fail("no broker is running")
	}
	return ids
}

// poll reports whether done became true in time.
func poll(patience time.Duration, done func() bool) bool {
	deadline := time.Now().Add(patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// until is more patient than a step, since on a busy machine a JVM takes minutes to start.
func (c *cluster) until(what string, done func() bool) {
	if !poll(4*c.patience, done) {
		fail("gave up waiting for %s", what)
	}
}

func (c *cluster) connect(broker int32) (err error) {
	if c.control[broker] != nil {
		return nil
	}
	conn, err := dial(c.addr(broker))
	if err != nil {
		return err
	}
	if len(c.shape.Users) > 0 {
		if err := conn.login(Admin, c.patience); err != nil {
			conn.close()
			return err
		}
	}
	c.control[broker] = conn
	return nil
}

// ask sends a request of the engine's own. It reconnects once, since a broker may close an idle connection.
func ask[R kmsg.Response](c *cluster, broker int32, request kmsg.Request) R {
	for retried := false; ; retried = true {
		check(c.connect(broker))
		response, err := c.control[broker].ask(request, c.patience)
		if err == nil {
			return response.(R)
		}
		c.disconnect()
		if retried {
			check(err)
		}
	}
}

// metadata asks about the named topics, or about all if names is nil.
func (c *cluster) metadata(broker int32, names []string) *kmsg.MetadataResponse {
	request := &kmsg.MetadataRequest{Version: 12}
	if names != nil {
		request.Topics = []kmsg.MetadataRequestTopic{}
	}
	for _, name := range names {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &name})
	}
	return ask[*kmsg.MetadataResponse](c, broker, request)
}

// describe returns a topic, or nil if there is none of that name.
func (c *cluster) describe(name string) *kmsg.MetadataResponseTopic {
	topic, kept := c.topics[name]
	if kept {
		return topic
	}
	if topics := c.metadata(c.live()[0], []string{name}).Topics; len(topics) == 1 && topics[0].ErrorCode == 0 {
		topic = &topics[0]
	}
	if c.party != nil {
		c.topics[name] = topic
	}
	return topic
}

func (c *cluster) forgetRoutes() {
	clear(c.topics)
	clear(c.coordinators)
}

// leader returns a partition's leader, or any live broker if it has none.
func (c *cluster) leader(name string, partition int32) int32 {
	if topic := c.describe(name); topic != nil {
		for _, p := range topic.Partitions {
			if p.Partition == partition && p.Leader > 0 {
				return p.Leader
			}
		}
	}
	return c.live()[0]
}

// coordinator returns a key's coordinator, or any live broker if it has none.
func (c *cluster) coordinator(kind int8, key string) int32 {
	if id, kept := c.coordinators[coordinatorKey{kind, key}]; kept {
		return id
	}
	request := &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: kind, CoordinatorKey: key}
	if found := ask[*kmsg.FindCoordinatorResponse](c, c.live()[0], request); found.ErrorCode == 0 {
		if c.party != nil {
			c.coordinators[coordinatorKey{kind, key}] = found.NodeID
		}
		return found.NodeID
	}
	return c.live()[0]
}

// act does something to a broker, and waits until the others know. A freeze is
// the exception, since what happens before they notice is its point.
func (c *cluster) act(action Action, broker int32) {
	c.addr(broker)
	c.disrupted, c.unsettled = true, true
	c.disconnect()
	c.forgetRoutes()
	if action == Kill || action == Stop || action == Freeze {
		c.down[broker] = action
	} else {
		delete(c.down, broker)
	}
	c.once(fmt.Sprint(action, " ", broker), func() {
		check(c.target.Act(action, broker))
		switch {
		case c.down[broker] == "":
			c.until("the broker to listen", func() bool { return c.connect(broker) == nil })
			c.awaitListed(broker, true)
		case action != Freeze && len(c.down) < c.shape.Brokers:
			c.awaitListed(broker, false)
		}
	})
}

func (c *cluster) awaitListed(broker int32, want bool) {
	for _, id := range c.live() {
		c.until("the broker list to change", func() bool {
			brokers := c.metadata(id, []string{}).Brokers
			return want == slices.ContainsFunc(brokers, func(b kmsg.MetadataResponseBroker) bool { return b.NodeID == broker })
		})
	}
	c.settle()
}
