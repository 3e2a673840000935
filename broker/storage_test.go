package broker_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

const storageDay = 24 * time.Hour

// withTopic starts three brokers and a topic t whose one partition broker 1 leads.
func withTopic(t *testing.T, opts config.Options, configs map[string]string) (*broker.Cluster, rawConn) {
	opts.Brokers, opts.Topics = 3, append(opts.Topics, config.TopicSpec{Name: "t", Configs: configs})
	c := startCluster(t, opts)
	for _, spec := range opts.Topics {
		must(t, c.MoveLeader(spec.Name, 0, 1))
	}
	return c, dialBroker(t, c, 1)
}

func (c rawConn) store(topic string, size int) int16 {
	return produced(c.ask(produceOne(topic, -1, -1, strings.Repeat("x", size)))).ErrorCode
}

func (c rawConn) logStart(topic string) int64 {
	partition := kmsg.NewListOffsetsRequestTopicPartition()
	partition.Timestamp = -2
	resp := c.ask(&kmsg.ListOffsetsRequest{Version: 7, ReplicaID: -1, Topics: []kmsg.ListOffsetsRequestTopic{
		{Topic: topic, Partitions: []kmsg.ListOffsetsRequestTopicPartition{partition}},
	}})
	return resp.(*kmsg.ListOffsetsResponse).Topics[0].Partitions[0].Offset
}

func deleteBefore(topic string, offset int64, timeoutMs int32) *kmsg.DeleteRecordsRequest {
	return &kmsg.DeleteRecordsRequest{Version: 2, TimeoutMillis: timeoutMs, Topics: []kmsg.DeleteRecordsRequestTopic{
		{Topic: topic, Partitions: []kmsg.DeleteRecordsRequestTopicPartition{{Offset: offset}}},
	}}
}

func deleted(resp kmsg.Response) kmsg.DeleteRecordsResponseTopicPartition {
	return resp.(*kmsg.DeleteRecordsResponse).Topics[0].Partitions[0]
}

func (c rawConn) commitOffset(group, topic string, offset int64, metadata string) int16 {
	resp := c.ask(&kmsg.OffsetCommitRequest{Version: 8, Group: group, Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: offset, Metadata: &metadata}}},
	}})
	return resp.(*kmsg.OffsetCommitResponse).Topics[0].Partitions[0].ErrorCode
}

func TestAWeeksRetentionPassesAtOnceAndFreesMemory(t *testing.T) {
	c, conn := withTopic(t, config.Options{}, map[string]string{"segment.ms": "86400000"})
	for range 20 {
		conn.store("t", 200_000)
	}
	must(t, c.AdvanceClock(5*storageDay))
	conn.store("t", 10)
	must(t, c.AdvanceClock(2*storageDay-time.Minute))
	if start := conn.logStart("t"); start != 0 {
		t.Fatalf("the log starts at %d before a week is over", start)
	}
	must(t, c.AdvanceClock(time.Minute+time.Second))
	if start, memory := conn.logStart("t"), c.Status().MemoryBytes; start != 20 || memory > 1<<20 {
		t.Fatalf("after a week the log starts at %d and takes %d bytes; want only the later record", start, memory)
	}
	must(t, c.MoveLeader("t", 0, 2))
	if start := dialBroker(t, c, 2).logStart("t"); start != 20 {
		t.Errorf("a follower starts at %d", start)
	}
}

func TestCompactionRunsInRealTimeAndFreesMemory(t *testing.T) {
	c, _ := withTopic(t, config.Options{Settings: map[string]string{"log.cleaner.backoff.ms": "5"}},
		map[string]string{"cleanup.policy": "compact", "segment.bytes": "1048576", "min.cleanable.dirty.ratio": "0.1"})
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.DefaultProduceTopic("t"), kgo.ProducerBatchCompression(kgo.NoCompression()), kgo.ProducerLinger(0))
	must(t, err)
	defer client.Close()
	for i := range 400 {
		must(t, client.ProduceSync(t.Context(), &kgo.Record{Key: fmt.Append(nil, i%10), Value: make([]byte, 50_000)}).FirstErr())
	}
	eventually(t, "20 MB in ten keys are compacted", func() bool { return c.Status().MemoryBytes < 4<<20 })

	client.AddConsumeTopics("t")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	for latest := 0; latest < 10; {
		fetches := client.PollFetches(ctx)
		must(t, fetches.Err())
		for _, r := range fetches.Records() {
			if r.Offset >= 390 && string(r.Key) == fmt.Sprint(r.Offset%10) {
				latest++
			}
		}
	}
}

