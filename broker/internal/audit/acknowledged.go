package audit

import (
	"fmt"
	"slices"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// A span reaches from the first to the last record that was acknowledged to one
// producer in one leader epoch. Other producers' records may lie between them.
type span struct {
	writer
	first, end int64
}

type writer struct {
	client     Client
	producerID int64
	epoch      int32
	acks       int16
}

// Acknowledged takes note of a stored batch whose client has been told so.
func (a *Auditor) Acknowledged(w Write) {
	if w.Partition.Deleted {
		return
	}
	state := a.partition(w.Partition)
	state.answered(w.Conn)
	if w.Epoch == replication.NoEpoch { // a retry of a batch that has since been deleted
		return
	}
	by := writer{w.Client, w.Header.ProducerID, w.Epoch, w.Acks}
	first, end := w.Appended.BaseOffset, w.Appended.LastOffset+1
	if p := w.Partition; p.LeaderEpoch != w.Epoch && p.Leader != replication.NoLeader { // an election overtook the answer
		defer a.remembered(w.Client)
		late := span{by, first, end}
		a.checkKept(p, p.Leader, &late, func() string {
			return fmt.Sprintf("Broker %d had become leader without them before that answer.", p.Leader)
		})
		end = late.end
		if first == end {
			return
		}
	}
	for i := len(state.acked) - 1; i >= 0; i-- {
		if s := &state.acked[i]; s.writer == by {
			s.first, s.end = min(s.first, first), max(s.end, end)
			return
		}
	}
	state.acked = bounded(state.acked, span{by, first, end})
	a.remembered(w.Client)
}

// LeaderChanged checks that a new leader has every acknowledged record.
func (a *Auditor) LeaderChanged(e replication.LeaderChanged) {
	p := e.Partition
	state, leader := a.partitions[p], p.Replica(e.To)
	if state == nil || leader == nil {
		return
	}
	// A leader that was dead, or soon replaced, may have made no other replica drop the records.
	state.lost = slices.DeleteFunc(state.lost, func(s span) bool {
		back := s.first < leader.Log.EndOffset() && leader.Log.EpochAt(s.first) == s.epoch
		if back {
			a.withdraw(subject(ackedWriteLost, s.client, p))
			state.acked = bounded(state.acked, s)
		}
		return back
	})
	for i := range state.acked {
		a.checkKept(p, e.To, &state.acked[i], func() string { return fmt.Sprintf("Broker %d then became leader without them (%s).", e.To, e.Cause) })
	}
	state.acked = slices.DeleteFunc(state.acked, func(s span) bool { return s.first == s.end })
}

// checkKept reports the end of a span that the leader lacks, and cuts it off.
func (a *Auditor) checkKept(p *replication.Partition, leader int32, s *span, election func() string) {
	if kept := s.keptBy(p.Replica(leader).Log); kept < s.end {
		a.report(subject(ackedWriteLost, s.client, p), func() Evidence { return lostWrites(p, *s, kept, election()) })
		state := a.partition(p)
		state.lost = bounded(state.lost, span{s.writer, kept, s.end})
		s.end = kept
	}
}

// keptBy returns the offset up to which a log has the span, or had it until it was cleaned.
func (s *span) keptBy(l *log.Log) int64 {
	epoch, end := l.EndOfEpoch(s.epoch)
	if epoch == s.epoch {
		return max(s.first, end)
	}
	// A replica that copied a compacted log knows nothing of an epoch with no record left, and has a gap there.
	for b := range l.Batches(s.first, l.EndOffset()) {
		return max(s.first, b.BaseOffset())
	}
	return s.first
}

func lostWrites(p *replication.Partition, s span, kept int64, election string) Evidence {
	acks, fix := "all", "Keep min.insync.replicas at 2 or more with three replicas, and unclean.leader.election.enable=false."
	if s.acks != -1 {
		acks, fix = fmt.Sprint(s.acks), "Set acks=all on the producer, with min.insync.replicas=2 on the topic."
	}
	return Evidence{
		Message: fmt.Sprintf("%s was told with acks=%s that its records in %s of %s were stored. %s", s.client, acks, offsetRange(kept, s.end), p, election),
		Fix:     fix, Offsets: []int64{kept, s.end - 1},
	}
}

// soleWriter returns the client whose spans match, or the zero Client unless there is exactly one.
func soleWriter(spans []span, matches func(span) bool) (client Client) {
	for _, s := range spans {
		if matches(s) {
			if client != (Client{}) && client != s.client {
				return Client{}
			}
			client = s.client
		}
	}
	return client
}
