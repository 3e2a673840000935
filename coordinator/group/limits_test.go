package group

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

func TestGroupsAndMembersAreLimited(t *testing.T) {
	r := newRig(t, Options{})
	r.limits = limits{groups: 1, members: 4, groupMembers: 2, groupPending: 2}
	a, b, c := r.eager("a"), r.eager("b"), r.eager("c")
	for _, each := range []*client{a, b, c} {
		each.step()
	}
	same(t, "pending ids", []string{b.lastErr, c.lastErr}, []string{"MEMBER_ID_REQUIRED", "GROUP_MAX_SIZE_REACHED"})
	r.stabilize(a, b)
	for _, late := range []*client{c, r.eager("static").static("i"), r.consumer("new")} {
		late.step()
		same(t, late.ID, late.lastErr, "GROUP_MAX_SIZE_REACHED")
	}
	same(t, "type after a refused upgrade", r.view().Type, typeClassic)
	_, err := r.Commit(r.clock, Client{}, &Commit{Group: "other", Epoch: -1})
	same(t, "second group", err.Code(), kerr.PolicyViolation.Code)
	const members = "limit-reached limit kafsim holds at most 2 members in a group and 4 in all"
	r.told([]EventKind{LimitReached},
		"limit-reached limit kafsim holds at most 2 member ids that a group has given out and not seen used",
		members, members, members, "limit-reached limit kafsim holds at most 1 groups")

	r.limits = limits{groups: 9, members: 2, groupMembers: 9, groupPending: 9}
	_, err = r.ConsumerHeartbeat(r.clock, Client{}, &kmsg.ConsumerGroupHeartbeatRequest{Group: "other", MemberID: "x"})
	same(t, "member of another group", err.Code(), kerr.GroupMaxSizeReached.Code)
	r.pass(time.Hour)
	same(t, "members counted once all have gone", r.members, 0)
}

// tries commits one offset of topic "t" from outside the group, as a transaction if producer is not 0.
func (r *rig) tries(group string, producer int64, partition int32, metadata, want string) {
	r.t.Helper()
	records, err := r.Commit(r.clock, Client{}, &Commit{
		Group: group, Epoch: -1, RetentionMs: -1, Transactional: producer != 0,
		Offsets: []CommitOffset{{TopicPartition: TopicPartition{"t", partition}, Offset: 1, Metadata: metadata}},
	})
	same(r.t, "commit's error", wire.ErrorName(err.Code()), want)
	if err == nil {
		r.append(Batch{Transactional: producer != 0, ProducerID: producer, Records: records})
	}
}

func TestOffsetsAreLimitedInNumber(t *testing.T) {
	const accepted, refused = "NONE", "POLICY_VIOLATION"
	r := newRig(t, Options{})
	r.limits.offsets.count = 3
	r.tries("g", 0, 0, "", accepted)
	r.tries("other", 0, 0, "", accepted)
	r.tries("g", 9, 0, "", accepted)
	for range 2 {
		r.tries("g", 0, 1, "", refused)
		r.tries("g", 8, 0, "", refused)
		r.tries("other", 0, 0, "", accepted)
		r.failOver()
	}
	r.append(Batch{Transactional: true, ProducerID: 9, Marker: CommitMarker})
	r.tries("g", 8, 1, "", accepted)
	r.tries("g", 0, 2, "", refused)
	r.append(Batch{Transactional: true, ProducerID: 8, Marker: AbortMarker})
	r.tries("g", 7, 2, "", accepted)
	records, _ := r.DeleteGroup("g")
	r.append(Batch{Records: records})
	same(t, "what is left", r.shard(0).offsetUsage, offsetUsage{1, len("other") + len("t")})
}

func TestOffsetsAreLimitedInBytes(t *testing.T) {
	const accepted, refused = "NONE", "POLICY_VIOLATION"
	r := newRig(t, Options{})
	r.limits.offsets.bytes = 10
	r.tries("g", 0, 0, "123456789", refused)
	r.tries("g", 0, 0, "12345678", accepted)
	r.tries("g", 0, 0, "abcdefgh", accepted)
	r.tries("g", 0, 0, "123456789", refused)
	r.tries("g", 0, 1, "", refused)
	r.tries("g", 0, 0, "123456", accepted)
	r.tries("g", 0, 1, "", accepted)
	r.reads(false, "t0=1 t1=1")
}
