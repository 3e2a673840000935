package replication

import (
	"testing"
	"time"
)

func TestHealthyFollowersCatchUpAtOnceAndNothingIsDue(t *testing.T) {
	w := newWorld(t, nil)
	w.write("ab")
	w.expect("leader 1/0 isr [1 2 3] elr [] | 1:ab| 2:ab| 3:ab|")
	if at := w.p.Deadline(); !at.IsZero() {
		t.Errorf("a healthy partition has a deadline, %v", at)
	}
}

func TestAPausedFollowerHoldsTheHighWatermarkUntilItLeavesTheISR(t *testing.T) {
	w := newWorld(t, nil)
	w.write("a")
	w.pass(time.Hour)
	w.pause(3)
	w.write("b")
	w.pass(30*time.Second - time.Millisecond)
	w.expect("leader 1/0 isr [1 2 3] elr [] | 1:a|b 2:a|b 3:a|")
	w.pass(time.Millisecond)
	w.expect("leader 1/0 isr [1 2] elr [] | 1:ab| 2:ab| 3:a|")
	w.resume(3)
	w.expect("leader 1/0 isr [1 2 3] elr [] | 1:ab| 2:ab| 3:ab|")
}

func TestAPausedFollowerStaysInSyncWhileNothingIsWritten(t *testing.T) {
	w := newWorld(t, nil)
	w.write("a")
	w.pause(3)
	w.pass(time.Hour)
	w.expect("leader 1/0 isr [1 2 3] elr [] | 1:a| 2:a| 3:a|")
	w.write("b")
	w.pass(0)
	w.expect("leader 1/0 isr [1 2] elr [] | 1:ab| 2:ab| 3:a|")
}

func TestFollowersThatStopTogetherLeaveTogether(t *testing.T) {
	for gap, want := range map[time.Duration]string{time.Second: "[2 3]", 2 * time.Second: "[3]"} {
		w := newWorld(t, minISR2)
		w.pause(2)
		w.pass(gap)
		w.pause(3)
		w.write("a")
		w.pass(30 * time.Second)
		w.expect("leader 1/0 isr [1] elr " + want + " | 1:|a 2:| 3:|")
	}
}

func TestASlowFollowerCopiesEachWriteItsLagLater(t *testing.T) {
	w := newWorld(t, nil)
	w.cluster.HoldBack(w.cluster.Broker(3), false, 10*time.Second, w.now)
	w.write("a")
	w.pass(4 * time.Second)
	w.write("b")
	w.pass(6 * time.Second)
	w.expect("leader 1/0 isr [1 2 3] elr [] | 1:a|b 2:a|b 3:a|")
	w.pass(4 * time.Second)
	w.expect("leader 1/0 isr [1 2 3] elr [] | 1:ab| 2:ab| 3:ab|")
}

func TestAFollowerSlowerThanTheLimitLeavesAndRejoinsWhenWritesStop(t *testing.T) {
	w := newWorld(t, nil)
	w.cluster.HoldBack(w.cluster.Broker(3), false, time.Minute, w.now)
	w.write("a")
	w.pass(30 * time.Second)
	w.expect("leader 1/0 isr [1 2] elr [] | 1:a| 2:a| 3:|")
	w.pass(30 * time.Second)
	w.expect("leader 1/0 isr [1 2 3] elr [] | 1:a| 2:a| 3:a|")
}

func TestASlowFollowerRejoinsUnderSteadyWrites(t *testing.T) {
	for _, diesAgain := range []bool{false, true} {
		w := newWorld(t, nil)
		w.cluster.HoldBack(w.cluster.Broker(3), false, 2*time.Second, w.now)
		w.kill(3)
		w.write("a")
		w.start(3)
		for _, letter := range []string{"b", "c"} {
			w.pass(time.Second)
			w.write(letter)
		}
		w.expect("leader 1/0 isr [1 2] elr [] | 1:ab|c 2:ab|c 3:a|")
		if diesAgain {
			w.kill(3)
			w.expect("leader 1/0 isr [1 2] elr [] | 1:abc| 2:abc| 3:a|")
		} else {
			w.pass(time.Second)
			w.expect("leader 1/0 isr [1 2 3] elr [] | 1:ab|c 2:ab|c 3:ab|")
		}
	}
}

