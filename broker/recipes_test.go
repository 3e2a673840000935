package broker_test

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// These are the Go recipes of docs/recipes.md, with franz-go.

// stage is three brokers and topic t, with one partition that broker 1 leads.
type stage struct {
	*broker.Cluster
	t       *testing.T
	written *produceRequests
}

// produceRequests counts those that the clients have written.
type produceRequests struct{ atomic.Int32 }

func (n *produceRequests) OnBrokerWrite(_ kgo.BrokerMetadata, key int16, _ int, _, _ time.Duration, _ error) {
	if key == kmsg.Produce.Int16() {
		n.Add(1)
	}
}

func newStage(t *testing.T, minISR string) stage {
	t.Helper()
	t.Parallel()
	c := startCluster(t, config.Options{Brokers: 3, Topics: []config.TopicSpec{{Name: "t", Configs: map[string]string{"min.insync.replicas": minISR}}}})
	must(t, c.Reassign("t", 0, []int32{1, 2, 3}))
	must(t, c.MoveLeader("t", 0, 1))
	return stage{c, t, &produceRequests{}}
}

func (s stage) client(opts ...kgo.Opt) *kgo.Client {
	s.t.Helper()
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(s.Addrs()...), kgo.DefaultProduceTopic("t"), kgo.ProducerLinger(0), kgo.WithHooks(s.written), kgo.AlwaysRetryEOF(),
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}, opts...)...)
	must(s.t, err)
	s.t.Cleanup(client.Close)
	return client
}

// send returns the function that waits for the record's answer.
func (s stage) send(client *kgo.Client, value string) (wait func() error) {
	done := make(chan error, 1)
	client.Produce(s.t.Context(), kgo.StringRecord(value), func(_ *kgo.Record, err error) { done <- err })
	return func() error {
		select {
		case err := <-done:
			return err
		case <-time.After(patience):
			return context.DeadlineExceeded
		}
	}
}

func (s stage) followers(control func(int32) error) {
	s.t.Helper()
	must(s.t, errors.Join(control(2), control(3)))
}

func (s stage) partition() broker.Partition { return partitionOf(s.t, s.Cluster, "t", 0) }

func (s stage) awaitLogEnd(offset int64) {
	s.t.Helper()
	eventually(s.t, "the leader has the write", func() bool { return s.partition().LogEndOffset == offset })
}

// expect checks all that a consumer can read.
func (s stage) expect(want ...string) {
	s.t.Helper()
	page, err := s.Consume(s.t.Context(), "t", broker.ConsumeOptions{})
	must(s.t, err)
	var got []string
	for _, r := range page.Records {
		got = append(got, string(r.Value))
	}
	if !slices.Equal(got, want) {
		s.t.Fatalf("the topic holds %q, want %q", got, want)
	}
}

func (s stage) expectError(got, want error) {
	s.t.Helper()
	if !errors.Is(got, want) {
		s.t.Fatalf("got %v, want %v", got, want)
	}
}

// bothWays runs a recipe without idempotence and with it.
func bothWays(t *testing.T, plain, idempotent []string, recipe func(stage, *kgo.Client)) {
	t.Parallel()
	t.Run("plain", func(t *testing.T) {
		s := newStage(t, "2")
		recipe(s, s.client(kgo.DisableIdempotentWrite(), kgo.MaxProduceRequestsInflightPerBroker(5)))
		s.expect(plain...)
	})
	t.Run("idempotent", func(t *testing.T) {
		s := newStage(t, "2")
		recipe(s, s.client())
		s.expect(idempotent...)
	})
}

func TestRecipeLostResponse(t *testing.T) {
	bothWays(t, []string{"a", "a"}, []string{"a"}, func(s stage, producer *kgo.Client) {
		_, err := s.AddFault(config.Fault{Action: "drop-response", API: "Produce", Times: 1})
		must(s.t, err)
		must(s.t, producer.ProduceSync(s.t.Context(), kgo.StringRecord("a")).FirstErr())
	})
}

func TestRecipeLostResponseAcrossALeaderChange(t *testing.T) {
	bothWays(t, []string{"a", "a"}, []string{"a"}, func(s stage, producer *kgo.Client) {
		addFault(s.t, s.Cluster, config.Fault{Action: "delay", API: "Produce", Broker: 1, Delay: config.Duration(time.Hour)})
		wait := s.send(producer, "a")
		s.awaitLogEnd(1)
		must(s.t, s.KillBroker(1))
		must(s.t, wait())
	})
}

// franz-go sends every unanswered batch again after a failure, so b also comes twice.
func TestRecipeReordering(t *testing.T) {
	bothWays(t, []string{"first", "b", "a", "b"}, []string{"first", "a", "b"}, failFirstOfTwoInFlight)
}

func failFirstOfTwoInFlight(s stage, producer *kgo.Client) {
	must(s.t, s.send(producer, "first")())
	addFault(s.t, s.Cluster, config.Fault{Action: "error", API: "Produce", Error: "NOT_ENOUGH_REPLICAS", Times: 1})
	hold := addFault(s.t, s.Cluster, config.Fault{Action: "delay", API: "Produce", Delay: config.Duration(time.Hour), Times: 1})
	waitA := s.send(producer, "a")
	awaitHits(s.t, s.Cluster, 1)
	waitB := s.send(producer, "b")
	eventually(s.t, "b is in flight behind a", func() bool { return s.written.Load() == 3 })
	must(s.t, s.RemoveFault(hold))
	must(s.t, errors.Join(waitA(), waitB()))
}

