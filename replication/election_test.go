package replication

import (
	"testing"
	"time"
)

func TestOnlyALeaderChangeRaisesTheEpoch(t *testing.T) {
	w := newWorld(t, nil)
	w.kill(3)
	w.expect("leader 1/0 isr [1 2] elr [] | 1:| 2:| 3:|")
	w.stop(1)
	w.expect("leader 2/1 isr [2] elr [] | 1:| 2:| 3:|")
	w.stop(2)
	w.expect("leader -1/2 isr [] elr [2] | 1:| 2:| 3:|")
}

func TestAnEligibleReplicaLeadsAndAStaleOneDoesNot(t *testing.T) {
	w := newWorld(t, minISR2)
	w.stop(3)
	w.write("a")
	w.stop(2, 1)
	w.start(3)
	w.expect("leader -1/1 isr [] elr [1 2] | 1:a| 2:a| 3:|")
	w.start(2)
	w.expect("leader 2/2 isr [2 3] elr [] | 1:a| 2:a| 3:a|")
}

func TestAfterUncleanShutdownsOnlyTheLastLeaderLeads(t *testing.T) {
	w := newWorld(t, minISR2)
	w.write("a")
	w.kill(3, 2, 1)
	w.start(2)
	w.expect("leader -1/1 isr [] elr [1] | 1:a| 2:a| 3:a|")
	w.start(1)
	w.expect("leader 1/2 isr [1 2] elr [] | 1:a| 2:a| 3:a|")
}

func TestTheLastLeaderLeadsAsSoonAsNoEligibleReplicaIsLeft(t *testing.T) {
	w := newWorld(t, minISR2)
	w.kill(3, 2, 1)
	w.start(1)
	w.expect("leader -1/1 isr [] elr [2] | 1:| 2:| 3:|")
	w.start(2)
	w.expect("leader 1/2 isr [1 2] elr [] | 1:| 2:| 3:|")
}

func TestWithoutEligibleLeadersTheLastMemberStaysInTheISR(t *testing.T) {
	w := newWorld(t, minISR2)
	w.cluster.eligibleLeaders = false
	w.stop(3, 2, 1)
	w.start(2)
	w.expect("leader -1/1 isr [1] elr [] | 1:| 2:| 3:|")
	w.start(1)
	w.expect("leader 1/2 isr [1 2] elr [] | 1:| 2:| 3:|")
}

func TestAnUncleanElectionLosesCommittedRecords(t *testing.T) {
	for name, elect := range map[string]func(*world){
		"requested": func(w *world) { w.expectError(w.p.ElectUnclean(w.now), "NONE") },
		"turned on": func(w *world) {
			if err := w.settings.SetTopic("t", map[string]string{"unclean.leader.election.enable": "true"}); err != nil {
				w.t.Fatal(err)
			}
			w.p.Topic.Reconfigure(w.now)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, nil)
			w.expectError(w.p.ElectUnclean(w.now), "ELECTION_NOT_NEEDED")
			w.write("a")
			w.kill(2, 3)
			w.write("x")
			w.kill(1)
			w.expectError(w.p.ElectUnclean(w.now), "ELIGIBLE_LEADERS_NOT_AVAILABLE")
			w.start(2)
			w.expect("leader -1/1 isr [] elr [1] | 1:ax| 2:a| 3:a|")
			elect(w)
			w.start(1)
			w.expect("leader 2/2 isr [2 1] elr [] | 1:a| 2:a| 3:a|")
		})
	}
}

func TestChangingTheMinimumISRClearsTheEligibleReplicas(t *testing.T) {
	w := newWorld(t, minISR2)
	w.stop(3, 2)
	if err := w.settings.SetTopic("t", nil); err != nil {
		t.Fatal(err)
	}
	w.p.Topic.Reconfigure(w.now)
	w.expect("leader 1/0 isr [1] elr [] | 1:| 2:| 3:|")
}