func TestASlowFollowerRemembersABoundedNumberOfWrites(t *testing.T) {
	w := newWorld(t, nil)
	w.cluster.HoldBack(w.cluster.Broker(3), false, time.Second, w.now)
	for range 3000 {
		w.write("a")
		w.pass(time.Millisecond)
	}
	if n := len(w.p.Replica(3).inTransit); n > transitSlices+1 {
		t.Errorf("%d writes are in transit", n)
	}
}

func TestTheHighWatermarkFreezesBelowTheMinimumISR(t *testing.T) {
	w := newWorld(t, minISR2)
	w.write("a")
	w.kill(2, 3)
	w.write("b")
	w.expect("leader 1/0 isr [1] elr [3] | 1:a|b 2:a| 3:a|")
	if settled, _ := w.p.Committed(1, 2); settled {
		t.Error("a write above the high watermark has an answer")
	}
	_, err := w.p.Committed(1, 1)
	w.expectError(err, "NOT_ENOUGH_REPLICAS_AFTER_APPEND")
	w.start(2)
	w.expect("leader 1/0 isr [1 2] elr [] | 1:ab| 2:ab| 3:a|")
}

func TestTheMinimumISRIsCappedAtTheReplicaCount(t *testing.T) {
	w := newWorld(t, map[string]string{"min.insync.replicas": "5"})
	w.write("a")
	w.expect("leader 1/0 isr [1 2 3] elr [] | 1:a| 2:a| 3:a|")
}

func TestAnOldLeaderDropsWhatOnlyItHad(t *testing.T) {
	w := newWorld(t, nil)
	w.write("a")
	w.pause(2, 3)
	w.write("x")
	w.kill(1)
	w.resume(2, 3)
	w.write("b")
	w.expect("leader 2/1 isr [2 3] elr [] | 1:a|x 2:ab| 3:ab|")
	_, err := w.p.Committed(1, 2)
	w.expectError(err, "NOT_LEADER_OR_FOLLOWER")
	w.cluster.TakeEvents()
	w.start(1)
	w.expect("leader 2/1 isr [2 3 1] elr [] | 1:ab| 2:ab| 3:ab|")
	if events := w.cluster.TakeEvents(); events[1] != (Truncated{Partition: w.p, Broker: 1, From: 2, To: 1}) {
		t.Errorf("events: %+v", events)
	}
}

func TestTruncationWalksDownEpochsThatTheLeaderNeverSaw(t *testing.T) {
	w := newWorld(t, map[string]string{"unclean.leader.election.enable": "true"})
	w.write("a")
	w.kill(3)
	// Brokers 1 and 2 lead in turn, and are never up together.
	w.kill(2)
	w.write("x")
	w.kill(1)
	w.start(2)
	w.write("b")
	w.kill(2)
	w.start(1)
	w.write("y")
	w.kill(1)
	w.start(2)
	w.write("c")
	w.expect("leader 2/6 isr [2] elr [] | 1:axy| 2:abc| 3:a|")
	w.start(1)
	w.expect("leader 2/6 isr [2 1] elr [] | 1:abc| 2:abc| 3:a|")
}

func TestANewLeaderDoesNotCountAFollowerThatHasNotFetchedFromIt(t *testing.T) {
	w := newWorld(t, nil)
	w.pause(2)
	w.write("x")
	w.pause(3)
	w.kill(1)
	w.write("a")
	w.expect("leader 2/1 isr [2 3] elr [] | 1:|x 2:|a 3:|x")
	w.resume(3)
	w.expect("leader 2/1 isr [2 3] elr [] | 1:|x 2:a| 3:a|")
}

func TestALostDiskIsRefilledFromTheLeader(t *testing.T) {
	w := newWorld(t, nil)
	w.write("ab")
	w.stop(3)
	w.pause(3)
	w.cluster.Start(w.cluster.Broker(3), true, w.now)
	w.expect("leader 1/0 isr [1 2] elr [] | 1:ab| 2:ab| 3:|")
	w.resume(3)
	w.expect("leader 1/0 isr [1 2 3] elr [] | 1:ab| 2:ab| 3:ab|")
}
