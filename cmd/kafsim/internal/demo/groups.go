package demo

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

const (
	groupTopic      = "orders"
	groupPartitions = 6
	// heartbeat is kafsim's for KIP-848, given to the classic members too so that the comparison is fair.
	heartbeat = 200 * time.Millisecond
	// flushTime stands for the work that an application does when it gives partitions up.
	flushTime = 300 * time.Millisecond
)

// join starts a member and waits until its group is stable with this many.
func (s *stage) join(ctx context.Context, group, name string, members int, opts ...kgo.Opt) (*kgo.Client, error) {
	client, err := s.client(name, append(opts, kgo.ConsumerGroup(group), kgo.ConsumeTopics(groupTopic), kgo.HeartbeatInterval(heartbeat))...)
	if err == nil {
		_, err = s.WaitGroup(ctx, group, broker.WaitOptions{Members: &members})
	}
	return client, err
}

func (s *stage) showOwners(id string) error {
	group, err := s.Group(id)
	text := fmt.Sprintf("%-12s", id)
	for _, m := range group.Members {
		text += fmt.Sprintf("  %s owns %v", m.ClientID, m.Assignment[groupTopic])
	}
	s.say("%s", text)
	return err
}

func (s *stage) createGroupTopic() error {
	_, err := s.CreateTopic(config.TopicSpec{Name: groupTopic, Partitions: groupPartitions})
	return err
}

// pauses times, in the clients' own callbacks, how long each partition goes unread.
type pauses struct {
	mu      sync.Mutex
	stopped map[int32]time.Time
	lasted  map[int32]time.Duration
	changed chan struct{}
}

func (p *pauses) listeners() []kgo.Opt {
	return []kgo.Opt{
		kgo.OnPartitionsRevoked(func(_ context.Context, _ *kgo.Client, revoked map[string][]int32) {
			p.each(revoked, func(partition int32) { p.stopped[partition] = time.Now() })
			if len(revoked[groupTopic]) > 0 {
				time.Sleep(flushTime)
			}
		}),
		kgo.OnPartitionsAssigned(func(_ context.Context, _ *kgo.Client, assigned map[string][]int32) {
			p.each(assigned, func(partition int32) {
				if since, ok := p.stopped[partition]; ok {
					p.lasted[partition] += time.Since(since)
					delete(p.stopped, partition)
				}
			})
		}),
	}
}

func (p *pauses) each(partitions map[string][]int32, note func(int32)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, partition := range partitions[groupTopic] {
		note(partition)
	}
	select {
	case p.changed <- struct{}{}:
	default:
	}
}

// measured waits until every partition is being read again, and returns the pauses.
func (p *pauses) measured(ctx context.Context) ([]time.Duration, error) {
	for ctx.Err() == nil {
		p.mu.Lock()
		lasted, done := slices.Collect(maps.Values(p.lasted)), len(p.stopped) == 0
		p.mu.Unlock()
		if done && len(lasted) > 0 {
			return lasted, nil
		}
		select {
		case <-p.changed:
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

func rebalance(s *stage) []step {
	type side struct {
		name     string
		protocol kgo.Opt
		pauses   *pauses
	}
	sides := []side{
		{name: "eager", protocol: kgo.Balancers(kgo.RangeBalancer())},
		{name: "cooperative", protocol: kgo.Balancers(kgo.CooperativeStickyBalancer())},
		{name: "kip-848", protocol: kgo.ServerSideBalancer()},
	}
	for i := range sides {
		sides[i].pauses = &pauses{stopped: map[int32]time.Time{}, lasted: map[int32]time.Duration{}, changed: make(chan struct{}, 1)}
	}
	joinEach := func(ctx context.Context, name string, members int) error {
		for _, g := range sides {
			if _, err := s.join(ctx, g.name, name, members, append(g.pauses.listeners(), g.protocol)...); err != nil {
				return err
			}
			if err := s.showOwners(g.name); err != nil {
				return err
			}
		}
		return nil
	}
	return []step{
		{"Three groups read six partitions, each with its own protocol", func(ctx context.Context) error {
			if err := s.createGroupTopic(); err != nil {
				return err
			}
			return joinEach(ctx, "first", 1)
		}},
		{fmt.Sprintf("A second consumer joins each. Giving partitions up takes the first %s", flushTime), func(ctx context.Context) error {
			return joinEach(ctx, "second", 2)
		}},
		{"Compare the pauses that the consumers measured", func(ctx context.Context) error {
			for _, g := range sides {
				lasted, err := g.pauses.measured(ctx)
				if err != nil {
					return err
				}
				var total time.Duration
				for _, d := range lasted {
					total += d
				}
				s.say("%-12s  %d of %d partitions paused, for up to %s each and %s in all",
					g.name, len(lasted), groupPartitions, slices.Max(lasted).Round(time.Millisecond), total.Round(time.Millisecond))
			}
			return nil
		}},
	}
}

func staticMembership(s *stage) []step {
	seconds := map[string]*kgo.Client{}
	join := func(ctx context.Context, group, name string, members int) (err error) {
		var opts []kgo.Opt
		if group == "static" {
			opts = append(opts, kgo.InstanceID(name))
		}
		seconds[group], err = s.join(ctx, group, name, members, append(opts, kgo.ServerSideBalancer())...)
		return err
	}
	restart := func(group string) func(context.Context) error {
		return func(ctx context.Context) error {
			before, err := s.ExplainGroup(group)
			if err != nil {
				return err
			}
			seconds[group].Close()
			if err := join(ctx, group, "pod-2", 2); err != nil {
				return err
			}
			after, err := s.ExplainGroup(group)
			if err != nil {
				return err
			}
			s.say("rebalances: %d", len(after)-len(before))
			for _, r := range after[len(before):] {
				s.say("  %s, by %s", r.Cause, r.Member.ClientID)
			}
			return s.showOwners(group)
		}
	}
	return []step{
		{"Two groups have two consumers each. Only the static group's set group.instance.id", func(ctx context.Context) error {
			err := s.createGroupTopic()
			for _, group := range []string{"dynamic", "static"} {
				err = errors.Join(err, join(ctx, group, "pod-1", 1), join(ctx, group, "pod-2", 2), s.showOwners(group))
			}
			return err
		}},
		{"Restart pod-2 in the dynamic group", restart("dynamic")},
		{"Restart pod-2 in the static group", restart("static")},
	}
}
