package broker_test

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// replicated has topic t, whose partition i is led by broker i+1.
func replicated(t *testing.T) *broker.Cluster {
	t.Helper()
	return startCluster(t, config.Options{Brokers: 3, Topics: []config.TopicSpec{
		{Name: "t", Partitions: 3, Replicas: 3, Configs: map[string]string{"min.insync.replicas": "2"}},
	}})
}

func expectWrite(t *testing.T, resp kmsg.Response, code int16, offset int64) {
	t.Helper()
	if got := produced(resp); got.ErrorCode != code || got.BaseOffset != offset {
		t.Fatalf("got error %d at offset %d, want error %d at offset %d", got.ErrorCode, got.BaseOffset, code, offset)
	}
}

func TestAcksAllNeedsTheMinimumISR(t *testing.T) {
	c := replicated(t)
	conn := dialBroker(t, c, 1)
	must(t, c.KillBroker(3))
	expectWrite(t, conn.ask(produceOne("t", -1, -1, "one dead")), 0, 0)

	must(t, c.KillBroker(2))
	expectWrite(t, conn.ask(produceOne("t", -1, -1, "two dead")), kerr.NotEnoughReplicas.Code, -1)
	if p := partitionOf(t, c, "t", 0); p.LogEndOffset != 1 || !slices.Equal(p.ISR, []int32{1}) {
		t.Fatalf("after the refusal: %+v", p)
	}

	must(t, c.StartBroker(3, broker.StartOptions{}))
	expectWrite(t, conn.ask(produceOne("t", -1, -1, "restarted")), 0, 1)
	if p := partitionOf(t, c, "t", 0); p.HighWatermark != 2 || !slices.Equal(p.ISR, []int32{1, 3}) {
		t.Fatalf("after the restart: %+v", p)
	}
}

func TestARepeatedBatchIsStoredOnceOnlyWithAProducerID(t *testing.T) {
	for _, tc := range []struct{ producerID, copies int64 }{{7, 1}, {-1, 2}} {
		t.Run(fmt.Sprint("producer id ", tc.producerID), func(t *testing.T) {
			c := replicated(t)
			req := produceOne("t", -1, tc.producerID, "v")
			conn := dialBroker(t, c, 1)
			expectWrite(t, conn.ask(req), 0, 0)
			expectWrite(t, conn.ask(req), 0, tc.copies-1)
			for _, replica := range partitionOf(t, c, "t", 0).Replicas {
				if replica.LogEndOffset != tc.copies {
					t.Errorf("broker %d holds %d copies, want %d", replica.Broker, replica.LogEndOffset, tc.copies)
				}
			}
		})
	}
}

func TestKillClosesThePortAndMovesOnlyThatBrokersLeaders(t *testing.T) {
	c := replicated(t)
	conn := dialBroker(t, c, 2)
	conn.ask(kmsg.NewPtrApiVersionsRequest())
	must(t, c.KillBroker(2))
	conn.expectHangUp()
	if again, err := net.Dial("tcp", c.Addrs()[1]); err == nil {
		_ = again.Close()
		t.Error("a killed broker's port accepts connections")
	}
	for index, want := range []struct{ leader, epoch int32 }{{1, 0}, {3, 1}, {3, 0}} {
		if p := partitionOf(t, c, "t", index); p.Leader != want.leader || p.LeaderEpoch != want.epoch || slices.Contains(p.ISR, 2) {
			t.Errorf("partition %d: %+v, want %+v", index, p, want)
		}
	}
	must(t, c.StartBroker(2, broker.StartOptions{}))
	if brokers := dialBroker(t, c, 2).ask(kmsg.NewPtrMetadataRequest()).(*kmsg.MetadataResponse).Brokers; len(brokers) != 3 {
		t.Errorf("brokers after the restart: %v", brokers)
	}
	if s := c.Status(); s.UnderReplicatedPartitions != 0 {
		t.Errorf("after the restart: %+v", s)
	}
}

// writeAndHold leaves an acks=all write to broker 1 waiting for broker 3.
func writeAndHold(t *testing.T, c *broker.Cluster) (answer func() kmsg.Response) {
	t.Helper()
	must(t, c.PauseReplication(3))
	conn, req := dialBroker(t, c, 1), produceOne("t", -1, -1, "v")
	conn.send(req)
	eventually(t, "the leader has the write", func() bool { return partitionOf(t, c, "t", 0).LogEndOffset == 1 })
	if p := partitionOf(t, c, "t", 0); p.HighWatermark != 0 {
		t.Fatalf("the write is committed without broker 3: %+v", p)
	}
	return func() kmsg.Response { return conn.receive(req) }
}

