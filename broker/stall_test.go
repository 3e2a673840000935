package broker_test

import (
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

const (
	manyPartitions = 100_000
	manyGroups     = 100_000
	manyTopics     = 10_000
	manyRecords    = 2_000_000
)

// BenchmarkBystander runs each heavy job once, whatever -benchtime says, while another client asks for one topic's
// Metadata each millisecond. It reports that client's worst wait, which should be under 50 ms, and the job's time.
// The idle job shows what the machine adds.
func BenchmarkBystander(b *testing.B) {
	b.Run("idle", func(b *testing.B) {
		newScene(b, config.Options{}).time("nothing", func() { time.Sleep(time.Second) })
	})
	b.Run("partitions", benchmarkPartitions)
	b.Run("topics", benchmarkTopics)
	b.Run("groups", benchmarkGroups)
	b.Run("records", benchmarkRecords)
	b.Run("memory", benchmarkMemory)
	b.Run("seeds", benchmarkSeeds)
}

func benchmarkPartitions(b *testing.B) {
	s := newScene(b, config.Options{})
	s.time("create", func() { s.create("big", manyPartitions, nil) })
	s.time("all-metadata", func() { s.conn(1).ask(&kmsg.MetadataRequest{Version: 12}) })
	s.time("log-dirs", func() { s.conn(1).ask(&kmsg.DescribeLogDirsRequest{Version: 4}) })
	s.time("v1-topics", s.get("/v1/topics"))
	s.time("metrics", s.get("/metrics"))
	s.time("kill", func() { must(b, s.KillBroker(2)) })
	s.time("start", func() { must(b, s.StartBroker(2, broker.StartOptions{})) })
	s.time("elect-all", func() { s.conn(1).ask(&kmsg.ElectLeadersRequest{Version: 2}) })
	for first := 0; first < manyPartitions; first += 1000 {
		s.produce("big", 1000, func(i int) broker.Record { return broker.Record{Partition: new(int32(first + i)), Value: []byte("v")} })
	}
	s.time("audit", s.get("/v1/audit"))
	s.time("retention", func() { must(b, s.AdvanceClock(8*24*time.Hour)) })
	s.time("delete", func() { must(b, s.DeleteTopic("big")) })
}

func benchmarkTopics(b *testing.B) {
	s := newScene(b, config.Options{})
	describe := &kmsg.DescribeConfigsRequest{Version: 4}
	s.time("create", func() {
		const perRequest = 5000
		for first := 0; first < manyTopics; first += perRequest {
			create := &kmsg.CreateTopicsRequest{Version: 4}
			for i := range perRequest {
				name := fmt.Sprintf("t-%d", first+i)
				create.Topics = append(create.Topics, kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: 1, ReplicationFactor: 1})
				describe.Resources = append(describe.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name})
			}
			s.conn(1).ask(create)
		}
	})
	s.time("describe-configs", func() { s.conn(1).ask(describe) })
	join := kmsg.NewPtrConsumerGroupHeartbeatRequest()
	join.Version, join.Group, join.MemberID, join.RebalanceTimeoutMillis = 1, "g", "member", 60_000
	join.SubscribedTopicRegex, join.Topics = new(strings.Repeat(".*", 7000)+"-7"), []kmsg.ConsumerGroupHeartbeatRequestTopic{}
	conn := s.conn(s.coordinators("g")[0].NodeID)
	s.time("regex", func() {
		if code := conn.ask(join).(*kmsg.ConsumerGroupHeartbeatResponse).ErrorCode; code != 0 {
			b.Fatalf("error %d", code)
		}
	})
}

func benchmarkGroups(b *testing.B) {
	s := newScene(b, config.Options{})
	s.create("t", 1, nil)
	ids := make([]string, manyGroups)
	for i := range ids {
		ids[i] = fmt.Sprint("group-", i)
	}
	commit := func() {
		for _, found := range s.coordinators(ids...) {
			if code := s.conn(found.NodeID).commitOffset(found.Key, "t", 1, ""); code != 0 {
				b.Fatalf("error %d", code)
			}
		}
	}
	commit()
	s.time("v1-groups", s.get("/v1/groups"))
	s.time("metrics", s.get("/metrics"))
	s.time("list", func() { s.conn(1).ask(&kmsg.ListGroupsRequest{Version: 4}) })
	s.time("describe", func() { s.conn(1).ask(&kmsg.DescribeGroupsRequest{Version: 5, Groups: ids}) })
	s.create("other", 1, nil)
	s.time("delete-topic", func() { must(b, s.DeleteTopic("other")) })
	s.time("coordinators-load", func() { must(b, s.KillBroker(2)) })
	s.time("offsets-expire", func() { must(b, s.AdvanceClock(8*24*time.Hour)) })
}

