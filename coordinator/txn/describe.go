package txn

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// Description is the state of one transactional id.
type Description struct {
	ID       string
	Producer Producer
	State    State
	Timeout  time.Duration
	// StartedMs is when the latest transaction began, in wall-clock Unix milliseconds, or -1.
	StartedMs int64
	age       time.Duration // since then, on the cluster's clock
	// Partitions are those of an open transaction that have no marker yet.
	Partitions []Partition
}

func (t *transaction) describe(now wire.Now) Description {
	d := Description{
		ID: t.id, Producer: t.producer, State: t.state, Timeout: t.timeout,
		StartedMs: t.startedMs(), Partitions: t.openPartitions(),
	}
	if !t.started.IsZero() {
		d.age = now.Sub(t.started.Time)
	}
	return d
}

// Describe returns the state of a transactional id.
func (c *Coordinator) Describe(now wire.Now, id string) (Description, *wire.Error) {
	if id == "" {
		return Description{}, errEmptyID()
	}
	t := c.byID[id]
	if t == nil {
		return Description{}, wire.Err(kerr.TransactionalIDNotFound)
	}
	return t.describe(now), nil
}

// Filter narrows List. Its zero value lets everything through.
type Filter struct {
	ProducerIDs []int64
	States      []string
	// OlderThanMs, if set, drops transactions that began no longer ago than this.
	OlderThanMs *int64
	// Pattern is a regular expression that the whole id must match.
	Pattern string
}

// UnknownStates returns the states in f that Kafka has no name for.
func (f Filter) UnknownStates() []string {
	var unknown []string
	for _, name := range f.States {
		switch State(name) {
		case empty, ongoing, prepareCommit, prepareAbort, completeCommit, completeAbort, dead, "PrepareEpochFence":
		default:
			unknown = append(unknown, name)
		}
	}
	slices.Sort(unknown)
	return slices.Compact(unknown)
}

// List returns the transactional ids that pass a filter, in order of id (TransactionStateManager.listTransactionStates).
func (c *Coordinator) List(now wire.Now, f Filter) ([]Description, *wire.Error) {
	matches, err := wire.CompilePattern(f.Pattern)
	if err != nil {
		return nil, err
	}
	ids := c.IDs()
	slices.Sort(ids)
	passes := f.Test()
	var listed []Description
	for _, id := range ids {
		if d, _ := c.Listed(now, id); passes(d) && (f.Pattern == "" || matches(id)) {
			listed = append(listed, d)
		}
	}
	return listed, nil
}

// IDs returns the transactional ids, in no order. With Listed and Filter.Test, a caller can do List's work in parts.
func (c *Coordinator) IDs() []string { return slices.Collect(maps.Keys(c.byID)) }

// Listed returns an id as List describes it, and whether it exists.
func (c *Coordinator) Listed(now wire.Now, id string) (Description, bool) {
	if t := c.byID[id]; t != nil {
		return t.describe(now), true
	}
	return Description{}, false
}

// Test returns the test of all of the filter but its Pattern.
func (f Filter) Test() func(Description) bool {
	// A request may bring long lists, so they are sorted for a binary search.
	f.ProducerIDs, f.States = slices.Sorted(slices.Values(f.ProducerIDs)), slices.Sorted(slices.Values(f.States))
	return f.passes
}

func (f Filter) passes(d Description) bool {
	if !admits(f.ProducerIDs, d.Producer.ID) || !admits(f.States, string(d.State)) {
		return false
	}
	// Kafka reads "never began" as a start in 1969, which is older than any filter.
	return f.OlderThanMs == nil || d.StartedMs == -1 || d.age.Milliseconds() > *f.OlderThanMs
}

// admits reports whether a sorted list is empty or holds v.
func admits[T cmp.Ordered](sorted []T, v T) bool {
	_, found := slices.BinarySearch(sorted, v)
	return found || len(sorted) == 0
}
