package replication

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestPlacement(t *testing.T) {
	for _, tc := range []struct {
		name                 string
		brokers              int
		racks                []string
		fenced               int32
		partitions, replicas int
		want                 string
	}{
		{"leaders in turn, followers shifting", 3, nil, 0, 6, 2, "[[1 2] [2 3] [3 1] [1 3] [2 1] [3 2]]"},
		{"one replica in each rack", 4, []string{"a", "a", "b", "b"}, 0, 4, 2, "[[1 3] [4 2] [2 4] [3 1]]"},
		{"racks in turn, whatever their size", 3, []string{"a", "a", "b"}, 0, 4, 1, "[[1] [3] [2] [3]]"},
		{"a fenced broker rather than a rack twice", 3, []string{"a", "a", "b"}, 3, 2, 2, "[[1 3] [2 3]]"},
		{"fenced brokers last", 3, nil, 1, 2, 3, "[[2 3 1] [3 2 1]]"},
		{"fenced brokers unused when the live suffice", 3, nil, 1, 2, 2, "[[2 3] [3 2]]"},
		{"too few brokers", 2, nil, 0, 1, 3, "INVALID_REPLICATION_FACTOR: 3 replicas need as many brokers, and the cluster has 2"},
		{"too many partitions", 1, nil, 0, MaxPartitions + 1, 1, "POLICY_VIOLATION: kafsim holds at most 500000 partitions, and has 0"},
	} {
		c := New(Options{Brokers: tc.brokers, Racks: tc.racks}, time.Time{})
		if b := c.Broker(tc.fenced); b != nil {
			b.Fenced = true
		}
		assignment, err := c.Place(tc.partitions, tc.replicas)
		got := fmt.Sprint(assignment)
		if err != nil {
			got = err.Error()
		}
		if got != tc.want {
			t.Errorf("%s: got %s, want %s", tc.name, got, tc.want)
		}
	}
}

// Wherever placement starts, racks are used evenly by each partition, and a rack's brokers evenly by the topic.
func TestPlacementIsEven(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		racks, perRack := rapid.IntRange(1, 4).Draw(t, "racks"), rapid.IntRange(1, 4).Draw(t, "perRack")
		brokers := racks * perRack
		replicas, rounds := rapid.IntRange(1, brokers).Draw(t, "replicas"), rapid.IntRange(1, 3).Draw(t, "rounds")
		c := New(Options{Brokers: brokers, Racks: []string{"a", "b", "c", "d"}[:racks]}, time.Time{})
		c.nextLeader = rapid.IntRange(0, 50).Draw(t, "start")
		assignment, _ := c.Place(rounds*brokers, replicas)
		leads, holds := make([]int, brokers), make([]int, brokers)
		for _, ids := range assignment {
			inRack := make([]int, racks)
			leads[ids[0]-1]++
			for _, id := range ids {
				holds[id-1]++
				inRack[int(id-1)%racks]++
			}
			if slices.Max(inRack)-slices.Min(inRack) > 1 || c.checkReplicas(ids) != nil || len(ids) != replicas {
				t.Fatalf("a partition is on %v", ids)
			}
		}
		// With more replicas than racks, Kafka too is only roughly even within a rack.
		evenReplicas := replicas <= racks || racks == 1
		if slices.Min(leads) != rounds || (evenReplicas && slices.Min(holds) != rounds*replicas) {
			t.Fatalf("brokers lead %v and hold %v: %v", leads, holds, assignment)
		}
	})
}

func TestANewTopicNeedsAFreeLegalName(t *testing.T) {
	w := newWorld(t, nil)
	dotted := w.cluster.CreateTopic("a.b", [][]int32{{1}}, w.now)
	w.expectError(w.cluster.CheckNewTopic("a.b"), "TOPIC_ALREADY_EXISTS")
	w.expectError(w.cluster.CheckNewTopic("a_b"), "INVALID_TOPIC_EXCEPTION")
	w.expectError(w.cluster.CheckNewTopic("a b"), "INVALID_TOPIC_EXCEPTION")
	w.cluster.DeleteTopic(dotted)
	w.expectError(w.cluster.CheckNewTopic("a_b"), "NONE")
}

func TestDeletingATopicFreesItsMemory(t *testing.T) {
	w := newWorld(t, nil)
	w.write("abc")
	before := w.cluster.opts.Arena.Pinned()
	w.cluster.DeleteTopic(w.p.Topic)
	if after := w.cluster.opts.Arena.Pinned(); before == 0 || after != 0 {
		t.Errorf("%d bytes were pinned, and %d still are", before, after)
	}
}
