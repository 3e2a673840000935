//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const topic = "bench"

// conn sends encoded requests, with no client library's work in between.
type conn struct {
	net.Conn
	in    *bufio.Reader
	frame []byte
}

func dial(addr string) (*conn, error) {
	socket, err := net.Dial("tcp", addr)
	if err != nil {
		return nil, err
	}
	return &conn{Conn: socket, in: bufio.NewReader(socket)}, socket.SetDeadline(time.Now().Add(patience))
}

func (c *conn) close() { _ = c.Close() }

func encode(req kmsg.Request) []byte {
	return kmsg.NewRequestFormatter(kmsg.FormatterClientID("bench")).AppendRequest(nil, req, 1)
}

// readFrame returns the next reply, which is valid until the one after it.
func (c *conn) readFrame() ([]byte, error) {
	var size [4]byte
	if _, err := io.ReadFull(c.in, size[:]); err != nil {
		return nil, err
	}
	n := int(binary.BigEndian.Uint32(size[:]))
	c.frame = slices.Grow(c.frame[:0], n)[:n]
	_, err := io.ReadFull(c.in, c.frame)
	return c.frame, err
}

// receive reads the reply to a request of a flexible version.
func receive[R kmsg.Response](c *conn, req kmsg.Request) (R, error) {
	const headerSize = 5
	resp := req.ResponseKind().(R)
	frame, err := c.readFrame()
	if err != nil {
		return resp, err
	}
	return resp, resp.ReadFrom(frame[min(headerSize, len(frame)):])
}

// ask returns an empty reply with its error, so that callers can check both at once.
func ask[R kmsg.Response](c *conn, req kmsg.Request) (R, error) {
	if _, err := c.Write(encode(req)); err != nil {
		return req.ResponseKind().(R), err
	}
	return receive[R](c, req)
}

func askOnce[R kmsg.Response](addr string, req kmsg.Request) (R, error) {
	c, err := dial(addr)
	if err != nil {
		return req.ResponseKind().(R), err
	}
	defer c.close()
	return ask[R](c, req)
}

// ready asks each broker, because Kafka can list one that does not listen yet.
func (c *cluster) ready(ctx context.Context) error {
	for _, addr := range c.addrs {
		if err := c.awaitBroker(ctx, addr); err != nil {
			return err
		}
	}
	return nil
}

// awaitBroker waits until one broker's Metadata lists them all.
func (c *cluster) awaitBroker(ctx context.Context, addr string) error {
	return retry(ctx, func() error {
		resp, err := askOnce[*kmsg.MetadataResponse](addr, &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{}})
		if err != nil {
			return err
		}
		if len(resp.Brokers) < len(c.addrs) {
			return fmt.Errorf("only %d brokers are up", len(resp.Brokers))
		}
		for _, b := range resp.Brokers {
			if b.NodeID == resp.ControllerID {
				c.controller = net.JoinHostPort(b.Host, fmt.Sprint(b.Port))
			}
		}
		return nil
	})
}

// createTopic makes a topic with a replica on every broker, and returns its partitions' leaders once they serve.
func (c *cluster) createTopic(ctx context.Context, name string, partitions int32) (leaders []string, err error) {
	if err := c.ready(ctx); err != nil {
		return nil, err
	}
	created, err := askOnce[*kmsg.CreateTopicsResponse](c.controller, &kmsg.CreateTopicsRequest{
		Version: 7, TimeoutMillis: 60_000,
		Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: partitions, ReplicationFactor: int16(len(c.addrs))}},
	})
	if err != nil {
		return nil, err
	}
	if err := kerr.ErrorForCode(created.Topics[0].ErrorCode); err != nil {
		return nil, err
	}
	err = retry(ctx, func() (err error) {
		leaders, err = c.leaders(name)
		return err
	})
	return leaders, err
}

