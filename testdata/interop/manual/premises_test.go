package manual

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/maven"
)

// needElections takes orders-0 from its preferred leader, and leaves orders-1 only a stale replica.
const needElections = `kafsim partition reassign orders 0 1,3
kafsim partition move-leader orders 0 3
kafsim partition reassign orders 1 2,3
kafsim partition move-leader orders 1 2
kafsim broker pause-replication 3
echo '{"value":"ahead","partition":1}' | kafsim produce orders
kafsim clock advance 1m
kafsim broker kill 2`

func script(text string) func(*reader) {
	return func(r *reader) {
		_, err := r.run(text)
		must(r.t, err)
	}
}

func (r *reader) client(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(strings.Split(r.bootstrap, ",")...))...)
	must(r.t, err)
	r.t.Cleanup(client.Close)
	return client
}

// joinBilling gives the group billing two members, worker-1 and worker-2, that consume orders.
func (r *reader) joinBilling() {
	for _, id := range []string{"worker-1", "worker-2"} {
		client := r.client(kgo.ClientID(id), kgo.ConsumerGroup("billing"), kgo.ConsumeTopics("orders"), kgo.HeartbeatInterval(100*time.Millisecond))
		go func() {
			for ctx := r.t.Context(); ctx.Err() == nil; {
				_ = client.CommitRecords(ctx, client.PollFetches(ctx).Records()...) // an example may have evicted it
			}
		}()
	}
	script("kafsim group wait billing --members 2")(r)
}

// downAtEnd stops a cluster that the example leaves in the background.
func (r *reader) downAtEnd() {
	r.t.Cleanup(func() { must(r.t, r.shell(context.Background(), "kafsim down").Run()) })
}

// leaveTransactionOpen begins a transaction at offset 17 of orders-0.
func (r *reader) leaveTransactionOpen() {
	script(`for n in {0..16}; do echo '{"value":"earlier","partition":0}'; done | kafsim produce orders`)(r)
	client := r.client(kgo.TransactionalID("checkout"), kgo.TransactionTimeout(15*time.Minute), kgo.RecordPartitioner(kgo.ManualPartitioner()))
	must(r.t, client.BeginTransaction())
	must(r.t, client.ProduceSync(r.t.Context(), &kgo.Record{Topic: "orders"}).FirstErr())
}

var kafkaJars = sync.OnceValues(func() (string, error) { return maven.Kafka(context.Background(), maven.KafkaVersion) })

// installKafkaTools puts scripts like those of Kafka's bin directory on the PATH.
func (r *reader) installKafkaTools() {
	jars, err := kafkaJars()
	must(r.t, err)
	for name, class := range driver.ToolClasses {
		text := fmt.Sprintf("#!/bin/sh\nexec java %s -cp '%s' %s \"$@\"\n", strings.Join(driver.JVMFlags, " "), jars, class)
		must(r.t, os.WriteFile(filepath.Join(r.dir, name+".sh"), []byte(text), 0o755))
	}
}
