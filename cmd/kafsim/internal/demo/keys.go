package demo

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
)

func addPartitions(s *stage) []step {
	const topic = "accounts"
	homes := map[string]int32{}
	send := func(ctx context.Context, value string) error {
		client, err := s.client("accounts-service", kgo.DefaultProduceTopic(topic))
		if err != nil {
			return err
		}
		for _, key := range []string{"account-1", "account-2", "account-3", "account-4", "account-5", "account-6"} {
			r, err := client.ProduceSync(ctx, kgo.KeyStringRecord(key, value)).First()
			if err != nil {
				return err
			}
			if home, known := homes[key]; known && home != r.Partition {
				s.say("%s %q goes to partition %d, while its earlier record is in %d", key, value, r.Partition, home)
			} else {
				s.say("%s %q goes to partition %d", key, value, r.Partition)
			}
			homes[key] = r.Partition
		}
		return nil
	}
	grow := func(ctx context.Context, count int32) error {
		client, err := s.client("operator")
		if err != nil {
			return err
		}
		req := kmsg.NewPtrCreatePartitionsRequest()
		req.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: count}}
		resp, err := req.RequestWith(ctx, client)
		if err != nil {
			return err
		}
		return kerr.ErrorForCode(resp.Topics[0].ErrorCode)
	}
	return []step{
		{"Write six keys to three partitions", func(ctx context.Context) error {
			_, err := s.CreateTopic(config.TopicSpec{Name: topic, Partitions: 3})
			return errors.Join(err, send(ctx, "opened"))
		}},
		{"Grow the topic to five partitions, and write the same keys", func(ctx context.Context) error {
			return errors.Join(grow(ctx, 5), send(ctx, "closed"))
		}},
		s.auditStep(),
	}
}
