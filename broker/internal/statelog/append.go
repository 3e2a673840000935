package statelog

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// The errors are those that a coordinator's clients get, as CoordinatorOperationExceptionHelper maps them.

// maxUnreplicated bounds the records that wait above a stuck high watermark, where compaction cannot reach them.
const maxUnreplicated = 100_000

// Append writes records as one batch to the leader alone. So below the minimum ISR
// it succeeds, and it is the wait for replication that fails (CoordinatorPartitionWriter).
// A record with no key is one that could not be encoded.
func (t *Topic) Append(p *replication.Partition, records []log.Record, producer log.Producer, now wire.Now) *wire.Error {
	if !p.Available() {
		return wire.Err(kerr.NotCoordinator)
	}
	if l := p.LeaderLog(); l.EndOffset()-l.HighWatermark() >= maxUnreplicated {
		return wire.Err(kerr.CoordinatorNotAvailable)
	}
	batch := log.Build(records, producer, now).Compressed(t.Codec)
	if len(batch.Bytes()) > int(p.Config().MaxMessageBytes) || slices.ContainsFunc(records, func(r log.Record) bool { return r.Key == nil }) {
		return wire.Err(kerr.UnknownServerError)
	}
	return t.append(p, batch, now)
}

// AppendTombstones is Append for deletions that no request waits for. They only free memory, so no limit refuses them.
func (t *Topic) AppendTombstones(p *replication.Partition, records []log.Record, now wire.Now) *wire.Error {
	if !p.Available() {
		return wire.Err(kerr.NotCoordinator)
	}
	return t.append(p, log.Build(records, log.NoProducer(), now).Compressed(t.Codec), now)
}

func (t *Topic) append(p *replication.Partition, batch *log.Batch, now wire.Now) *wire.Error {
	_, err := p.Append(batch, now)
	t.Follow(p)
	return err
}

// AwaitReplication calls done once, now or later: with nil when all that the log now
// holds is below the high watermark. After a timeout the records stay in the log.
func (t *Topic) AwaitReplication(p *replication.Partition, timeout time.Duration, done func(*wire.Error)) {
	began := t.loads[p]
	if began == nil {
		done(wire.Err(kerr.NotCoordinator))
		return
	}
	end := began.next
	t.await(p, timeout, func(expired bool) bool {
		switch {
		case t.loads[p] != began || !t.continues(began, p):
			done(wire.Err(kerr.NotCoordinator))
		case began.paused && expired:
			began.expired = append(began.expired, done)
		case !began.paused && p.LeaderLog().HighWatermark() >= end:
			done(nil)
		case expired:
			done(wire.Err(kerr.CoordinatorNotAvailable))
		default:
			return false
		}
		return true
	})
}
