package streams

import (
	"cmp"
	"fmt"
	"iter"
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// task is one partition of a subtopology's input.
type task struct {
	subtopology string
	partition   int32
}

// String is the form in which Kafka Streams writes a task id.
func (t task) String() string { return fmt.Sprintf("%s_%d", t.subtopology, t.partition) }

func compareTasks(a, b task) int {
	return cmp.Or(cmp.Compare(a.subtopology, b.subtopology), cmp.Compare(a.partition, b.partition))
}

// role is how a member holds a task. The protocol also has warm-up tasks, which Kafka 4.3 never assigns.
type role uint8

const (
	active role = iota
	standby
)

// heldTask is a task in a role.
type heldTask struct {
	task
	role role
	// since is the member epoch at which an active task was assigned. It is 0 in a target.
	since int32
}

func compareHeld(a, b heldTask) int {
	return cmp.Or(cmp.Compare(a.role, b.role), compareTasks(a.task, b.task))
}

// taskSet is sorted by compareHeld, and is never changed once made.
type taskSet []heldTask

func newTaskSet(tasks []heldTask) taskSet {
	sorting.Sort(tasks, compareHeld)
	return slices.CompactFunc(tasks, func(a, b heldTask) bool { return compareHeld(a, b) == 0 })
}

func (s taskSet) find(t heldTask) (heldTask, bool) {
	if i, found := slices.BinarySearchFunc(s, t, compareHeld); found {
		return s[i], true
	}
	return heldTask{}, false
}

func (s taskSet) has(t heldTask) bool {
	_, found := s.find(t)
	return found
}

func (s taskSet) split(test func(heldTask) bool) (pass, fail taskSet) {
	for _, t := range s {
		if test(t) {
			pass = append(pass, t)
		} else {
			fail = append(fail, t)
		}
	}
	return pass, fail
}

func (s taskSet) with(other taskSet) taskSet { return newTaskSet(slices.Concat(s, other)) }

// bySubtopology yields the tasks of a role, a subtopology at a time.
func (s taskSet) bySubtopology(r role) iter.Seq[taskSet] {
	return func(yield func(taskSet) bool) {
		for len(s) > 0 {
			n := 1
			for n < len(s) && s[n].role == s[0].role && s[n].subtopology == s[0].subtopology {
				n++
			}
			if s[0].role == r && !yield(s[:n]) {
				return
			}
			s = s[n:]
		}
	}
}

func (s taskSet) partitions() []int32 {
	partitions := make([]int32, len(s))
	for i, t := range s {
		partitions[i] = t.partition
	}
	return partitions
}

// list returns the tasks of a role as requests and replies have them. It is never nil.
func (s taskSet) list(r role) []kmsg.TaskIDs {
	list := []kmsg.TaskIDs{}
	for run := range s.bySubtopology(r) {
		list = append(list, kmsg.TaskIDs{SubtopologyID: run[0].subtopology, Partitions: run.partitions()})
	}
	return list
}

func (s taskSet) names(r role) (names []string) {
	for _, t := range s {
		if t.role == r {
			names = append(names, t.String())
		}
	}
	return names
}

// claimedTasks yields the tasks that a heartbeat says its member has.
func claimedTasks(req *kmsg.StreamsGroupHeartbeatRequest) iter.Seq[heldTask] {
	return func(yield func(heldTask) bool) {
		for r, list := range [][]kmsg.TaskIDs{active: req.ActiveTasks, standby: req.StandbyTasks} {
			for _, ids := range list {
				for _, partition := range ids.Partitions {
					if !yield(heldTask{task: task{ids.SubtopologyID, partition}, role: role(r)}) {
						return
					}
				}
			}
		}
	}
}
