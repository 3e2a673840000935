package streams

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/coordinator/group"
)

// A group has three kinds of epoch. The group epoch rises when members, topics or the number of standby
// tasks change; the target epoch catches up when the assignor has run; each member's epoch follows once it has given up what it must.

// state is a group as its records describe it. What its maps and pointers lead to is replaced, never changed.
type state struct {
	stored map[key]storedRecord
	bytes  int64

	metadata
	targetEpoch int32
	targetAt    time.Time // zero if the assignor has not run since the group was empty
	topology    *topology // nil only in a damaged log

	members     map[string]*member
	targets     map[string]taskSet
	assignments map[string]*assignment
	// holders lists who has each task, or has yet to give it up.
	holders map[task][]holder
}

type storedRecord struct {
	value []byte
	skew  time.Duration
}

// metadata is the group epoch, and what that epoch was made from.
type metadata struct {
	epoch      int32
	topicsHash int64
	// validatedTopology is the topology's epoch once its topics are in order, and else -1.
	validatedTopology int32
	standbys          int32
}

type member struct {
	rack               *string
	clientID, host     string
	rebalanceTimeoutMs int32
	topologyEpoch      int32
	processID          string
	endpoint           *kmsg.Endpoint
	tags               []kmsg.StreamsGroupHeartbeatRequestClientTag // sorted by key
}

type assignment struct {
	epoch, previousEpoch int32
	phase                phase
	tasks, revoking      taskSet
}

// phase has the values of Kafka's streams.MemberState.
type phase int8

const (
	stable     phase = 1
	unrevoked  phase = 2 // the member must give up tasks
	unreleased phase = 3 // another member must
)

type holder struct {
	memberID string
	role     role
}

// firstEpoch is the epoch of a new group, and of its empty target.
const firstEpoch = 1

// The states, by Kafka's names.
const (
	stateEmpty       group.State = "Empty"
	stateNotReady    group.State = "NotReady"
	stateAssigning   group.State = "Assigning"
	stateReconciling group.State = "Reconciling"
	stateStable      group.State = "Stable"
)

func newState() *state {
	return &state{
		stored: map[key]storedRecord{}, metadata: metadata{epoch: firstEpoch}, targetEpoch: firstEpoch,
		members: map[string]*member{}, targets: map[string]taskSet{}, assignments: map[string]*assignment{}, holders: map[task][]holder{},
	}
}

// apply takes in one record. One that cannot be read counts as a tombstone: a client can write to the topic.
func (s *state) apply(k key, record storedRecord) {
	if !s.decode(k, record) {
		record = storedRecord{}
		s.decode(k, record)
	}
	s.bytes += recordBytes(k, record.value) - recordBytes(k, s.stored[k].value)
	setOrDelete(s.stored, k, record, record.value != nil)
}

// decode reports whether the record could be read.
func (s *state) decode(k key, record storedRecord) bool {
	r, present := newReader(record.value), record.value != nil
	switch k.recordType {
	case metadataRecord:
		s.metadata = metadata{epoch: firstEpoch}
		if present {
			s.metadata = r.metadata()
		}
	case targetEpochRecord:
		s.targetEpoch, s.targetAt = firstEpoch, time.Time{}
		if present {
			s.targetEpoch, s.targetAt = r.targetEpoch(record.skew)
		}
	case topologyRecord:
		s.topology = nil
		if present {
			s.topology = newTopology(r.topology())
		}
	case memberRecord:
		setOrDelete(s.members, k.memberID, r.member(), present)
	case targetRecord:
		setOrDelete(s.targets, k.memberID, r.tasks(0), present)
	case assignmentRecord:
		s.setAssignment(k.memberID, r.assignment(), present)
	}
	return !present || r.Ok()
}

func setOrDelete[K comparable, V any](m map[K]V, k K, value V, present bool) {
	if present {
		m[k] = value
	} else {
		delete(m, k)
	}
}

func (s *state) setAssignment(id string, a *assignment, present bool) {
	for _, t := range s.assignmentOf(id).owned() {
		others := slices.DeleteFunc(s.holders[t.task], func(h holder) bool { return h.memberID == id })
		setOrDelete(s.holders, t.task, others, len(others) > 0)
	}
	setOrDelete(s.assignments, id, a, present)
	for _, t := range s.assignmentOf(id).owned() {
		s.holders[t.task] = append(s.holders[t.task], holder{id, t.role})
	}
}

var unassigned = &assignment{phase: stable}

func (s *state) assignmentOf(id string) *assignment {
	if a := s.assignments[id]; a != nil {
		return a
	}
	return unassigned
}

func (a *assignment) owned() taskSet {
	if len(a.revoking) == 0 {
		return a.tasks
	}
	return a.tasks.with(a.revoking)
}

func (a *assignment) reconciledTo(epoch int32) bool { return a.phase == stable && a.epoch == epoch }

func (s *state) groupState() group.State {
	switch {
	case len(s.members) == 0:
		return stateEmpty
	case s.topology == nil || s.topology.Epoch != s.validatedTopology:
		return stateNotReady
	case s.epoch > s.targetEpoch:
		return stateAssigning
	}
	for id := range s.members {
		if !s.assignmentOf(id).reconciledTo(s.targetEpoch) {
			return stateReconciling
		}
	}
	return stateStable
}