func TestAWaitingWriteEnds(t *testing.T) {
	for name, tc := range map[string]struct {
		act  func(*broker.Cluster) error
		code int16
	}{
		"when the follower catches up": {func(c *broker.Cluster) error { return c.ResumeReplication(3) }, 0},
		"when the follower is dropped": {func(c *broker.Cluster) error { return c.AdvanceClock(30 * time.Second) }, 0},
		"when the leader moves":        {func(c *broker.Cluster) error { return c.MoveLeader("t", 0, 2) }, kerr.NotLeaderForPartition.Code},
		"when the topic is deleted":    {func(c *broker.Cluster) error { return c.DeleteTopic("t") }, kerr.UnknownTopicOrPartition.Code},
		"at its timeout, below the minimum ISR": {func(c *broker.Cluster) error {
			return errors.Join(c.KillBroker(2), c.AdvanceClock(10*time.Minute))
		}, kerr.RequestTimedOut.Code},
	} {
		t.Run(name, func(t *testing.T) {
			c := replicated(t)
			answer := writeAndHold(t, c)
			must(t, tc.act(c))
			expectWrite(t, answer(), tc.code, 0)
		})
	}
}

func TestASlowFollowerDelaysAcksAllInRealTime(t *testing.T) {
	c := replicated(t)
	must(t, c.SlowReplication(3, 20*time.Millisecond))
	before := time.Now()
	expectWrite(t, dialBroker(t, c, 1).ask(produceOne("t", -1, -1, "v")), 0, 0)
	if took := time.Since(before); took < 20*time.Millisecond {
		t.Errorf("the write was answered after %s, before the follower had it", took)
	}
}

func TestAFrozenBrokerAnswersOnlyAfterItThaws(t *testing.T) {
	c := replicated(t)
	must(t, c.FreezeBroker(1))
	conn, req := dialBroker(t, c, 1), produceOne("t", 1, -1, "v")
	conn.send(req)
	if p := partitionOf(t, c, "t", 0); p.Leader != 1 {
		t.Fatalf("the leader moved before its session ended: %+v", p)
	}
	must(t, c.AdvanceClock(9*time.Second))
	must(t, c.ThawBroker(1))
	resp := conn.receive(req)
	expectWrite(t, resp, kerr.NotLeaderForPartition.Code, -1)
	if hint := produced(resp).CurrentLeader; hint.LeaderID != 2 || hint.LeaderEpoch != 1 {
		t.Errorf("leader hint: %+v", hint)
	}
}

func TestAThawedBrokerAppliesAWriteThatItsClientGaveUp(t *testing.T) {
	c := replicated(t)
	writer, prober := dialBroker(t, c, 1), dialBroker(t, c, 1)
	must(t, c.FreezeBroker(1))
	writer.send(produceOne("t", -1, -1, "given up"))
	must(t, writer.Close())
	eventually(t, "the write has arrived", func() bool { return c.Status().Requests == 1 })
	prober.send(kmsg.NewPtrApiVersionsRequest())
	must(t, prober.Close())
	eventually(t, "the probe has come and gone", func() bool { s := c.Status(); return s.Requests == 2 && s.Brokers[0].Connections <= 1 })
	must(t, c.ThawBroker(1))
	expectCommitted(t, c, "t", 1)
	eventually(t, "the writer's connection is gone", func() bool { return c.Status().Brokers[0].Connections == 0 })
}

func TestControlsRefuseWhatCannotBeDone(t *testing.T) {
	c := replicated(t)
	must(t, c.KillBroker(2))
	must(t, c.FreezeBroker(3))
	for want, err := range map[string]error{
		"broker 4 not found: ids go from 1 to 3":                            c.StartBroker(4, broker.StartOptions{}),
		"broker 0 not found: ids go from 1 to 3":                            c.KillBroker(0),
		"broker 2 is killed: start it first":                                c.FreezeBroker(2),
		"broker 3 is frozen and cannot shut down: thaw it or kill it":       c.StopBroker(3),
		"broker 1 is running: kill or stop it before it loses its log":      c.StartBroker(1, broker.StartOptions{EmptyLog: true}),
		"broker 2 is not a live in-sync replica of t-0, whose ISR is [1 3]": c.MoveLeader("t", 0, 2),
		`partition 3 not found: topic "t" has partitions 0 to 2`:            c.ElectLeader("t", 3, broker.ElectOptions{}),
		"there is no broker 9":                                              c.Reassign("t", 0, []int32{9}),
		"the lag must be positive, not 0s":                                  c.SlowReplication(1, 0),
		"the clock only goes forward, and -1s is not positive":              c.AdvanceClock(-time.Second),
	} {
		if err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	c.Close()
	if err := c.StartBroker(2, broker.StartOptions{}); !errors.Is(err, broker.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}

// franz-go takes a connection that is accepted and then closed for a TLS mistake, and gives up.
func TestThePortRefusesBeforeTheConnectionsClose(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t", Partitions: 1000}}})
	for _, down := range []func(int32) error{c.KillBroker, c.StopBroker} {
		for range 10 {
			conn, done := dialBroker(t, c, 1), make(chan error)
			conn.ask(kmsg.NewPtrApiVersionsRequest())
			go func() { done <- down(1) }()
			conn.expectHangUp()
			if again, err := net.Dial("tcp", c.Addrs()[0]); err == nil {
				_ = again.Close()
				t.Error("a client that was hung up on could connect again")
			}
			must(t, <-done)
			must(t, c.StartBroker(1, broker.StartOptions{}))
		}
	}
}