func benchmarkRecords(b *testing.B) {
	s := newScene(b, config.Options{Settings: map[string]string{"log.cleaner.backoff.ms": "3600000"}})
	// The size limit gives each record a batch of its own, which is the most work under the lock.
	s.create("c", 1, map[string]string{"cleanup.policy": "compact", "segment.bytes": "1048576", "max.message.bytes": "100"})
	s.time("append", func() {
		for first := 0; first < manyRecords; first += 1000 {
			s.produce("c", 1000, func(i int) broker.Record {
				return broker.Record{Key: fmt.Append(nil, (first+i)%(manyRecords/2)), Value: []byte("v")}
			})
		}
	})
	s.time("search", func() {
		page, err := s.Consume(b.Context(), "c", broker.ConsumeOptions{Filter: &broker.RecordFilter{Key: []byte("7")}})
		if err != nil || len(page.Records) != 2 {
			b.Fatalf("got %d records, %v", len(page.Records), err)
		}
	})
	s.time("compaction", func() { must(b, s.AdvanceClock(2*time.Hour)) })
	if p := partitionOf(b, s.Cluster, "c", 0); p.Replicas[0].SizeBytes > 60*manyRecords {
		b.Fatalf("the log still takes %d bytes", p.Replicas[0].SizeBytes)
	}
	must(b, s.KillBroker(2))
	s.time("catch-up", func() { must(b, s.StartBroker(2, broker.StartOptions{EmptyLog: true})) })
	s.time("delete", func() { must(b, s.DeleteTopic("c")) })

	s.create("z", 1, nil)
	client, err := kgo.NewClient(kgo.SeedBrokers(s.Addrs()...), kgo.ManualFlushing(), kgo.ProducerBatchCompression(kgo.ZstdCompression()),
		kgo.ProducerBatchMaxBytes(100<<20), kgo.BrokerMaxWriteBytes(200<<20), kgo.MaxBufferedRecords(1000))
	must(b, err)
	defer client.Close()
	last := time.Now()
	for i := 899; i >= 0; i-- {
		client.Produce(b.Context(), &kgo.Record{Topic: "z", Value: make([]byte, 100_000), Timestamp: last.Add(-time.Duration(i) * time.Millisecond)}, nil)
	}
	must(b, client.Flush(b.Context()))
	conn := s.conn(partitionOf(b, s.Cluster, "z", 0).Leader)
	s.time("offset-by-time", func() {
		resp := conn.ask(&kmsg.ListOffsetsRequest{Version: 7, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{
			{Topic: "z", Partitions: []kmsg.ListOffsetsRequestTopicPartition{{CurrentLeaderEpoch: -1, Timestamp: last.UnixMilli()}}},
		}})
		if got := resp.(*kmsg.ListOffsetsResponse).Topics[0].Partitions[0]; got.Offset != 899 {
			b.Fatalf("got %+v", got)
		}
	})
	s.time("delete-records", func() { conn.ask(deleteBefore("z", -1, 1000)) })
}

func benchmarkMemory(b *testing.B) {
	s := newScene(b, config.Options{MemoryLimit: 640 << 20, OnFull: config.Evict})
	s.create("kept", 1, nil)
	s.create("deleted", 1, nil)
	conns := map[string]rawConn{}
	for _, topic := range []string{"kept", "deleted"} {
		conns[topic] = s.conn(partitionOf(b, s.Cluster, topic, 0).Leader)
	}
	for range 10_000 { // so that every slab holds both
		conns["kept"].store("kept", 30_000)
		conns["deleted"].store("deleted", 30_000)
	}
	s.time("repack", func() { must(b, s.DeleteTopic("deleted")) })
	if used := s.Status().MemoryBytes; used > 400<<20 {
		b.Fatalf("%d bytes are still in use", used)
	}

	s.Close()
	s = newScene(b, config.Options{MemoryLimit: 256 << 20, OnFull: config.Evict})
	s.create("small", 1000, map[string]string{"max.message.bytes": "100"})
	fill := func() {
		s.produce("small", 1000, func(i int) broker.Record { return broker.Record{Partition: new(int32(i)), Value: []byte("v")} })
	}
	for s.Status().MemoryBytes < 250<<20 && s.Status().EvictedRecords == 0 {
		fill()
	}
	s.time("evict", func() {
		for s.Status().EvictedRecords < 200_000 {
			fill()
		}
	})
}