func TestRecipeAcksOneLosesAnAcknowledgedWrite(t *testing.T) {
	s := newStage(t, "2")
	producer := s.client(kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck()))
	s.followers(s.PauseReplication)
	must(t, s.send(producer, "lost")())
	must(t, s.KillBroker(1))
	s.followers(s.ResumeReplication)
	s.expect()

	must(t, s.StartBroker(1, broker.StartOptions{}))
	if old := s.partition().Replicas[0]; old.Broker != 1 || old.LogEndOffset != 0 {
		t.Fatalf("the old leader did not truncate: %+v", old)
	}
	next, err := producer.ProduceSync(t.Context(), kgo.StringRecord("next")).First()
	must(t, err)
	if next.Offset != 0 {
		t.Fatalf("offset %d, where 0 is free again", next.Offset)
	}
	must(t, s.MoveLeader("t", 0, 1))
	s.expect("next")
}

func TestRecipeAcksAllLosesNothing(t *testing.T) {
	s := newStage(t, "2")
	s.followers(s.PauseReplication)
	wait := s.send(s.client(), "kept")
	s.awaitLogEnd(1)
	must(t, s.KillBroker(1))
	s.followers(s.ResumeReplication)
	must(t, wait())
	s.expect("kept")
}

// producerThatNeverRetries fails with ErrRecordRetries, not the broker's error, when the write may have been stored.
func (s stage) producerThatNeverRetries() *kgo.Client {
	return s.client(kgo.DisableIdempotentWrite(), kgo.RecordRetries(0), kgo.ProduceRequestTimeout(10*time.Minute))
}

func TestRecipeNotEnoughReplicasStoresNothing(t *testing.T) {
	s := newStage(t, "2")
	s.followers(s.StopBroker)
	s.expectError(s.send(s.producerThatNeverRetries(), "refused")(), kerr.NotEnoughReplicas)
	if end := s.partition().LogEndOffset; end != 0 {
		t.Fatalf("the log ends at %d", end)
	}
}

func TestRecipeAWaitingWriteTimesOutAndStays(t *testing.T) {
	s := newStage(t, "2")
	s.followers(s.PauseReplication)
	wait := s.send(s.producerThatNeverRetries(), "timed out")
	s.awaitLogEnd(1)
	must(t, s.AdvanceClock(10*time.Minute))
	s.expectError(wait(), kgo.ErrRecordRetries)
	if p := s.partition(); len(p.ISR) != 1 || p.HighWatermark != 0 {
		t.Fatalf("%+v", p)
	}
	s.followers(s.ResumeReplication)
	s.expect("timed out")
}

func TestRecipeNotEnoughReplicasAfterAppend(t *testing.T) {
	s := newStage(t, "2")
	addFault(t, s.Cluster, config.Fault{Action: "error-after", API: "Produce", Error: "NOT_ENOUGH_REPLICAS_AFTER_APPEND", Times: 1})
	s.expectError(s.send(s.producerThatNeverRetries(), "stored")(), kgo.ErrRecordRetries)
	s.expect("stored")
}

// loseTheOnlyCopy commits a on all brokers and b on broker 1 alone, has both read, and kills broker 1.
func (s stage) loseTheOnlyCopy(ctx context.Context) (consumer *kgo.Client) {
	producer, consumer := s.client(), s.client(kgo.ConsumeTopics("t"))
	must(s.t, s.send(producer, "a")())
	s.followers(s.PauseReplication)
	wait := s.send(producer, "b")
	s.awaitLogEnd(2)
	must(s.t, s.AdvanceClock(31*time.Second))
	must(s.t, wait())
	for read := 0; read < 2; {
		fetches := consumer.PollFetches(ctx)
		must(s.t, fetches.Err())
		read += fetches.NumRecords()
	}
	must(s.t, s.KillBroker(1))
	s.followers(s.ResumeReplication)
	if leader := s.partition().Leader; leader != -1 {
		s.t.Fatalf("broker %d leads without b", leader)
	}
	return consumer
}

func TestRecipeUncleanElection(t *testing.T) {
	s := newStage(t, "1")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	consumer := s.loseTheOnlyCopy(ctx)
	must(t, s.ElectLeader("t", 0, broker.ElectOptions{Unclean: true}))
	s.expect("a")
	err := consumer.PollFetches(ctx).Err()
	if loss, ok := errors.AsType[*kgo.ErrDataLoss](err); !ok || loss.ConsumedTo != 2 || loss.ResetTo != 1 {
		t.Fatalf("the consumer got %v", err)
	}
}

func TestRecipeWithoutUncleanElectionThePartitionWaits(t *testing.T) {
	s := newStage(t, "1")
	ctx, cancel := context.WithTimeout(t.Context(), patience)
	defer cancel()
	s.loseTheOnlyCopy(ctx)
	must(t, s.AdvanceClock(time.Hour))
	must(t, s.StartBroker(1, broker.StartOptions{}))
	s.expect("a", "b")
}
