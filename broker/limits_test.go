package broker_test

import (
	"encoding/binary"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func TestOneMetadataRequestCreatesAllOfItsTopicsOrNone(t *testing.T) {
	logger, lines := observedLog()
	c := startCluster(t, config.Options{Logger: logger, Settings: map[string]string{"num.partitions": "999"}})
	conn := dialBroker(t, c, 1)
	req := &kmsg.MetadataRequest{Version: 12, AllowAutoTopicCreation: true}
	for i := range 11 {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: new("t" + strconv.Itoa(i))})
	}
	created := func() int {
		conn.ask(req)
		return len(conn.ask(&kmsg.MetadataRequest{Version: 12}).(*kmsg.MetadataResponse).Topics)
	}
	if n := created(); n != 0 {
		t.Errorf("11,000 records created %d topics", n)
	}
	eventually(t, "the log says why", func() bool { return lines("t0 and 10 more cannot be created") == 1 })
	req.Topics = req.Topics[:10]
	if created() != 10 {
		t.Error("10,000 records were refused")
	}
}

func TestPartitionsAreLimitedInAll(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t"}}})
	if _, err := c.CreateTopic(config.TopicSpec{Name: "huge", Partitions: 500_000}); err == nil || !strings.Contains(err.Error(), "at most 500000 partitions") {
		t.Errorf("partition 500,001 gives %v", err)
	}
}

func TestADescriptionOfSettingsIsLimited(t *testing.T) {
	conn := dialBroker(t, startCluster(t, config.Options{}), 1)
	req := &kmsg.DescribeConfigsRequest{Version: 4, Resources: []kmsg.DescribeConfigsRequestResource{{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "1"}}}
	answered := 1_000_000/len(conn.ask(req).(*kmsg.DescribeConfigsResponse).Resources[0].Configs) + 1
	req.Resources[0].ConfigNames = []string{"node.id"}
	req.Resources = slices.Repeat(req.Resources, answered+1)
	got := conn.ask(req).(*kmsg.DescribeConfigsResponse).Resources
	if last, next := got[answered-1], got[answered]; len(last.Configs) != 1 || next.ErrorCode != kerr.InvalidRequest.Code {
		t.Errorf("the last resource within the limit is %+v, and the next %+v", last, next)
	}
}

