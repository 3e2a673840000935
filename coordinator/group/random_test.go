package group

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

// churn is a group under random joins, departures, restarts in either protocol, crashes, jumps and failovers.
type churn struct {
	*rig
	random *rand.Rand
	live   []*client
	// owners is kept from events alone, as a reader of the event stream would.
	owners  map[TopicPartition]string
	history []Event
}

func (s *churn) start(instanceID *string) {
	c := s.consumer(fmt.Sprint("c", len(s.clients)))
	c.classic, c.cooperative, c.instanceID = s.random.IntN(3) > 0, s.random.IntN(2) == 0, instanceID
	s.live = append(s.live, c)
}

func (s *churn) act() {
	roll := s.random.IntN(100)
	if len(s.live) == 0 || roll < 5 && len(s.live) < 6 {
		s.start([]*string{nil, new(fmt.Sprint("i", len(s.clients)))}[s.random.IntN(2)])
		return
	}
	i := s.random.IntN(len(s.live))
	c := s.live[i]
	switch {
	case roll < 90:
		s.step(c)
	case roll < 92:
		s.live = slices.Delete(s.live, i, i+1)
		c.leave(leaveEpoch)
		c.crash()
	case roll < 95:
		s.live = slices.Delete(s.live, i, i+1)
		if c.instanceID != nil && !c.classic && roll < 94 {
			c.leave(staticLeaveEpoch)
		}
		c.crash()
		if c.instanceID != nil {
			s.start(c.instanceID)
		}
	case roll < 97:
		s.jump(time.Minute)
	case roll < 99:
		s.failOver()
	default:
		s.topic("t", s.topics.byName["t"].partitions+1)
	}
}

// step holds back the two migrations in which Kafka gives away what a member still
// holds, as scenario migration-overlap records: an upgrade in the middle of a classic
// rebalance, and a downgrade by a static member's restart in the middle of a KIP-848 one.
func (s *churn) step(c *client) {
	v := s.view()
	upgrades := !c.classic && v.Type == typeClassic && (len(v.Waiting) > 0 || slices.ContainsFunc(s.live, rejoining))
	downgrades := c.classic && c.instanceID != nil && c.memberID == "" && v.Type == typeConsumer &&
		slices.ContainsFunc(v.Members, func(m MemberView) bool { return m.InstanceID != *c.instanceID && m.Epoch != v.Epoch })
	if !upgrades && !downgrades {
		c.step()
	}
}

func rejoining(c *client) bool { return c.classic && c.next != "heartbeat" && len(c.held) > 0 }

// checkEvents holds that the events tell who owns what, and returns the members and how many partitions they own.
func (s *churn) checkEvents() (members map[string]bool, owned int) {
	for _, e := range s.events {
		for _, tp := range e.Partitions {
			switch e.Kind {
			case PartitionsAssigned:
				same(s.t, "owner before an assignment", s.owners[tp], "")
				s.owners[tp] = e.Member.MemberID
			case PartitionsReleased:
				same(s.t, "owner before a release", s.owners[tp], e.Member.MemberID)
				delete(s.owners, tp)
			case MemberReplaced:
				same(s.t, "owner before a restart", s.owners[tp], e.Other.MemberID)
				s.owners[tp] = e.Member.MemberID
			default:
			}
		}
		if e.Kind == RebalanceStarted && e.Cause == "" {
			s.t.Fatalf("a rebalance has no cause: %+v", e)
		}
	}
	s.history, s.events = append(s.history, s.events...), nil
	members = map[string]bool{}
	for _, m := range s.view().Members {
		members[m.MemberID], owned = true, owned+len(m.Owned)
		for _, tp := range m.Owned {
			if s.owners[tp] != m.MemberID {
				s.t.Fatalf("%v is owned by %s, and by the events' account by %q", tp, m.MemberID, s.owners[tp])
			}
		}
	}
	if owned != len(s.owners) {
		s.t.Fatalf("members own %d partitions, and by the events' account %d", owned, len(s.owners))
	}
	return members, owned
}

// check also holds that no two members believe they own one partition.
func (s *churn) check() {
	members, owned := s.checkEvents()
	if g, v := s.groups["g"], s.view(); len(v.Members) > 0 && len(v.Waiting) == 0 && owned < int(g.topicSizes[0].partitions) {
		s.t.Fatalf("the group is at rest with partitions that nobody owns: %+v", v)
	}
	holders := map[TopicPartition]string{}
	for _, c := range s.live {
		for _, tp := range c.held {
			if members[c.memberID] && holders[tp] != "" {
				s.t.Fatalf("%v is held by %s and by %s", tp, holders[tp], c.ID)
			} else if members[c.memberID] {
				holders[tp] = c.ID
			}
		}
	}
}

func runChurn(t tester, seed uint64) []Event {
	s := &churn{rig: newRig(t, Options{Seed: seed}), random: rand.New(rand.NewPCG(seed, 1)), owners: map[TopicPartition]string{}}
	for range 300 {
		s.act()
		s.check()
	}
	s.start(nil)
	for range 3 { // outlast the dead, and let a classic leader notice new partitions
		s.jump(time.Minute)
		for _, c := range s.live {
			if c.next == "heartbeat" {
				c.next = "join"
			}
			s.step(c)
			s.check()
		}
	}
	for range 20 {
		for _, c := range s.live {
			s.step(c)
		}
	}
	s.stabilize(s.live...)
	s.check()
	held := 0
	for _, c := range s.live {
		held += len(c.held)
	}
	same(t, "members and partitions held", []int{len(s.view().Members), held}, []int{len(s.live), int(s.topics.byName["t"].partitions)})
	same(t, "a rebalance left running", s.groups["g"].rebalance.running, false)
	return s.history
}

func TestRandomGroupsStaySafeAndConverge(t *testing.T) {
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			if history := runChurn(t, seed); seed < 10 {
				same(t, "a second run's events", runChurn(t, seed), history)
			}
		})
	}
}
