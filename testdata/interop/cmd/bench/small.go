//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// startAndIdle starts one broker several times, since one start is too short to trust.
func (b *bench) startAndIdle(ctx context.Context, target string) error {
	starts := 9
	if target == kafkaJVM {
		starts = 1
	}
	for i := range starts {
		c, err := b.launch(ctx, target, 1)
		if err != nil {
			return err
		}
		err = c.ready(ctx)
		if err == nil {
			b.table.add("start to first Metadata reply, ms", target, milliseconds(time.Since(c.launched)))
		}
		if err == nil && i == starts-1 {
			err = b.idle(c, target)
		}
		c.stop()
		if err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) idle(c *cluster, target string) error {
	const settle, watch = time.Second, 2 * time.Second
	time.Sleep(settle)
	cpu, err := c.spend(func() error { time.Sleep(watch); return nil })
	if err != nil {
		return err
	}
	memory, err := c.mebibytes("VmRSS")
	b.table.add("idle memory, MiB", target, memory)
	private, privateErr := c.mebibytes("RssAnon")
	b.table.add("idle memory without the program's own file, MiB", target, private)
	b.table.add("idle CPU, ms a second", target, cpu/watch.Seconds())
	return errors.Join(err, privateErr)
}

// latency times one record from the start of its Produce to the end of a Fetch that was waiting.
func (b *bench) latency(ctx context.Context, target string) error {
	const warmUp, samples = 1000, 2000
	c, err := b.launch(ctx, target, brokers)
	if err != nil {
		return err
	}
	defer c.stop()
	connect := func() (socket *conn, err error) {
		err = retry(ctx, func() error { socket, err = dial(c.addrs[0]); return err })
		return socket, err
	}
	if !c.raw {
		leaders, err := c.createTopic(ctx, topic, 1)
		if err != nil {
			return err
		}
		connect = func() (*conn, error) { return dialLeader(ctx, leaders[0], topic, 0) }
	}
	var conns [2]*conn
	for i := range conns {
		conns[i], err = connect()
		if err != nil {
			return err
		}
		defer conns[i].close()
	}
	produce := produceRequest(topic, newBatch(1, recordSize, -1), 0)
	var times []float64
	for offset := range int64(warmUp + samples) {
		took, err := c.oneRecord(conns[0], conns[1], produce, offset)
		if err != nil {
			return err
		}
		times = append(times, 1000*milliseconds(took))
	}
	b.table.add("one record, produce to waiting fetch, µs", target, median(times[warmUp:]))
	return nil
}

func (c *cluster) oneRecord(producer, consumer *conn, produce *kmsg.ProduceRequest, offset int64) (time.Duration, error) {
	fetch, frame := fetchRequest(topic, 0, offset, fetchSize), encode(produce)
	if _, err := consumer.Write(encode(fetch)); err != nil {
		return 0, err
	}
	time.Sleep(300 * time.Microsecond) // nothing shows that the fetch has begun to wait
	began := time.Now()
	if _, err := producer.Write(frame); err != nil {
		return 0, err
	}
	if c.raw {
		_, err := consumer.readFrame()
		took := time.Since(began)
		_, ackErr := producer.readFrame()
		return took, errors.Join(err, ackErr)
	}
	resp, err := receive[*kmsg.FetchResponse](consumer, fetch)
	took := time.Since(began)
	if n, refused := fetchedBytes(resp); err == nil && n == 0 {
		err = errors.Join(refused, errors.New("the fetch got no record"))
	}
	return took, errors.Join(err, produceError(receive[*kmsg.ProduceResponse](producer, produce)))
}

// wholeTest is what a typical integration test does, with franz-go and KIP-848.
func (b *bench) wholeTest(ctx context.Context, target string) error {
	c, err := b.launch(ctx, target, 1)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_, err = c.createTopic(ctx, topic, 4)
	if err == nil {
		err = b.splitAndConsume(ctx, target, c.addrs)
	}
	c.stop()
	if err == nil {
		b.table.add("a whole test, ms", target, milliseconds(time.Since(c.launched)))
	}
	return err
}

func (b *bench) splitAndConsume(ctx context.Context, target string, addrs []string) error {
	const records = 1000
	var clients [2]*kgo.Client
	var owned [2]atomic.Int32
	began := time.Now()
	for i := range clients {
		count := func(sign int32) func(context.Context, *kgo.Client, map[string][]int32) {
			return func(_ context.Context, _ *kgo.Client, moved map[string][]int32) {
				owned[i].Add(sign * int32(len(moved[topic])))
			}
		}
		client, err := kgo.NewClient(kgo.SeedBrokers(addrs...), kgo.DefaultProduceTopic(topic),
			kgo.ConsumerGroup("group"), kgo.ConsumeTopics(topic), kgo.ServerSideBalancer(),
			kgo.OnPartitionsAssigned(count(1)), kgo.OnPartitionsRevoked(count(-1)))
		if err != nil {
			return err
		}
		defer client.Close()
		clients[i] = client
	}
	err := retry(ctx, func() error {
		if a, b := owned[0].Load(), owned[1].Load(); a != 2 || b != 2 {
			return fmt.Errorf("the consumers own %d and %d partitions", a, b)
		}
		return nil
	})
	if err != nil {
		return err
	}
	b.table.add("two consumers start and split a topic, ms", target, milliseconds(time.Since(began)))
	var batch []*kgo.Record
	for i := range records {
		batch = append(batch, &kgo.Record{Key: fmt.Append(nil, i), Value: make([]byte, 100)})
	}
	if err := clients[0].ProduceSync(ctx, batch...).FirstErr(); err != nil {
		return err
	}
	return consume(ctx, clients[:], records)
}

func consume(ctx context.Context, clients []*kgo.Client, records int64) error {
	ctx, done := context.WithCancel(ctx)
	defer done()
	var consumed atomic.Int64
	return together(clients, func(client *kgo.Client) error {
		for consumed.Load() < records {
			fetches := client.PollFetches(ctx)
			if consumed.Add(int64(fetches.NumRecords())) < records && fetches.Err() != nil {
				return fetches.Err()
			}
		}
		done()
		return nil
	})
}