func TestTopicsShareADescriptionOnlyIfTheirSettingsAgree(t *testing.T) {
	var opts config.Options
	req, want := &kmsg.DescribeConfigsRequest{Version: 4}, []string{"1", "2", "1"}
	for i, ms := range want {
		name := "t" + strconv.Itoa(i)
		opts.Topics = append(opts.Topics, config.TopicSpec{Name: name, Configs: map[string]string{"retention.ms": ms}})
		req.Resources = append(req.Resources, kmsg.DescribeConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: name, ConfigNames: []string{"retention.ms"}})
	}
	var got []string
	for _, r := range dialBroker(t, startCluster(t, opts), 1).ask(req).(*kmsg.DescribeConfigsResponse).Resources {
		got = append(got, *r.Configs[0].Value)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestADescriptionOfProducersIsLimited(t *testing.T) {
	_, conn := withTopic(t, config.Options{}, nil)
	for id := range int64(100) {
		conn.ask(produceOne("t", 1, id, "v"))
	}
	req := &kmsg.DescribeProducersRequest{Topics: []kmsg.DescribeProducersRequestTopic{{Topic: "t", Partitions: make([]int32, 10_002)}}}
	got := conn.ask(req).(*kmsg.DescribeProducersResponse).Topics[0].Partitions
	if listed, code := len(got[10_000].ActiveProducers), got[10_001].ErrorCode; listed != 100 || code != kerr.InvalidRequest.Code {
		t.Errorf("the last partition within the limit lists %d producers, and the next answers %d", listed, code)
	}
}

func TestADescriptionOfTransactionsIsLimited(t *testing.T) {
	conn := dialBroker(t, startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t", Partitions: 10}}}), 1)
	producer := conn.ask(&kmsg.InitProducerIDRequest{TransactionalID: new("x"), TransactionTimeoutMillis: 600_000}).(*kmsg.InitProducerIDResponse)
	conn.ask(&kmsg.AddPartitionsToTxnRequest{TransactionalID: "x", ProducerID: producer.ProducerID, Topics: []kmsg.AddPartitionsToTxnRequestTopic{
		{Topic: "t", Partitions: []int32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9}},
	}})
	got := conn.ask(&kmsg.DescribeTransactionsRequest{TransactionalIDs: slices.Repeat([]string{"x"}, 100_002)}).(*kmsg.DescribeTransactionsResponse).TransactionStates
	if last, next := got[100_000], got[100_001]; last.State != "Ongoing" || next.ErrorCode != kerr.InvalidRequest.Code {
		t.Errorf("the last id within the limit is %+v, and the next %+v", last, next)
	}
}

func TestDescriptionsOfGroupsAreLimited(t *testing.T) {
	const each, fit = 1000, 1001 // the entry that passes the limit is the last
	conn := dialBroker(t, startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t", Partitions: each}}}), 1)
	conn.ask(&kmsg.FindCoordinatorRequest{CoordinatorKey: "g"})
	commit := &kmsg.OffsetCommitRequest{Version: 8, Group: "offsets", Generation: -1, Topics: []kmsg.OffsetCommitRequestTopic{{Topic: "t"}}}
	for i := range int32(each) {
		commit.Topics[0].Partitions = append(commit.Topics[0].Partitions, kmsg.OffsetCommitRequestTopicPartition{Partition: i})
	}
	conn.ask(commit)
	conn.ask(&kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: "g", MemberID: "m", RebalanceTimeoutMillis: 600_000,
		SubscribedTopicNames: []string{"t"}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	})

	asked := slices.Repeat([]kmsg.OffsetFetchRequestGroup{{Group: "offsets", MemberEpoch: -1}}, fit+1)
	offsets := conn.ask(&kmsg.OffsetFetchRequest{Version: 8, Groups: asked}).(*kmsg.OffsetFetchResponse).Groups
	if n, code := len(offsets[fit-1].Topics[0].Partitions), offsets[fit].ErrorCode; n != each || code != kerr.InvalidRequest.Code {
		t.Errorf("the last group within the limit lists %d offsets, and the next answers %d", n, code)
	}
	// A description has the member, its partitions and its target: 2,001 items.
	groups := conn.ask(&kmsg.ConsumerGroupDescribeRequest{Groups: slices.Repeat([]string{"g"}, 501)}).(*kmsg.ConsumerGroupDescribeResponse).Groups
	if n, code := len(groups[499].Members), groups[500].ErrorCode; n != 1 || code != kerr.InvalidRequest.Code {
		t.Errorf("the last group within the limit lists %d members, and the next answers %d", n, code)
	}
}

// zstdBatch returns a batch of a few hundred bytes that holds a million.
func zstdBatch(t *testing.T) []byte {
	var batch kmsg.RecordBatch
	must(t, batch.ReadFrom(produceOne("", 1, -1, "").Topics[0].Partitions[0].Records))
	record := kmsg.Record{Value: make([]byte, 1_000_000)}
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	encoder, err := zstd.NewWriter(nil)
	must(t, err)
	batch.Attributes, batch.Records = 4, encoder.EncodeAll(record.AppendTo(nil), nil)
	raw := batch.AppendTo(nil)
	binary.BigEndian.PutUint32(raw[8:], uint32(len(raw)-12))
	binary.BigEndian.PutUint32(raw[17:], crc32.Checksum(raw[21:], crc32.MakeTable(crc32.Castagnoli)))
	return raw
}

func TestOneRequestsBatchesGrowOnlySoFar(t *testing.T) {
	const partitions, fit = 140, 135 // the batch that passes 128 MiB is the last
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t", Partitions: partitions, Configs: map[string]string{"compression.type": "uncompressed"}}}})
	conn, req, batch := dialBroker(t, c, 1), produceOne("t", 1, -1, ""), zstdBatch(t)
	writes := []kmsg.ProduceRequestTopicPartition{{Partition: partitions, Records: batch}} // unknown, and so not rebuilt
	want := []int16{kerr.UnknownTopicOrPartition.Code}
	for i := range int32(partitions) {
		writes = append(writes, kmsg.ProduceRequestTopicPartition{Partition: i, Records: batch})
	}
	want = slices.Concat(want, make([]int16, fit), slices.Repeat([]int16{kerr.KafkaStorageError.Code}, partitions-fit))
	codes := func(writes []kmsg.ProduceRequestTopicPartition) (codes []int16) {
		req.Topics[0].Partitions = writes
		for _, p := range conn.ask(req).(*kmsg.ProduceResponse).Topics[0].Partitions {
			codes = append(codes, p.ErrorCode)
		}
		return codes
	}
	if got := codes(writes); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got := codes(writes[1+fit:]); !slices.Equal(got, make([]int16, partitions-fit)) {
		t.Errorf("the retry got %v", got)
	}
}

func TestAClientThatStopsReadingIsClosedAsIdle(t *testing.T) {
	c := startCluster(t, config.Options{
		Topics: []config.TopicSpec{{Name: "t"}}, Settings: map[string]string{"connections.max.idle.ms": "1000"},
	})
	conn, fetch := dialBroker(t, c, 1), fetchFrom("t", 0)
	conn.store("t", 1_000_000)
	for range 100 {
		conn.send(fetch) // far more than the sockets hold
	}
	eventually(t, "the connection is gone", func() bool { return c.Status().Brokers[0].Connections == 0 })
}

func TestBrokersAndTheClockAreLimited(t *testing.T) {
	if _, err := broker.Start(config.Options{Brokers: 101}); err == nil || !strings.Contains(err.Error(), "100") {
		t.Errorf("101 brokers give %v", err)
	}
	c := startCluster(t, config.Options{})
	must(t, c.AdvanceClock(50*365*storageDay))
	if err := c.AdvanceClock(time.Second); err == nil || !strings.Contains(err.Error(), "50 years") {
		t.Errorf("a second more gives %v", err)
	}
}

func TestFramesAreSmallBeforeALogin(t *testing.T) {
	logger, lines := observedLog()
	conn := dialBroker(t, startCluster(t, config.Options{Logger: logger, Users: securedOptions(nil).Users}), 1)
	_, err := conn.Write(append(binary.BigEndian.AppendUint32(nil, 512<<10+1), 0, byte(kmsg.ApiVersions), 0, 0))
	must(t, err)
	conn.expectHangUp()
	eventually(t, "the log says why", func() bool { return lines("too large a frame for a SASL login") == 1 })
}

func TestGroupsWithSettingsAndEntitiesWithQuotasAreLimited(t *testing.T) {
	const limit = 100_000
	conn := dialBroker(t, startCluster(t, config.Options{}), 1)
	configs, quotas := &kmsg.IncrementalAlterConfigsRequest{Version: 1}, &kmsg.AlterClientQuotasRequest{Version: 1}
	edits := []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "consumer.session.timeout.ms", Value: new("50000")}}
	ops := []kmsg.AlterClientQuotasRequestEntryOp{{Key: "producer_byte_rate", Value: 1}}
	for i := range limit + 1 {
		name := strconv.Itoa(i)
		configs.Resources = append(configs.Resources, kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: name, Configs: edits})
		quotas.Entries = append(quotas.Entries, kmsg.AlterClientQuotasRequestEntry{Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "user", Name: &name}}, Ops: ops})
	}
	if got := conn.ask(configs).(*kmsg.IncrementalAlterConfigsResponse).Resources; got[limit-1].ErrorCode != 0 || got[limit].ErrorCode != kerr.PolicyViolation.Code {
		t.Errorf("the last two groups get %+v", got[limit-1:])
	}
	if got := conn.ask(quotas).(*kmsg.AlterClientQuotasResponse).Entries; got[limit-1].ErrorCode != 0 || got[limit].ErrorCode != kerr.PolicyViolation.Code {
		t.Errorf("the last two entities get %+v", got[limit-1:])
	}
}
