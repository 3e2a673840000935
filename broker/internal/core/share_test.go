package core

import (
	"math"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sharepartition"
	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// shareRig is group "g" on a partition with four records of 100 KiB, whose leader is not its share coordinator.
type shareRig struct {
	*clockedCluster
	source      *replication.Partition
	coordinator int32
}

func newShareRig(t *testing.T, stored ...sharestate.Batch) *shareRig {
	r := &shareRig{clockedCluster: newClockedCluster(t, config.Options{Brokers: 2, Settings: map[string]string{
		"share.coordinator.state.topic.num.partitions": "1", "share.coordinator.state.topic.replication.factor": "1",
		"share.coordinator.state.topic.min.isr": "1",
	}})}
	r.control(func(c *Core) error {
		jobs, err := c.CreateTopic(config.TopicSpec{Name: "jobs", Partitions: 2, Replicas: 1}, "configured")
		if err != nil {
			return err
		}
		r.coordinator, r.source = c.shareCoordinatorFor(sharestate.Key{}).Leader, jobs.Partitions[0]
		if r.source.Leader == r.coordinator {
			r.source = jobs.Partitions[1]
		}
		for range 4 {
			if _, err := r.source.Append(log.Build([]log.Record{{Value: make([]byte, 100<<10)}}, log.NoProducer(), c.now), c.now); err != nil {
				return err
			}
		}
		return nil
	})
	id := r.source.Topic.ID
	r.ask(r.connect(r.coordinator), &kmsg.InitializeShareGroupStateRequest{GroupID: "g", Topics: []kmsg.InitializeShareGroupStateRequestTopic{{
		TopicID: id, Partitions: []kmsg.InitializeShareGroupStateRequestTopicPartition{{Partition: r.source.Index}},
	}}})
	for _, b := range stored {
		r.ask(r.connect(r.coordinator), &kmsg.WriteShareGroupStateRequest{GroupID: "g", Topics: []kmsg.WriteShareGroupStateRequestTopic{{
			TopicID: id, Partitions: []kmsg.WriteShareGroupStateRequestTopicPartition{{
				Partition: r.source.Index, StateBatches: []kmsg.WriteShareGroupStateRequestTopicPartitionStateBatch{{FirstOffset: b.First, LastOffset: b.Last}},
			}},
		}}})
	}
	return r
}

func (r *shareRig) control(f func(*Core) error) {
	r.t.Helper()
	if err := r.Control(f); err != nil {
		r.t.Fatal(err)
	}
}

func (r *shareRig) connect(broker int32) *Conn {
	conn, err := r.Connect(broker, Peer{Claim: r.InProgress().Claim(nil, nil), Disconnect: func() {}, Wake: func() {}})
	if err != nil {
		r.t.Fatal(err)
	}
	return conn
}

// ask returns nil if the reply has to wait.
func (r *shareRig) ask(conn *Conn, req kmsg.Request) kmsg.Response {
	if err := conn.Handle(Frame{Bytes: kmsg.NewRequestFormatter().AppendRequest(nil, req, 0)[4:]}); err != nil {
		r.t.Fatal(err)
	}
	defer conn.peer.Claim.Release()
	if len(conn.Outcomes()) == 0 {
		return nil
	}
	return (<-conn.Outcomes()).Response
}

// fetch reports whether it was answered at once.
func (r *shareRig) fetch(conn *Conn, member string, epoch, maxRecords int32, accepted ...int64) bool {
	p := kmsg.ShareFetchRequestTopicPartition{Partition: r.source.Index}
	for _, offset := range accepted {
		p.AcknowledgementBatches = append(p.AcknowledgementBatches, kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch{
			FirstOffset: offset, LastOffset: offset, AcknowledgeTypes: []int8{int8(sharepartition.Accept)},
		})
	}
	return r.ask(conn, &kmsg.ShareFetchRequest{
		Version: 2, GroupID: new("g"), MemberID: &member, ShareSessionEpoch: epoch, MaxBytes: 1 << 20, MaxRecords: maxRecords, BatchSize: 500,
		Topics: []kmsg.ShareFetchRequestTopic{{TopicID: r.source.Topic.ID, Partitions: []kmsg.ShareFetchRequestTopicPartition{p}}},
	}) != nil
}

func (r *shareRig) wantProgress(want sharepartition.Progress) {
	r.t.Helper()
	var got sharepartition.Progress
	r.Step(func(c *Core) { got = c.ShareProgress("g", r.source) })
	if got != want {
		r.t.Errorf("the progress is %+v, want %+v", got, want)
	}
}

// acceptLate has a member's acknowledgement find the share coordinator frozen, so that it is tried again later.
func (r *shareRig) acceptLate(conn *Conn, member string, maxRecords int32, offset int64) {
	r.control(func(c *Core) error { return c.FreezeBroker(r.coordinator) })
	if r.fetch(conn, member, 1, maxRecords, offset) {
		r.t.Fatal("an acknowledgement was answered with no share coordinator")
	}
	r.control(func(c *Core) error { return c.ThawBroker(r.coordinator) })
}

func TestALateAcknowledgementDoesNotMoveTheStartOffsetBack(t *testing.T) {
	r := newShareRig(t)
	a, b := r.connect(r.source.Leader), r.connect(r.source.Leader)
	r.fetch(a, "a", 0, 2)
	r.fetch(b, "b", 0, 1)
	r.acceptLate(b, "b", 0, 2)
	r.fetch(a, "a", 1, 0, 0)
	r.fetch(a, "a", 2, 0, 1)
	r.pass(time.Second)
	r.Step(func(c *Core) { c.forgetShares(r.source.Leader) })
	r.wantProgress(sharepartition.Progress{StartOffset: 3})
}

func TestAShareFetchWhoseClientHasLeftClaimsNoMemory(t *testing.T) {
	r := newShareRig(t)
	conn := r.connect(r.source.Leader)
	r.fetch(conn, "a", 0, 1)
	r.acceptLate(conn, "a", 3, 0)
	r.wantProgress(sharepartition.Progress{Acquired: 4})
	conn.Close()
	r.pass(time.Second)
	r.wantProgress(sharepartition.Progress{StartOffset: 1})
	if used := r.InProgress().Used(); used != 0 {
		t.Errorf("%d bytes stay claimed", used)
	}
}

func TestStoredShareStateMayReachTheHighestOffset(t *testing.T) {
	r := newShareRig(t, sharestate.Batch{Last: math.MaxInt64})
	r.fetch(r.connect(r.source.Leader), "a", 0, 500)
	r.wantProgress(sharepartition.Progress{Acquired: 4})
}
