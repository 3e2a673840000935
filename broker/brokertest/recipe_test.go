package brokertest_test

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/config"
)

func TestARetryIsStoredOnce(t *testing.T) {
	cluster := brokertest.New(t, brokertest.Brokers(3), brokertest.Topic("orders", 6))
	if _, err := cluster.AddFault(config.Fault{Action: "drop-response", API: "Produce", Times: 1}); err != nil {
		t.Fatal(err)
	}

	// By default franz-go waits up to 5 s for new metadata before it retries.
	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Addrs()...), kgo.MetadataMinAge(10*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: []byte("paid")}).FirstErr(); err != nil {
		t.Fatal(err)
	}

	page, err := cluster.Consume(t.Context(), "orders", broker.ConsumeOptions{})
	if err != nil || len(page.Records) != 1 {
		t.Fatalf("got %d records, %v", len(page.Records), err)
	}
	brokertest.Audit(t, cluster, broker.AuditOptions{})
}
