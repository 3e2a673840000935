package dashboard_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

const markup = `<img src=x onerror="window.injected=1">`

// scenes start the clusters that the page's checks ask for, and return their URLs. What needs no Kafka client,
// the checks stage themselves.
var scenes = map[string]func(testing.TB) string{
	"plain":        served(plainCluster),
	"busy":         served(busyCluster),
	"markup":       served(clusterOfMarkup),
	"full":         served(fullCluster),
	"transactions": served(clusterWithTransactions),
	"groups":       served(clusterWithGroups),
	"connecting":   served(clusterWithClientsConnecting),
	"listeners":    served(clusterWithListeners),
	"process":      clusterInAProcess,
}

func served(start func(testing.TB) *broker.Cluster) func(testing.TB) string {
	return func(t testing.TB) string {
		server := httptest.NewServer(httpapi.New(start(t), httpapi.Options{}))
		t.Cleanup(func() {
			server.CloseClientConnections()
			server.Close()
		})
		return server.URL
	}
}

func client(t testing.TB, c *broker.Cluster, name string, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(c.Addrs()...), kgo.ClientID(name), kgo.MetadataMinAge(10*time.Millisecond))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// join adds a member that reads orders, and waits until the group is stable with so many members.
func join(t testing.TB, c *broker.Cluster, group, name string, members int) *kgo.Client {
	t.Helper()
	member := client(t, c, name, kgo.ConsumerGroup(group), kgo.ConsumeTopics("orders"), kgo.ServerSideBalancer())
	_, err := c.WaitGroup(t.Context(), group, broker.WaitOptions{Members: &members})
	must(t, err)
	return member
}

// inBackground repeats a step until the scene ends.
func inBackground(t testing.TB, step func(context.Context)) {
	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			step(ctx)
		}
	})
	t.Cleanup(func() {
		cancel()
		running.Wait()
	})
}

func plainCluster(t testing.TB) *broker.Cluster {
	return brokertest.New(t, brokertest.Brokers(3), brokertest.Topic("orders", 6), brokertest.Set("replica.lag.time.max.ms", "3600000"))
}

// busyCluster has something to show in every view.
func busyCluster(t testing.TB) *broker.Cluster {
	c := plainCluster(t)
	producer := client(t, c, "checkout", kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck()))
	send := func(from, to int) {
		for i := from; i < to; i++ {
			record := &kgo.Record{
				Topic: "orders", Key: fmt.Append(nil, "order-", i), Headers: []kgo.RecordHeader{{Key: "source", Value: []byte("web")}},
				Value: fmt.Appendf(nil, `{"id":%d,"customer":"c-%d","total":%d.50,"paid":%t}`, i, i*7%23, 7*i, i%3 > 0),
			}
			must(t, producer.ProduceSync(t.Context(), record).FirstErr())
		}
	}
	send(0, 20)
	_, err := c.AddFault(config.Fault{Action: "drop-response", API: "Produce", Times: 1})
	must(t, err)
	send(20, 30)
	must(t, c.KillBroker(3))
	send(30, 45)
	join(t, c, "billing", "billing-1", 1)
	join(t, c, "billing", "billing-2", 2)
	join(t, c, "billing", "billing-3", 3).Close()
	join(t, c, "billing", "billing-4", 3)
	must(t, c.PauseReplication(2))
	send(45, 60)
	t.Cleanup(func() { must(t, c.ResumeReplication(2)) }) // or the members would wait to leave
	return c
}

// clusterOfMarkup has markup in every name and record that a client chooses.
func clusterOfMarkup(t testing.TB) *broker.Cluster {
	c := brokertest.New(t, brokertest.Topic("orders", 1))
	join(t, c, markup, markup, 1)
	join(t, c, markup, markup+"idle", 2)
	_, err := c.Produce("orders", broker.Record{Key: []byte(markup), Value: []byte(markup), Headers: []broker.Header{{Key: markup, Value: []byte(markup)}}})
	must(t, err)
	_, err = c.AddFault(config.Fault{Action: "hang", API: "Produce", ClientID: markup})
	must(t, err)
	return c
}

func fullCluster(t testing.TB) *broker.Cluster {
	c := brokertest.New(t, brokertest.Topic("orders", 1), func(o *config.Options) { o.MemoryLimit = 1 << 20 })
	for !c.Status().MemoryFull {
		_, _ = c.Produce("orders", broker.Record{Value: make([]byte, 100<<10)}) // the last is refused
	}
	return c
}

func clusterWithTransactions(t testing.TB) *broker.Cluster {
	c := brokertest.New(t, brokertest.Topic("orders", 1))
	producer := client(t, c, "checkout", kgo.TransactionalID("checkout"), kgo.TransactionTimeout(10*time.Minute))
	begin := func(value string) {
		must(t, producer.BeginTransaction())
		must(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: []byte(value)}).FirstErr())
	}
	begin("first")
	must(t, producer.EndTransaction(t.Context(), kgo.TryCommit))
	begin("second")
	must(t, producer.EndTransaction(t.Context(), kgo.TryAbort))
	begin("third")
	return c
}

