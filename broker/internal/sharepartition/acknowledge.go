package sharepartition

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// Outcome is how a delivery ends. The first five are the types of acknowledgement, by Kafka's numbers.
type Outcome int8

// The outcomes.
const (
	Gap Outcome = iota
	Accept
	Release
	Reject
	Renew
	// Expire is the end of a lock, and Abandon that of its holder's session.
	Expire
	Abandon
)

// Acknowledgement has one type for all of its offsets, or one for each.
type Acknowledgement struct {
	First, Last int64
	Types       []int8
}

// Check makes the checks of a partition's acknowledgements that need no state (KafkaApis.validateAcknowledgementBatches).
func Check(acks []Acknowledgement, mayRenew bool) *wire.Error {
	previous := int64(-1)
	for _, a := range acks {
		switch {
		case a.First > a.Last || a.First < previous:
			return wire.Errorf(kerr.InvalidRequest, "the offsets %d to %d are out of order", a.First, a.Last)
		case len(a.Types) != 1 && int64(len(a.Types))-1 != a.Last-a.First:
			return wire.Errorf(kerr.InvalidRequest, "the offsets %d to %d have %d types of acknowledgement", a.First, a.Last, len(a.Types))
		}
		for _, t := range a.Types {
			if outcome := Outcome(t); outcome < Gap || outcome > Renew || outcome == Renew && !mayRenew {
				return wire.Errorf(kerr.InvalidRequest, "this request cannot have an acknowledgement of type %d", t)
			}
		}
		previous = a.Last
	}
	return nil
}

// Write is a change that the share coordinator must store. Report the result to Finish.
type Write struct {
	sharestate.State
	Ended []Delivery
}

// Delivery is offsets whose delivery has ended, in their new state.
type Delivery struct {
	sharestate.Batch
	Holder  *Holder
	Outcome Outcome
	// Exhausted says that they are archived only because they have reached the delivery limit.
	Exhausted bool
}

// Acknowledge applies all of a member's acknowledgements, which have passed Check, or none. The Write is nil if there is nothing to store.
func (p *Partition) Acknowledge(memberID string, acks []Acknowledgement, settings *config.Group, now time.Time) (*Write, *wire.Error) {
	w := &Write{}
	for _, a := range acks {
		if err := p.acknowledge(w, memberID, a, settings, now); err != nil {
			p.undo(w)
			return nil, err
		}
	}
	return p.seal(w), nil
}

func (p *Partition) acknowledge(w *Write, memberID string, a Acknowledgement, settings *config.Group, now time.Time) *wire.Error {
	if a.Last < p.start {
		return nil
	}
	if err := p.checkInFlight(a); err != nil {
		return err
	}
	for first := max(a.First, p.start); first <= a.Last; {
		outcome, last := a.sameFrom(first)
		runs := p.isolate(first, last)
		for i := range runs {
			switch r := &runs[i]; {
			case r.unknown:
			case !r.held() || r.holder.MemberID != memberID:
				return wire.Errorf(kerr.InvalidRecordState, "the member does not hold offset %d: its lock has ended, or it was acknowledged before", r.First)
			case outcome != Renew:
				p.endDelivery(w, r, outcome, settings)
			case !settings.ShareRenewAcknowledgeEnable:
				return wire.Errorf(kerr.InvalidRecordState, "the group's share.renew.acknowledge.enable is false")
			default:
				r.deadline = lockDeadline(now, settings)
			}
		}
		first = last + 1
	}
	return nil
}

// sameFrom returns an offset's type, and the last offset up to which the type stays.
func (a Acknowledgement) sameFrom(offset int64) (Outcome, int64) {
	if len(a.Types) == 1 {
		return Outcome(a.Types[0]), a.Last
	}
	t := a.Types[offset-a.First]
	for offset < a.Last && a.Types[offset+1-a.First] == t {
		offset++
	}
	return Outcome(t), offset
}

