package fault

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// MaxFaults bounds the faults in a Set.
const MaxFaults = 1000

// Set holds a cluster's faults, oldest first. The zero value is empty.
type Set struct {
	// Seed and a fault's id alone decide which of its requests a fault with a probability hits.
	Seed uint64

	faults []*Fault
	lastID int
}

// Origin says where a request comes from and goes to.
type Origin struct {
	Broker   int32
	ClientID string
}

// TopicNames returns the name of the topic with an id, or "" if there is none.
type TopicNames func(id [16]byte) string

// Hits are the faults that hit one request: the oldest of each kind.
type Hits struct {
	// Failure drops, hangs or fails the request.
	Failure, Delay, Throttle *Fault
	// Effect changes the cluster or a Fetch's records.
	Effect *Fault
}

func (h *Hits) slot(f *Fault) **Fault {
	switch {
	case f.Action == Delay:
		return &h.Delay
	case f.Action == Throttle:
		return &h.Throttle
	case effectAPIs[f.Action] != nil:
		return &h.Effect
	}
	return &h.Failure
}

// OldestEnded returns the fault that must go to make room in a full set: the oldest that has ended.
func (s *Set) OldestEnded() *Fault {
	if i := slices.IndexFunc(s.faults, func(f *Fault) bool { return f.Ended }); i >= 0 && len(s.faults) == MaxFaults {
		return s.faults[i]
	}
	return nil
}

// Add gives a fault its id.
func (s *Set) Add(f *Fault) error {
	if len(s.faults) == MaxFaults {
		return fmt.Errorf("%d faults are in force, which is the limit: remove some", MaxFaults)
	}
	s.lastID++
	f.ID = s.lastID
	f.random = rand.New(rand.NewPCG(s.Seed, uint64(f.ID)))
	s.faults = append(s.faults, f)
	return nil
}

// All returns the faults, also those that have ended.
func (s *Set) All() []*Fault { return s.faults }

// Remove returns the fault that it took out, or nil.
func (s *Set) Remove(id int) *Fault {
	i := slices.IndexFunc(s.faults, func(f *Fault) bool { return f.ID == id })
	if i < 0 {
		return nil
	}
	f := s.faults[i]
	s.faults = slices.Delete(s.faults, i, i+1)
	return f
}

// Watches reports whether any fault might hit this API from this origin. It is cheap.
func (s *Set) Watches(key kmsg.Key, from Origin) bool {
	return slices.ContainsFunc(s.faults, func(f *Fault) bool { return f.watches(key, from) })
}

func (f *Fault) watches(key kmsg.Key, from Origin) bool {
	return !f.Ended && slices.Contains(f.apis, key) &&
		(!f.SelectsBroker() || f.Broker == from.Broker) && (f.ClientID == "" || f.ClientID == from.ClientID)
}

// Hit finds the faults that hit a request, and counts the hits. canHit has the last word on a fault whose selectors match.
func (s *Set) Hit(req kmsg.Request, from Origin, names TopicNames, canHit func(*Fault) bool) (hits Hits) {
	key := kmsg.Key(req.Key())
	for _, f := range s.faults {
		slot := hits.slot(f)
		if *slot != nil || !f.watches(key, from) || f.dependsOnRecords(key) {
			continue
		}
		if selected, _ := f.Split(req, names); selected != nil && canHit(f) && f.countHit() {
			*slot = f
		}
	}
	return hits
}

// countHit draws the fault's probability, and counts the hit if there is one.
func (f *Fault) countHit() bool {
	if f.Probability > 0 && f.random.Float64() >= f.Probability {
		return false
	}
	f.Hits++
	f.Ended = f.Hits == f.Times
	return true
}

// BlocksHeartbeats reports whether a member's heartbeats are certain to stop arriving for a whole session.
func (s *Set) BlocksHeartbeats(heartbeat kmsg.Key, from Origin, group string, now time.Time, session time.Duration) bool {
	return slices.ContainsFunc(s.faults, func(f *Fault) bool {
		if !f.watches(heartbeat, from) || (f.Group != "" && f.Group != group) || (f.Probability > 0 && f.Probability < 1) {
			return false
		}
		switch f.Action {
		case DropRequest, Error:
			return f.Times == 0 && f.Outlasts(now.Add(session))
		case Delay, Throttle:
			return time.Duration(f.Delay) >= session
		default:
			return f.Action == Hang && f.Outlasts(now.Add(session))
		}
	})
}

// Bytes returns the memory of the names that a fault selects by.
func (f *Fault) Bytes() int64 {
	return int64(len(f.Topic) + len(f.Group) + len(f.ClientID) + len(f.Subject))
}

// Bytes returns that of all the faults.
func (s *Set) Bytes() (bytes int64) {
	for _, f := range s.faults {
		bytes += f.Bytes()
	}
	return bytes
}