func (c *cluster) leaders(name string) ([]string, error) {
	resp, err := askOnce[*kmsg.MetadataResponse](c.addrs[0], &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: &name}}})
	if err != nil {
		return nil, err
	}
	addrs := map[int32]string{}
	for _, b := range resp.Brokers {
		addrs[b.NodeID] = net.JoinHostPort(b.Host, fmt.Sprint(b.Port))
	}
	leaders := make([]string, len(resp.Topics[0].Partitions))
	for _, p := range resp.Topics[0].Partitions {
		leaders[p.Partition] = addrs[p.Leader]
		if leaders[p.Partition] == "" {
			return nil, errors.New("a partition has no leader")
		}
	}
	return leaders, kerr.ErrorForCode(resp.Topics[0].ErrorCode)
}

// dialLeader connects once the broker knows that it leads the partition.
func dialLeader(ctx context.Context, addr, name string, partition int32) (*conn, error) {
	c, err := dial(addr)
	if err != nil {
		return nil, err
	}
	return c, retry(ctx, func() error {
		req := fetchRequest(name, partition, 0, 1)
		req.MaxWaitMillis = 0
		resp, err := ask[*kmsg.FetchResponse](c, req)
		if err == nil {
			_, err = fetchedBytes(resp)
		}
		return err
	})
}

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// newBatch returns count records of size random bytes each. A producer id of -1 means none.
func newBatch(count, size int, producerID int64) []byte {
	now := time.Now().UnixMilli()
	batch := kmsg.RecordBatch{
		Magic: 2, FirstTimestamp: now, MaxTimestamp: now, NumRecords: int32(count), LastOffsetDelta: int32(count - 1),
		ProducerID: producerID, ProducerEpoch: int16(min(producerID, 0)),
	}
	random := rand.NewChaCha8([32]byte{})
	for i := range count {
		record := kmsg.Record{OffsetDelta: int32(i), Value: make([]byte, size)}
		_, _ = random.Read(record.Value)
		record.Length = int32(len(record.AppendTo(nil)) - 1)
		batch.Records = record.AppendTo(batch.Records)
	}
	batch.Length = int32(len(batch.AppendTo(nil)) - 12)
	data := batch.AppendTo(nil)
	setSequence(data, int32(min(producerID, 0)))
	return data
}

func setSequence(batch []byte, sequence int32) {
	const atCRC, atAttributes, atSequence = 17, 21, 53
	binary.BigEndian.PutUint32(batch[atSequence:], uint32(sequence))
	binary.BigEndian.PutUint32(batch[atCRC:], crc32.Checksum(batch[atAttributes:], castagnoli))
}

func produceRequest(name string, batch []byte, partitions ...int32) *kmsg.ProduceRequest {
	t := kmsg.ProduceRequestTopic{Topic: name}
	for _, partition := range partitions {
		t.Partitions = append(t.Partitions, kmsg.ProduceRequestTopicPartition{Partition: partition, Records: batch})
	}
	return &kmsg.ProduceRequest{Version: 11, Acks: -1, TimeoutMillis: 60_000, Topics: []kmsg.ProduceRequestTopic{t}}
}

func produceError(resp *kmsg.ProduceResponse, err error) error {
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			err = errors.Join(err, kerr.ErrorForCode(p.ErrorCode))
		}
	}
	return err
}

func fetchRequest(name string, partition int32, offset int64, maxBytes int) *kmsg.FetchRequest {
	p := kmsg.NewFetchRequestTopicPartition()
	p.Partition, p.FetchOffset, p.PartitionMaxBytes = partition, offset, int32(maxBytes)
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.MinBytes, req.MaxWaitMillis = 12, 1, 120_000
	req.Topics = []kmsg.FetchRequestTopic{{Topic: name, Partitions: []kmsg.FetchRequestTopicPartition{p}}}
	return req
}

func fetchedBytes(resp *kmsg.FetchResponse) (n int, err error) {
	err = kerr.ErrorForCode(resp.ErrorCode)
	for _, t := range resp.Topics {
		for _, p := range t.Partitions {
			n, err = n+len(p.RecordBatches), errors.Join(err, kerr.ErrorForCode(p.ErrorCode))
		}
	}
	return n, err
}
