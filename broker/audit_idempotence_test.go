package broker_test

import (
	"encoding/binary"
	"hash/crc32"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// idempotentBatch returns the function that sends one record of producer 7 under an epoch and a sequence, and checks the answer.
func idempotentBatch(t *testing.T, value string) func(conn rawConn, epoch int16, sequence int32, want *kerr.Error) {
	req := produceOne("orders", -1, 7, value)
	req.TimeoutMillis = 1
	raw := req.Topics[0].Partitions[0].Records
	return func(conn rawConn, epoch int16, sequence int32, want *kerr.Error) {
		t.Helper()
		binary.BigEndian.PutUint16(raw[51:], uint16(epoch))
		binary.BigEndian.PutUint32(raw[53:], uint32(sequence))
		binary.BigEndian.PutUint32(raw[17:], crc32.Checksum(raw[21:], crc32.MakeTable(crc32.Castagnoli)))
		if got := kerr.TypedErrorForCode(produced(conn.ask(req)).ErrorCode); got != want {
			t.Fatalf("%s: got %v, want %v", value, got, want)
		}
	}
}

func expectNoAdviceOfIdempotence(t *testing.T, c *broker.Cluster, rule, cause string) {
	t.Helper()
	expectFindings(t, c, rule, cause)
	for _, f := range findings(t, c) {
		if strings.Contains(f.Fix, "enable.idempotence") {
			t.Errorf("an idempotent producer is advised: %s", f.Fix)
		}
	}
}

func TestAuditJudgesTheOrderOfRetriesByTheNewLeadersLog(t *testing.T) {
	for _, inOrder := range []bool{true, false} {
		r := newGroupRig(t, 1, nil)
		a, b, conn := idempotentBatch(t, "a"), idempotentBatch(t, "b"), dialBroker(t, r.Cluster, 1)
		must(t, r.PauseReplication(2))
		must(t, r.PauseReplication(3))
		a(conn, 0, 0, kerr.RequestTimedOut)
		b(conn, 0, 1, kerr.RequestTimedOut)
		must(t, r.KillBroker(1))
		must(t, r.ResumeReplication(2))
		must(t, r.ResumeReplication(3))
		conn = dialBroker(t, r.Cluster, 2)
		if inOrder {
			a(conn, 0, 0, nil)
			b(conn, 0, 1, nil)
			expectFindings(t, r.Cluster, "", "")
		} else {
			b(conn, 0, 1, nil)
			a(conn, 0, 0, kerr.OutOfOrderSequenceNumber)
			a(conn, 1, 0, nil)
			expectNoAdviceOfIdempotence(t, r.Cluster, "reordered-write", "takes any sequence")
		}
	}
}

func TestAuditSaysWhyAnIdempotentProducerWroteTwice(t *testing.T) {
	for _, cause := range []string{"its retry was refused", "gives up on a batch", "forgotten its producer id", ""} {
		c := startCluster(t, config.Options{
			Topics: []config.TopicSpec{{Name: "orders"}},
			Faults: []config.Fault{{Action: "error-after", API: "Produce", Error: "REQUEST_TIMED_OUT", Times: 2}},
		})
		a, b, conn := idempotentBatch(t, "a"), idempotentBatch(t, "b"), dialBroker(t, c, 1)
		a(conn, 0, 0, kerr.RequestTimedOut)
		b(conn, 0, 1, kerr.RequestTimedOut)
		switch cause {
		case "its retry was refused":
			must(t, c.StopBroker(1))
			must(t, c.StartBroker(1, broker.StartOptions{}))
			conn = dialBroker(t, c, 1)
			a(conn, 0, 0, kerr.OutOfOrderSequenceNumber)
			a(conn, 1, 0, nil)
		case "gives up on a batch":
			a(conn, 1, 0, nil)
		case "forgotten its producer id":
			must(t, c.AdvanceClock(25*time.Hour))
			a(dialBroker(t, c, 1), 0, 0, nil)
		default: // an equal record with the next sequence is no retry
			a(conn, 0, 2, nil)
			expectFindings(t, c, "", "")
			continue
		}
		expectNoAdviceOfIdempotence(t, c, "duplicate-write", cause)
	}
}

func TestAuditFindsALastStableOffsetThatIsStuck(t *testing.T) {
	const stuck = "last stable offset of orders-0 cannot pass 0"
	t.Run("the marker was skipped", func(t *testing.T) {
		r := newGroupRig(t, 1, nil)
		must(t, r.DeleteTopic("orders"))
		_, err := r.CreateTopic(config.TopicSpec{Name: "orders", Replicas: 1})
		must(t, err)
		leader := partitionOf(t, r.Cluster, "orders", 0).Leader
		client := r.client(kgo.TransactionalID("billing"))
		must(t, client.BeginTransaction())
		r.send(client, "a")
		expectFindings(t, r.Cluster, "", "")
		must(t, r.KillBroker(leader))
		must(t, client.EndTransaction(r.ctx, kgo.TryCommit))
		must(t, r.StartBroker(leader, broker.StartOptions{}))
		expectFindings(t, r.Cluster, "hanging-transaction", stuck)

		must(t, client.BeginTransaction())
		r.send(client, "b")
		must(t, client.EndTransaction(r.ctx, kgo.TryCommit))
		expectFindings(t, r.Cluster, "", "")
	})
	t.Run("the coordinator never knew of it", func(t *testing.T) {
		r := newGroupRig(t, 1, map[string]string{"transaction.partition.verification.enable": "false"})
		req := produceOne("orders", -1, 7, "late")
		req.Version, req.TransactionID = 11, new("billing")
		raw := req.Topics[0].Partitions[0].Records
		raw[22] |= 0x10
		binary.BigEndian.PutUint32(raw[17:], crc32.Checksum(raw[21:], crc32.MakeTable(crc32.Castagnoli)))
		dialBroker(t, r.Cluster, 1).ask(req)
		expectFindings(t, r.Cluster, "hanging-transaction", stuck)
	})
	t.Run("the log refuses the coordinator's marker", func(t *testing.T) {
		r := newGroupRig(t, 1, nil)
		client := r.client(kgo.TransactionalID("billing"))
		id, epoch, err := client.ProducerID(r.ctx)
		must(t, err)
		dialBroker(t, r.Cluster, 1).ask(&kmsg.WriteTxnMarkersRequest{Version: 1, Markers: []kmsg.WriteTxnMarkersRequestMarker{{
			ProducerID: id, ProducerEpoch: epoch, CoordinatorEpoch: 99,
			Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: "orders", Partitions: []int32{0}}},
		}}})
		must(t, client.BeginTransaction())
		r.send(client, "a")
		expectFindings(t, r.Cluster, "hanging-transaction", "cannot pass 1")
	})
}

func TestAuditAcrossResetsKeepsAndCountsFindings(t *testing.T) {
	r := newGroupRig(t, 1, nil)
	report, err := r.AuditAcrossResets(broker.AuditOptions{})
	must(t, err)
	for range 3 {
		r.fault(config.Fault{Action: "drop-response", API: "Produce", Times: 1})
		r.send(r.client(kgo.DisableIdempotentWrite()), "a")
		must(t, r.Reset())
	}
	expectFindings(t, r.Cluster, "", "")
	for range 2 {
		if got := report(); got.Passed || len(got.Findings) != 1 || got.Findings[0].Count != 3 {
			t.Errorf("got %+v", got)
		}
	}
}