func benchmarkSeeds(b *testing.B) {
	file := filepath.Join(b.TempDir(), "seed.txt")
	must(b, os.WriteFile(file, []byte(strings.Repeat(strings.Repeat("v", 60)+"\n", 1_000_000)), 0o644))
	spec := config.TopicSpec{Name: "seeded", SeedFile: file, Configs: map[string]string{"compression.type": "gzip"}}
	s := newScene(b, config.Options{Topics: []config.TopicSpec{spec}})
	s.time("reset", func() { must(b, s.Reset()) })
	spec.Name = "another"
	s.time("create", func() { _, err := s.CreateTopic(spec); must(b, err) })
}

// scene is a cluster of three brokers, of which the bystander uses the first.
type scene struct {
	*broker.Cluster
	b     *testing.B
	conns map[int32]rawConn
}

func newScene(b *testing.B, opts config.Options) scene {
	debug.FreeOSMemory() // of the scene before
	opts.Brokers, opts.Topics = 3, append(opts.Topics, config.TopicSpec{Name: "bystander"})
	b.ReportMetric(0, "ns/op")
	return scene{startCluster(b, opts), b, map[int32]rawConn{}}
}

func (s scene) conn(id int32) rawConn {
	if _, open := s.conns[id]; !open {
		s.conns[id] = dialBroker(s.b, s.Cluster, id)
		must(s.b, s.conns[id].SetDeadline(time.Time{}))
	}
	return s.conns[id]
}

func (s scene) create(name string, partitions int, configs map[string]string) {
	_, err := s.CreateTopic(config.TopicSpec{Name: name, Partitions: partitions, Replicas: 3, Configs: configs})
	must(s.b, err)
}

func (s scene) produce(topic string, count int, record func(int) broker.Record) {
	records := make([]broker.Record, count)
	for i := range records {
		records[i] = record(i)
	}
	_, err := s.Produce(topic, records...)
	must(s.b, err)
}

func (s scene) coordinators(groups ...string) []kmsg.FindCoordinatorResponseCoordinator {
	return s.conn(1).ask(&kmsg.FindCoordinatorRequest{Version: 4, CoordinatorKeys: groups}).(*kmsg.FindCoordinatorResponse).Coordinators
}

func (s scene) get(path string) func() {
	api := httpapi.New(s.Cluster, httpapi.Options{AnyHost: true})
	return func() {
		w := &httptest.ResponseRecorder{} // keeps no body
		api.ServeHTTP(w, httptest.NewRequest("GET", path, nil))
		if w.Code != 200 {
			s.b.Fatalf("%s answers %d", path, w.Code)
		}
	}
}

func (s scene) time(name string, job func()) {
	runtime.GC() // of what came before
	stop, worst := make(chan struct{}), make(chan time.Duration, 1)
	go func() { worst <- worstWait(s.Addrs()[0], stop) }()
	began := time.Now()
	func() {
		defer close(stop)
		job()
	}()
	s.b.ReportMetric(time.Since(began).Seconds(), name+"-s")
	s.b.ReportMetric(float64((<-worst).Microseconds())/1000, name+"-wait-ms")
}

// worstWait counts the time to connect again, which a reset makes necessary, as waiting.
func worstWait(addr string, stop <-chan struct{}) (worst time.Duration) {
	req := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: new("bystander")}}}
	frame := kmsg.NewRequestFormatter().AppendRequest(nil, req, 1)
	var conn net.Conn
	ask := func() (err error) {
		if conn == nil {
			conn, err = net.Dial("tcp", addr)
			if err != nil {
				return err
			}
		}
		var size int32
		_, _ = conn.Write(frame) // the read fails too
		err = binary.Read(conn, binary.BigEndian, &size)
		if err == nil {
			_, err = io.CopyN(io.Discard, conn, int64(size))
		}
		if err != nil {
			_ = conn.Close()
			conn = nil
		}
		return err
	}
	tick := time.NewTicker(time.Millisecond)
	defer tick.Stop()
	for {
		began := time.Now()
		for ask() != nil && time.Since(began) < patience {
			runtime.Gosched()
		}
		worst = max(worst, time.Since(began))
		select {
		case <-tick.C:
		case <-stop:
			if conn != nil {
				_ = conn.Close()
			}
			return worst
		}
	}
}
