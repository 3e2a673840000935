package log

import (
	"bytes"
	"time"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// Appended says where a batch lies. For a Duplicate that is where its original lies.
type Appended struct {
	BaseOffset, LastOffset int64
	// LogAppendTime is the time for a Produce reply, or -1.
	LogAppendTime int64
	Duplicate     bool
}

// Append adds a batch to a leader's log, unless its producer's state refuses it
// or shows it to be a retry. A batch that is already in a log is copied.
func (l *Log) Append(b *Batch, leaderEpoch int32, cfg *config.Topic, now wire.Now) (Appended, *wire.Error) {
	if b.serial != 0 {
		b = b.withData(bytes.Clone(b.data), nil)
	}
	if !b.fromClient {
		if err := checkStoredSize(len(b.data), cfg); err != nil {
			return Appended{}, err
		}
		if usesLogAppendTime(cfg) {
			setMaxTimestamp(b.data, now.Wall(), true)
			seal(b.data)
		}
	}
	h := b.Header()
	if h.ProducerID >= 0 {
		p := l.producers[h.ProducerID]
		if original, ok := p.duplicate(&h); ok && b.fromClient {
			return original, nil
		}
		if err := l.checkProducer(p, b, &h); err != nil {
			return Appended{}, err
		}
	}
	l.arena.appends = max(l.arena.appends+1, 1)
	b.base, b.skew, b.serial = l.end, now.Skew, l.arena.appends
	be.PutUint64(b.data, uint64(b.base))
	be.PutUint32(b.data[atLeaderEpoch:], uint32(leaderEpoch))
	l.add(b, &h, cfg, now.UnixMilli())
	l.account()
	appended := Appended{BaseOffset: b.base, LastOffset: l.end - 1, LogAppendTime: noTimestamp}
	if h.logAppendTime {
		appended.LogAppendTime = h.maxTimestamp
	}
	return appended, nil
}

// Follow takes the leader's batches from this log's end up to offset upTo. The
// logs must agree below that end: truncate first. The start follows the leader's
// as far as this log's high watermark, and a log that ends before it begins anew there.
func (l *Log) Follow(leader *Log, upTo int64, cfg *config.Topic, now wire.Now) {
	if l.end < leader.start {
		l.restartAt(leader.start)
	}
	nowMs := now.UnixMilli()
	entries := leader.between(l.end, upTo)
	l.arena.paced().Charge(time.Duration(len(entries)) * 2 * batchCost)
	if len(entries) > chunkSize && len(l.entries)+len(entries) > cap(l.entries) {
		// Room for the whole backlog, while the list is short: Go cannot interrupt the copy of a long one.
		l.reserve(len(leader.between(l.end, leader.end)))
	}
	for _, e := range entries {
		h := e.batch.Header()
		l.add(e.batch, &h, cfg, nowMs)
	}
	if leader.start > l.start {
		l.DeleteBefore(leader.start)
	}
	l.account()
}

func (l *Log) add(b *Batch, h *Header, cfg *config.Topic, nowMs int64) {
	l.rollFor(b, cfg, nowMs)
	s := l.active()
	s.add(b)
	s.modified = nowMs
	l.assignEpoch(b.leaderEpoch(), max(b.base, l.start)) // a follower's first batch may begin before the start
	l.arena.retain(b)
	if len(l.entries) == cap(l.entries) {
		l.vacated = 0 // the array is about to be replaced
	}
	l.entries = appendEntry(l.entries, b)
	l.noteIfCrowded()
	l.end = b.base + int64(h.lastOffsetDelta) + 1
	if h.ProducerID >= 0 {
		l.track(b, h)
	}
}
