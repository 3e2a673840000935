package group

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

var twoStranded = []string{"a rebalance, since a static member's restart left 2 partitions with no owner"}

func TestMigrationThatLeavesPartitionsUnownedIsNotAtRest(t *testing.T) {
	r := newRig(t, Options{})
	r.stabilize(r.eager("old").static("i"))
	r.topic("t", 6)
	for _, heir := range []*client{r.consumer("upgrader").static("i"), r.eager("downgrader").static("i")} {
		heir.step()
		heir.step()
		r.owning("Stable " + heir.ID + ":t0,t1,t2,t3")
		same(t, "waiting for", r.view().Waiting, twoStranded)
	}
	r.stabilize(r.eager("next"), r.clients["downgrader"])
	r.owning("Stable downgrader:t0,t2,t4 next:t1,t3,t5")
}

func TestRestartThatSkipsACooperativeSecondRoundIsNotAtRest(t *testing.T) {
	r := newRig(t, Options{})
	old, other := r.cooperativeClient("old").static("i"), r.cooperativeClient("other")
	r.stabilize(old)
	// The first round: the newcomer gets its id and joins, the leader hears of it and rejoins, and both sync.
	for _, c := range []*client{other, other, old, old, old, other} {
		c.step()
	}
	heir := r.cooperativeClient("heir").static("i")
	heir.step()
	heir.step()
	r.owning("Stable heir:t0,t2 other:")
	same(t, "waiting for", r.view().Waiting, twoStranded)
	heir.next = "join"
	r.stabilize(heir, other)
	r.owning("Stable heir:t0,t2 other:t1,t3")
}

func TestRepeatedJoinBeforeTheSyncStillOwesASecondRound(t *testing.T) {
	r := newRig(t, Options{})
	leader, follower := r.cooperativeClient("leader"), r.cooperativeClient("follower")
	r.stabilize(leader, follower)
	r.owning("Stable leader:t0,t2 follower:t1,t3")

	// The leader keeps its two, and takes t3 from the follower, which asks for its generation again before it syncs.
	leader.next = "join"
	for _, c := range []*client{leader, follower, follower} {
		c.step()
	}
	r.leaderAssigns(leader, []int32{0, 2}, []int32{1})
	follower.next = "join"
	follower.step()
	follower.step()
	same(t, "waiting for", r.view().Waiting, []string{fmt.Sprintf("member %q (client \"follower\") to revoke partitions and rejoin", follower.memberID)})
}

// leaderAssigns sends the leader's SyncGroup, with partitions of "t" for each member in order.
func (r *rig) leaderAssigns(leader *client, partitions ...[]int32) {
	req := &kmsg.SyncGroupRequest{Group: "g", MemberID: leader.memberID, Generation: leader.epoch}
	for i, m := range leader.members {
		assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "t", Partitions: partitions[i]}}}
		req.GroupAssignment = append(req.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: m.MemberID, MemberAssignment: assignment.AppendTo(nil)})
	}
	r.Sync(r.clock, leader.Client, req, func(resp *kmsg.SyncGroupResponse) { same(r.t, "sync's error", resp.ErrorCode, 0) })
}
