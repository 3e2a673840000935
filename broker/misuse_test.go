package broker_test

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func TestAClosedClusterRefusesChangesAndCanBeRead(t *testing.T) {
	c := replicated(t)
	_, err := c.Produce("t", broker.Record{Value: []byte("v"), Partition: new(int32(0))})
	must(t, err)
	c.Close()

	_, produce := c.Produce("t", broker.Record{})
	_, create := c.CreateTopic(config.TopicSpec{Name: "u"})
	_, addFault := c.AddFault(config.Fault{Action: "hang"})
	_, wait := c.Consume(t.Context(), "t", broker.ConsumeOptions{Offset: 1, Wait: 10 * time.Second})
	for name, err := range map[string]error{
		"Produce": produce, "CreateTopic": create, "AddFault": addFault, "a waiting Consume": wait,
		"Advertise":        c.Advertise(map[int32]string{1: "mapped.test"}),
		"AdvanceClock":     c.AdvanceClock(time.Hour),
		"DeleteTopic":      c.DeleteTopic("t"),
		"EvictMember":      c.EvictMember("g", "m"),
		"FreezeBroker":     c.FreezeBroker(1),
		"KillBroker":       c.KillBroker(1),
		"MoveLeader":       c.MoveLeader("t", 0, 2),
		"PauseReplication": c.PauseReplication(1),
		"RemoveFault":      c.RemoveFault(1),
		"Reset":            c.Reset(),
		"ThawBroker":       c.ThawBroker(1),
	} {
		if !errors.Is(err, broker.ErrClosed) {
			t.Errorf("%s gives %v, want ErrClosed", name, err)
		}
	}

	page, err := c.Consume(t.Context(), "t", broker.ConsumeOptions{})
	must(t, err)
	if p := partitionOf(t, c, "t", 0); len(page.Records) != 1 || p.Leader != 1 {
		t.Errorf("read %d records, and %+v", len(page.Records), p)
	}
}

func TestResetIgnoresWhatTheCallerDidToTheOptions(t *testing.T) {
	opts := config.Options{
		Racks:  []string{"east"},
		Topics: []config.TopicSpec{{Name: "t", Configs: map[string]string{"retention.ms": "5000"}}},
		Faults: []config.Fault{{Action: "hang", API: "Produce", Partition: new(int32(0))}},
	}
	c := startCluster(t, opts)
	opts.Racks[0] = "west"
	opts.Topics[0].Configs["retention.ms"] = "9000"
	opts.Faults[0].Action = "drop-request"
	*opts.Faults[0].Partition = 7
	must(t, c.Reset())

	topic, err := c.Topic("t")
	must(t, err)
	if got := topic.Configs["retention.ms"]; got != "5000" {
		t.Errorf("retention.ms is %s", got)
	}
	if got := c.Status().Brokers[0].Rack; got != "east" {
		t.Errorf("the rack is %s", got)
	}
	if f := c.Faults()[0]; f.Action != "hang" || *f.Partition != 0 {
		t.Errorf("the fault is %s on partition %d", f.Action, *f.Partition)
	}
}

func TestAFollowerOfEventsGetsThoseUpToTheClose(t *testing.T) {
	for range 20 { // a select between two ready channels picks at random
		c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t"}}})
		kinds := []string{"topic-created", "topic-deleted"}
		events, err := c.Events(t.Context(), broker.EventOptions{Topic: "t", Kinds: kinds, Follow: true})
		must(t, err)
		clear(kinds)
		var got []string
		for e := range events {
			got = append(got, e.Kind)
			if e.Kind == "topic-created" {
				must(t, c.DeleteTopic("t"))
				c.Close()
			}
		}
		if want := []string{"topic-created", "topic-deleted"}; !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestAdvertiseSetsAllOrNone(t *testing.T) {
	c := replicated(t)
	for _, addresses := range []map[int32]string{{1: "a.test", 2: "b.test:0"}, {1: "a.test", 4: "d.test"}} {
		err := c.Advertise(addresses)
		if got := c.Status().Brokers[0].Advertised; err == nil || got != "" {
			t.Errorf("%v gives %v, and broker 1 advertises %q", addresses, err, got)
		}
	}
}

func TestAPartitionThatHadNoLeaderIsStillReadFromTheOffset(t *testing.T) {
	for _, offset := range []int64{2, -1} {
		c := startCluster(t, config.Options{})
		_, err := c.Produce("t", make([]broker.Record, 3)...)
		must(t, err)
		must(t, c.StopBroker(1))
		page, err := c.Consume(t.Context(), "t", broker.ConsumeOptions{Offset: offset})
		must(t, err)
		if !slices.Equal(page.Leaderless, []int32{0}) {
			t.Fatalf("with the broker down: %+v", page)
		}
		must(t, c.StartBroker(1, broker.StartOptions{}))
		page, err = c.Consume(t.Context(), "t", broker.ConsumeOptions{Offset: offset, Cursor: page.Cursor})
		must(t, err)
		if len(page.Records) != 1 || page.Records[0].Offset != 2 {
			t.Errorf("from offset %d: got %+v, want only offset 2", offset, page.Records)
		}
	}
}