func TestThePreferredReplicaLeadsAgainOnRequestOrAtTheNextCheck(t *testing.T) {
	w := newWorld(t, nil)
	w.expectError(w.p.ElectPreferred(w.now), "ELECTION_NOT_NEEDED")
	w.kill(1)
	w.expectError(w.p.ElectPreferred(w.now), "PREFERRED_LEADER_NOT_AVAILABLE")
	w.expectError(w.p.MoveLeader(1, w.now), "ELIGIBLE_LEADERS_NOT_AVAILABLE")
	w.start(1)
	w.expectError(w.p.ElectPreferred(w.now), "NONE")
	w.pass(time.Minute)
	w.expectError(w.p.MoveLeader(3, w.now), "NONE")
	w.pass(4*time.Minute - time.Second)
	w.expect("leader 3/3 isr [2 3 1] elr [] | 1:| 2:| 3:|")
	w.pass(time.Second)
	w.expect("leader 1/4 isr [2 3 1] elr [] | 1:| 2:| 3:|")
}

func TestAFrozenLeaderLeadsUntilItsSessionEnds(t *testing.T) {
	w := newWorld(t, nil)
	w.write("a")
	w.cluster.Freeze(w.cluster.Broker(1), w.now)
	w.pass(9*time.Second - time.Millisecond)
	w.expect("leader 1/0 isr [1 2 3] elr [] | 1:a| 2:a| 3:a|")
	w.pass(time.Millisecond)
	w.write("b")
	w.expect("leader 2/1 isr [2 3] elr [] | 1:a| 2:ab| 3:ab|")
	w.cluster.Thaw(w.cluster.Broker(1), w.now)
	w.expect("leader 2/1 isr [2 3 1] elr [] | 1:ab| 2:ab| 3:ab|")
}

func TestWithKafkasWaitsAKilledLeaderIsFencedAfterItsSession(t *testing.T) {
	w := newWorld(t, nil)
	w.cluster.opts.FenceOnKill = false
	w.kill(1)
	w.expect("leader 1/0 isr [1 2 3] elr [] | 1:| 2:| 3:|")
	w.pass(9 * time.Second)
	w.expect("leader 2/1 isr [2 3] elr [] | 1:| 2:| 3:|")
}

func TestRequestsAreFencedByEpochBeforeLeadership(t *testing.T) {
	w := newWorld(t, nil)
	w.expectError(w.p.MoveLeader(2, w.now), "NONE")
	for _, tc := range []struct {
		broker, epoch int32
		want          string
	}{
		{2, 1, "NONE"}, {2, NoEpoch, "NONE"}, {1, 0, "FENCED_LEADER_EPOCH"}, {1, 2, "UNKNOWN_LEADER_EPOCH"},
		{1, 1, "NOT_LEADER_OR_FOLLOWER"}, {4, 0, "NOT_LEADER_OR_FOLLOWER"},
	} {
		_, err := w.p.LogOn(tc.broker, tc.epoch, true)
		w.expectError(err, tc.want)
	}
}

func TestAReassignmentEndsWhenTheNewReplicasAreInSync(t *testing.T) {
	w := newWorld(t, nil)
	w.write("a")
	w.pause(4)
	w.expectError(w.p.Reassign([]int32{4, 2}, false, w.now), "INVALID_REPLICATION_FACTOR")
	w.expectError(w.p.Reassign([]int32{4, 4}, true, w.now), "INVALID_REPLICA_ASSIGNMENT")
	w.expectError(w.p.Reassign([]int32{4, 2, 3}, false, w.now), "NONE")
	w.expect("leader 1/0 isr [1 2 3] elr [] | 4:| 2:a| 3:a| 1:a|")
	w.resume(4)
	w.expect("leader 4/1 isr [2 3 4] elr [] | 4:a| 2:a| 3:a|")
	w.expectError(w.p.CancelReassignment(w.now), "NO_REASSIGNMENT_IN_PROGRESS")
}

func TestCancellingAReassignmentDropsTheNewReplicas(t *testing.T) {
	w := newWorld(t, nil)
	w.pause(4)
	w.expectError(w.p.Reassign([]int32{1, 2, 4}, true, w.now), "NONE")
	w.expectError(w.p.CancelReassignment(w.now), "NONE")
	w.expect("leader 1/1 isr [1 2 3] elr [] | 1:| 2:| 3:|")
}
