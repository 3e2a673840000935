package engine

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// internalTopics are the coordinators' logs.
var internalTopics = []string{offsetsTopic, transactionsTopic, shareStateTopic}

// awaitCoordinators is the "coordinators" statement.
func (c *cluster) awaitCoordinators(preferred bool) {
	c.once("coordinators", func() {
		c.awaitReplicas(internalTopics)
		if !preferred {
			return
		}
		request := &kmsg.ElectLeadersRequest{Version: 2, TimeoutMillis: adminTimeoutMillis}
		for _, topic := range c.metadata(c.live()[0], internalTopics).Topics {
			elect := kmsg.ElectLeadersRequestTopic{Topic: *topic.Topic}
			for _, p := range topic.Partitions {
				elect.Partitions = append(elect.Partitions, p.Partition)
			}
			request.Topics = append(request.Topics, elect)
		}
		ask[kmsg.Response](c, c.live()[0], request)
		c.disrupted = true
		c.settle()
		c.awaitReplicas(internalTopics)
	})
	c.forgetRoutes()
}

// awaitReplicas is the "replicated" statement. It waits until Kafka has nothing left to do for these topics: each
// live replica of a partition with a leader is in the ISR, and has the leader's end offset and high watermark.
func (c *cluster) awaitReplicas(names []string) {
	if !c.target.Asynchronous() {
		return
	}
	var topics []kmsg.MetadataResponseTopic
	changed := false
	c.until("the live replicas to join the ISR", func() bool {
		topics = c.metadata(c.live()[0], names).Topics
		joining := slices.ContainsFunc(topics, func(t kmsg.MetadataResponseTopic) bool {
			return slices.ContainsFunc(t.Partitions, c.lacksLiveReplica)
		})
		changed = changed || joining
		return !joining
	})
	if changed || c.unsettled {
		c.settle() // the other brokers may not have seen the last change
		c.forgetRoutes()
		c.unsettled = false
	}
	// Kafka moves a high watermark when a follower gains records, so one that a lowered minimum frees may stay behind.
	patientUntil := time.Now().Add(3 * time.Second)
	caughtUp := poll(c.patience, func() bool {
		ends := map[int32]map[topicPartition]logEnd{}
		for _, id := range c.live() {
			ends[id] = c.logEnds(id, topics)
		}
		for _, t := range topics {
			for _, p := range t.Partitions {
				key := topicPartition{*t.Topic, p.Partition}
				leader, known := ends[p.Leader][key]
				switch {
				case p.Leader < 0:
				case !known || slices.ContainsFunc(p.ISR, func(id int32) bool { return ends[id][key] != leader }):
					return false
				case leader.highWatermark < leader.end && time.Now().Before(patientUntil) && len(p.ISR) >= min(c.minISR(*t.Topic), len(p.Replicas)):
					return false
				}
			}
		}
		return true
	})
	if !caughtUp {
		fail("gave up waiting for the followers to catch up")
	}
}

func (c *cluster) lacksLiveReplica(p kmsg.MetadataResponseTopicPartition) bool {
	return p.Leader >= 0 && slices.ContainsFunc(p.Replicas, func(id int32) bool { return c.down[id] == "" && !slices.Contains(p.ISR, id) })
}

type topicPartition struct {
	topic     string
	partition int32
}

type logEnd struct{ end, highWatermark int64 }

// logEnds returns how far a broker's own replicas have come. It leaves out those that answer with an error.
func (c *cluster) logEnds(broker int32, topics []kmsg.MetadataResponseTopic) map[topicPartition]logEnd {
	const anyReplica = -2
	list := &kmsg.ListOffsetsRequest{Version: 5, ReplicaID: anyReplica}
	for _, t := range topics {
		topic := kmsg.ListOffsetsRequestTopic{Topic: *t.Topic}
		for _, p := range t.Partitions {
			if slices.Contains(p.ISR, broker) {
				topic.Partitions = append(topic.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: -1, Timestamp: -1})
			}
		}
		if topic.Partitions != nil {
			list.Topics = append(list.Topics, topic)
		}
	}
	offsets := map[topicPartition]int64{}
	fetch := kmsg.NewPtrFetchRequest()
	fetch.Version = 11 // the first that a follower serves
	for _, t := range ask[*kmsg.ListOffsetsResponse](c, broker, list).Topics {
		topic := kmsg.FetchRequestTopic{Topic: t.Topic}
		for _, p := range t.Partitions {
			offsets[topicPartition{t.Topic, p.Partition}] = p.Offset
			topic.Partitions = append(topic.Partitions, kmsg.FetchRequestTopicPartition{Partition: p.Partition, CurrentLeaderEpoch: -1, FetchOffset: p.Offset})
		}
		fetch.Topics = append(fetch.Topics, topic)
	}
	ends := map[topicPartition]logEnd{}
	for _, t := range ask[*kmsg.FetchResponse](c, broker, fetch).Topics {
		for _, p := range t.Partitions {
			if key := (topicPartition{t.Topic, p.Partition}); p.ErrorCode == 0 {
				ends[key] = logEnd{offsets[key], p.HighWatermark}
			}
		}
	}
	return ends
}

func (c *cluster) minISR(topic string) int {
	request := &kmsg.DescribeConfigsRequest{Version: 4, Resources: []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{"min.insync.replicas"},
	}}}
	configs := ask[*kmsg.DescribeConfigsResponse](c, c.live()[0], request).Resources[0].Configs
	if len(configs) != 1 {
		fail("%s has no min.insync.replicas", topic)
	}
	return int(scalar(*configs[0].Value).int())
}