// clusterWithGroups has a share group, a streams group, and a group whose members' client ids are alike.
func clusterWithGroups(t testing.TB) *broker.Cluster {
	c := brokertest.New(t, brokertest.Topic("orders", 4), brokertest.Set("group.streams.num.standby.replicas", "1"))
	long := strings.Repeat("a-long-prefix-", 4)
	worker := client(t, c, "worker", kgo.ShareGroup("jobs"), kgo.ConsumeTopics("orders"))
	for i, name := range []string{"rdkafka", "rdkafka", long + "east", long + "west"} {
		join(t, c, "billing", name, i+1)
	}
	joinStreams(t, c, "thread-1")
	joinStreams(t, c, "thread-2")
	_, err := c.WaitGroup(t.Context(), "app", broker.WaitOptions{Members: new(2)})
	must(t, err)

	fetched := make(chan struct{})
	go func() {
		defer close(fetched)
		for worker.PollFetches(t.Context()).Empty() {
		}
	}()
	_, err = c.WaitGroup(t.Context(), "jobs", broker.WaitOptions{Members: new(1)})
	must(t, err)
	job := broker.Record{Value: []byte("job"), Partition: new(int32(0))}
	_, err = c.Produce("orders", job, job, job)
	must(t, err)
	<-fetched // and never acknowledged
	return c
}

// joinStreams adds a member to the streams group "app", which takes whatever tasks it is given.
func joinStreams(t testing.TB, c *broker.Cluster, id string) {
	coordinator := client(t, c, id).Broker(1)
	req := &kmsg.StreamsGroupHeartbeatRequest{
		Group: "app", MemberID: id, ProcessID: new("process-of-" + id), RebalanceTimeoutMillis: 600_000,
		Topology: &kmsg.StreamsGroupHeartbeatRequestTopology{Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{
			{SubtopologyID: "0", SourceTopics: []string{"orders"}, StateChangelogTopics: []kmsg.TopicInfo{{Topic: "app-changelog"}}},
		}},
		ActiveTasks: []kmsg.TaskIDs{}, StandbyTasks: []kmsg.TaskIDs{}, WarmupTasks: []kmsg.TaskIDs{},
	}
	inBackground(t, func(ctx context.Context) {
		resp, err := req.RequestWith(ctx, coordinator)
		if err != nil {
			return // the scene is ending
		}
		if err := kerr.ErrorForCode(resp.ErrorCode); err != nil {
			t.Errorf("the heartbeat of %s: %v", id, err)
		}
		req.MemberEpoch, req.Topology = resp.MemberEpoch, nil
		if resp.ActiveTasks != nil {
			req.ActiveTasks, req.StandbyTasks = resp.ActiveTasks, resp.StandbyTasks
		}
		time.Sleep(time.Duration(resp.HeartbeatIntervalMillis) * time.Millisecond)
	})
}

// clusterWithClientsConnecting never has the same number of connections for long.
func clusterWithClientsConnecting(t testing.TB) *broker.Cluster {
	c := plainCluster(t)
	inBackground(t, func(ctx context.Context) {
		for range 7 {
			visitor, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...))
			if err != nil {
				t.Error(err)
				return
			}
			defer visitor.Close()
			_, _ = visitor.Broker(1).Request(ctx, kmsg.NewPtrApiVersionsRequest()) // only its connection matters
			time.Sleep(40 * time.Millisecond)
		}
	})
	return c
}

func clusterWithListeners(t testing.TB) *broker.Cluster {
	return brokertest.New(t, brokertest.Topic("orders", 1), func(o *config.Options) {
		o.Listeners = []config.ListenerSpec{
			{Name: "HOST"},
			{Name: "SECURE", Protocol: "SASL_PLAINTEXT", Users: []config.User{{Name: "app", Password: "app-secret"}}},
		}
	})
}

const servingVariable = "KAFSIM_TEST_SERVE"

// clusterInAProcess can be stopped by a signal. The process's id follows the URL.
func clusterInAProcess(t testing.TB) string {
	server := exec.Command(os.Args[0], "-test.run=^TestServeForAnotherProcess$")
	server.Env = append(os.Environ(), servingVariable+"=1")
	_, err := server.StdinPipe()
	must(t, err)
	out, err := server.StdoutPipe()
	must(t, err)
	must(t, server.Start())
	t.Cleanup(func() {
		must(t, server.Process.Kill())
		_ = server.Wait() // it reports the kill
	})
	url, _, err := bufio.NewReader(out).ReadLine()
	must(t, err)
	return fmt.Sprintf("%s %d", url, server.Process.Pid)
}

func TestServeForAnotherProcess(t *testing.T) {
	if os.Getenv(servingVariable) == "" {
		t.Skip("this is the server of clusterInAProcess")
	}
	fmt.Println(served(plainCluster)(t))
	_, err := io.Copy(io.Discard, os.Stdin)
	must(t, err)
}
