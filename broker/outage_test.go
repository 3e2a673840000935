package broker_test

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func TestAnOutageEndsOnTheClustersClock(t *testing.T) {
	for action, state := range map[string]string{"kill": "killed", "stop": "stopped", "freeze": "frozen"} {
		c := startCluster(t, config.Options{Brokers: 3, Topics: []config.TopicSpec{{Name: "t", Partitions: 3, Replicas: 3}}})
		leader := partitionOf(t, c, "t", 2).Leader
		stateIs := func(want string) bool { return c.Status().Brokers[leader-1].State == want }
		id, err := c.StartOutage(broker.Outage{Action: action, LeaderOf: "t:2", For: config.Duration(time.Hour)})
		must(t, errors.Join(err, c.AdvanceClock(30*time.Minute)))
		if id != leader || !stateIs(state) {
			t.Fatalf("%s took broker %d, and the leader was %d: %+v", action, id, leader, c.Status().Brokers)
		}
		must(t, c.AdvanceClock(2*time.Hour))
		// The preferred leader is elected again only if it was back for part of the jump.
		if p := partitionOf(t, c, "t", 2); !stateIs("running") || len(p.ISR) != 3 || p.Leader != leader || c.Status().ClockAhead != config.Duration(150*time.Minute) {
			t.Errorf("after the %s: %+v, %+v", action, p, c.Status())
		}
		_, err = c.StartOutage(broker.Outage{Action: action, Broker: &leader, For: config.Duration(time.Millisecond)})
		must(t, err)
		eventually(t, "the broker is back", func() bool { return stateIs("running") })
		dialBroker(t, c, leader).ask(kmsg.NewPtrApiVersionsRequest())
	}
}

func TestALaterControlCancelsTheEndOfAnOutage(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 2})
	_, err := c.StartOutage(broker.Outage{Action: "freeze", Broker: new(int32(2)), For: config.Duration(time.Hour)})
	must(t, errors.Join(err, c.KillBroker(2), c.AdvanceClock(2*time.Hour)))
	if b := c.Status().Brokers[1]; b.State != "killed" {
		t.Errorf("got %+v", b)
	}
}

func TestAnOutageFindsACoordinatorOrSaysWhyNot(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 3, Topics: []config.TopicSpec{{Name: "t"}}})
	_, err := c.ResetGroup("g", broker.ResetOptions{To: "earliest", Topic: "t"})
	must(t, err)
	for cause, o := range map[string]broker.Outage{
		"exactly one":         {Action: "kill", LeaderOf: "t", CoordinatorOf: "g"},
		"kill, stop or":       {Action: "pause", LeaderOf: "t"},
		"partitions 0 to 0":   {Action: "kill", LeaderOf: "t:1"},
		"TOPIC:PARTITION":     {Action: "kill", LeaderOf: "t:-1"},
		`group "h" not found`: {Action: "kill", CoordinatorOf: "h"},
	} {
		_, err := c.StartOutage(o)
		expectError(t, err, cause)
	}
	g, _ := c.Group("g")
	if id, err := c.StartOutage(broker.Outage{Action: "kill", CoordinatorOf: "g"}); err != nil || id != g.Coordinator || c.Status().Brokers[id-1].State != "killed" {
		t.Errorf("got broker %d, %v; the coordinator was %d", id, err, g.Coordinator)
	}
}

func TestSavedStateKeepsTheEndOfAnOutage(t *testing.T) {
	opts := config.Options{Brokers: 3, DataDir: t.TempDir()}
	c := startCluster(t, opts)
	outage := func(action string, id int32, d time.Duration) {
		_, err := c.StartOutage(broker.Outage{Action: action, Broker: &id, For: config.Duration(d)})
		must(t, err)
	}
	states := func(c *broker.Cluster) (all string) {
		for _, b := range c.Status().Brokers {
			all += b.State + " "
		}
		return all
	}
	outage("kill", 1, time.Hour)
	outage("freeze", 2, 2*time.Hour)
	outage("stop", 3, time.Hour)
	must(t, errors.Join(c.StartBroker(3, broker.StartOptions{}), c.KillBroker(3)))
	fixture := startCluster(t, config.Options{Snapshot: snapshotFile(t, c)})
	must(t, fixture.Reset())
	c.Close()
	c = startCluster(t, opts)
	for _, want := range []string{"killed frozen killed ", "running frozen killed ", "running running killed "} {
		if states(c) != want || states(fixture) != want {
			t.Errorf("a restart gives %s, and a snapshot %s, not %s", states(c), states(fixture), want)
		}
		must(t, errors.Join(c.AdvanceClock(time.Hour), fixture.AdvanceClock(time.Hour)))
	}

	const short = 50 * time.Millisecond
	outage("kill", 1, short)
	began := time.Now()
	c.Close()
	eventually(t, "the outage is over", func() bool { return time.Since(began) > short })
	dialBroker(t, startCluster(t, opts), 1).ask(kmsg.NewPtrApiVersionsRequest())
}
