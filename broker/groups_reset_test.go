package broker_test

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func TestAConsumerResumesWhereItsGroupWasReset(t *testing.T) {
	for protocol := range groupProtocols {
		r := newGroupRig(t, 2, nil)
		for i, value := range []string{"a", "b", "c"} {
			fill(t, r.Cluster, "orders", broker.Record{Value: []byte(value), Partition: new(int32(0)), Timestamp: time.Now().Add(time.Duration(i-3) * time.Hour)})
		}
		reset := func(opts broker.ResetOptions, committed ...int64) []broker.OffsetReset {
			t.Helper()
			resets, err := r.ResetGroup("g", opts)
			must(t, err)
			g, _ := r.Group("g")
			var got []int64
			for _, p := range g.Partitions {
				got = append(got, p.Committed)
			}
			if !slices.Equal(got, committed) {
				t.Errorf("%+v leaves %v, want %v", opts, got, committed)
			}
			return resets
		}
		if _, err := r.ResetGroup("g", broker.ResetOptions{To: "latest"}); !errors.Is(err, broker.ErrNotFound) {
			t.Errorf("got %v", err)
		}
		reset(broker.ResetOptions{To: "latest", Topic: "orders", DryRun: true})
		reset(broker.ResetOptions{To: "latest", Topic: "orders:0"}, 3)
		reset(broker.ResetOptions{To: "earliest"}, 0, 0)
		reset(broker.ResetOptions{To: "1m"}, 3, 0)
		want := []broker.OffsetReset{{Topic: "orders", From: 3, To: 2}, {Topic: "orders", Partition: 1, Clamped: true}}
		if got := reset(broker.ResetOptions{To: "2", DryRun: true}, 3, 0); !slices.Equal(got, want) {
			t.Errorf("got %+v", got)
		}
		reset(broker.ResetOptions{To: "150m"}, 1, 0)

		_, err := r.StartOutage(broker.Outage{Action: "stop", CoordinatorOf: "g"}) // the next one has only the log
		must(t, err)
		member := r.member("worker", protocol)
		if got := member.PollRecords(r.ctx, 1).Records(); len(got) != 1 || string(got[0].Value) != "b" {
			t.Errorf("%s: got %v", protocol, got)
		}
		_, err = r.ResetGroup("g", broker.ResetOptions{To: "earliest"})
		expectError(t, err, `still has members ("worker")`)
		expectError(t, r.DeleteGroup("g"), "still has members")
		member.Close()
		r.settled()
		reset(broker.ResetOptions{To: "earliest"}, 0, 0)
		must(t, r.DeleteGroup("g"))
		if err := r.DeleteGroup("g"); !errors.Is(err, broker.ErrNotFound) {
			t.Errorf("%s: deleted twice: %v", protocol, err)
		}
	}
}

func TestAResetSaysWhenItIsNotReplicated(t *testing.T) {
	r := newGroupRig(t, 1, map[string]string{"offsets.commit.timeout.ms": "20"})
	opts := broker.ResetOptions{To: "earliest", Topic: "orders"}
	_, err := r.ResetGroup("g", opts)
	must(t, errors.Join(err, r.PauseReplication(1), r.PauseReplication(2), r.PauseReplication(3)))
	_, err = r.ResetGroup("g", opts)
	expectError(t, err, "could not replicate")
}

func TestALargeResetCommitsAllOrNone(t *testing.T) {
	const partitions = 20_000
	id := strings.Repeat("g", 900) // so that the offsets pass the allowance for state
	for limit, want := range map[int64]int{1 << 20: 0, 1 << 30: partitions} {
		c := startCluster(t, config.Options{MemoryLimit: limit, Topics: []config.TopicSpec{{Name: "t", Partitions: partitions}}})
		_, err := c.ResetGroup(id, broker.ResetOptions{To: "earliest", Topic: "t"})
		if g, _ := c.Group(id); len(g.Partitions) != want || (err == nil) != (want > 0) {
			t.Errorf("with %d bytes, %d offsets are committed: %.100v", limit, len(g.Partitions), err)
		}
	}
}

func TestAGroupWhoseCoordinatorIsDownIsNotSaidToBeMissing(t *testing.T) {
	for _, action := range []string{"kill", "freeze"} {
		c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t"}}})
		opts := broker.ResetOptions{To: "earliest", Topic: "t"}
		_, err := c.ResetGroup("g", opts)
		must(t, err)
		_, err = c.StartOutage(broker.Outage{Action: action, CoordinatorOf: "g"})
		must(t, err)
		opts.DryRun = true
		_, err = c.ResetGroup("g", opts)
		expectError(t, err, "no running coordinator")
		expectError(t, c.DeleteGroup("g"), "no running coordinator")
		if info, err := broker.InspectSnapshot(bytes.NewReader(snapshotOf(t, c))); err != nil || !slices.Equal(info.Groups, []string{"g"}) {
			t.Errorf("after a %s, a snapshot has the groups %v, %v", action, info.Groups, err)
		}
	}
}
