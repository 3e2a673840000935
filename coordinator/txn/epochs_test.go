package txn

import "testing"

func TestInitChecksItsArguments(t *testing.T) {
	r := newRig(t)
	r.want(r.CheckInit("", 1), "INVALID_REQUEST")
	r.want(r.CheckInit("tx", 0), "INVALID_TRANSACTION_TIMEOUT")
	r.want(r.CheckInit("tx", 900_001), "INVALID_TRANSACTION_TIMEOUT")
	r.want(r.CheckInit("tx", 900_000), "NONE")
}

func TestInitRecognisesARetryUntilTheCoordinatorMoves(t *testing.T) {
	r := newRig(t)
	first := r.init(NoProducer(), "NONE")
	second := r.init(first, "NONE")
	equal(t, second, Producer{first.ID, 1})
	equal(t, r.init(first, "NONE"), second)
	r.init(Producer{first.ID + 1, 1}, "PRODUCER_FENCED")
	r.Moved(func(string) bool { return true })
	r.init(first, "PRODUCER_FENCED")
}

func TestInitAbortsAnOpenTransaction(t *testing.T) {
	for style, recovery := range map[Style]string{Explicit: "PRODUCER_FENCED", Implicit: "NONE"} {
		r := newRig(t)
		r.style = style
		zombie := r.begin()
		r.init(NoProducer(), "CONCURRENT_TRANSACTIONS")
		r.init(NoProducer(), "CONCURRENT_TRANSACTIONS")
		marker := r.writeMarkers()[0]
		equal(t, marker.Producer, Producer{zombie.ID, 1})
		equal(t, marker.Commit, false)
		r.init(zombie, recovery)
		equal(t, r.init(NoProducer(), "NONE"), Producer{zombie.ID, 2})
		r.init(zombie, "PRODUCER_FENCED")
		r.end(zombie, commit, style, "PRODUCER_FENCED")
		r.want(r.Verify("tx", zombie, a), "PRODUCER_FENCED")
	}
}

func TestExplicitEndKeepsTheEpoch(t *testing.T) {
	r := newRig(t)
	r.end(r.init(NoProducer(), "NONE"), abort, Explicit, "INVALID_TXN_STATE")
	p := r.begin()
	r.want(r.Verify("tx", p, a), "NONE")
	r.want(r.Verify("tx", p, Partition{"a", 1}), "TRANSACTION_ABORTABLE")
	r.end(p, commit, Explicit, "NONE")
	r.end(p, commit, Explicit, "CONCURRENT_TRANSACTIONS")
	r.end(p, abort, Explicit, "CONCURRENT_TRANSACTIONS")
	r.want(r.Add(r.now, "tx", p, []Partition{a}), "CONCURRENT_TRANSACTIONS")
	equal(t, r.writeMarkers()[0].Producer, p)
	r.end(p, commit, Explicit, "NONE")
	r.end(p, abort, Explicit, "INVALID_TXN_STATE")
	r.want(r.Verify("tx", p, a), "TRANSACTION_ABORTABLE")
	equal(t, len(r.Markers()), 0)
}

func TestImplicitEndBumpsTheEpoch(t *testing.T) {
	r := newRig(t)
	p := r.begin()
	next := r.end(p, commit, Implicit, "NONE")
	equal(t, next, Producer{p.ID, 1})
	r.end(p, commit, Implicit, "CONCURRENT_TRANSACTIONS")
	r.end(next, abort, Implicit, "CONCURRENT_TRANSACTIONS")
	equal(t, r.writeMarkers()[0].Producer, next)
	equal(t, r.end(p, commit, Implicit, "NONE"), next)
	r.end(p, abort, Implicit, "INVALID_TXN_STATE")
	r.end(next, commit, Implicit, "INVALID_TXN_STATE")
	equal(t, r.end(next, abort, Implicit, "NONE"), Producer{p.ID, 2})
	r.is(completeAbort, 2)
	r.end(p, commit, Implicit, "PRODUCER_FENCED")
}

// exhaust returns a producer at its last usable epoch.
func (r *rig) exhaust() Producer {
	p := r.init(NoProducer(), "NONE")
	for p.Epoch < 32_766 {
		p, _ = r.Init(r.now, "tx", 60_000, p)
		r.Events()
	}
	return p
}

func TestEndRotatesAnExhaustedProducerID(t *testing.T) {
	r := newRig(t)
	p := r.exhaust()
	r.want(r.Add(r.now, "tx", p, []Partition{a}), "NONE")
	next := r.end(p, commit, Implicit, "NONE")
	equal(t, next, Producer{ID: p.ID + 1})
	equal(t, r.writeMarkers()[0].Producer, Producer{p.ID, 32_767})
	equal(t, r.end(p, commit, Implicit, "NONE"), next)
	r.want(r.Add(r.now, "tx", next, []Partition{a}), "NONE")
	r.end(p, commit, Implicit, "INVALID_PRODUCER_ID_MAPPING")
}

func TestInitRotatesAnExhaustedProducerID(t *testing.T) {
	r := newRig(t)
	p := r.exhaust()
	next := r.init(p, "NONE")
	equal(t, next, Producer{ID: p.ID + 1})
	equal(t, r.init(p, "NONE"), next)
}
