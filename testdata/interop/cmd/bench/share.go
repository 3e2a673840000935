//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	shareGroup   = "queue"
	shareMembers = 3
	shareBatch   = 16 // records
)

// shareConsumption has franz-go's share consumers, with their defaults, accept every record of a topic.
func (b *bench) shareConsumption(ctx context.Context, target string) error {
	c, err := b.launch(ctx, target, brokers)
	if err != nil {
		return err
	}
	defer c.stop()
	batches := b.mebibytes << 20 / recordSize / shareBatch / brokers
	if err := fillQueue(ctx, c, batches); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	var wait time.Duration
	cpu, err := c.spend(func() (err error) {
		wait, err = drainQueue(ctx, c, brokers*batches*shareBatch)
		return err
	})
	if err == nil {
		b.table.add("share consumption CPU, ms", target, cpu)
		b.table.add("a new share group's first records, ms", target, milliseconds(wait))
	}
	return err
}

func fillQueue(ctx context.Context, c *cluster, batches int) error {
	leaders, err := c.createTopic(ctx, topic, brokers)
	if err != nil {
		return err
	}
	for i, leader := range leaders {
		s := &stream{topic: topic, partition: int32(i), records: shareBatch, batches: batches}
		if err := s.open(ctx, leader); err != nil {
			return err
		}
		err := s.produce()
		s.close()
		if err != nil {
			return err
		}
	}
	altered, err := askOnce[*kmsg.IncrementalAlterConfigsResponse](c.controller, &kmsg.IncrementalAlterConfigsRequest{Version: 1, Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: shareGroup,
		Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "share.auto.offset.reset", Value: new("earliest")}},
	}}})
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(altered.Resources[0].ErrorCode)
}

// drainQueue returns how long the first records took. Each record must come once.
func drainQueue(ctx context.Context, c *cluster, records int) (wait time.Duration, err error) {
	began, polled := time.Now(), make(chan kgo.Fetches)
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	for range shareMembers {
		client, err := kgo.NewClient(kgo.SeedBrokers(c.addrs...), kgo.ShareGroup(shareGroup), kgo.ConsumeTopics(topic))
		if err != nil {
			return 0, err
		}
		defer client.Close()
		go func() {
			for ctx.Err() == nil {
				select {
				case polled <- client.PollFetches(ctx): // the next poll accepts them
				case <-ctx.Done():
				}
			}
		}()
	}
	defer stop() // before the clients close
	for records > 0 && err == nil {
		select {
		case <-ctx.Done():
			return 0, fmt.Errorf("%d records never came: %w", records, ctx.Err())
		case fetches := <-polled:
			err = fetches.Err()
			fetches.EachRecord(func(r *kgo.Record) {
				records--
				if r.DeliveryCount() > 1 {
					err = errors.New("a record came twice")
				}
			})
			if wait == 0 && fetches.NumRecords() > 0 {
				wait = time.Since(began)
			}
		}
	}
	return wait, err
}
