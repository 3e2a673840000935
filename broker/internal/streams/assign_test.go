package streams

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// layoutOf has a subtopology of each size. The even ones have state.
func layoutOf(sizes ...int32) *layout {
	l, stated := &layout{tasks: map[string]int32{}}, &kmsg.StreamsGroupHeartbeatRequestTopology{}
	for i, size := range sizes {
		s := subtopology{SubtopologyID: fmt.Sprint(i)}
		if i%2 == 0 {
			s.StateChangelogTopics = []kmsg.TopicInfo{{Topic: "log"}}
		}
		stated.Subtopologies, l.tasks[s.SubtopologyID] = append(stated.Subtopologies, s), size
	}
	l.topology = newTopology(stated)
	return l
}

// The scenario streams/assignor has Kafka's own picks. These are the properties that hold whatever the ids.
func TestEveryTaskGetsOneOwnerAndItsStandbysInOtherProcesses(t *testing.T) {
	for seed := range uint64(200) {
		r := rand.New(rand.NewPCG(seed, 0))
		l, standbys := layoutOf(1+r.Int32N(9), 1+r.Int32N(9), 1+r.Int32N(3)), r.IntN(3)
		all, stateful := l.allTasks()
		processIDs, targets := map[string]string{"first": "p0"}, map[string]taskSet{}
		for range 12 {
			if id := fmt.Sprint("m", r.IntN(8)); processIDs[id] == "" {
				processIDs[id] = fmt.Sprint("p", r.IntN(4))
			} else {
				delete(processIDs, id)
			}
			targets = assignSticky(l, standbys, processIDs, targets)

			copies, inProcess := map[heldTask]int{}, map[string]int{}
			for id, tasks := range targets {
				for _, held := range tasks {
					copies[held]++
					inProcess[processIDs[id]+held.String()]++
				}
			}
			if most := slices.Max(slices.Collect(maps.Values(inProcess))); most > 1 {
				t.Fatalf("seed %d: a process has a task %d times in %v", seed, most, targets)
			}
			processes := len(sortedSet(slices.Collect(maps.Values(processIDs))))
			for _, each := range all {
				want := 0
				if slices.Contains(stateful, each) {
					want = min(standbys, processes-1)
				}
				if owners, spares := copies[heldTask{task: each}], copies[heldTask{task: each, role: standby}]; owners != 1 || spares != want {
					t.Fatalf("seed %d: task %s has %d owners and %d standbys, want 1 and %d", seed, each, owners, spares, want)
				}
			}
		}
	}
}

func TestADepartureMovesOnlyTheTasksThatItLeaves(t *testing.T) {
	l, processIDs := layoutOf(12, 12), map[string]string{"a": "1", "b": "2", "c": "3", "d": "4"}
	before := assignSticky(l, 0, processIDs, nil)
	delete(processIDs, "b")
	for id, after := range assignSticky(l, 0, processIDs, before) {
		if _, lost := before[id].split(after.has); len(lost) > 0 || len(after) != 8 {
			t.Errorf("member %s has %d tasks, and lost %v", id, len(after), lost)
		}
	}
}

func BenchmarkAssign(b *testing.B) {
	l, processIDs := layoutOf(2500, 2500, 2500, 2500), map[string]string{}
	for i := range 1000 {
		processIDs[fmt.Sprint("member-", i)] = fmt.Sprint("process-", i/4)
	}
	var targets map[string]taskSet
	for b.Loop() {
		targets = assignSticky(l, 1, processIDs, targets)
	}
}
