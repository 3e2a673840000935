package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sharepartition"
	"github.com/kafsim/kafsim/broker/internal/sharesession"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// shareFetching is a ShareFetch in progress.
type shareFetching struct {
	call    *Call
	req     *kmsg.ShareFetchRequest
	broker  *shareBroker
	session *sharesession.Session
	// nextEpoch is the session's epoch after a request that continues it, and else 0.
	nextEpoch int32
	acks      shareAcks
	maxBytes  int
	// reads are tried in order. refused are the partitions that never get to their leader.
	reads, refused []shareRead
	err            *wire.Error // of the whole request
}

// shareRead is one partition of a session in one request.
type shareRead struct {
	*sharesession.Partition
	source *replication.Partition
	shared *sharePartition
	err    *wire.Error
	// open says that the partition can be read now, at from.
	open bool
	from int64
	// moved says that no fetch has tried that offset before.
	moved bool
	sharepartition.Acquisition
}

// The acquire modes.
const (
	batchOptimized = 0
	recordLimit    = 1
)

// readShares calls done once records have been acquired, or the wait is over (SharePartitionManager.fetchMessages).
func (c *Core) readShares(f *shareFetching, done func()) {
	req := f.req
	c.resolveShareReads(f)
	f.maxBytes = int(min(req.MaxBytes, c.settings.Broker().FetchMaxBytes, c.fetchQuotaBytes(f.call)))
	if len(f.reads) > 0 && req.ShareAcquireMode != batchOptimized && req.ShareAcquireMode != recordLimit {
		f.err = wire.Errorf(kerr.UnknownServerError, "there is no acquire mode %d", req.ShareAcquireMode)
	}
	if f.err != nil || req.MaxRecords == 0 || f.maxBytes == 0 {
		done()
		return
	}
	watched := make([]*replication.Partition, 0, len(f.reads))
	for i := range f.reads {
		r := &f.reads[i]
		r.shared, r.err = c.loadSharePartition(f.broker, f.session.Group, r.PartitionID, r.source)
		if r.err == nil {
			watched = append(watched, r.source)
		}
	}
	if len(watched) == 0 {
		done()
		return
	}
	f.call.waiter = c.await(watched, millis(req.MaxWaitMillis), func(expired bool) bool {
		settings := c.settings.Group(f.session.Group)
		open := f.openReads(settings)
		if !expired && (open == 0 || !f.ready(settings, open)) {
			return false
		}
		c.acquireShares(f, settings, open)
		done()
		return true
	})
}

// resolveShareReads lists the session's partitions, rotated by the request's epoch so that none is starved.
func (c *Core) resolveShareReads(f *shareFetching) {
	f.reads = make([]shareRead, 0, len(f.session.Partitions))
	for _, p := range f.session.Partitions {
		r := shareRead{Partition: p, err: wire.Err(kerr.UnknownTopicID)}
		if p.Topic != "" {
			r.source = c.requestedPartition(f.call, p.Topic, p.Index)
			r.err = c.checkSharePartition(f.call, p.Topic, r.source, p.Index)
		}
		if r.err == nil {
			f.reads = append(f.reads, r)
		} else {
			f.refused = append(f.refused, r)
		}
	}
	if len(f.reads) > 1 {
		at := int(f.req.ShareSessionEpoch) % len(f.reads)
		slices.Reverse(f.reads[:at])
		slices.Reverse(f.reads[at:])
		slices.Reverse(f.reads)
	}
}

// openReads finds the partitions from which records could be acquired, and returns their number.
func (f *shareFetching) openReads(settings *config.Group) (open int) {
	for i := range f.reads {
		r := &f.reads[i]
		r.open = r.shared != nil && r.shared.active() && r.source.Leader == f.broker.id && r.source.Available() && !r.source.Deleted
		if r.open {
			r.from, r.open = r.shared.NextOffset(settings.SharePartitionMaxRecordLocks)
		}
		if r.open {
			r.moved, r.shared.tried = r.from != r.shared.tried, r.from
			open++
		}
	}
	return open
}

// ready reports whether the open partitions have min.bytes, or one has an offset out of range (DelayedShareFetch).
func (f *shareFetching) ready(settings *config.Group, open int) bool {
	missing := min(int(f.req.MinBytes), f.maxBytes)
	for i := range f.reads {
		if r := &f.reads[i]; r.open {
			l := r.source.LeaderLog()
			upTo := sharepartition.VisibleEnd(l, settings)
			if outOfRange(l, r.from) || r.from > upTo || r.from < upTo && !l.SameSegment(r.from, upTo) {
				return true
			}
			missing -= min(l.BytesBetween(r.from, upTo), (f.maxBytes+open-1)/open)
		}
	}
	return missing <= 0
}

func outOfRange(l *log.Log, offset int64) bool {
	return offset < l.StartOffset() || offset > l.EndOffset()
}

// acquireShares gives each open partition an equal part of the bytes, and all of them one limit on records.
func (c *Core) acquireShares(f *shareFetching, settings *config.Group, open int) {
	fetch := sharepartition.Fetch{
		Holder: f.session.Holder, Settings: settings, Now: c.now.Time, AtLeastOne: true,
		MaxRecords: int64(f.req.MaxRecords), BatchSize: int64(f.req.BatchSize), RecordLimit: f.req.ShareAcquireMode == recordLimit,
		MaxBytes: min(f.maxBytes, int(f.call.conn.peer.Claim.Share())) / max(open, 1),
	}
	// Kafka has read the moved partitions to look at min.bytes, and puts the others before them (combineLogReadResponse).
	for _, moved := range []bool{false, true} {
		for i := range f.reads {
			if r := &f.reads[i]; r.moved == moved {
				c.acquireShare(f, r, &fetch)
			}
		}
	}
}

// acquireShare acquires one partition's records, and leaves in fetch what remains of the request's limits.
func (c *Core) acquireShare(f *shareFetching, r *shareRead, fetch *sharepartition.Fetch) {
	switch {
	case r.shared != nil && r.shared.failure != nil:
		r.err = r.shared.failure
	case !r.open:
	case f.maxBytes < 0:
		r.err = wire.Errorf(kerr.UnknownServerError, "the limit on bytes cannot be negative")
	case outOfRange(r.source.LeaderLog(), r.from):
		r.shared.MoveStart(r.source.LeaderLog().StartOffset())
		c.wakeGroupWatchers()
	default:
		before := r.shared.Bytes()
		r.Acquisition = r.shared.Acquire(*fetch, r.source.LeaderLog(), r.from)
		fetch.MaxRecords -= r.Count
		fetch.AtLeastOne = fetch.AtLeastOne && len(r.Batches) == 0
		c.stateGrew(r.shared.Bytes() - before)
		if r.Count > 0 {
			c.timers.Set(&r.shared.locks, r.shared.NextDeadline())
		}
	}
}
