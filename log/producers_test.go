package log

import (
	"math"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
)

func one(id int64, epoch int16, sequence int32) *draft { return newDraft("v").by(id, epoch, sequence) }

func TestRetriesWithinFiveBatchesAreStoredOnce(t *testing.T) {
	f := newFixture(t)
	pair := func(sequence int32) *draft { return newDraft("a", "b").by(7, 0, sequence) }
	for sequence := int32(0); sequence < 12; sequence += 2 {
		f.produce(pair(sequence))
	}
	equal(t, "retry", f.produce(pair(2)), Appended{BaseOffset: 2, LastOffset: 3, LogAppendTime: t0, Duplicate: true})
	equal(t, "end", f.EndOffset(), 12)
	f.refuse(pair(0), kerr.OutOfOrderSequenceNumber)
	f.refuse(one(7, 0, 10), kerr.OutOfOrderSequenceNumber)
	f.refuse(one(7, 0, 13), kerr.OutOfOrderSequenceNumber)
	equal(t, "without a producer id", f.produce(newDraft("v"), newDraft("v")).BaseOffset, 13)
}

func TestProducerEpochs(t *testing.T) {
	f := newFixture(t)
	f.produce(one(7, 3, 40))
	f.refuse(one(7, 2, 41), kerr.InvalidProducerEpoch)
	f.refuse(one(7, 4, 41), kerr.OutOfOrderSequenceNumber)
	f.produce(one(7, 4, 0))
	f.refuse(one(7, 3, 40), kerr.InvalidProducerEpoch)
}

func TestSequencesWrap(t *testing.T) {
	f := newFixture(t)
	f.produce(one(1, 0, math.MaxInt32), one(1, 0, 0))
	across := newDraft("a", "b", "c").by(2, 0, math.MaxInt32-1)
	f.produce(across, one(2, 0, 1))
	equal(t, "retry", f.produce(across), Appended{BaseOffset: 2, LastOffset: 4, LogAppendTime: t0, Duplicate: true})
}

func TestWindowAfterFailoverTruncationAndRestart(t *testing.T) {
	f := newFixture(t)
	f.produce(one(7, 0, 0), one(7, 0, 1), one(7, 0, 2))
	f.Log = f.follower()
	equal(t, "duplicate on a follower", f.produce(one(7, 0, 0)).Duplicate, true)
	f.Truncate(2)
	equal(t, "after truncation", f.produce(one(7, 0, 2)), Appended{BaseOffset: 2, LastOffset: 2, LogAppendTime: -1})
	f.Restart()
	equal(t, "last batch after a restart", f.produce(one(7, 0, 2)).Duplicate, true)
	f.refuse(one(7, 0, 1), kerr.OutOfOrderSequenceNumber)
}

func TestProducersExpireOutsideTransactions(t *testing.T) {
	f := newFixture(t)
	f.produce(one(1, 0, 0), one(2, 0, 0).txn())
	f.now = advanced(f.now, time.Hour)
	f.produce(one(3, 0, 0))
	next, _ := f.ExpireProducers(2*time.Hour, advanced(f.now, time.Hour))
	equal(t, "next", next, start.Add(3*time.Hour))
	equal(t, "producers", f.Producers(), []ProducerInfo{{2, 0, 0, t0, -1, 1}, {3, 0, 0, t0, -1, -1}})
	f.produce(one(1, 0, 99))
}

func TestTruncationDropsOnlyTheSnapshotsExpiredProducers(t *testing.T) {
	f := newFixture(t)
	f.produce(one(1, 0, 0), one(2, 0, 0).txn())
	f.now = advanced(f.now, time.Hour)
	f.produce(one(3, 0, 0))
	f.Restart() // takes a snapshot
	f.now = advanced(f.now, -time.Hour)
	f.produce(one(4, 0, 0), newDraft("cut"))
	f.TruncateExpiring(4, 2*time.Hour, advanced(f.now, 2*time.Hour))
	equal(t, "producers", f.Producers(), []ProducerInfo{{2, 0, 0, t0, -1, 1}, {3, 0, 0, t0, -1, -1}, {4, 0, 0, t0, -1, -1}})
}

func TestLastStableOffsetWaitsForTheMarkerToReplicate(t *testing.T) {
	f := newFixture(t)
	f.produce(newDraft("plain"), one(1, 0, 0).txn(), one(2, 0, 0).txn())
	equal(t, "open", f.LastStableOffset(), 1)
	f.refuse(one(1, 0, 1), kerr.InvalidTxnState)
	f.held = true
	f.finish(1, 0, false)
	equal(t, "marker above the high watermark", f.LastStableOffset(), 1)
	f.SetHighWatermark(4)
	equal(t, "first decided", f.LastStableOffset(), 2)
	f.Truncate(3)
	equal(t, "marker truncated", f.LastStableOffset(), 1)
	equal(t, "aborted", f.Aborted(0, 9), nil)
	equal(t, "open again", f.hasOpenTransaction(1, 0), true)
}

func TestAbortedListsOverlaps(t *testing.T) {
	f := newFixture(t)
	f.produce(one(1, 0, 0).txn(), one(2, 0, 0).txn())
	f.finish(2, 0, false)
	f.produce(one(3, 0, 0).txn())
	f.finish(3, 0, true)
	f.finish(1, 0, false)
	equal(t, "first offset", f.Aborted(0, 1), []AbortedTxn{{1, 0}})
	equal(t, "all", f.Aborted(0, 6), []AbortedTxn{{2, 1}, {1, 0}})
	equal(t, "begun earlier", f.Aborted(3, 6), []AbortedTxn{{1, 0}})
	equal(t, "committed", contents(t, f.follower()), "3:=v")
}

func TestMarkerRules(t *testing.T) {
	f := newFixture(t)
	f.produce(one(1, 5, 0).txn())
	for i, c := range []struct {
		marker *Batch
		want   int16
	}{
		{Marker(1, 4, true, 3, start), kerr.InvalidProducerEpoch.Code},
		{Marker(1, 5, true, 3, start).UseTransactionV2(), kerr.InvalidProducerEpoch.Code},
		{Marker(1, 6, true, 3, start).UseTransactionV2(), 0},
		{Marker(1, 6, true, 3, start).UseTransactionV2(), 0},
		{Marker(1, 6, true, 2, start), kerr.TransactionCoordinatorFenced.Code},
	} {
		if _, err := f.tryBatch(c.marker); err.Code() != c.want {
			t.Errorf("marker %d: got %v, want code %d", i, err, c.want)
		}
	}
	f.refuse(one(1, 6, 1).txn(), kerr.OutOfOrderSequenceNumber)
	f.produce(one(1, 6, 0).txn())
}

func TestVerificationKeepsTheFirstBatchFirst(t *testing.T) {
	f := newFixture(t)
	begin := func(d *draft, v2 bool) bool {
		ask, _ := f.BeginVerification(parseHeader(d.bytes()), v2, f.now)
		return ask
	}
	first, second := one(1, 0, 4).txn(), one(1, 0, 5).txn()
	equal(t, "asks", begin(first, false) && begin(second, false), true)
	f.refuse(second, kerr.OutOfOrderSequenceNumber)
	f.produce(first, second)
	equal(t, "asks once open", begin(one(1, 0, 6).txn(), false), false)

	begin(one(2, 0, 4).txn(), true)
	f.refuse(one(2, 0, 4).txn(), kerr.OutOfOrderSequenceNumber)
}
