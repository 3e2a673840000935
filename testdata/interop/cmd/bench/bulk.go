//go:build linux

package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	brokers    = 3
	inFlight   = 5
	recordSize = 1 << 10
	fetchSize  = 1 << 20
)

// The sizes of a batch, in records of 1 KiB.
const smallBatch, largeBatch = 16, 500

func (b *bench) bulk(ctx context.Context, target string) error {
	if target == warmJVM {
		return b.warmBulk(ctx)
	}
	for _, kibibytes := range []int{smallBatch, largeBatch} {
		cost, err := b.load(ctx, target, b.mebibytes<<20, kibibytes)
		if err != nil {
			return err
		}
		b.addLoad(target, kibibytes, cost)
	}
	return nil
}

// warmBulk measures one Kafka cluster, after the same kind of load has had its code compiled.
func (b *bench) warmBulk(ctx context.Context) error {
	c, err := b.launch(ctx, warmJVM, brokers)
	if err != nil {
		return err
	}
	defer c.stop()
	for i, pass := range []struct {
		mebibytes, kibibytes int
		measured             bool
	}{
		{b.warmUp / 8, largeBatch, false},
		{b.warmUp - b.warmUp/8, smallBatch, false},
		{b.mebibytes, smallBatch, true},
		{b.mebibytes, largeBatch, true},
	} {
		cost, err := c.load(ctx, fmt.Sprint(topic, i), pass.mebibytes<<20, pass.kibibytes)
		if err != nil {
			return err
		}
		if pass.measured {
			b.addLoad(warmJVM, pass.kibibytes, cost)
		}
	}
	return nil
}

func (b *bench) addLoad(target string, kibibytes int, cost loadCost) {
	b.table.add(fmt.Sprintf("produce CPU, %d KiB batches, ms", kibibytes), target, cost.produce)
	b.table.add(fmt.Sprintf("fetch CPU, %d KiB batches, ms", kibibytes), target, cost.fetch)
	if !isKafka(target) { // its data is in files
		b.table.add(fmt.Sprintf("peak memory over stored bytes, %d KiB batches", kibibytes), target, cost.memory)
	}
}

type loadCost struct{ produce, fetch, memory float64 }

// A stream is one partition's share of the load, on a connection of its own.
type stream struct {
	*conn
	topic            string
	partition        int32
	batch            []byte
	records, batches int // in a batch; in all
	raw              bool
}

// load measures a new cluster.
func (b *bench) load(ctx context.Context, target string, total, recordsPerBatch int) (cost loadCost, err error) {
	c, err := b.launch(ctx, target, brokers)
	if err != nil {
		return cost, err
	}
	defer c.stop()
	return c.load(ctx, topic, total, recordsPerBatch)
}

// load writes total bytes to a new topic, as idempotent producers do, and reads them back.
func (c *cluster) load(ctx context.Context, name string, total, recordsPerBatch int) (cost loadCost, err error) {
	leaders := c.addrs
	if !c.raw {
		leaders, err = c.createTopic(ctx, name, brokers)
		if err != nil {
			return cost, err
		}
	}
	var streams []*stream
	for i, leader := range leaders {
		s := &stream{topic: name, partition: int32(i), records: recordsPerBatch, batches: total / recordSize / recordsPerBatch / brokers, raw: c.raw}
		if err := s.open(ctx, leader); err != nil {
			return cost, err
		}
		defer s.close()
		streams = append(streams, s)
	}
	cost.produce, err = c.spend(func() error { return together(streams, (*stream).produce) })
	if err != nil {
		return cost, err
	}
	cost.fetch, err = c.spend(func() error { return together(streams, (*stream).fetch) })
	if err != nil {
		return cost, err
	}
	peak, err := c.mebibytes("VmHWM")
	cost.memory = peak * (1 << 20) / float64(brokers*streams[0].batches*len(streams[0].batch))
	return cost, err
}

func together[T any](items []T, work func(T) error) error {
	errs := make([]error, len(items))
	var wg sync.WaitGroup
	for i, item := range items {
		wg.Go(func() { errs[i] = work(item) })
	}
	wg.Wait()
	return errors.Join(errs...)
}

func (s *stream) open(ctx context.Context, addr string) (err error) {
	if s.raw {
		s.batch = newBatch(s.records, recordSize, 0)
		return retry(ctx, func() error { s.conn, err = dial(addr); return err })
	}
	s.conn, err = dialLeader(ctx, addr, s.topic, s.partition)
	if err != nil {
		return err
	}
	return retry(ctx, func() error {
		resp, err := ask[*kmsg.InitProducerIDResponse](s.conn, &kmsg.InitProducerIDRequest{Version: 4, ProducerID: -1, ProducerEpoch: -1})
		s.batch = newBatch(s.records, recordSize, resp.ProducerID)
		return errors.Join(err, kerr.ErrorForCode(resp.ErrorCode))
	})
}

// pipeline keeps five of count requests in flight.
func (s *stream) pipeline(count int, request func(i int) []byte, reply func() error) error {
	for i := range count + inFlight {
		if i >= inFlight {
			if err := reply(); err != nil {
				return err
			}
		}
		if i < count {
			if _, err := s.Write(request(i)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *stream) produce() error {
	req := produceRequest(s.topic, s.batch, s.partition)
	frame := encode(req)
	batch := frame[bytes.Index(frame, s.batch):][:len(s.batch)]
	request := func(i int) []byte {
		setSequence(batch, int32(i*s.records))
		return frame
	}
	return s.pipeline(s.batches, request, func() error {
		if s.raw {
			_, err := s.readFrame()
			return err
		}
		return produceError(receive[*kmsg.ProduceResponse](s.conn, req))
	})
}

// fetch asks for whole batches, so that each request's offset is known in advance.
func (s *stream) fetch() error {
	each := fetchSize / len(encode(produceRequest(s.topic, s.batch, s.partition)))
	request := func(i int) *kmsg.FetchRequest {
		return fetchRequest(s.topic, s.partition, int64(i*each*s.records), each*len(s.batch))
	}
	got, want := 0, s.batches*len(s.batch)
	err := s.pipeline((s.batches+each-1)/each, func(i int) []byte { return encode(request(i)) }, func() error {
		if s.raw {
			frame, err := s.readFrame()
			got += len(frame)
			return err
		}
		resp, err := receive[*kmsg.FetchResponse](s.conn, request(0))
		n, refused := fetchedBytes(resp)
		got += n
		return errors.Join(err, refused)
	})
	if err == nil && got < want {
		err = fmt.Errorf("read back %d of %d bytes", got, want)
	}
	return err
}
