package brokertest_test

import (
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/config"
)

func ExampleNew() {
	t := &fakeT{} // in a test, its *testing.T
	defer t.end()

	cluster := brokertest.New(t, brokertest.Topic("orders", 3))
	if _, err := cluster.Produce("orders", broker.Record{Key: []byte("o-1"), Value: []byte("paid")}); err != nil {
		t.Fatal(err)
	}

	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Addrs()...), kgo.ConsumeTopics("orders"))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	for _, record := range client.PollFetches(t.Context()).Records() {
		fmt.Printf("%s is %s\n", record.Key, record.Value)
	}
	// Output: o-1 is paid
}

// An idempotent producer whose answer is lost sends its batch again, and it is stored once.
func ExampleNew_lostAnswer() {
	t := &fakeT{} // in a test, its *testing.T
	defer t.end()

	cluster := brokertest.New(t, brokertest.Brokers(3), brokertest.Topic("orders", 1), func(o *config.Options) {
		o.Faults = []config.Fault{{Action: "drop-response", API: "Produce", Times: 1}}
	})

	client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Addrs()...), kgo.MetadataMinAge(10*time.Millisecond))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if err := client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: []byte("paid")}).FirstErr(); err != nil {
		t.Fatal(err)
	}

	page, err := cluster.Consume(t.Context(), "orders", broker.ConsumeOptions{})
	if err != nil {
		t.Fatal(err)
	}
	fmt.Println("answers lost:", cluster.Faults()[0].Hits, "records:", len(page.Records))
	// Output: answers lost: 1 records: 1
}
