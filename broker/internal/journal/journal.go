// Package journal keeps the most recent events. Readers poll it by sequence
// number, so a slow one loses old events and never holds up the writer.
package journal

import (
	"sync"
	"time"

	"go.uber.org/zap/zapcore"
)

// Capacity is how many events are kept.
const Capacity = 10_000

// maxBytes bounds their text, which is well under this unless clients choose long names.
const maxBytes = 4 << 20

// Kinds lists the kinds of event, so that a filter for any other can be refused.
const Kinds = `
	broker-killed broker-stopped broker-started broker-frozen broker-thawed broker-fenced broker-unfenced broker-unregistered
	replication-paused replication-slowed replication-resumed
	leader-changed isr-changed replicas-changed log-truncated
	topic-created topic-refused topic-deleted partitions-added
	seed-read old-records-stored records-deleted records-evicted log-compacted memory-full memory-available
	member-joined member-left member-away member-replaced instance-clash
	rebalance-started rebalance-waiting rebalance-waited rebalance-completed partitions-released partitions-assigned
	offset-rewound offsets-reset offsets-expired offsets-kept group-not-written group-deleted limit-reached
	share-partition-started records-released records-archived share-state-kept
	producer-initialized transaction-began transaction-committed transaction-aborted transactional-id-expired marker-skipped
	settings-changed setting-ignored feature-changed quota-changed authentication-failed certificate-replaced credentials-changed acl-created acl-deleted access-denied
	client-left fault-added fault-hit fault-ended clock-advanced reset state-restored save-failed save-resumed finding`

// Event is one change of state, with its cause.
type Event struct {
	Seq   uint64
	Time  time.Time // on the wall clock
	Level zapcore.Level
	Kind  string // such as "leader-changed"
	Cause string
	// Message is a whole sentence for a person. Names that clients chose are quoted in it.
	Message string

	// What the event is about; zero where that does not apply.
	Broker      *int32
	Topic       string
	Partition   *int32
	Group       string
	Member      string
	Transaction string // a transactional id
	Client      string
}

// Entry returns e, so that an Event can stand for an event that no reader needs in any other form.
func (e Event) Entry() Event { return e }

func (e *Event) bytes() int {
	return len(e.Message) + len(e.Topic) + len(e.Group) + len(e.Member) + len(e.Transaction) + len(e.Client)
}

// Journal is safe for concurrent use. The zero value is empty.
type Journal struct {
	mu sync.Mutex
	// ring holds the kept events from first on. It grows to Capacity, and from then on adding allocates nothing.
	ring        []Event
	first, kept int
	bytes       int
	last        uint64
	added       chan struct{}
}

// at returns the place of the ith oldest event.
func (j *Journal) at(i int) *Event { return &j.ring[(j.first+i)%len(j.ring)] }

// Add gives an event the next sequence number and keeps it.
func (j *Journal) Add(e Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.last++
	e.Seq = j.last
	j.bytes += e.bytes()
	for j.kept == Capacity || j.bytes > maxBytes && j.kept > 0 {
		j.bytes -= j.at(0).bytes()
		*j.at(0) = Event{}
		j.first, j.kept = (j.first+1)%len(j.ring), j.kept-1
	}
	if j.kept == len(j.ring) {
		j.ring, j.first = j.copyFrom(0, min(2*j.kept+4, Capacity)), 0
	}
	*j.at(j.kept) = e
	j.kept++
	if j.added != nil {
		close(j.added)
		j.added = nil
	}
}

// copyFrom returns a list of some length, filled with the events from the nth oldest on.
func (j *Journal) copyFrom(n, length int) []Event {
	events := make([]Event, length)
	for i := range min(length, j.kept-n) {
		events[i] = *j.at(n + i)
	}
	return events
}

// After returns the kept events that follow seq, and a channel that closes when there are more.
func (j *Journal) After(seq uint64) ([]Event, <-chan struct{}) {
	events, _, more := j.Page(seq, Capacity)
	return events, more
}

// Page is After for at most limit events. It also returns the newest sequence number.
func (j *Journal) Page(seq uint64, limit int) (events []Event, newest uint64, more <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.added == nil {
		j.added = make(chan struct{})
	}
	n := int(min(j.last-min(seq, j.last), uint64(j.kept)))
	return j.copyFrom(j.kept-n, min(n, limit)), j.last, j.added
}

// Clear forgets all events. Sequence numbers go on rising.
func (j *Journal) Clear() {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.ring, j.first, j.kept, j.bytes = nil, 0, 0, 0
}
