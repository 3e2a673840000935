package core

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// These tests count work, and time nothing. What they count is in the cluster's state, so a wrong estimate of a cost fails them.

// stepRig calls a function at the start of each step, under the lock.
type stepRig struct {
	*Runner
	t      *testing.T
	onStep func()
}

func newStepRig(t *testing.T, opts config.Options) *stepRig {
	opts.Brokers = 3
	opts, settings, err := opts.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	r := &stepRig{Runner: NewRunner(opts, settings, []int{9092, 9093, 9094}, nil), t: t}
	r.clock = func() time.Time {
		if r.onStep != nil {
			r.onStep()
		}
		return time.Now()
	}
	t.Cleanup(r.Close)
	return r
}

func (r *stepRig) control(f func(*Core) error) {
	r.t.Helper()
	if err := r.Control(f); err != nil {
		r.t.Fatal(err)
	}
}

func (r *stepRig) create(name string, partitions int, configs map[string]string) (t *replication.Topic) {
	r.control(func(c *Core) error {
		created, err := c.CreateTopic(config.TopicSpec{Name: name, Partitions: partitions, Replicas: 3, Configs: configs}, "configured")
		if err != nil {
			return err
		}
		t = created
		return nil
	})
	return t
}

func (r *stepRig) store(p *replication.Partition, batches, keys int) {
	r.Step(func(c *Core) {
		for i := range batches {
			if _, err := p.Append(log.Build([]log.Record{{Key: fmt.Append(nil, i%keys), Value: []byte("v")}}, log.NoProducer(), c.now), c.now); err != nil {
				r.t.Fatal(err)
			}
		}
	})
}

func (r *stepRig) ask(broker int32, req kmsg.Request) kmsg.Response {
	conn, err := r.Connect(broker, Peer{Disconnect: func() {}, Wake: func() {}})
	if err == nil {
		defer conn.Close()
		err = conn.Handle(Frame{Bytes: kmsg.NewRequestFormatter().AppendRequest(nil, req, 1)[4:]})
	}
	if err != nil {
		r.t.Fatal(err)
	}
	return (<-conn.Outcomes()).Response
}

// spreads requires that a job changes a measure, and by at most a third of that in any one step.
func (r *stepRig) spreads(name string, measure func() int64, job func()) {
	r.t.Helper()
	var last, total, most int64
	r.Step(func(*Core) {
		last = measure()
		r.onStep = func() {
			now := measure()
			change := max(now-last, last-now)
			last, total, most = now, total+change, max(most, change)
		}
	})
	job()
	r.Step(func(*Core) { r.onStep = nil })
	if total == 0 || most > total/3 {
		r.t.Errorf("%s: one step did %d of %d", name, most, total)
	}
}

// allocations measures a job that changes nothing.
func allocations() int64 {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int64(stats.Mallocs)
}

func (r *stepRig) advance(d time.Duration) func() {
	return func() { r.Run(func(c *Core) { _ = c.AdvanceClock(d) }) }
}

func TestWorkOnManyPartitionsIsSpreadOverSteps(t *testing.T) {
	r := newStepRig(t, config.Options{})
	var big *replication.Topic
	r.spreads("create", allocations, func() { big = r.create("big", 20_000, nil) })
	count := func(holds func(*replication.Partition) bool) func() int64 {
		return func() (n int64) {
			for _, p := range big.Partitions {
				if holds(p) {
					n++
				}
			}
			return n
		}
	}
	inSync := count(func(p *replication.Partition) bool { return len(p.ISR) == 3 })
	r.spreads("kill", inSync, func() { r.control(func(c *Core) error { return c.KillBroker(2) }) })
	r.spreads("start", inSync, func() { r.control(func(c *Core) error { return c.StartBroker(2, false) }) })
	preferred := count(func(p *replication.Partition) bool { return p.Leader == p.Assignment[0] })
	r.spreads("elect", preferred, func() { r.ask(1, &kmsg.ElectLeadersRequest{Version: 2}) })
	r.control(func(c *Core) error { return c.FreezeBroker(3) })
	r.spreads("session timeout", inSync, r.advance(time.Minute))
	r.control(func(c *Core) error { return c.ThawBroker(3) })
	r.Run(func(c *Core) {
		for _, p := range big.Partitions {
			_, _ = p.Append(log.Build([]log.Record{{}}, log.NoProducer(), c.now), c.now)
		}
	})
	empty := count(func(p *replication.Partition) bool { return p.LeaderLog().StartOffset() == 1 })
	r.spreads("retention", empty, r.advance(8*24*time.Hour))
	deleted := count(func(p *replication.Partition) bool { return p.Deleted })
	r.spreads("delete", deleted, func() { r.control(func(c *Core) error { return c.DeleteTopic("big") }) })
}

