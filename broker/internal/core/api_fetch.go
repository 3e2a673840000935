package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/fetchsession"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// distinctReads gives a partition that is named twice its first place and its last values.
func distinctReads(req *kmsg.FetchRequest) []read {
	count := 0
	for _, t := range req.Topics {
		count += len(t.Partitions)
	}
	reads, places := make([]read, 0, count), make(map[fetchsession.Key]int, count)
	for r := range fetchsession.Reads(req) {
		if i, repeated := places[r.Key]; repeated {
			reads[i] = r
		} else {
			places[r.Key], reads = len(reads), append(reads, r)
		}
	}
	return reads
}

// fetch serves Fetch v4 to v18 (KIP-74, KIP-227, KIP-320, KIP-392, KIP-516, KIP-951), by the rules of KafkaApis
// and ReplicaManager.
func (c *Core) fetch(call *Call, req *kmsg.FetchRequest) {
	if !knownIsolation(req.IsolationLevel) {
		call.reply(fetchErrorResponse(req, wire.Err(kerr.UnknownServerError)))
		return
	}
	// A change of ACLs marks no partition, so with ACLs on, a session rereads them all.
	session, err := c.fetchSessions.Update(call.conn.broker, req, c.acls != nil, c.now.Time)
	if err != nil {
		call.reply(&wire.FetchResponse{FetchResponse: kmsg.FetchResponse{ErrorCode: err.Code()}})
		return
	}
	f := &fetching{call: call, req: req, session: session}
	f.maxBytes = int(min(req.MaxBytes, c.settings.Broker().FetchMaxBytes, c.fetchQuotaBytes(call)))
	if session != nil {
		c.fetchIncrementally(f)
		return
	}
	reads := distinctReads(req)
	f.reads = reads[:0]
	watched := make([]*replication.Partition, 0, len(reads))
	for _, r := range reads {
		c.resolveRead(f, &r)
		f.add(r)
		if r.Err == nil {
			watched = append(watched, r.Partition)
		}
	}
	call.waiter = c.await(watched, millis(req.MaxWaitMillis), func(expired bool) bool { return c.tryFetch(f, expired) })
}

// fetchIncrementally leaves the watching of partitions to the session.
func (c *Core) fetchIncrementally(f *fetching) {
	s, epoch := f.session, f.session.Epoch
	f.call.waiter = c.await(nil, millis(f.req.MaxWaitMillis), func(expired bool) bool {
		if s.Epoch != epoch { // another connection has used the session meanwhile
			f.call.reply(&wire.FetchResponse{FetchResponse: kmsg.FetchResponse{ErrorCode: kerr.InvalidFetchSessionEpoch.Code, SessionID: s.ID}})
			return true
		}
		f.reads, f.refused = f.reads[:0], f.refused[:0]
		f.idle = s.ResolveActive(func(r read) read {
			c.resolveRead(f, &r)
			f.add(r)
			return r
		})
		return c.tryFetch(f, expired)
	})
	c.retryOnChange(s, f.call.waiter)
}

// retryOnChange tries a waiting request when one of its session's partitions changes, after the step's other changes.
func (c *Core) retryOnChange(s *fetchsession.Session, w *waiter) {
	if w == nil || w.entries == nil { // answered, or its client has gone
		return
	}
	s.OnChange = func() {
		c.later(func() {
			c.retry(w)
			c.retryOnChange(s, w)
		})
	}
}

func (c *Core) tryFetch(f *fetching, expired bool) bool {
	ready := expired || c.fetchReady(f)
	if ready {
		c.answerFetch(f)
	}
	return ready
}

// fetchReady reports whether a Fetch has min.bytes, or an error or redirection to report (DelayedFetch).
func (c *Core) fetchReady(f *fetching) bool {
	missing := min(int(f.req.MinBytes), f.maxBytes)
	for _, r := range f.reads {
		var out kmsg.FetchResponseTopicPartition
		l := c.openRead(f, r, &out)
		if l == nil {
			return true
		}
		if from, upTo := r.FetchOffset, visibleEnd(l, f.req.IsolationLevel); from < upTo {
			if !l.SameSegment(from, upTo) {
				return true // a read stays in one segment, and this one can grow no more
			}
			missing -= min(l.BytesBetween(from, upTo), max(int(r.PartitionMaxBytes), 1))
		}
	}
	return missing <= 0 || len(f.reads)+f.idle == 0
}
