package broker_test

import (
	"encoding/binary"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/testdata/heap"
	"github.com/kafsim/kafsim/wire"
)

// fillUp writes records to t until one is refused, and returns how many were stored.
func fillUp(t *testing.T, conn rawConn, size int) (stored int64) {
	t.Helper()
	for ; stored < 100_000; stored++ {
		if code := conn.store("t", size); code == kerr.KafkaStorageError.Code {
			return stored
		} else if code != 0 {
			t.Fatal(kerr.ErrorForCode(code))
		}
	}
	t.Fatal("no write was refused")
	return 0
}

func TestAtTheMemoryLimitWritesWaitAndTheRestGoesOn(t *testing.T) {
	const limit, size = 8 << 20, 50_000
	core, logged := observer.New(zap.WarnLevel)
	c := startCluster(t, config.Options{MemoryLimit: limit, Logger: zap.New(core), Topics: []config.TopicSpec{{Name: "t"}}})
	conn := dialBroker(t, c, 1)
	stored := fillUp(t, conn, size)
	conn.store("t", size)
	if s := c.Status(); !s.MemoryFull || s.RefusedWrites != 2 || s.MemoryBytes > limit*11/10 || stored*size < limit*3/4 {
		t.Fatalf("after %d records: %+v", stored, s)
	}
	if n := logged.FilterMessageSnippet("--memory-limit").Len(); n != 1 {
		t.Errorf("the log names the flag %d times", n)
	}
	fetch := fetchFrom("t", 0)
	fetch.Topics[0].Partitions[0].PartitionMaxBytes = 2 * limit
	if got := conn.ask(fetch).(*kmsg.FetchResponse).Topics[0].Partitions[0]; got.HighWatermark != stored || len(got.RecordBatches)/int(stored) < size {
		t.Fatalf("read %d bytes up to offset %d of %d", len(got.RecordBatches), got.HighWatermark, stored)
	}
	if commit, deletion := conn.commitOffset("g", "t", 1, ""), deleted(conn.ask(deleteBefore("t", stored/2, 1000))); commit != 0 || deletion.ErrorCode != 0 {
		t.Fatalf("a commit answers %d and a deletion %d", commit, deletion.ErrorCode)
	}
	if full, more := c.Status().MemoryFull, fillUp(t, conn, size); full || more < stored/3 {
		t.Errorf("after half of %d records were deleted, full is %v and %d more fit", stored, full, more)
	}
	must(t, c.DeleteTopic("t"))
	if s := c.Status(); s.MemoryFull || s.MemoryBytes > 1<<20 {
		t.Errorf("after the topic was deleted: %+v", s)
	}
}

func TestEvictionDropsWhatArrivedFirst(t *testing.T) {
	const limit = 8 << 20
	c, conn := withTopic(t, config.Options{MemoryLimit: limit, OnFull: config.Evict, Topics: []config.TopicSpec{{Name: "early"}, {Name: "late"}}}, nil)
	conn.store("early", 10)
	for i := range 600 {
		if i == 550 {
			conn.store("late", 10)
		}
		if code := conn.store("t", 50_000); code != 0 {
			t.Fatal(kerr.ErrorForCode(code))
		}
	}
	s, start := c.Status(), conn.logStart("t")
	if s.MemoryBytes > limit*11/10 || s.EvictedRecords != start+1 || (600-start)*50_000 < limit*2/3 {
		t.Errorf("the log starts at %d: %+v", start, s)
	}
	if early, late := conn.logStart("early"), conn.logStart("late"); early != 1 || late != 0 {
		t.Errorf("the early topic starts at %d and the late one at %d", early, late)
	}
}

func TestTheLimitCountsTinyBatches(t *testing.T) {
	if heap.RanAlone(t) {
		return
	}
	const limit = 2 << 20
	_, conn := withTopic(t, config.Options{MemoryLimit: limit}, nil)
	before := heap.Live()
	stored := fillUp(t, conn, 1)
	if grown := heap.Live() - before; grown > limit*12/10 || grown < limit*7/10 {
		t.Errorf("%d batches of one byte grew the heap by %d, with a limit of %d", stored, grown, limit)
	}
}

func TestALargeRequestIsCountedOnce(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t", Partitions: 10}}})
	req := produceOne("t", -1, -1, strings.Repeat("x", 500_000))
	partitions := &req.Topics[0].Partitions
	for p := (*partitions)[0]; p.Partition < 9; *partitions = append(*partitions, p) {
		p.Partition++
	}
	dialBroker(t, c, 1).ask(req)
	if memory := c.Status().MemoryBytes; memory < 5_000_000 || memory > 5_100_000 {
		t.Errorf("5 MB count as %d bytes", memory)
	}
}

func TestStalledClientsHoldUpNobody(t *testing.T) {
	if heap.RanAlone(t) {
		return
	}
	c, conn := withTopic(t, config.Options{MemoryLimit: 16 << 20}, nil)
	for range 20 {
		conn.store("t", 500_000)
	}
	deaf, fetch := dialBroker(t, c, 1), fetchFrom("t", 0)
	fetch.Topics[0].Partitions[0].PartitionMaxBytes = 16 << 20
	for range 10 {
		deaf.send(fetch) // far more than the sockets hold
	}
	before := heap.Live()
	const silent = 20
	for i := range uint32(silent) {
		// Each declares a Produce request of 1 or 100 MB, and sends no more.
		_, err := dialBroker(t, c, 1).Write(append(binary.BigEndian.AppendUint32(nil, 1e6+i%2*99e6), 0, 0, 0, 9))
		must(t, err)
	}
	eventually(t, "the silent clients have their room", func() bool { return heap.Live()-before > silent*900_000 })
	if code, grown := conn.store("t", 500_000), heap.Live()-before; code != 0 || grown > silent*1_200_000 {
		t.Errorf("a write answers %d, and the heap grew by %d", code, grown)
	}
}

func TestRefusedRecordsAreListedUpToALimit(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t", Partitions: 2, Configs: map[string]string{"cleanup.policy": "compact"}}}})
	keyless := log.Build(make([]log.Record, 60_000), log.NoProducer(), wire.Now{Time: time.Now()}).Bytes()
	req := produceOne("t", -1, -1, "")
	req.Topics[0].Partitions = []kmsg.ProduceRequestTopicPartition{{Records: keyless}, {Partition: 1, Records: keyless}}
	got := dialBroker(t, c, 1).ask(req).(*kmsg.ProduceResponse).Topics[0].Partitions
	if listed := len(got[0].ErrorRecords) + len(got[1].ErrorRecords); listed != log.MaxRecordErrors || got[1].ErrorCode != kerr.InvalidRecord.Code {
		t.Errorf("%d records are listed, and the second partition answers %d", listed, got[1].ErrorCode)
	}
}