func TestWorkOnManyBatchesIsSpreadOverSteps(t *testing.T) {
	// A step that begins with timers due has two slices. A third of these batches is more than those can copy.
	const batches = 320_000
	r := newStepRig(t, config.Options{Settings: map[string]string{"log.cleaner.backoff.ms": "3600000"}})
	p := r.create("c", 1, map[string]string{"cleanup.policy": "compact", "segment.bytes": "1048576"}).Partitions[0]
	r.store(p, batches, batches)
	r.store(p, batches, batches)
	pinned := func() int64 { return r.core.arena.Pinned() }
	r.spreads("compaction", pinned, r.advance(2*time.Hour))
	follower := p.Replicas()[1]
	r.control(func(c *Core) error { return c.KillBroker(follower.Broker.ID) })
	copied := func() int64 { return follower.Log.Size() }
	r.control(func(c *Core) error {
		c.cluster.HoldBack(follower.Broker, true, 0, c.now)
		return c.StartBroker(follower.Broker.ID, true)
	})
	r.spreads("catching up", copied, func() { r.control(func(c *Core) error { return c.SetReplicationDelay(follower.Broker.ID, false, 0) }) })
	r.Step(func(*Core) {
		if len(p.ISR) != 3 {
			t.Errorf("the control returned with the ISR at %v", p.ISR)
		}
	})
	var half int64 // the lists of references go at once, which takes no work
	r.Step(func(*Core) { half = pinned() / 2 })
	r.spreads("deletion", func() int64 { return min(pinned(), half) }, func() {
		r.control(func(c *Core) error { return c.DeleteTopic("c") })
		r.Run((*Core).WaitForMemory)
	})
}

func TestEvictionIsSpreadOverSteps(t *testing.T) {
	r := newStepRig(t, config.Options{MemoryLimit: 48 << 20, OnFull: config.Evict})
	p := r.create("t", 1, nil).Partitions[0]
	for full := false; !full; {
		r.store(p, 100, 1)
		r.Run((*Core).WaitForMemory) // while lists are being enlarged, a write may pass the limit and evict nothing
		r.Step(func(c *Core) { full = !c.hasRoom(1) })
	}
	r.spreads("eviction", func() int64 { return p.LeaderLog().StartOffset() }, func() {
		r.Run(func(c *Core) {
			if err := c.makeRoomFor(1 << 20); err != nil {
				t.Error(err)
			}
			c.memory.evictions.Wait()
		})
	})
}

func TestWorkOnManyGroupsIsSpreadOverSteps(t *testing.T) {
	r := newStepRig(t, config.Options{})
	r.create("t", 1, nil)
	ids := make([]string, 20_000)
	for i := range ids {
		ids[i] = fmt.Sprint("g", i)
	}
	commit := func() {
		for _, found := range r.ask(1, &kmsg.FindCoordinatorRequest{Version: 4, CoordinatorKeys: ids}).(*kmsg.FindCoordinatorResponse).Coordinators {
			r.ask(found.NodeID, &kmsg.OffsetCommitRequest{Version: 8, Group: found.Key, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
				{Topic: "t", Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 1}}},
			}})
		}
	}
	commit()
	r.spreads("load", allocations, func() { r.control(func(c *Core) error { return c.KillBroker(2) }) })
	written := func() (n int64) {
		for _, p := range r.core.cluster.Topic(offsetsTopic).Partitions {
			n += p.LeaderLog().EndOffset()
		}
		return n
	}
	r.spreads("topic deletion", written, func() { r.control(func(c *Core) error { return c.DeleteTopic("t") }) })
	r.create("t", 1, nil)
	commit()
	r.spreads("expiry", written, r.advance(8*24*time.Hour))
}

func TestLongAnswersAreBuiltInManySteps(t *testing.T) {
	r := newStepRig(t, config.Options{})
	r.create("big", 50_000, nil)
	names := make([]string, 50_000)
	for _, req := range []kmsg.Request{
		&kmsg.MetadataRequest{Version: 12},
		&kmsg.DescribeLogDirsRequest{Version: 4},
		&kmsg.ListPartitionReassignmentsRequest{},
		&kmsg.FindCoordinatorRequest{Version: 4, CoordinatorKeys: names},
		&kmsg.DescribeGroupsRequest{Version: 5, Groups: names},
		&kmsg.ConsumerGroupDescribeRequest{Groups: names},
		&kmsg.DescribeTransactionsRequest{TransactionalIDs: names},
	} {
		steps := 0
		r.Step(func(c *Core) {
			r.onStep = func() {
				for _, conn := range c.broker(1).conns {
					if conn.call != nil {
						steps++
					}
				}
			}
		})
		r.ask(1, req)
		r.Step(func(*Core) { r.onStep = nil })
		if steps < 3 {
			t.Errorf("%T was suspended %d times", req, steps)
		}
	}
}

func TestAPatternIsMatchedWithoutTheLockAndOnceForEachTopic(t *testing.T) {
	r := newStepRig(t, config.Options{})
	for i := range 50 {
		r.create(fmt.Sprint("t", i), 1, nil)
	}
	coordinator := r.ask(1, &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: "g"}).(*kmsg.FindCoordinatorResponse).NodeID
	req := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	req.Version, req.Group, req.MemberID, req.RebalanceTimeoutMillis = 1, "g", "m", 60_000
	req.SubscribedTopicRegex, req.Topics = new(strings.Repeat(".*", 7000)+"7"), []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	heartbeat := func(wantTopics int, wantSuspended bool) {
		t.Helper()
		suspended := false
		r.Step(func(c *Core) {
			r.onStep = func() {
				for _, conn := range c.broker(coordinator).conns {
					suspended = suspended || conn.call != nil
				}
			}
		})
		req.MemberEpoch = r.ask(coordinator, req).(*kmsg.ConsumerGroupHeartbeatResponse).MemberEpoch
		r.Step(func(c *Core) {
			r.onStep = nil
			if view, _, _ := c.FindGroup("g"); len(view.Topics) != wantTopics || suspended != wantSuspended {
				t.Errorf("the group has topics %q, and suspended is %t", view.Topics, suspended)
			}
		})
	}
	heartbeat(5, true)
	heartbeat(5, false)
	r.create("new7", 1, nil)
	heartbeat(6, true)
	r.control(func(c *Core) error { return c.DeleteTopic("t7") })
	heartbeat(5, false)
}
