package group

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

var logged = Options{LogMetadata: true}

// answers returns all that clients can learn of group "g" without changing it, with its members in order of id.
func (r *rig) answers() string {
	classic, consumer := r.Describe("g", 6), r.DescribeConsumer("g")
	var members []string
	for _, m := range classic.Members {
		members = append(members, fmt.Sprintln(m.MemberID, text(m.InstanceID), m.ClientID, m.ClientHost, string(m.ProtocolMetadata), string(m.MemberAssignment)))
	}
	for _, m := range consumer.Members {
		members = append(members, fmt.Sprintln(m.MemberID, text(m.InstanceID), m.MemberEpoch, m.MemberType, m.SubscribedTopics,
			text(m.SubscribedTopicRegex), m.Assignment, m.TargetAssignment))
	}
	slices.Sort(members)
	return fmt.Sprintln(classic.State, classic.Protocol, consumer.State, consumer.Epoch, consumer.AssignmentEpoch, r.view().Epoch, members)
}

// The simulation makes this check for dynamic members. Here members are static too, and migrate by restarts.
func TestALoadedGroupIsTheOneThatWasWritten(t *testing.T) {
	compared := map[Type]int{}
	for seed := range uint64(60) {
		s := &churn{rig: newRig(t, logged), random: rand.New(rand.NewPCG(seed, 1)), owners: map[TopicPartition]string{}}
		for range 300 {
			s.act()
			s.checkEvents()
			v := s.view()
			if v.Type == typeConsumer || v.State == stateStable || v.State == stateEmpty {
				other := newRig(t, logged)
				other.SetTopic("t", s.ids["t"], s.topics.byName["t"].partitions)
				other.Load(s.clock, 0, slices.Values(s.log), s.end)
				other.end = s.end
				same(t, fmt.Sprint("the loaded group, with seed ", seed), other.answers(), s.answers())
				compared[v.Type]++
			}
		}
	}
	if compared[typeClassic] == 0 || compared[typeConsumer] == 0 {
		t.Errorf("the groups compared were %v", compared)
	}
}

func TestALoadedGroupNoticesWhatChangedMeanwhile(t *testing.T) {
	r := newRig(t, logged)
	a := r.consumer("a")
	a.subscribed, a.regex = []string{}, new("t.*")
	r.stabilize(a)
	before := r.view().Epoch
	r.failOver()
	r.stabilize(a)
	same(t, "the epoch after a load", r.view().Epoch, before)

	r.Unload(r.clock, 0)
	r.topic("t", 5)
	r.topic("t2", 1)
	r.Load(r.clock, 0, slices.Values(r.log), r.end)
	r.stabilize(a)
	r.owning("Stable a:t0,t1,t2,t3,t4,t20")

	r.Unload(r.clock, 0)
	r.DeleteTopic(r.clock, "t")
	r.Load(r.clock, 0, slices.Values(r.log), r.end)
	r.stabilize(a)
	r.owning("Stable a:t20")
}

func TestARefusedWriteUndoesAJoin(t *testing.T) {
	r := newRig(t, logged)
	r.stabilize(r.consumer("a"))
	before := r.answers()
	r.forget()
	r.refusal = wire.Err(kerr.UnknownServerError)
	r.consumer("b").step()
	same(t, "the group", r.answers(), before)
	r.told(only(MemberJoined, MemberLeft), "member-joined b", "member-left write-failed b")
}

func TestAPausedGroupKeepsItsRebalanceAndItsTime(t *testing.T) {
	r := newRig(t, logged)
	a, b := r.eager("a"), r.eager("b")
	r.stabilize(a)
	b.step()
	b.step()
	r.pass(40 * time.Second)
	r.Pause(r.clock, 0)
	r.pass(time.Hour)
	r.Resume(r.clock, 0)
	r.pass(4 * time.Second)
	r.owning("PreparingRebalance a:t0,t1,t2,t3 b:")
	r.pass(2 * time.Second)
	r.owning("CompletingRebalance b:")
}

// Any subset of a log's records, with any of their bytes changed, loads as a group that then works.
func TestAnInconsistentLogLoads(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 2))
		s := &churn{rig: newRig(t, logged), random: random, owners: map[TopicPartition]string{}}
		for range 60 {
			s.act()
		}
		r := newRig(t, logged)
		for _, batch := range s.log {
			for _, record := range batch.Records {
				if record.Value != nil && random.IntN(10) == 0 {
					record.Value = slices.Clone(record.Value)
					record.Value[random.IntN(len(record.Value))] ^= byte(1 << random.IntN(8))
				}
				if random.IntN(5) > 0 {
					r.append(Batch{Records: []Record{record}})
				}
			}
		}
		r.failOver()
		probe := r.consumer("probe")
		probe.step()
		r.pass(30 * 24 * time.Hour) // the longest timeout that a record can state
		r.pass(time.Hour)
		r.stabilize(probe)
		r.owning("Stable probe:t0,t1,t2,t3")
	}
}

type otherKind string

func (k otherKind) Holds(id string) bool { return id == string(k) }

func TestAnIDOfAnotherKindIsRefused(t *testing.T) {
	r := newRig(t, Options{OtherKinds: otherKind("g")})
	classic, consumer := r.eager("a"), r.consumer("b")
	classic.step()
	consumer.step()
	_, err := r.Commit(r.clock, Client{}, &Commit{Group: "g", Epoch: -1})
	same(t, "the answers", []string{classic.lastErr, consumer.lastErr, wire.ErrorName(err.Code())},
		[]string{"INCONSISTENT_GROUP_PROTOCOL", "GROUP_ID_NOT_FOUND", "GROUP_ID_NOT_FOUND"})

	offset := kmsg.OffsetCommitValue{Version: valueVersion}
	r.append(Batch{Records: []Record{{offsetKey("g", TopicPartition{"t", 0}), offset.AppendTo(nil)}}})
	r.failOver()
	same(t, "a group for the other kind's offsets", r.Has("g"), false)
}

func TestARefusedWriteRenewsNoSession(t *testing.T) {
	r := newRig(t, logged)
	r.stabilize(r.consumer("a"))
	r.pass(40 * time.Second)
	r.refusal = wire.Err(kerr.UnknownServerError)
	r.consumer("b").step()
	r.refusal = nil
	r.pass(6 * time.Second)
	r.owning("Empty")
}

func TestARefusedTimeoutIsRetriedLater(t *testing.T) {
	r := newRig(t, logged)
	a := r.consumer("a")
	r.stabilize(a)
	r.consumer("b").step()
	a.step() // is told to revoke
	_, err := r.ConsumerHeartbeat(r.clock, a.Client, &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: "g", MemberID: "a", MemberEpoch: a.epoch, RebalanceTimeoutMillis: 1,
	})
	same(t, "the answer", err, nil)
	r.flush()
	r.failOver()
	r.refusal, r.ticks = wire.Err(kerr.CoordinatorNotAvailable), 0
	r.pass(time.Second)
	same(t, "the attempts in a second", r.ticks, 2)
	r.refusal = nil
	r.pass(refusedRetry)
	r.owning("Assigning b:")
}
