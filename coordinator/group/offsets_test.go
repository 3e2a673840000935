package group

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (c *client) commitRecords(topic string, partition int32, offset int64, transactional bool) []Record {
	c.t.Helper()
	commit := &Commit{
		Version: 9, Transactional: transactional, Group: "g", MemberID: c.memberID, Epoch: c.epoch, RetentionMs: -1,
		Offsets: []CommitOffset{{TopicPartition: TopicPartition{topic, partition}, Offset: offset, LeaderEpoch: 7, Metadata: "m"}},
	}
	if c.memberID == "" {
		commit.Epoch = -1
	}
	records, err := c.Commit(c.clock, c.Client, commit)
	same(c.t, "commit's error", err.Code(), 0)
	return records
}

func (c *client) commit(topic string, partition int32, offset int64) {
	c.t.Helper()
	c.append(Batch{Records: c.commitRecords(topic, partition, offset, false)})
	c.flush()
}

// reads checks OffsetFetch's answer for all topics, written as "t0=5 t1=unstable".
func (r *rig) reads(stable bool, want string) {
	r.t.Helper()
	topics, err := r.FetchOffsets(kmsg.OffsetFetchRequestGroup{Group: "g", MemberEpoch: -1}, stable, r.highWatermark())
	same(r.t, "fetch's error", err.Code(), 0)
	var got []string
	for _, t := range topics {
		for _, p := range t.Partitions {
			value := fmt.Sprint(p.Offset)
			if p.ErrorCode == kerr.UnstableOffsetCommit.Code {
				value = "unstable"
			}
			got = append(got, fmt.Sprintf("%s%d=%s", t.Topic, p.Partition, value))
		}
	}
	same(r.t, "offsets", strings.Join(got, " "), want)
}

func TestReadersSeeOnlyWhatIsReplicated(t *testing.T) {
	r := newRig(t, Options{})
	c := r.consumer("standalone")
	c.commit("t", 0, 1)
	for i, partition := range []int32{0, 0, 1} {
		c.commit("t", partition, int64(i+2))
		r.lagging++
	}
	r.reads(false, "t0=1")
	r.reads(true, "t0=3 t1=4")
	r.failOver()
	r.reads(false, "t0=1")
	r.lagging = 2
	r.reads(false, "t0=2")
	r.lagging = 0
	records, _ := r.DeleteGroup("g")
	r.append(Batch{Records: records})
	r.lagging = int64(len(records))
	r.reads(false, "t0=3 t1=4")
	r.lagging = 0
	r.reads(false, "")
	same(t, "groups", len(r.IDs()), 0)
}

func TestNewCoordinatorHasOnlyItsOwnLog(t *testing.T) {
	r := newRig(t, Options{})
	a := r.consumer("a")
	r.stabilize(a)
	a.commit("t", 0, 1)
	r.append(Batch{Transactional: true, ProducerID: 9, Records: a.commitRecords("t", 0, 2, true)})
	a.commit("t", 1, 5)
	r.log, r.end = r.log[:2], 2
	r.failOver()
	r.owning("Stable a:t0,t1,t2,t3")
	r.reads(false, "t0=1")
	r.reads(true, "t0=unstable")
	r.append(Batch{Transactional: true, ProducerID: 9, Marker: CommitMarker})
	r.reads(true, "t0=2")
}

func TestTopicDeletedWithoutACoordinatorLosesItsOffsetsAtLoad(t *testing.T) {
	r := newRig(t, Options{})
	r.topic("u", 1)
	c := r.consumer("standalone")
	c.commit("t", 0, 1)
	c.commit("u", 0, 1)
	r.Unload(r.clock, 0)
	r.DeleteTopic(r.clock, "u")
	r.topic("u", 1)
	r.failOver()
	r.reads(false, "t0=1")
}

func TestOffsetsAgeByJumpsSinceTheirCommitAcrossAFailover(t *testing.T) {
	r := newRig(t, Options{})
	c := r.consumer("standalone")
	c.commit("t", 0, 1)
	r.jump(5 * 24 * time.Hour)
	c.commit("t", 1, 1)
	r.failOver()
	r.jump(2*24*time.Hour - time.Minute)
	r.reads(false, "t0=1 t1=1")
	r.jump(11 * time.Minute)
	r.reads(false, "t1=1")
}

func TestPendingOffsetHoldsBackExpiry(t *testing.T) {
	r := newRig(t, Options{})
	c := r.consumer("standalone")
	c.commit("t", 0, 1)
	r.append(Batch{Transactional: true, ProducerID: 9, Records: c.commitRecords("t", 0, 2, true)})
	r.jump(2 * week)
	r.reads(false, "t0=1")
	r.append(Batch{Transactional: true, ProducerID: 9, Marker: AbortMarker})
	r.jump(time.Hour)
	same(t, "groups", len(r.IDs()), 0)
}

func TestEvictNamesOneMember(t *testing.T) {
	r := newRig(t, Options{})
	a, b := r.eager("a").static("i"), r.eager("b")
	b.ID = "a"
	r.stabilize(a, b)
	same(t, "shared client id", r.Evict(r.clock, "g", "a").Code(), kerr.InvalidRequest.Code)
	same(t, "unknown member", r.Evict(r.clock, "g", "z").Code(), kerr.UnknownMemberID.Code)
	same(t, "unknown group", r.Evict(r.clock, "h", "i").Code(), kerr.GroupIDNotFound.Code)
	same(t, "instance id", r.Evict(r.clock, "g", "i").Code(), 0)
	same(t, "member id", r.Evict(r.clock, "g", b.memberID).Code(), 0)
	r.owning("Empty")
}

// A loaded log can hold any timestamp, and a check that is due at once would repeat without end.
func TestACommitFromTheFarFutureIsNotCheckedAtOnce(t *testing.T) {
	for _, centuries := range []int64{1, 3, 1000} {
		r := newRig(t, Options{})
		records := r.consumer("standalone").commitRecords("t", 0, 1, false)
		var value kmsg.OffsetCommitValue
		same(t, "reading the commit", value.ReadFrom(records[0].Value), nil)
		value.CommitTimestamp += centuries * (100 * 365 * 24 * time.Hour).Milliseconds()
		records[0].Value = value.AppendTo(nil)
		r.append(Batch{Records: records})
		r.failOver()
		r.pass(time.Hour)
		if next, _ := r.NextDeadline(); next.Before(r.clock.Add(week)) {
			t.Errorf("with a commit %d centuries ahead, the next check is at %v", centuries, next)
		}
		r.reads(false, "t0=1")
	}
}
