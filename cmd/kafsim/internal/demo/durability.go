package demo

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func lostAck(s *stage) []step {
	loseAnswer := func(topic, producer string, opts ...kgo.Opt) func(context.Context) error {
		return func(ctx context.Context) error {
			_, created := s.CreateTopic(config.TopicSpec{Name: topic})
			_, added := s.AddFault(config.Fault{Action: "drop-response", API: "Produce", Topic: topic, Times: 1})
			return errors.Join(created, added, s.produce(ctx, producer, topic, "charge $20", opts...), s.showLog(ctx, topic))
		}
	}
	return []step{
		{"The broker stores a record, its answer is lost, and the producer tries again", loseAnswer("payments", "plain-producer", kgo.DisableIdempotentWrite())},
		{"The same, with enable.idempotence=true", loseAnswer("safe-payments", "idempotent-producer")},
		s.auditStep(),
	}
}

func minISR(s *stage) []step {
	const topic = "orders"
	send := func(ctx context.Context, value string) error {
		return errors.Join(s.produce(ctx, "acks-all", topic, value, kgo.DisableIdempotentWrite(), kgo.RecordRetries(1)), s.showLog(ctx, topic))
	}
	return []step{
		{"A topic has three replicas and min.insync.replicas=2", func(ctx context.Context) error {
			_, err := s.CreateTopic(config.TopicSpec{Name: topic, Configs: map[string]string{"min.insync.replicas": "2"}})
			return errors.Join(err, send(ctx, "a"))
		}},
		{"Kill broker 3", func(ctx context.Context) error { return errors.Join(s.KillBroker(3), send(ctx, "b")) }},
		{"Kill broker 2 as well", func(ctx context.Context) error { return errors.Join(s.KillBroker(2), send(ctx, "c")) }},
		{"Try acks=1, which asks only the leader", func(ctx context.Context) error {
			return errors.Join(s.produce(ctx, "acks-1", topic, "d", kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck())), s.showLog(ctx, topic))
		}},
		{"Start broker 2 again", func(ctx context.Context) error {
			return errors.Join(s.StartBroker(2, broker.StartOptions{}), send(ctx, "e"))
		}},
	}
}

func uncleanElection(s *stage) []step {
	const topic = "ledger"
	send := func(ctx context.Context, value string) error {
		return errors.Join(s.produce(ctx, "bank", topic, value), s.showLog(ctx, topic))
	}
	var consumer *kgo.Client
	// read prints what the consumer sees, up to the record with this value.
	read := func(ctx context.Context, last string) error {
		for seen := false; !seen && ctx.Err() == nil; {
			fetches := consumer.PollFetches(ctx)
			if loss, ok := errors.AsType[*kgo.ErrDataLoss](fetches.Err()); ok {
				s.say("the consumer detects the truncation: it had read up to offset %d, and goes back to %d", loss.ConsumedTo, loss.ResetTo)
			}
			fetches.EachRecord(func(r *kgo.Record) {
				s.say("the consumer reads %q at offset %d", r.Value, r.Offset)
				seen = string(r.Value) == last
			})
		}
		return ctx.Err()
	}
	return []step{
		{"A topic has three replicas and min.insync.replicas=1", func(ctx context.Context) error {
			_, err := s.CreateTopic(config.TopicSpec{Name: topic})
			return errors.Join(err, send(ctx, "opening"))
		}},
		{"Kill brokers 2 and 3, and go on writing with acks=all", func(ctx context.Context) (err error) {
			consumer, err = s.client("auditor", kgo.ConsumeTopics(topic))
			if err != nil {
				return err
			}
			return errors.Join(s.KillBroker(2), s.KillBroker(3), send(ctx, "deposit"), read(ctx, "deposit"))
		}},
		{"Kill broker 1 and start broker 2, which lacks the deposit", func(ctx context.Context) error {
			return errors.Join(s.KillBroker(1), s.StartBroker(2, broker.StartOptions{}), s.showLog(ctx, topic))
		}},
		{"Hold an unclean election, and write again", func(ctx context.Context) error {
			return errors.Join(s.ElectLeader(topic, 0, broker.ElectOptions{Unclean: true}), send(ctx, "withdrawal"), read(ctx, "withdrawal"))
		}},
		s.auditStep(),
	}
}