// checkInFlight refuses offsets that begin before all in-flight batches, or end outside them.
func (p *Partition) checkInFlight(a Acknowledgement) *wire.Error {
	begun := false
	for i := 0; i < len(p.runs) && p.runs[i].First <= max(a.First, p.start) && !begun; i++ {
		begun = !p.runs[i].unknown
	}
	if !begun && a.First < p.start { // Kafka throws a NullPointerException
		return wire.Errorf(kerr.UnknownServerError, "the offsets %d to %d span the start offset, which is not in flight", a.First, a.Last)
	}
	if !begun {
		return wire.Errorf(kerr.InvalidRecordState, "offset %d is not in flight", a.First)
	}
	if i := p.search(a.Last); i == len(p.runs) || p.runs[i].First > a.Last || p.runs[i].unknown {
		return wire.Errorf(kerr.InvalidRequest, "offset %d has not been acquired", a.Last)
	}
	return nil
}

// endDelivery takes held offsets to their next state, as part of a write.
func (p *Partition) endDelivery(w *Write, r *run, outcome Outcome, settings *config.Group) {
	exhausted := false
	switch {
	case outcome == Accept:
		r.State = sharestate.Acknowledged
	case outcome == Gap || outcome == Reject || r.Last < p.start:
		r.State = sharestate.Archived
	case int32(r.Deliveries) >= settings.ShareDeliveryCountLimit:
		r.State, exhausted = sharestate.Archived, true
	default:
		r.State = sharestate.Available
	}
	r.write = w
	w.Batches = sharestate.Append(w.Batches, r.Batch)
	w.Ended = append(w.Ended, Delivery{r.Batch, r.holder, outcome, exhausted})
}

// seal completes a write, or returns nil for an empty one. As in Kafka its start offset is the one from before it.
func (p *Partition) seal(w *Write) *Write {
	if len(w.Batches) == 0 {
		return nil
	}
	w.StateEpoch, w.LeaderEpoch, w.StartOffset = p.stateEpoch, p.leaderEpoch, p.start
	for i := p.search(p.start); i < len(p.runs); i++ {
		if r := &p.runs[i]; r.State.Complete() {
			w.Complete += int32(r.Len())
		}
	}
	return w
}

// Abandon releases all that a member holds, because its session has ended.
func (p *Partition) Abandon(memberID string, settings *config.Group) *Write {
	w := &Write{}
	for i := range p.runs {
		if r := &p.runs[i]; r.held() && r.holder.MemberID == memberID {
			p.endDelivery(w, r, Abandon, settings)
		}
	}
	return p.seal(w)
}

// EndLocks makes a member's locks due now, and reports whether it has any.
func (p *Partition) EndLocks(memberID string, now time.Time) (found bool) {
	for i := range p.runs {
		if r := &p.runs[i]; r.held() && r.holder.MemberID == memberID {
			r.deadline, found = now, true
		}
	}
	return found
}

// Expire releases the records whose locks have ended. That holds at once, whatever becomes of the write.
func (p *Partition) Expire(now time.Time, settings *config.Group) *Write {
	w := &Write{}
	for i := range p.runs {
		if r := &p.runs[i]; r.held() && !r.deadline.After(now) {
			p.endDelivery(w, r, Expire, settings)
			r.write, r.holder = nil, nil
		}
	}
	return p.seal(w)
}

// Finish reports whether a write was stored. If not, its records are their holders' again.
func (p *Partition) Finish(w *Write, stored bool) {
	if !stored {
		p.undo(w)
	}
	for i := range p.runs {
		if r := &p.runs[i]; r.write == w {
			r.write, r.holder = nil, nil
		}
	}
	p.advance()
}

func (p *Partition) undo(w *Write) {
	for i := range p.runs {
		if r := &p.runs[i]; r.write == w {
			r.State, r.write = sharestate.Acquired, nil
		}
	}
}
