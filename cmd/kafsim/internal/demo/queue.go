package demo

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

const queueTopic, queueGroup = "jobs", "workers"

// A worker is a member of the share group that takes two records at a time, and none ahead of a poll.
type worker struct {
	*stage
	name   string
	client *kgo.Client
}

// take polls until the worker is given records.
func (w *worker) take(ctx context.Context) ([]*kgo.Record, error) {
	var records []*kgo.Record
	for len(records) == 0 && ctx.Err() == nil {
		records = w.client.PollRecords(ctx, 2).Records()
	}
	var given []string
	for _, r := range records {
		given = append(given, fmt.Sprintf("%s (delivery %d)", r.Value, r.DeliveryCount()))
	}
	w.say("%s is given %s", w.name, strings.Join(given, ", "))
	return records, ctx.Err()
}

// work takes records, and answers each with one status.
func (w *worker) work(ctx context.Context, status kgo.AckStatus) (int, error) {
	records, err := w.take(ctx)
	w.client.MarkAcks(status, records...)
	return len(records), errors.Join(err, w.client.FlushAcks(ctx))
}

// startAtEarliest keeps the group from skipping what is sent before its first fetch.
func (s *stage) startAtEarliest(ctx context.Context) error {
	client, err := s.client("operator")
	if err != nil {
		return err
	}
	req := &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: queueGroup,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "share.auto.offset.reset", Value: new("earliest")}},
	}}}
	resp, err := req.RequestWith(ctx, client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(resp.Resources[0].ErrorCode)
}

func queue(s *stage) []step {
	ann, bob := &worker{stage: s, name: "ann"}, &worker{stage: s, name: "bob"}
	join := func(ctx context.Context, w *worker, members int) (err error) {
		w.client, err = s.client(w.name, kgo.ShareGroup(queueGroup), kgo.ConsumeTopics(queueTopic), kgo.ShareMaxRecords(2), kgo.ShareMaxRecordsStrict())
		if err == nil {
			_, err = s.WaitGroup(ctx, queueGroup, broker.WaitOptions{Members: &members})
		}
		return err
	}
	send := func(ctx context.Context, jobs ...string) error {
		client, err := s.client("dispatcher", kgo.DefaultProduceTopic(queueTopic))
		if err != nil {
			return err
		}
		var records []*kgo.Record
		for _, job := range jobs {
			records = append(records, kgo.StringRecord(job))
		}
		return client.ProduceSync(ctx, records...).FirstErr()
	}
	show := func(ctx context.Context, lag int64) error {
		g, err := s.WaitGroup(ctx, queueGroup, broker.WaitOptions{Lag: &lag})
		for _, p := range g.Partitions {
			s.say("%s-%d is assigned to %d; start offset %d, locked %d, lag %d", p.Topic, p.Partition, len(p.Members), p.Committed, p.Acquired, p.Lag)
		}
		return err
	}
	return []step{
		{"Ann joins a share group on a topic with one partition, takes two jobs and acknowledges neither", func(ctx context.Context) error {
			_, err := s.CreateTopic(config.TopicSpec{Name: queueTopic, Partitions: 1})
			if err := errors.Join(err, s.startAtEarliest(ctx), join(ctx, ann, 1), send(ctx, "job-1", "job-2")); err != nil {
				return err
			}
			_, err = ann.take(ctx)
			return errors.Join(err, show(ctx, 2))
		}},
		{"Bob joins, and shares the partition with her", func(ctx context.Context) error {
			return errors.Join(join(ctx, bob, 2), show(ctx, 2))
		}},
		{"The clock jumps past her locks of 30 s, and Bob does her jobs", func(ctx context.Context) error {
			err := s.AdvanceClock(30 * time.Second)
			for done, n := 0, 0; done < 2 && err == nil; done += n {
				n, err = bob.work(ctx, kgo.AckAccept)
			}
			return errors.Join(err, show(ctx, 0))
		}},
		{"Bob fails at a job and releases it each time, until the delivery limit archives it", func(ctx context.Context) error {
			const deliveryLimit = 5
			err := send(ctx, "job-3")
			for i := 0; i < deliveryLimit && err == nil; i++ {
				_, err = bob.work(ctx, kgo.AckRelease)
			}
			return errors.Join(err, show(ctx, 0))
		}},
		s.auditStep(),
	}
}
