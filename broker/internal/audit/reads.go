package audit

import (
	"fmt"
	"slices"
	"time"

	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// A Fetch does not name its group, so reads are matched to members by client id and host.

// recentCommit is a little over the usual auto.commit.interval.ms. Clients fetch far ahead of their
// application, so a member that committed this recently and releases a partition by itself may have processed no more.
const recentCommit = 6 * time.Second

// reader is how far one connection has fetched a partition.
type reader struct {
	client     Client
	conn       int64
	from, next int64
	tick       uint64 // of its latest fetch
}

// ownership is a member's time as a partition's owner.
type ownership struct {
	owner group.Identity
	since uint64 // a tick
	// from and next bound what the owner had fetched when it released the partition.
	from, next int64
}

// handover is a redelivered report that the new owner's first fetch may yet disprove.
type handover struct {
	report Subject
	to     Client
	next   int64
}

// Fetched takes note that a client asked for a partition at offset from, and got the records before next.
func (a *Auditor) Fetched(client Client, conn int64, p *replication.Partition, from, next int64) {
	if len(a.groups) == 0 {
		return
	}
	state := a.partitions[p]
	if state != nil && len(state.handovers) > 0 {
		state.handovers = slices.DeleteFunc(state.handovers, func(h handover) bool {
			if h.to == client && from >= h.next {
				a.withdraw(h.report) // it keeps its position elsewhere, or a transaction has committed it since
			}
			return h.to == client
		})
	}
	if next <= from {
		return
	}
	state = a.partition(p)
	a.tick++
	for i := range state.readers {
		if r := &state.readers[i]; r.conn == conn {
			if from > r.next || from < r.from {
				r.from = from // it has moved, so what lies before was not fetched
			}
			r.next, r.tick = next, a.tick
			return
		}
	}
	state.readers = bounded(state.readers, reader{client, conn, from, next, a.tick})
	a.remembered(client)
}

func (a *Auditor) released(e group.Event) {
	g := a.group(e.Group)
	for _, tp := range e.Partitions {
		t := g.ownerships[tp]
		state := a.partitions[a.cluster.Topic(tp.Topic).Partition(tp.Partition)]
		if state != nil && e.At.Sub(e.LastCommit) > recentCommit {
			for _, r := range state.readers {
				// Of several readers with the owner's name, the one that is least far along is safe to assume.
				if r.client == clientOf(t.owner) && r.tick > t.since && (t.next == 0 || r.next < t.next) {
					t.from, t.next = r.from, r.next
				}
			}
		}
		if t.next == 0 {
			delete(g.ownerships, tp)
		} else {
			g.ownerships[tp] = t
		}
	}
}

func (a *Auditor) assigned(e group.Event) {
	g := a.group(e.Group)
	for _, tp := range e.Partitions {
		if last := g.ownerships[tp]; last.next > 0 && last.owner.MemberID != e.Member.MemberID {
			a.checkHandover(e, tp, last)
		}
		g.ownerships[tp] = ownership{owner: e.Member, since: a.tick}
	}
}

func (a *Auditor) checkHandover(e group.Event, tp group.TopicPartition, last ownership) {
	p := a.cluster.Topic(tp.Topic).Partition(tp.Partition)
	from := last.from
	if committed, ok := a.cluster.Committed(e.Group, tp); ok {
		from = max(from, committed)
	}
	if p == nil || p.LeaderLog() == nil || from >= last.next || !holdsData(p.LeaderLog(), from, last.next) {
		return
	}
	s := subject(redelivered, clientOf(last.owner), p)
	s.Group = e.Group
	a.report(s, func() Evidence {
		return Evidence{
			Message: fmt.Sprintf("In group %q, %s went from %s to %s with %s fetched and not committed. What the first had processed of that is processed twice.",
				e.Group, p, s.Client, clientOf(e.Member).describeAfter(s.Client), offsetRange(from, last.next)),
			Fix:     "Commit in the rebalance listener when partitions are revoked, and close consumers cleanly; or set enable.auto.commit=true.",
			Offsets: []int64{from, last.next - 1},
		}
	})
	state := a.partition(p)
	state.handovers = bounded(state.handovers, handover{s, clientOf(e.Member), last.next})
}

// holdsData reports whether a range of a log has more than markers and aborted records, which nobody commits past.
func holdsData(l *log.Log, from, upTo int64) bool {
	aborted := l.Aborted(from, upTo)
	for b := range l.Batches(from, upTo) {
		h := b.Header()
		inAborted := func(t log.AbortedTxn) bool { return t.ProducerID == h.ProducerID && t.FirstOffset <= b.BaseOffset() }
		if h.Control {
			aborted = slices.DeleteFunc(aborted, inAborted) // it has ended, and the producer's next may commit
		} else if !h.Transactional || !slices.ContainsFunc(aborted, inAborted) {
			return true
		}
	}
	return false
}
