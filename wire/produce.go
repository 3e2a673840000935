package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// maxProduceEntries bounds the topics and partitions that one Produce request names, together.
const maxProduceEntries = 1 << 18

// produceRequest lets the commonest request, for one partition, be one allocation.
type produceRequest struct {
	kmsg.ProduceRequest
	oneTopic     [1]kmsg.ProduceRequestTopic
	onePartition [1]kmsg.ProduceRequestTopicPartition
}

var errMalformedProduce = errors.New("the Produce request is cut short or has an impossible length")

// parseProduce decodes a request of version 3 or later. Only Records refer to body.
// Like Kafka, it ignores bytes after the last field.
func parseProduce(body []byte, version int16) (*kmsg.ProduceRequest, error) {
	const firstFlexible, firstWithIDs = 9, 13
	p := produceParser{rest: body, flexible: version >= firstFlexible}
	req := &produceRequest{ProduceRequest: kmsg.ProduceRequest{Version: version}}
	if id := p.text(); id != nil {
		req.TransactionID = new(string(id))
	}
	req.Acks, req.TimeoutMillis = int16(p.uint16()), int32(p.uint32())
	req.Topics = sized(req.oneTopic[:], p.count(3))
	spare := req.onePartition[:]
	for i := 0; i < len(req.Topics) && p.err == nil; i++ {
		topic := &req.Topics[i]
		if version >= firstWithIDs {
			copy(topic.TopicID[:], p.take(len(topic.TopicID)))
		} else if name := p.text(); name != nil {
			topic.Topic = string(name)
		} else {
			p.fail(errMalformedProduce)
		}
		topic.Partitions, spare = sized(spare, p.count(6)), nil
		for j := range topic.Partitions {
			topic.Partitions[j] = kmsg.ProduceRequestTopicPartition{Partition: int32(p.uint32()), Records: p.records()}
			p.skipTags()
		}
		p.skipTags()
	}
	p.skipTags()
	if p.err != nil {
		return nil, p.err
	}
	return &req.ProduceRequest, nil
}

// DistinctWrites returns what Kafka makes of a request's topics: a partition that
// is named twice keeps its last records, and a topic with no partitions goes.
func DistinctWrites(topics []kmsg.ProduceRequestTopic) []kmsg.ProduceRequestTopic {
	if len(topics) == 1 && len(topics[0].Partitions) == 1 {
		return topics
	}
	type topicKey struct {
		name string
		id   [16]byte
	}
	distinct := topics[:0]
	topicAt, partitionAt := map[topicKey]int{}, map[[2]int]int{}
	for _, t := range topics {
		i, seen := topicAt[topicKey{t.Topic, t.TopicID}]
		if !seen && len(t.Partitions) > 0 {
			i, topicAt[topicKey{t.Topic, t.TopicID}] = len(distinct), len(distinct)
			distinct = append(distinct, kmsg.ProduceRequestTopic{Topic: t.Topic, TopicID: t.TopicID, Partitions: t.Partitions[:0]})
		}
		for _, p := range t.Partitions {
			if j, seen := partitionAt[[2]int{i, int(p.Partition)}]; seen {
				distinct[i].Partitions[j] = p
				continue
			}
			partitionAt[[2]int{i, int(p.Partition)}] = len(distinct[i].Partitions)
			distinct[i].Partitions = append(distinct[i].Partitions, p)
		}
	}
	return distinct
}

func sized[T any](spare []T, n int) []T {
	if n <= len(spare) {
		return spare[:n]
	}
	return make([]T, n)
}

// produceParser yields zeros after its first error.
type produceParser struct {
	rest     []byte
	flexible bool
	entries  int
	err      error
}

func (p *produceParser) fail(err error) {
	p.rest = nil
	if p.err == nil {
		p.err = err
	}
}

func (p *produceParser) take(n int) []byte {
	if n < 0 || n > len(p.rest) {
		p.fail(errMalformedProduce)
		return nil
	}
	taken := p.rest[:n]
	p.rest = p.rest[n:]
	return taken
}

func (p *produceParser) uint16() uint16 {
	if b := p.take(2); b != nil {
		return binary.BigEndian.Uint16(b)
	}
	return 0
}

func (p *produceParser) uint32() uint32 {
	if b := p.take(4); b != nil {
		return binary.BigEndian.Uint32(b)
	}
	return 0
}

func (p *produceParser) uvarint() int {
	u, n := binary.Uvarint(p.rest)
	if n <= 0 || n > binary.MaxVarintLen32 || u > math.MaxInt32 {
		p.fail(errMalformedProduce)
		return 0
	}
	p.rest = p.rest[n:]
	return int(u)
}

// length reads the length of an array or of bytes, which is negative for null.
func (p *produceParser) length() int {
	if p.flexible {
		return p.uvarint() - 1
	}
	return int(int32(p.uint32()))
}

// count reads the length of an array whose elements take at least minSize bytes each.
func (p *produceParser) count(minSize int) int {
	n := p.length()
	if n < 0 || n > len(p.rest)/minSize {
		p.fail(errMalformedProduce)
		return 0
	}
	p.entries += n
	if p.entries > maxProduceEntries {
		p.fail(fmt.Errorf("the Produce request names more than %d topics and partitions", maxProduceEntries))
		return 0
	}
	return n
}

func (p *produceParser) text() []byte {
	var n int
	if p.flexible {
		n = p.length()
	} else {
		n = int(int16(p.uint16()))
	}
	if n > math.MaxInt16 {
		p.fail(errMalformedProduce)
	}
	if n < 0 {
		return nil
	}
	return p.take(n)
}

func (p *produceParser) records() []byte {
	if n := p.length(); n >= 0 {
		return p.take(n)
	}
	return nil
}

func (p *produceParser) skipTags() {
	if !p.flexible {
		return
	}
	for n := p.uvarint(); n > 0 && p.err == nil; n-- {
		p.uvarint()
		p.take(p.uvarint())
	}
}
