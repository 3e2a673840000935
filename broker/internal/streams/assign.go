package streams

import (
	"cmp"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// Kafka's sticky assignor (StickyTaskAssignor) keeps a task where its state is while that member is below its
// fair share, and gives the rest to the least loaded process. Ties fall as they do in Kafka: see java.go.

// process is one instance of the application. Its members are its threads.
type process struct {
	id      string
	threads []*thread
	tasks   map[task]bool
	// byLoad is made when needed, and dropped when a task goes to a thread of the caller's choice.
	byLoad *queue[*thread]
}

type thread struct {
	memberID string
	process  *process
	tasks    []heldTask
}

func (p *process) load() float64 { return float64(len(p.tasks)) / float64(len(p.threads)) }

// fairShare is the most tasks that a thread may keep: what is left, divided among the threads that are not full.
type fairShare struct{ tasks, threads int }

func (s fairShare) size() int {
	if s.threads <= 0 {
		return 0
	}
	return (s.tasks + s.threads - 1) / s.threads
}

func (s *fairShare) note(t *thread) {
	if len(t.tasks) == s.size() {
		s.tasks, s.threads = s.tasks-len(t.tasks), s.threads-1
	}
}

type assignor struct {
	processes   []*process
	wasActive   map[task]*thread
	wasStandby  map[task][]*thread
	activeShare fairShare
	totalShare  fairShare
}

// assignSticky returns each member's target, given its process and its previous target.
func assignSticky(l *layout, standbys int, processIDs map[string]string, previous map[string]taskSet) map[string]taskSet {
	all, stateful := l.allTasks()
	a := &assignor{
		wasActive: map[task]*thread{}, wasStandby: map[task][]*thread{},
		activeShare: fairShare{len(all), len(processIDs)},
		totalShare:  fairShare{len(all) + standbys*len(stateful), len(processIDs)},
	}
	a.addThreads(processIDs, previous)
	a.assignActive(all)
	a.assignStandby(stateful, standbys)
	targets := make(map[string]taskSet, len(processIDs))
	for _, p := range a.processes {
		for _, t := range p.threads {
			targets[t.memberID] = newTaskSet(t.tasks)
		}
	}
	return targets
}

func (a *assignor) addThreads(processIDs map[string]string, previous map[string]taskSet) {
	byID := map[string]*process{}
	for _, id := range inHashOrder(sortedKeys(processIDs), defaultBuckets, func(id string) string { return id }) {
		p := byID[processIDs[id]]
		if p == nil {
			p = &process{id: processIDs[id], tasks: map[task]bool{}}
			byID[p.id], a.processes = p, append(a.processes, p)
		}
		t := &thread{memberID: id, process: p}
		p.threads = append(p.threads, t)
		for _, held := range previous[id] {
			if held.role == active {
				a.wasActive[held.task] = t
			} else {
				a.wasStandby[held.task] = append(a.wasStandby[held.task], t)
			}
		}
	}
	a.processes = inHashOrder(a.processes, len(processIDs), func(p *process) string { return p.id })
	for _, p := range a.processes {
		p.threads = inHashOrder(p.threads, defaultBuckets, func(t *thread) string { return t.memberID })
	}
}

// byPartition has a thread keep the same partition of every subtopology.
func byPartition(a, b task) int {
	return cmp.Or(cmp.Compare(a.partition, b.partition), compareTasks(a, b))
}

func (a *assignor) assignActive(tasks []task) {
	sorting.Sort(tasks, byPartition)
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return a.keep(a.wasActive[t], t, active) })
	tasks = slices.DeleteFunc(tasks, func(t task) bool { return a.keep(a.formerStandby(t), t, active) })
	sorting.Sort(tasks, compareTasks)
	processes := newQueue(a.processes, (*process).load)
	for _, t := range tasks {
		a.giveToLeastLoaded(processes, t, active)
	}
}

func (a *assignor) assignStandby(tasks []task, copies int) {
	sorting.Sort(tasks, byPartition)
	wanted := map[task]int{}
	for _, t := range slices.Backward(tasks) {
		left := copies
		for left > 0 && (a.keep(a.wasActive[t], t, standby) || a.keep(a.formerStandby(t), t, standby)) {
			left--
		}
		wanted[t] = left
	}
	sorting.Sort(tasks, compareTasks)
	processes := newQueue(a.processes, (*process).load)
	for _, t := range slices.Backward(tasks) {
		for left := wanted[t]; left > 0 && a.giveToLeastLoaded(processes, t, standby); {
			left--
		}
	}
}

// formerStandby returns a thread that had the task as a standby, in a process that does not have it yet, or nil.
// A later one is preferred only if both it and its process have less load.
func (a *assignor) formerStandby(t task) (best *thread) {
	for _, other := range a.wasStandby[t] {
		if !other.process.tasks[t] && (best == nil || other.process.load() < best.process.load() && len(other.tasks) < len(best.tasks)) {
			best = other
		}
	}
	return best
}

// keep gives a task to a thread that has its state, if there is one and it has room.
func (a *assignor) keep(to *thread, t task, r role) bool {
	share := a.totalShare
	if r == active {
		share = a.activeShare
	}
	if to == nil || to.process.tasks[t] || len(to.tasks) >= share.size() {
		return false
	}
	to.process.byLoad = nil
	a.give(to, t, r)
	return true
}

// giveToLeastLoaded reports whether any process lacked the task.
func (a *assignor) giveToLeastLoaded(processes *queue[*process], t task, r role) (given bool) {
	var taken []*process
	for processes.Len() > 0 && !given {
		p := processes.take()
		taken = append(taken, p)
		if p.tasks[t] {
			continue
		}
		if p.byLoad == nil {
			p.byLoad = newQueue(p.threads, func(t *thread) float64 { return float64(len(t.tasks)) })
		}
		to := p.byLoad.take()
		a.give(to, t, r)
		p.byLoad.add(to)
		given = true
	}
	for _, p := range slices.Backward(taken) {
		processes.add(p)
	}
	return given
}

func (a *assignor) give(to *thread, t task, r role) {
	to.tasks = append(to.tasks, heldTask{task: t, role: r})
	to.process.tasks[t] = true
	if r == active {
		a.activeShare.note(to)
	}
	a.totalShare.note(to)
}
