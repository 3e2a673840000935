// Package demo holds the stories of "kafsim demo". Each drives real clients against
// a real cluster of three brokers, and prints what it finds there: no result is scripted.
package demo

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
)

// Brokers is the size of the cluster that every story needs.
const Brokers = 3

// stepTimeout ends a step that is stuck.
const stepTimeout = time.Minute

// Story is one demonstration.
type Story struct {
	Name, Summary string
	steps         func(*stage) []step
}

// A step says what it is about to do, does it, and prints what happened.
type step struct {
	title string
	do    func(context.Context) error
}

// Stories returns all stories.
func Stories() []Story {
	return []Story{
		{"explore", "the explorer finds two mistakes in an application whose test passes", exploreShop},
		{"lost-ack", "a lost answer stores a record twice, unless the producer is idempotent", lostAck},
		{"min-isr", "what min.insync.replicas does as brokers die", minISR},
		{"unclean-election", "a stale replica takes over, and committed records are gone", uncleanElection},
		{"rebalance", "eager, cooperative and KIP-848 rebalances side by side", rebalance},
		{"static-membership", "a restart with and without group.instance.id", staticMembership},
		{"queue", "a share group: a lock that expires, and a job that reaches the delivery limit", queue},
		{"add-partitions", "adding partitions moves keys", addPartitions},
	}
}

// Run tells the story on a new cluster. It calls pause before each step, and after the last.
func (story Story) Run(ctx context.Context, cluster *broker.Cluster, out io.Writer, pause func() error) error {
	s := &stage{Cluster: cluster, out: out}
	defer s.closeClients()
	for i, step := range story.steps(s) {
		if err := pause(); err != nil {
			return err
		}
		if _, err := fmt.Fprintf(out, "\n%d. %s\n", i+1, step.title); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, stepTimeout)
		err := step.do(ctx)
		cancel()
		if err != nil {
			return fmt.Errorf("step %d of %s: %w", i+1, story.Name, err)
		}
	}
	return pause()
}

// stage is a story's cluster, clients and output.
type stage struct {
	*broker.Cluster
	out     io.Writer
	clients []*kgo.Client
}

func (s *stage) say(format string, args ...any) {
	_, _ = fmt.Fprintf(s.out, "   "+format+"\n", args...) // the next title reports a broken output
}

// client starts a franz-go client that retries promptly.
func (s *stage) client(name string, opts ...kgo.Opt) (*kgo.Client, error) {
	client, err := kgo.NewClient(append([]kgo.Opt{
		kgo.SeedBrokers(s.Addrs()...), kgo.ClientID(name), kgo.MetadataMinAge(10 * time.Millisecond), kgo.FetchMaxWait(50 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }), kgo.AlwaysRetryEOF(),
	}, opts...)...)
	if err == nil {
		s.clients = append(s.clients, client)
	}
	return client, err
}

func (s *stage) closeClients() {
	for _, client := range s.clients {
		client.Close()
	}
}

// produce sends one value with a new client, and prints the answer, which may be a refusal.
func (s *stage) produce(ctx context.Context, name, topic, value string, opts ...kgo.Opt) error {
	client, err := s.client(name, opts...)
	if err != nil {
		return err
	}
	if record, err := client.ProduceSync(ctx, &kgo.Record{Topic: topic, Value: []byte(value)}).First(); err != nil {
		reason, _, _ := strings.Cut(errorAtRoot(err).Error(), ":")
		s.say("%s sends %q and is refused: %s", name, value, reason)
	} else {
		s.say("%s sends %q and is told: stored at offset %d", name, value, record.Offset)
	}
	return ctx.Err()
}

func errorAtRoot(err error) error {
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return err
}

// showLog prints the state of a topic's first partition, and what a consumer can read of it.
func (s *stage) showLog(ctx context.Context, topic string) error {
	t, err := s.Topic(topic)
	if err != nil {
		return err
	}
	p := t.Partitions[0]
	if p.Leader < 0 {
		s.say("%s has no leader", topic)
		return nil
	}
	page, err := s.Consume(ctx, topic, broker.ConsumeOptions{})
	var values []string
	for _, r := range page.Records {
		values = append(values, fmt.Sprintf("%d:%q", r.Offset, r.Value))
	}
	s.say("%s: leader %d, ISR %v, log end %d; consumers can read [%s]", topic, p.Leader, p.ISR, p.LogEndOffset, strings.Join(values, " "))
	return err
}

func (s *stage) auditStep() step {
	return step{"Ask the audit what went wrong", func(context.Context) error {
		audit, err := s.Audit(broker.AuditOptions{})
		for _, f := range append(audit.Findings, audit.Notices...) {
			s.say("%s: %s", f.Rule, f.Message)
			s.say("Fix: %s", f.Fix)
		}
		return err
	}}
}
