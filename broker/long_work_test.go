package broker_test

import (
	"errors"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// With this many partitions each control takes many steps, between which the producer's requests are served.
func TestWritesDuringLongControlsAreStoredOnce(t *testing.T) {
	const partitions = 1500
	c := startCluster(t, config.Options{Brokers: 3, Topics: []config.TopicSpec{
		{Name: "t", Partitions: partitions, Replicas: 3, Configs: map[string]string{"min.insync.replicas": "2"}},
	}})
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...), kgo.DefaultProduceTopic("t"), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(10*time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return time.Millisecond }))
	must(t, err)
	defer client.Close()
	controlled := make(chan error)
	write := func(i int) {
		must(t, client.ProduceSync(t.Context(), &kgo.Record{Partition: int32(i * 37 % partitions)}).FirstErr())
	}
	write(0)
	go func() {
		_, err := c.CreateTopic(config.TopicSpec{Name: "other", Partitions: partitions})
		controlled <- errors.Join(err, c.KillBroker(2), c.StartBroker(2, broker.StartOptions{EmptyLog: true}), c.AdvanceClock(time.Hour),
			c.StopBroker(3), c.StartBroker(3, broker.StartOptions{}), c.DeleteTopic("other"))
	}()
	written := 1
	for done := false; !done; written++ {
		write(written)
		select {
		case err := <-controlled:
			must(t, err)
			done = true
		default:
		}
	}
	topic, err := c.Topic("t")
	must(t, err)
	stored := 0
	for _, p := range topic.Partitions {
		stored += int(p.HighWatermark)
		for _, r := range p.Replicas {
			if len(p.ISR) != 3 || r.LogEndOffset != p.HighWatermark {
				t.Fatalf("not in sync: %+v", p)
			}
		}
	}
	if stored != written {
		t.Errorf("%d records are stored, and %d were acknowledged", stored, written)
	}
}
