package driver

import (
	"errors"
	"slices"
	"testing"

	"github.com/kafsim/kafsim/testdata/interop/clients/job"
	"github.com/kafsim/kafsim/testdata/interop/maven"
)

// Producer is a job that sends records. It asks for acks=all unless Spec.Config says otherwise.
type Producer struct {
	*Job
	sent int
}

// Producer starts a producer to spec.Topic.
func (c *Client) Producer(t testing.TB, spec job.Spec) *Producer {
	t.Helper()
	return &Producer{Job: c.Start(t, job.Producer, spec)}
}

// Begin hands records to the client. The function that it returns waits for their Delivered
// events and gives them in the records' order.
func (p *Producer) Begin(records ...job.Record) func() []job.Event {
	first := p.sent
	p.sent += len(records)
	records = slices.Clone(records)
	for i := range records {
		records[i].ID = first + i
	}
	p.command(job.Command{Op: job.Send, Records: records})
	return func() []job.Event {
		p.t.Helper()
		results, missing := make([]job.Event, len(records)), len(records)
		p.Until("its delivery reports", func(event job.Event) bool {
			if i := event.ID - first; event.Type == job.Delivered && i >= 0 && i < len(records) {
				results[i] = event
				missing--
			}
			return missing == 0
		})
		return results
	}
}

// Send sends records and returns each one's outcome.
func (p *Producer) Send(records ...job.Record) []job.Event {
	p.t.Helper()
	return p.Begin(records...)()
}

// MustSend is Send, and fails the test unless every record is acknowledged.
func (p *Producer) MustSend(records ...job.Record) []job.Event {
	p.t.Helper()
	results := p.Send(records...)
	for i, result := range results {
		if result.Error != "" {
			p.t.Fatalf("%s could not send record %q: %s", p, records[i].Key, result.Error)
		}
	}
	return results
}

// Consumer is a job that reads in a group.
type Consumer struct{ *Job }

// Consumer starts a consumer of spec.Topic in spec.Group.
func (c *Client) Consumer(t testing.TB, spec job.Spec) *Consumer {
	t.Helper()
	return &Consumer{c.Start(t, job.Consumer, spec)}
}

// Stall makes the consumer stop polling after its next records, and report job.Stalled.
func (c *Consumer) Stall() { c.command(job.Command{Op: job.Stall}) }

// Resume ends a stall: the consumer tries to commit, then polls again.
func (c *Consumer) Resume() { c.command(job.Command{Op: job.Resume}) }

// Owned returns, in order, the partitions that the job's rebalance listener was given and still has.
// The Java client, Spring, confluent-kafka and franz-go report their listener's calls.
func (j *Job) Owned() []int32 {
	var owned []int32
	for _, event := range j.Events(job.Assigned, job.Revoked, job.Lost) {
		owned = slices.DeleteFunc(owned, func(p int32) bool { return slices.Contains(event.Partitions, p) })
		if event.Type == job.Assigned {
			owned = append(owned, event.Partitions...)
		}
	}
	slices.Sort(owned)
	return owned
}

// Admin makes one administrative call with a new client.
func (c *Client) Admin(t testing.TB, call job.Call, spec job.Spec) (map[string]string, error) {
	t.Helper()
	spec.Call = call
	done := c.Start(t, job.Admin, spec).Done()
	return done.Values, doneError(done)
}

// Tools runs Kafka's command-line tools.
type Tools struct {
	t      testing.TB
	client *Client
}

// NewTools gives a test a JVM of its own, since some tools leave a client running for their exit to end.
func NewTools(t testing.TB) *Tools {
	jvm := java("tools", withLogging(
		"org.apache.kafka:kafka-tools:"+maven.KafkaVersion, "org.apache.kafka:kafka_2.13:"+maven.KafkaVersion)...)
	t.Cleanup(jvm.close)
	return &Tools{t, &Client{Name: "kafka-tools", Version: maven.KafkaVersion, program: jvm}}
}

// Run runs the tool with that main class. It returns what the tool printed, and an error if its
// exit status was not 0.
func (tools *Tools) Run(input, class string, args ...string) (string, error) {
	tools.t.Helper()
	done := tools.client.Start(tools.t, job.Tool, job.Spec{Input: input, Args: append([]string{class}, args...)}).Done()
	return done.Value, doneError(done)
}

func doneError(done job.Event) error {
	if done.Error == "" {
		return nil
	}
	return errors.New(done.Error)
}
