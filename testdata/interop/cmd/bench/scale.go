//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// scale does each kind of work at one and at ten times a size, on new clusters.
func (b *bench) scale(ctx context.Context, target string) error {
	records := func(n int) (float64, error) {
		cost, err := b.load(ctx, target, n*recordSize, 16)
		return cost.produce + cost.fetch, err
	}
	onNewCluster := func(work func(context.Context, *cluster, int) error) func(int) (float64, error) {
		return func(n int) (float64, error) {
			c, err := b.launch(ctx, target, brokers)
			if err != nil {
				return 0, err
			}
			defer c.stop()
			if err := c.ready(ctx); err != nil {
				return 0, err
			}
			return c.spend(func() error { return work(ctx, c, n) })
		}
	}
	for _, kind := range []struct {
		name string
		size int
		cpu  func(int) (float64, error)
	}{
		{"records", 50_000, records},
		{"partitions", 10_000, onNewCluster(manyPartitions)},
		{"connections", 500, onNewCluster(manyConnections)},
		{"groups", 500, onNewCluster(manyGroups)},
	} {
		small, err := kind.cpu(kind.size)
		large, largeErr := kind.cpu(10 * kind.size)
		if err := errors.Join(err, largeErr); err != nil {
			return fmt.Errorf("%s: %w", kind.name, err)
		}
		b.table.add(fmt.Sprintf("CPU for %d %s, ms", kind.size, kind.name), target, small)
		b.table.add(fmt.Sprintf("CPU for %d %s, ms", 10*kind.size, kind.name), target, large)
		b.table.add(fmt.Sprintf("growth for ten times the %s", kind.name), target, large/small)
	}
	return nil
}

// manyPartitions creates topics of 1,000 partitions, and writes and reads one record in each.
func manyPartitions(ctx context.Context, c *cluster, n int) error {
	const each = 1000
	for i := range n / each {
		name := fmt.Sprint(topic, i)
		leaders, err := c.createTopic(ctx, name, each)
		if err != nil {
			return err
		}
		led := map[string][]int32{}
		for partition, leader := range leaders {
			led[leader] = append(led[leader], int32(partition))
		}
		for leader, partitions := range led {
			if err := writeAndRead(leader, name, partitions); err != nil {
				return err
			}
		}
	}
	return nil
}

func writeAndRead(leader, name string, partitions []int32) error {
	batch := newBatch(1, 100, -1)
	if err := produceError(askOnce[*kmsg.ProduceResponse](leader, produceRequest(name, batch, partitions...))); err != nil {
		return err
	}
	fetch := fetchRequest(name, partitions[0], 0, fetchSize)
	for _, partition := range partitions[1:] {
		fetch.Topics[0].Partitions = append(fetch.Topics[0].Partitions, fetchRequest(name, partition, 0, fetchSize).Topics[0].Partitions...)
	}
	resp, err := askOnce[*kmsg.FetchResponse](leader, fetch)
	return expectBytes(resp, err, len(batch)*len(partitions))
}

func expectBytes(resp *kmsg.FetchResponse, err error, want int) error {
	if err != nil {
		return err
	}
	n, err := fetchedBytes(resp)
	if err == nil && n != want {
		err = fmt.Errorf("fetched %d bytes, not %d", n, want)
	}
	return err
}

// manyConnections has every connection wait for each of ten records.
func manyConnections(ctx context.Context, c *cluster, n int) error {
	leaders, err := c.createTopic(ctx, topic, 1)
	if err != nil {
		return err
	}
	conns := make([]*conn, n)
	for i := range conns {
		conns[i], err = dial(leaders[0])
		if err != nil {
			return err
		}
		defer conns[i].close()
	}
	batch := newBatch(1, 100, -1)
	for offset := range int64(10) {
		fetch := fetchRequest(topic, 0, offset, fetchSize)
		for _, consumer := range conns {
			if _, err := consumer.Write(encode(fetch)); err != nil {
				return err
			}
		}
		if err := produceError(askOnce[*kmsg.ProduceResponse](leaders[0], produceRequest(topic, batch, 0))); err != nil {
			return err
		}
		for _, consumer := range conns {
			resp, err := receive[*kmsg.FetchResponse](consumer, fetch)
			if err := expectBytes(resp, err, len(batch)); err != nil {
				return err
			}
		}
	}
	return nil
}

// manyGroups has two members join each group, and the second commit an offset.
func manyGroups(ctx context.Context, c *cluster, n int) (err error) {
	if _, err := c.createTopic(ctx, topic, 4); err != nil {
		return err
	}
	conns := make([]*conn, len(c.addrs))
	for i, addr := range c.addrs {
		conns[i], err = dial(addr)
		if err != nil {
			return err
		}
		defer conns[i].close()
	}
	for i := range n {
		group := fmt.Sprint("group", i)
		found, err := ask[*kmsg.FindCoordinatorResponse](conns[0], &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorKey: group})
		if err := errors.Join(err, kerr.ErrorForCode(found.ErrorCode)); err != nil {
			return err
		}
		if err := joinAndCommit(conns[found.NodeID-1], group); err != nil {
			return err
		}
	}
	return nil
}

func joinAndCommit(c *conn, group string) error {
	commit := &kmsg.OffsetCommitRequest{Version: 9, Group: group, Topics: []kmsg.OffsetCommitRequestTopic{
		{Topic: topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{{Offset: 1}}},
	}}
	for _, member := range []string{"first", "second"} {
		joined, err := ask[*kmsg.ConsumerGroupHeartbeatResponse](c, &kmsg.ConsumerGroupHeartbeatRequest{
			Version: 1, Group: group, MemberID: member, RebalanceTimeoutMillis: 60_000,
			SubscribedTopicNames: []string{topic}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
		})
		if err := errors.Join(err, kerr.ErrorForCode(joined.ErrorCode)); err != nil {
			return err
		}
		commit.MemberID, commit.Generation = member, joined.MemberEpoch
	}
	committed, err := ask[*kmsg.OffsetCommitResponse](c, commit)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(committed.Topics[0].Partitions[0].ErrorCode)
}
