package broker_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func (r *groupRig) explain() []broker.Rebalance {
	r.tb.Helper()
	rebalances, err := r.ExplainGroup("g")
	must(r.tb, err)
	return rebalances
}

func TestExplainGroupTellsWhatMovedInEachProtocol(t *testing.T) {
	for protocol, want := range map[string]map[string]int{
		"eager":       {"a>a": 2, "a>b": 2},
		"cooperative": {"a>b": 2},
		"consumer":    {"a>b": 2},
	} {
		t.Run(protocol, func(t *testing.T) {
			t.Parallel()
			r := newGroupRig(t, 4, nil)
			r.reader("a", groupProtocols[protocol]...)
			r.settle(1)
			before := len(r.explain())
			r.reader("b", groupProtocols[protocol]...)
			r.settle(2)
			rebalances := r.explain()[before:]
			if first := rebalances[0]; first.Cause != "member-joined" || first.Member.ClientID != "b" || first.Member.Host != "127.0.0.1" {
				t.Errorf("the first rebalance: %+v", first)
			}
			moved, waitedForA := map[string]int{}, false
			for _, rebalance := range rebalances {
				for _, m := range rebalance.Moves {
					if m.To != nil {
						moved[m.From.ClientID+">"+m.To.ClientID]++
					}
				}
				waitedForA = waitedForA || slices.ContainsFunc(rebalance.Waits, func(w broker.RebalanceWait) bool { return w.Member.ClientID == "a" && !w.Open })
			}
			if last := rebalances[len(rebalances)-1]; fmt.Sprint(moved) != fmt.Sprint(want) || !waitedForA || last.Outcome != "completed" {
				t.Errorf("moved %v, want %v; waited for a: %t; the last is %s", moved, want, waitedForA, last.Outcome)
			}
		})
	}
}

func TestExplainGroupGivesCausesAndTimesWithoutAnOwner(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	first := r.reader("first")
	r.settle(1)
	first.Close()
	must(r.tb, r.AdvanceClock(time.Minute))
	r.reader("second", kgo.HeartbeatInterval(30*time.Second))
	r.settle(1)
	must(r.tb, r.EvictMember("g", "second"))

	var causes []string
	rebalances := r.explain()
	for _, rebalance := range rebalances {
		causes = append(causes, rebalance.Cause+" "+rebalance.Member.ClientID)
	}
	if want := []string{"member-joined first", "member-left first", "member-joined second", "evicted second"}; !slices.Equal(causes, want) {
		t.Fatalf("causes %q, want %q", causes, want)
	}
	if left := rebalances[1]; left.Reason == "" || len(left.Moves) != 1 || left.Moves[0].To != nil {
		t.Errorf("the departure: %+v", left)
	}
	if move := rebalances[2].Moves[0]; move.From.ClientID != "first" || move.UnownedMs < 60_000 {
		t.Errorf("the handover: %+v", move)
	}
	if _, err := r.ExplainGroup("other"); !errors.Is(err, broker.ErrNotFound) {
		t.Errorf("an unknown group gives %v", err)
	}
}

func TestEventsAreFilteredAndFollowed(t *testing.T) {
	c := replicated(t)
	_, err := c.CreateTopic(config.TopicSpec{Name: "other", Partitions: 3})
	must(t, err)
	must(t, c.KillBroker(1))
	opts := broker.EventOptions{Topic: "t", Kinds: []string{"leader-changed"}}
	past := eventsOf(t, c, opts)
	if len(past) != 1 || past[0].Cause != "broker-killed" || past[0].Broker != 2 || *past[0].Partition != 0 {
		t.Fatalf("events: %+v", past)
	}

	opts.After, opts.Follow = past[0].Seq, true
	events, err := c.Events(context.Background(), opts)
	must(t, err)
	must(t, c.MoveLeader("t", 0, 3))
	var causes []string
	for e := range events {
		causes = append(causes, e.Cause)
		if len(causes) == 1 {
			must(t, c.MoveLeader("t", 0, 2))
		} else {
			c.Close() // which ends the loop
		}
	}
	if !slices.Equal(causes, []string{"leader-moved", "leader-moved"}) {
		t.Errorf("followed %q", causes)
	}
	if _, err := c.Events(context.Background(), broker.EventOptions{Kinds: []string{"leader"}}); err == nil {
		t.Error("an unknown kind is accepted")
	}
}
