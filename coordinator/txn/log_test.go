package txn

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// loggedRig is a rig whose coordinator keeps its state in one partition.
type loggedRig struct {
	*rig
	records []Record
}

func newLoggedRig(t *testing.T) *loggedRig {
	r := &loggedRig{rig: newRig(t)}
	r.Coordinator = NewWithLog(r.rig, &ProducerIDs{}, r)
	return r
}

func (*loggedRig) StatePartition(string) int32 { return 0 }
func (*loggedRig) RecordVersion() int16        { return 1 }

// append puts the one outstanding write in the log, and leaves it unanswered.
func (r *loggedRig) append() Write {
	r.t.Helper()
	writes := r.Writes()
	equal(r.t, len(writes), 1)
	r.records = append(r.records, Record{writes[0].Key, writes[0].Value, r.now.Skew})
	return writes[0]
}

func (r *loggedRig) replicate() {
	r.t.Helper()
	r.Written(r.now, r.append(), nil)
}

func (r *loggedRig) refuse() {
	r.t.Helper()
	writes := r.Writes()
	equal(r.t, len(writes), 1)
	r.Written(r.now, writes[0], wire.Err(kerr.CoordinatorNotAvailable))
}

// open begins a transaction on partitions a and b, at epoch 0.
func (r *loggedRig) open() Producer {
	r.t.Helper()
	p := r.init(NoProducer(), "NONE")
	r.replicate()
	r.want(r.Add(r.now, "tx", p, []Partition{b, a}), "NONE")
	r.replicate()
	return p
}

func (r *loggedRig) failOver() {
	r.Unload(0)
	r.Load(r.now, 0, slices.Values(r.records))
}

func TestAChangeTakesEffectOnlyWhenItIsReplicated(t *testing.T) {
	r := newLoggedRig(t)
	p := r.open()
	r.end(p, commit, Implicit, "NONE")
	w := r.append()
	r.is(ongoing, 0)
	equal(t, len(r.Markers()), 0)
	r.end(p, abort, Implicit, "CONCURRENT_TRANSACTIONS")
	r.init(NoProducer(), "CONCURRENT_TRANSACTIONS")
	r.pass(time.Hour)
	equal(t, len(r.Writes()), 0) // a timeout must not abort what is being committed

	r.Written(r.now, w, nil)
	equal(t, len(r.writeMarkers()), 2)
	r.is(prepareCommit, 1)
	r.replicate()
	r.is(completeCommit, 1)
}

func TestATransactionStillTimesOutAfterARefusedChange(t *testing.T) {
	r := newLoggedRig(t)
	r.end(r.open(), commit, Implicit, "NONE")
	r.refuse()
	r.is(ongoing, 0)
	r.pass(time.Minute)
	r.replicate()
	r.is(prepareAbort, 1)
}

func TestRefusedWritesOfTheCoordinatorsOwnWaitForResume(t *testing.T) {
	for _, style := range []Style{Explicit, Implicit} {
		r := newLoggedRig(t)
		r.style = style
		retried := func() {
			t.Helper()
			r.refuse()
			equal(t, r.NextDeadline(), time.Time{})
			r.Resume(r.now)
			r.replicate()
		}
		r.open()
		r.pass(time.Minute)
		retried()
		r.is(prepareAbort, 1) // the second attempt raises the epoch no further
		r.writeMarkers()
		retried()
		r.is(completeAbort, 1)
		equal(t, len(r.Markers()), 0)
		r.pass(week)
		retried()
		r.failOver()
		_, err := r.Describe(r.now, "tx")
		r.want(err, "TRANSACTIONAL_ID_NOT_FOUND")
	}
}

func TestANewCoordinatorEndsWhatWasPreparedAndIgnoresTheOldOnesOutcomes(t *testing.T) {
	r := newLoggedRig(t)
	r.end(r.open(), commit, Implicit, "NONE")
	w := r.append()
	r.failOver()
	old := r.Markers()
	r.failOver()
	r.Written(r.now, w, nil)
	for _, m := range old {
		equal(t, r.Awaits(m), false)
		r.MarkerWritten(r.now, m)
		r.MarkerFailed(m)
	}
	equal(t, len(r.Writes()), 0)
	equal(t, r.Stalled(), false)

	var markers []string
	for _, m := range r.writeMarkers() {
		markers = append(markers, fmt.Sprint(m.Partition.Topic, m.Producer.Epoch, m.Commit, m.Style == Implicit))
	}
	equal(t, fmt.Sprint(markers), "[a1 true true b1 true true]")
	r.replicate()
	r.is(completeCommit, 1)
}

func TestALoadedTransactionKeepsItsDeadlineAcrossAClockJump(t *testing.T) {
	r := newLoggedRig(t)
	p := r.open()
	deadline := r.NextDeadline()
	r.pass(50 * time.Second)
	r.want(r.Add(r.now, "tx", p, []Partition{{"c", 0}}), "NONE")
	r.replicate()
	r.Unload(0)
	equal(t, r.NextDeadline(), time.Time{})
	r.Load(r.now, 0, slices.Values(r.records))
	equal(t, r.NextDeadline().Sub(deadline), 0)
}

func TestALoadKeepsTheStartOfATransactionWhoseEndWasWrittenTwice(t *testing.T) {
	r := newLoggedRig(t)
	p, began := r.open(), r.now
	r.pass(time.Second)
	r.end(p, commit, Implicit, "NONE")
	r.replicate()
	r.writeMarkers()
	r.Written(r.now, r.append(), wire.Err(kerr.CoordinatorNotAvailable))
	r.Resume(r.now)
	r.replicate()
	r.failOver()
	equal(t, r.byID["tx"].started.Sub(began.Time), 0)
}

func TestALoadSkipsUnreadableRecords(t *testing.T) {
	r := newLoggedRig(t)
	r.open()
	r.records = append(r.records, Record{Key: []byte{0}, Value: []byte{1}}, Record{Key: encodeKey("other"), Value: []byte{0, 1, 2}})
	r.failOver()
	r.is(ongoing, 0)
	_, err := r.Describe(r.now, "other")
	r.want(err, "TRANSACTIONAL_ID_NOT_FOUND")
}