func TestCommitsDoNotGrowWithoutBound(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t"}}})
	conn := dialBroker(t, c, 1)
	for offset := range int64(2000) {
		if code := conn.commitOffset("g", "t", offset, strings.Repeat("m", 4000)); code != 0 {
			t.Fatal(kerr.ErrorForCode(code))
		}
	}
	must(t, c.AdvanceClock(time.Minute))
	if memory := c.Status().MemoryBytes; memory > 2<<20 {
		t.Errorf("8 MB of commits to one key still take %d bytes", memory)
	}
}

func TestDeleteRecordsWaitsForLiveFollowers(t *testing.T) {
	c, conn := withTopic(t, config.Options{}, nil)
	conn.store("t", 1)
	conn.store("t", 1)
	must(t, c.PauseReplication(2))
	if got := deleted(conn.ask(deleteBefore("t", 1, 1))); got.ErrorCode != kerr.RequestTimedOut.Code || got.LowWatermark != 0 {
		t.Fatalf("with a paused follower: %+v", got)
	}
	req := deleteBefore("t", 2, 600_000)
	conn.send(req)
	other := dialBroker(t, c, 1)
	eventually(t, "the leader has deleted", func() bool { return other.logStart("t") == 2 })
	must(t, c.ResumeReplication(2))
	if got := deleted(conn.receive(req)); got.ErrorCode != 0 || got.LowWatermark != 2 {
		t.Fatalf("once it resumes: %+v", got)
	}
}

func TestSessionsEndWithTheirBrokerAndYieldOnlyWhenStale(t *testing.T) {
	c, conn := withTopic(t, config.Options{Settings: map[string]string{"max.incremental.fetch.session.cache.slots": "1"}}, nil)
	fetch := func(id, epoch int32) *kmsg.FetchResponse {
		req := fetchFrom("t", 0)
		req.SessionID, req.SessionEpoch, req.MaxWaitMillis = id, epoch, 0
		return conn.ask(req).(*kmsg.FetchResponse)
	}
	first := fetch(0, 0).SessionID
	if second := fetch(0, 0).SessionID; first == 0 || second != 0 {
		t.Fatalf("one slot gave sessions %d and %d", first, second)
	}
	must(t, c.AdvanceClock(3*time.Minute))
	second := fetch(0, 0).SessionID
	if code := fetch(first, 1).ErrorCode; second == 0 || code != kerr.FetchSessionIDNotFound.Code {
		t.Fatalf("the new session is %d, and the stale one answers %d", second, code)
	}
	must(t, c.KillBroker(1))
	must(t, c.StartBroker(1, broker.StartOptions{}))
	conn = dialBroker(t, c, 1)
	if code := fetch(second, 1).ErrorCode; code != kerr.FetchSessionIDNotFound.Code {
		t.Errorf("after a restart the session answers %d", code)
	}
}

// BenchmarkIdlePartitions delivers one record to a consumer whose other partitions are idle.
func BenchmarkIdlePartitions(b *testing.B) {
	for _, mode := range []string{"session", "sessionless"} {
		for _, partitions := range []int32{10, 10_000} {
			b.Run(fmt.Sprint(mode, "/", partitions), func(b *testing.B) {
				conn := dialBroker(b, startCluster(b, config.Options{Topics: []config.TopicSpec{{Name: "t", Partitions: int(partitions)}}}), 1)
				req := fetchFrom("t", 0)
				asked := &req.Topics[0].Partitions
				for p := (*asked)[0]; p.Partition < partitions-1; *asked = append(*asked, p) {
					p.Partition++
				}
				if mode == "session" {
					req.SessionEpoch = 0
				}
				for b.Loop() {
					conn.store("t", 1)
					req.SessionID = conn.ask(req).(*kmsg.FetchResponse).SessionID
					if req.SessionID != 0 {
						req.SessionEpoch, *asked = req.SessionEpoch+1, (*asked)[:1]
					}
					(*asked)[0].FetchOffset++
				}
			})
		}
	}
}

func TestWithNoCleanerThreadNothingIsCompacted(t *testing.T) {
	for threads, want := range map[string]bool{"0": false, "1": true} {
		c, _ := withTopic(t, config.Options{Settings: map[string]string{"log.cleaner.threads": threads}},
			map[string]string{"cleanup.policy": "compact", "segment.index.bytes": "12"})
		client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.DefaultProduceTopic("t"))
		must(t, err)
		defer client.Close()
		for range 4 {
			must(t, client.ProduceSync(t.Context(), kgo.KeyStringRecord("k", "v")).FirstErr())
		}
		before := partitionOf(t, c, "t", 0).Replicas[0].SizeBytes
		must(t, c.AdvanceClock(time.Minute))
		if after := partitionOf(t, c, "t", 0).Replicas[0].SizeBytes; (after < before) != want {
			t.Errorf("with %s threads, %d bytes became %d", threads, before, after)
		}
	}
}
