package txn

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

const (
	commit, abort = true, false
	week          = 7 * 24 * time.Hour
)

var a, b = Partition{"a", 0}, Partition{"b", 0}

// rig is a coordinator in a cluster that the test controls.
type rig struct {
	*Coordinator
	t     *testing.T
	now   wire.Now
	style Style
	down  bool
}

func newRig(t *testing.T) *rig {
	r := &rig{t: t, now: wire.Now{Time: time.UnixMilli(1e12)}, style: Implicit}
	r.Coordinator = New(r, &ProducerIDs{})
	return r
}

var settings = config.Broker{TransactionMaxTimeoutMs: 900_000, TransactionalIDExpirationMs: int32(week.Milliseconds())}

func (r *rig) Settings() *config.Broker { return &settings }
func (r *rig) Style() Style             { return r.style }

func (r *rig) Writable(string) *wire.Error {
	if r.down {
		return wire.Err(kerr.CoordinatorNotAvailable)
	}
	return nil
}

func (r *rig) want(err *wire.Error, name string) {
	r.t.Helper()
	if got := wire.ErrorName(err.Code()); got != name {
		r.t.Fatalf("got %s (%v), want %s", got, err, name)
	}
}

func (r *rig) init(held Producer, result string) Producer {
	r.t.Helper()
	p, err := r.Init(r.now, "tx", 60_000, held)
	r.want(err, result)
	return p
}

func (r *rig) end(p Producer, outcome bool, style Style, result string) Producer {
	r.t.Helper()
	next, err := r.End(r.now, "tx", p, outcome, style)
	r.want(err, result)
	return next
}

// begin opens a transaction on partitions a and b.
func (r *rig) begin() Producer {
	r.t.Helper()
	p := r.init(NoProducer(), "NONE")
	r.want(r.Add(r.now, "tx", p, []Partition{b, a}), "NONE")
	return p
}

func (r *rig) writeMarkers() []Marker {
	markers := r.Markers()
	for _, m := range markers {
		r.MarkerWritten(r.now, m)
	}
	return markers
}

func (r *rig) pass(d time.Duration) {
	r.now = wire.Now{Time: r.now.Add(d), Skew: r.now.Skew + d}
	r.Advance(r.now)
}

func (r *rig) is(state State, epoch int16) {
	r.t.Helper()
	d, err := r.Describe(r.now, "tx")
	if err != nil || d.State != state || d.Producer.Epoch != epoch {
		r.t.Fatalf("got %s at epoch %d (%v), want %s at epoch %d", d.State, d.Producer.Epoch, err, state, epoch)
	}
}

func equal[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("got %+v, want %+v", got, want)
	}
}

func TestTimeoutRunsFromFirstPartition(t *testing.T) {
	for style, lateAbort := range map[Style]string{Explicit: "PRODUCER_FENCED", Implicit: "NONE"} {
		r := newRig(t)
		p := r.init(NoProducer(), "NONE")
		r.pass(time.Hour)
		r.want(r.Add(r.now, "tx", p, []Partition{a}), "NONE")
		r.pass(59 * time.Second)
		r.want(r.Add(r.now, "tx", p, []Partition{b}), "NONE")
		r.Events()
		equal(t, r.NextDeadline(), r.now.Add(time.Second))
		r.pass(time.Second)
		event := r.Events()[0]
		equal(t, fmt.Sprint(event.Kind, event.age, event.Partitions), fmt.Sprint(TimedOut, time.Minute, []Partition{a, b}))
		equal(t, len(r.writeMarkers()), 2)
		r.is(completeAbort, 1)
		r.end(p, commit, style, "PRODUCER_FENCED")
		r.end(p, abort, style, lateAbort)
	}
}

