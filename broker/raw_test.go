package broker_test

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"io"
	"net"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// patience bounds every wait, so that a broken test fails and does not hang.
const patience = time.Minute

func startCluster(t testing.TB, opts config.Options) *broker.Cluster {
	t.Helper()
	c, err := broker.Start(opts)
	must(t, err)
	t.Cleanup(func() {
		c.Close()
		for _, e := range eventsOf(t, c, broker.EventOptions{}) {
			if !slices.Contains(broker.EventKinds(), e.Kind) {
				t.Errorf("EventKinds lacks %q", e.Kind)
			}
		}
	})
	return c
}

func eventsOf(t testing.TB, c *broker.Cluster, opts broker.EventOptions) []broker.Event {
	t.Helper()
	events, err := c.Events(context.Background(), opts)
	must(t, err)
	return slices.Collect(events)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// eventually waits until a condition holds.
func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	tick := time.NewTicker(time.Millisecond)
	defer tick.Stop()
	for deadline := time.Now().Add(patience); !holds(); <-tick.C {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func partitionOf(t testing.TB, c *broker.Cluster, topic string, index int) broker.Partition {
	t.Helper()
	described, err := c.Topic(topic)
	must(t, err)
	return described.Partitions[index]
}

// rawConn sends requests exactly as given, with no retries.
type rawConn struct {
	net.Conn
	t testing.TB
}

func dialBroker(t testing.TB, c *broker.Cluster, id int32) rawConn {
	t.Helper()
	conn, err := net.Dial("tcp", c.Addrs()[id-1])
	must(t, err)
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	t.Cleanup(func() { _ = conn.Close() })
	return rawConn{conn, t}
}

func (c rawConn) send(req kmsg.Request) {
	c.t.Helper()
	_, err := c.Write(kmsg.NewRequestFormatter(kmsg.FormatterClientID("raw")).AppendRequest(nil, req, 1))
	must(c.t, err)
}

func (c rawConn) receive(req kmsg.Request) kmsg.Response {
	c.t.Helper()
	var size int32
	must(c.t, binary.Read(c, binary.BigEndian, &size))
	frame := make([]byte, size)
	_, err := io.ReadFull(c, frame)
	must(c.t, err)
	resp, body := req.ResponseKind(), frame[4:]
	if resp.IsFlexible() && req.Key() != kmsg.ApiVersions.Int16() {
		body = body[1:]
	}
	must(c.t, resp.ReadFrom(body))
	return resp
}

func (c rawConn) ask(req kmsg.Request) kmsg.Response {
	c.t.Helper()
	c.send(req)
	return c.receive(req)
}

func (c rawConn) expectHangUp() {
	c.t.Helper()
	n, err := c.Read(make([]byte, 1))
	if timeout, ok := err.(net.Error); n > 0 || (ok && timeout.Timeout()) {
		c.t.Fatalf("the connection is still open: read %d bytes, %v", n, err)
	}
}

// produceOne returns a request that writes one record to partition 0. A producer id of -1 means none.
func produceOne(topic string, acks int16, producerID int64, value string) *kmsg.ProduceRequest {
	record := kmsg.Record{Value: []byte(value)}
	record.Length = int32(len(record.AppendTo(nil)) - 1)
	now := time.Now().UnixMilli()
	batch := kmsg.RecordBatch{Magic: 2, FirstTimestamp: now, MaxTimestamp: now, ProducerID: producerID, NumRecords: 1, Records: record.AppendTo(nil)}
	if producerID < 0 {
		batch.ProducerEpoch, batch.FirstSequence = -1, -1
	}
	raw := batch.AppendTo(nil)
	batch.Length, batch.CRC = int32(len(raw)-12), int32(crc32.Checksum(raw[21:], crc32.MakeTable(crc32.Castagnoli)))
	return &kmsg.ProduceRequest{Version: 12, Acks: acks, TimeoutMillis: 600_000, Topics: []kmsg.ProduceRequestTopic{
		{Topic: topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Records: batch.AppendTo(nil)}}},
	}}
}

func produced(resp kmsg.Response) kmsg.ProduceResponseTopicPartition {
	return resp.(*kmsg.ProduceResponse).Topics[0].Partitions[0]
}

// fetchFrom returns a request for partition 0 that waits up to an hour for a record.
func fetchFrom(topic string, offset int64) *kmsg.FetchRequest {
	partition := kmsg.NewFetchRequestTopicPartition()
	partition.FetchOffset, partition.PartitionMaxBytes = offset, 1<<20
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.MinBytes, req.MaxWaitMillis = 12, 1, 3_600_000
	req.Topics = []kmsg.FetchRequestTopic{{Topic: topic, Partitions: []kmsg.FetchRequestTopicPartition{partition}}}
	return req
}
