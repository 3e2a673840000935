package core

import (
	"encoding/binary"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// InterceptedTopic is a topic that a request names.
type InterceptedTopic struct {
	Name      string
	Partition int32
	Offset    int64
	// Backlog is how many offsets a Fetch has yet to read, in all its partitions of the topic.
	Backlog int64
	// Replicas is zero if there is no such topic.
	Replicas int
	// Batch is nil unless it is a valid batch of a Produce.
	Batch *log.Batch
}

// FetchedRange bounds the offsets in the answer to a Fetch.
type FetchedRange struct {
	Topic               string
	Partition           int32
	From, HighWatermark int64
}

func (c *Core) interceptedTopics(call *Call) (topics []InterceptedTopic) {
	add := func(name string, id [16]byte, partition int32, offset int64) {
		if name == "" {
			name = c.topicName(id)
		}
		t := InterceptedTopic{Name: name, Partition: partition, Offset: offset}
		if p := c.partition(name, partition); p != nil {
			t.Replicas = len(p.Assignment)
		}
		topics = append(topics, t)
	}
	request := call.request
	if call.header.Key == kmsg.Fetch {
		request = c.expandRequest(call)
	}
	switch req := request.(type) {
	case *kmsg.ProduceRequest:
		for _, t := range req.Topics {
			for _, p := range t.Partitions {
				add(t.Topic, t.TopicID, p.Partition, 0)
				topics[len(topics)-1].Batch = call.produce.writes[len(topics)-1].batch
			}
		}
	case *kmsg.FetchRequest:
		for _, t := range req.Topics {
			for i, asked := range t.Partitions {
				if i == 0 {
					add(t.Topic, t.TopicID, asked.Partition, 0)
				}
				last := &topics[len(topics)-1]
				if p := c.partition(last.Name, asked.Partition); p != nil && p.LeaderLog() != nil {
					last.Backlog += max(p.LeaderLog().HighWatermark()-asked.FetchOffset, 0)
				}
			}
		}
	case *kmsg.ListOffsetsRequest:
		for _, t := range req.Topics {
			for _, p := range t.Partitions[:min(len(t.Partitions), 1)] {
				add(t.Topic, noTopicID, p.Partition, 0)
			}
		}
	case *kmsg.MetadataRequest:
		for _, t := range req.Topics {
			if t.Topic != nil {
				add(*t.Topic, t.TopicID, 0, 0)
			}
		}
	case *kmsg.CreateTopicsRequest:
		for _, t := range req.Topics {
			add(t.Topic, noTopicID, 0, 0)
		}
	case *kmsg.OffsetFetchRequest:
		for _, t := range req.Topics {
			add(t.Topic, noTopicID, 0, 0)
		}
		for _, g := range req.Groups[:min(len(req.Groups), 1)] {
			for _, t := range g.Topics {
				add(t.Topic, t.TopicID, 0, 0)
			}
		}
	case *kmsg.OffsetCommitRequest:
		for _, t := range req.Topics {
			for _, p := range t.Partitions {
				add(t.Topic, t.TopicID, p.Partition, p.Offset)
			}
		}
	case *kmsg.TxnOffsetCommitRequest:
		for _, t := range req.Topics {
			for _, p := range t.Partitions {
				add(t.Topic, noTopicID, p.Partition, p.Offset)
			}
		}
	}
	return topics
}

func (c *Core) fetchedRanges(resp *wire.FetchResponse) (ranges []FetchedRange) {
	const baseOffsetBytes = 8
	records := resp.Records
	for _, t := range resp.Topics {
		for _, p := range t.Partitions[:min(len(t.Partitions), len(records))] {
			if chunks := records[0]; len(chunks) > 0 && len(chunks[0]) >= baseOffsetBytes {
				_, name, _ := c.namedTopic(t.Topic == "", t.TopicID, t.Topic)
				ranges = append(ranges, FetchedRange{name, p.Partition, int64(binary.BigEndian.Uint64(chunks[0])), p.HighWatermark})
			}
			records = records[1:]
		}
	}
	return ranges
}
