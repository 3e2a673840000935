package broker_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/heap"
)

// longName is i, padded to size bytes.
func longName(i, size int) string { return fmt.Sprintf("%0*d", size, i) }

func TestASmallBatchDoesNotPinItsRequest(t *testing.T) {
	zeros := strings.Repeat("\x00", 500_000)
	for name, rest := range map[string]*kmsg.ProduceRequest{
		"recompressed":         produceOne("zstd", 1, -1, zeros),
		"for no topic":         produceOne("missing", 1, -1, zeros),
		"a duplicate":          produceOne("plain", 1, 7, zeros),
		"for a topic of Kafka": produceOne("__consumer_offsets", 1, -1, zeros),
	} {
		c := startCluster(t, config.Options{MemoryLimit: 4 << 20, OnFull: config.Evict, Topics: []config.TopicSpec{
			{Name: "t"}, {Name: "other"}, {Name: "plain"}, {Name: "zstd", Configs: map[string]string{"compression.type": "zstd"}},
		}})
		conn, req := dialBroker(t, c, 1), produceOne("t", 1, -1, "x")
		conn.ask(&kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})
		conn.store("other", 10)
		req.Topics = append(req.Topics, rest.Topics...)
		for range 30 {
			if code := produced(conn.ask(req)).ErrorCode; code != 0 {
				t.Fatalf("%s: %v", name, kerr.ErrorForCode(code))
			}
		}
		if s := c.Status(); s.MemoryBytes > 1_200_000 || s.EvictedRecords > 0 {
			t.Errorf("beside 500 KB that are %s, 30 bytes take %d, and %d records are evicted", name, s.MemoryBytes, s.EvictedRecords)
		}
	}
}

func TestARequestOfTooManyItemsIsRefusedBeforeItIsDecoded(t *testing.T) {
	logger, lines := observedLog()
	c := startCluster(t, config.Options{Logger: logger})
	for i, req := range []kmsg.Request{
		&kmsg.DescribeGroupsRequest{Version: 5, Groups: make([]string, 600_000)},
		&kmsg.OffsetCommitRequest{Version: 8, Group: longName(0, 30_000), Topics: []kmsg.OffsetCommitRequestTopic{
			{Topic: "t", Partitions: make([]kmsg.OffsetCommitRequestTopicPartition, 10_000)},
		}},
	} {
		conn := dialBroker(t, c, 1)
		conn.send(req)
		conn.expectHangUp()
		eventually(t, "the log says why", func() bool { return lines("whose lists would take") == i+1 })
	}
}

func TestAReplyThatWouldBeTooLargeIsNotEncoded(t *testing.T) {
	logger, lines := observedLog()
	conn := dialBroker(t, startCluster(t, config.Options{Logger: logger, Topics: []config.TopicSpec{{Name: "t"}}}), 1)
	conn.commitOffset("g", "t", 1, strings.Repeat("x", 4000))
	conn.send(&kmsg.OffsetFetchRequest{Version: 8, Groups: slices.Repeat([]kmsg.OffsetFetchRequestGroup{{Group: "g", MemberEpoch: -1}}, 40_000)})
	conn.expectHangUp()
	eventually(t, "the log says why", func() bool { return lines("would take over 128 MiB") == 1 })
}

// unreadFetches has each of n connections ask for all of topic t, and read only the start of the reply.
func unreadFetches(t *testing.T, dial func() rawConn, n int) {
	fetch := fetchFrom("t", 0)
	fetch.Topics[0].Partitions[0].PartitionMaxBytes = 50 << 20
	for range n {
		conn := dial()
		conn.send(fetch)
		_, err := conn.Read(make([]byte, 1))
		must(t, err)
	}
}

func TestUnreadRepliesHaveATotal(t *testing.T) {
	if heap.RanAlone(t) {
		return
	}
	c, conn := withTopic(t, config.Options{}, nil)
	before := heap.Live()
	for range 1000 {
		conn.store("t", 30_000)
	}
	unreadFetches(t, func() rawConn { return dialBroker(t, c, 1) }, 20)
	if got := conn.ask(fetchFrom("t", 0)).(*kmsg.FetchResponse).Topics[0].Partitions[0]; len(got.RecordBatches) != 1<<20 {
		t.Errorf("a client that reads gets %d bytes", len(got.RecordBatches))
	}
	must(t, c.DeleteTopic("t"))
	// The first replies take 30 MB each, until half of the 256 MiB is gone, and the others 1 MiB.
	eventually(t, "the replies alone are left", func() bool { return heap.Live()-before < 140<<20 })
	if s := c.Status(); s.Brokers[0].Connections != 21 {
		t.Errorf("%d connections are left, though nobody waits for memory", s.Brokers[0].Connections)
	}
}

func TestStalledClientsKeepNoDeletedRecords(t *testing.T) {
	if heap.RanAlone(t) {
		return
	}
	c, conn := withTopic(t, config.Options{Topics: []config.TopicSpec{{Name: "between"}}}, nil)
	before := heap.Live()
	for i := range 4000 {
		conn.store("t", 4000)
		conn.store("between", 25_000)
		if i%80 == 0 { // the start of a Produce request of 1,000 bytes, for which this slab has room
			_, err := dialBroker(t, c, 1).Write([]byte{0, 0, 3, 232, 0, 0, 0, 9})
			must(t, err)
		}
	}
	unreadFetches(t, func() rawConn { return dialBroker(t, c, 1) }, 1)
	must(t, c.DeleteTopic("t"))
	must(t, c.DeleteTopic("between"))
	select {
	case <-c.MemoryFreed():
	case <-time.After(patience):
		t.Error("nothing says that memory was freed")
	}
	eventually(t, "of 116 MB, only the reply is left", func() bool { return heap.Live()-before < 20<<20 })
}
