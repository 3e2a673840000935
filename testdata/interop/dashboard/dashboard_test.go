// Package dashboard_test drives the dashboard in headless Chromium. The checks are in browser.test.js.
package dashboard_test

import (
	"flag"
	"fmt"
	"net/http/httptest"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

var screenshots = flag.String("screenshots", "", "directory that gets pictures of the page")

const markup = `<img src=x onerror="window.injected=1">`

func TestDashboard(t *testing.T) {
	chromium, err := exec.LookPath("chromium")
	must(t, err)
	if _, err := os.Stat("node_modules"); err != nil {
		run(t, exec.Command("npm", "ci", "--no-audit", "--no-fund"))
	}
	test := exec.Command("node", "browser.test.js")
	test.Env = append(os.Environ(), "CHROMIUM="+chromium, "SCREENSHOTS="+*screenshots, "MARKUP="+markup)
	for name, cluster := range map[string]*broker.Cluster{
		"BUSY": busyCluster(t), "HOSTILE": clusterOfMarkup(t), "FULL": fullCluster(t),
		"LARGE": brokertest.New(t, brokertest.Brokers(3), brokertest.Topic("wide", 1000)),
	} {
		server := httptest.NewServer(httpapi.New(cluster, httpapi.Options{}))
		t.Cleanup(server.Close)
		test.Env = append(test.Env, name+"="+server.URL)
	}
	run(t, test)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func run(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	out, err := cmd.CombinedOutput()
	t.Logf("%s", out)
	must(t, err)
}

func client(t *testing.T, c *broker.Cluster, name string, opts ...kgo.Opt) *kgo.Client {
	t.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(c.Addrs()...), kgo.ClientID(name), kgo.MetadataMinAge(10*time.Millisecond))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

func join(t *testing.T, c *broker.Cluster, group, name string, members int) *kgo.Client {
	t.Helper()
	member := client(t, c, name, kgo.ConsumerGroup(group), kgo.ConsumeTopics("orders"), kgo.ServerSideBalancer())
	_, err := c.WaitGroup(t.Context(), group, broker.WaitOptions{Members: &members})
	must(t, err)
	return member
}

// busyCluster has something to show in every panel.
func busyCluster(t *testing.T) *broker.Cluster {
	c := brokertest.New(t, brokertest.Brokers(3), brokertest.Topic("orders", 5), brokertest.Set("replica.lag.time.max.ms", "3600000"))
	producer := client(t, c, "checkout", kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck()))
	send := func(from, to int) {
		for i := from; i < to; i++ {
			record := &kgo.Record{Topic: "orders", Key: fmt.Append(nil, "order-", i), Value: fmt.Appendf(nil, `{"total":%d}`, 7*i)}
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
	return c
}

// clusterOfMarkup has markup in every name and record that a client chooses.
func clusterOfMarkup(t *testing.T) *broker.Cluster {
	c := brokertest.New(t, brokertest.Topic("orders", 1))
	join(t, c, markup, markup, 1)
	join(t, c, markup, markup+"idle", 2)
	_, err := c.Produce("orders", broker.Record{Key: []byte(markup), Value: []byte(markup), Headers: []broker.Header{{Key: markup, Value: []byte(markup)}}})
	must(t, err)
	_, err = c.AddFault(config.Fault{Action: "hang", API: "Produce", ClientID: markup})
	must(t, err)
	return c
}

func fullCluster(t *testing.T) *broker.Cluster {
	c := brokertest.New(t, brokertest.Topic("orders", 1), func(o *config.Options) { o.MemoryLimit = 1 << 20 })
	for !c.Status().MemoryFull {
		_, _ = c.Produce("orders", broker.Record{Value: make([]byte, 100<<10)}) // the last is refused
	}
	return c
}