func TestIdleIDExpires(t *testing.T) {
	r := newRig(t)
	p := r.begin()
	r.end(p, commit, Explicit, "NONE")
	r.pass(2 * week)
	r.is(prepareCommit, 0)
	r.writeMarkers()
	r.pass(week - time.Millisecond)
	r.is(completeCommit, 0)
	r.pass(time.Millisecond)
	r.want(r.Add(r.now, "tx", p, []Partition{a}), "INVALID_PRODUCER_ID_MAPPING")
	if !r.NextDeadline().IsZero() || r.idBytes != 0 {
		t.Fatal("an expired id left something behind")
	}
	equal(t, r.init(p, "NONE"), Producer{ID: p.ID + 1})
}

func TestNothingChangesWhileStateIsUnwritable(t *testing.T) {
	r := newRig(t)
	p := r.begin()
	r.down = true
	r.want(r.Add(r.now, "tx", p, []Partition{a}), "NONE")
	r.want(r.Add(r.now, "tx", p, []Partition{{"c", 0}}), "COORDINATOR_NOT_AVAILABLE")
	r.end(p, commit, Implicit, "COORDINATOR_NOT_AVAILABLE")
	r.init(NoProducer(), "COORDINATOR_NOT_AVAILABLE")
	r.pass(time.Hour)
	r.Resume(r.now)
	r.is(ongoing, 0)

	r.down = false
	r.Resume(r.now)
	r.down = true
	r.writeMarkers()
	r.is(prepareAbort, 1)
	r.down = false
	r.Resume(r.now)
	r.is(completeAbort, 1)
}

func TestOnlyFailedMarkersAreSentAgain(t *testing.T) {
	r := newRig(t)
	r.end(r.begin(), commit, Explicit, "NONE")
	markers := r.Markers()
	r.MarkerFailed(markers[1])
	equal(t, len(r.Markers()), 0)
	r.Resume(r.now)
	if again := r.writeMarkers(); !slices.Equal(again, markers[1:]) {
		t.Fatalf("sent %v again, want only %v", again, markers[1])
	}
	r.is(prepareCommit, 0)
	r.MarkerWritten(r.now, markers[0])
	r.is(completeCommit, 0)
}

func TestLimits(t *testing.T) {
	for size, fit := range map[int]int{8: maxIDs, 16 << 10: maxIDBytes / (16 << 10)} {
		r := newRig(t)
		name := func(i int) string { return fmt.Sprintf("%08d", i) + strings.Repeat("x", size-8) }
		for i := range fit {
			if _, err := r.Init(r.now, name(i), 1, NoProducer()); err != nil {
				t.Fatal(err)
			}
			r.Events()
		}
		_, err := r.Init(r.now, name(fit), 1, NoProducer())
		r.want(err, "POLICY_VIOLATION")
		_, err = r.Init(r.now, name(0), 1, NoProducer())
		r.want(err, "NONE")
	}
}

func TestList(t *testing.T) {
	r := newRig(t)
	p := r.begin()
	_, err := r.Init(r.now, "tx-idle", 1, NoProducer())
	r.want(err, "NONE")
	r.pass(time.Second)
	for _, c := range []struct {
		filter Filter
		want   string
	}{
		{Filter{}, "tx tx-idle"},
		{Filter{ProducerIDs: []int64{p.ID}}, "tx"},
		{Filter{States: []string{"Empty"}}, "tx-idle"},
		{Filter{States: []string{"empty"}}, ""},
		{Filter{OlderThanMs: new(int64(999))}, "tx tx-idle"},
		{Filter{OlderThanMs: new(int64(1000))}, "tx-idle"},
		{Filter{Pattern: "tx"}, "tx"},
		{Filter{Pattern: "t|tx-idle"}, "tx-idle"},
	} {
		listed, err := r.List(r.now, c.filter)
		r.want(err, "NONE")
		var ids []string
		for _, d := range listed {
			ids = append(ids, d.ID)
		}
		equal(t, strings.Join(ids, " "), c.want)
	}
	_, err = r.List(r.now, Filter{Pattern: "("})
	r.want(err, "INVALID_REGULAR_EXPRESSION")
}
