package httpapi_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

func (a api) expectSeries(lines ...string) string {
	a.t.Helper()
	text := a.send("GET /metrics").Body.String()
	for _, line := range lines {
		if !strings.Contains(text, "\nkafsim_"+line+"\n") {
			name := regexp.MustCompile(`^\w+`).FindString(line)
			a.t.Errorf("no %s among %q", line, regexp.MustCompile(`(?m)^kafsim_`+name+`.*`).FindAllString(text, 20))
		}
	}
	return text
}

func TestMetricsCountWhatClientsDidAndGoWithTheirTopicOrGroup(t *testing.T) {
	a := newAPI(t, httpapi.Options{})
	_, err := a.AddFault(config.Fault{Action: "error-after", API: "Produce", Error: "REQUEST_TIMED_OUT", Times: 1})
	must(t, err)
	client, err := kgo.NewClient(kgo.SeedBrokers(a.Addrs()...), kgo.MetadataMinAge(10*time.Millisecond),
		kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ConsumerGroup("bill\xffing"), kgo.ConsumeTopics("orders"), kgo.DisableAutoCommit())
	must(t, err)
	defer client.Close()
	record := &kgo.Record{Topic: "orders", Partition: 1, Value: []byte("a")}
	must(t, client.ProduceSync(t.Context(), record).FirstErr())
	must(t, client.CommitRecords(t.Context(), client.PollFetches(t.Context()).Records()...))
	topic, err := a.Topic("orders")
	must(t, err)
	p := topic.Partitions[1]
	size := p.Replicas[0].SizeBytes
	a.expectSeries(fmt.Sprint(`produced_bytes_total{topic="orders"} `, size), fmt.Sprint(`fetched_bytes_total{topic="orders"} `, size))
	_, err = a.Produce("orders", broker.Record{Partition: &p.Partition}, broker.Record{Partition: &p.Partition})
	must(t, err)

	const group = `group="\"bill\\xffing\""`
	a.expectSeries(
		`requests_total{api="Produce"} 2`, `request_duration_seconds_count{api="Produce"} 2`,
		`request_errors_total{api="Produce",error="REQUEST_TIMED_OUT"} 1`, `deduplicated_batches_total{topic="orders"} 1`,
		`produced_records_total{topic="orders"} 3`, `partition_high_watermark{partition="1",topic="orders"} 3`,
		`group_lag_records{`+group+`,partition="1",topic="orders"} 2`, `group_members{`+group+`} 1`,
		`rebalances_total{cause="member-joined",`+group+`} 1`, `rebalance_duration_seconds_count{cause="member-joined"} 1`,
	)
	client.LeaveGroup()
	_, err = kadm.NewClient(client).DeleteGroup(t.Context(), "bill\xffing")
	must(t, err)
	must(t, a.KillBroker(p.Leader))
	text := a.expectSeries(`elections_total{cause="broker-killed"} 1`, `partition_isr_size{partition="1",topic="orders"} 2`, "unclean_elections_total 0")
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("promlint: %v %v", problems, err)
	}

	must(t, a.DeleteTopic("orders"))
	if left := regexp.MustCompile(`.*(orders|bill).*`).FindAllString(a.expectSeries(), -1); left != nil || len(a.Metrics().Rebalances) > 0 {
		t.Errorf("series are left: %q, %v", left, a.Metrics().Rebalances)
	}
	must(t, a.Reset())
	if n := a.Metrics().APIs["Produce"].Requests; n != 0 {
		t.Errorf("%d requests outlived the reset", n)
	}
}

func TestMetricsServeAStreamsGroup(t *testing.T) {
	a := newAPI(t, httpapi.Options{})
	client, err := kgo.NewClient(kgo.SeedBrokers(a.Addrs()...))
	must(t, err)
	defer client.Close()
	_, err = a.Produce("orders", broker.Record{Partition: new(int32(1))}, broker.Record{Partition: new(int32(1))})
	must(t, err)
	req := &kmsg.StreamsGroupHeartbeatRequest{
		Group: "app", MemberID: "m", ProcessID: new("p"), RebalanceTimeoutMillis: 60_000,
		ActiveTasks: []kmsg.TaskIDs{}, StandbyTasks: []kmsg.TaskIDs{}, WarmupTasks: []kmsg.TaskIDs{},
		Topology: &kmsg.StreamsGroupHeartbeatRequestTopology{Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
			{SubtopologyID: "0", SourceTopics: []string{"orders"}},
		}},
	}
	found, err := (&kmsg.FindCoordinatorRequest{CoordinatorKey: "app"}).RequestWith(t.Context(), client)
	must(t, err)
	for len(req.ActiveTasks) == 0 {
		resp, err := req.RequestWith(t.Context(), client.Broker(int(found.NodeID)))
		must(t, err)
		must(t, kerr.ErrorForCode(resp.ErrorCode))
		req.MemberEpoch, req.Topology, req.ActiveTasks = resp.MemberEpoch, nil, append(req.ActiveTasks, resp.ActiveTasks...)
	}
	a.expectSeries(`group_members{group="app"} 1`, `group_lag_records{group="app",partition="1",topic="orders"} 2`,
		`rebalances_total{cause="member-joined",group="app"} 1`, `rebalance_duration_seconds_count{cause="member-joined"} 1`)

	must(t, a.EvictMember("app", "m"))
	a.expectSeries(`group_members{group="app"} 0`)
	must(t, a.DeleteGroup("app"))
	if left := regexp.MustCompile(`.*"app".*`).FindAllString(a.expectSeries(), -1); left != nil {
		t.Errorf("series are left: %q", left)
	}
}

func TestAMetricHasABoundedNumberOfSeries(t *testing.T) {
	a := newAPI(t, httpapi.Options{})
	for _, name := range []string{"a", "b"} {
		_, err := a.CreateTopic(config.TopicSpec{Name: name, Partitions: 5000, Replicas: 1})
		must(t, err)
	}
	text := a.expectSeries("metrics_omitted_series 8") // two partitions of four metrics
	if n := strings.Count(text, "\nkafsim_partition_isr_size{"); n != 10_000 {
		t.Errorf("got %d series", n)
	}
}
