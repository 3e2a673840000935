package httpapi

import (
	"context"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// TopicList is the answer of GET /v1/topics.
type TopicList struct {
	Topics []broker.Topic `json:"topics"`
}

// LeaderMove is the body of a partition's move-leader route.
type LeaderMove struct {
	Broker int32 `json:"broker"`
}

// Reassignment is the body of a partition's reassign route.
type Reassignment struct {
	Replicas []int32 `json:"replicas"`
}

type topicName struct {
	Name string `path:"name" json:"-"`
}

type partitionName struct {
	topicName
	Partition int32 `path:"partition" json:"-"`
}

type topicChange struct {
	topicName
	broker.AlterOptions
}

func (c topicChange) CheckZeros(given func(string) bool) error {
	return refuseZero("partitions", c.Partitions == 0, given)
}

func topicRoutes(c *broker.Cluster) []route {
	return append([]route{
		control("Topics", "GET /v1/topics", "List the topics, internal ones too", func(context.Context, none) (TopicList, error) {
			return TopicList{c.Topics()}, nil
		}),
		control("CreateTopic", "POST /v1/topics", "Create a topic", func(_ context.Context, in config.TopicSpec) (broker.Topic, error) {
			return c.CreateTopic(in)
		}),
		control("Topic", "GET /v1/topics/{name}", "Describe a topic", func(_ context.Context, in topicName) (broker.Topic, error) {
			return c.Topic(in.Name)
		}),
		control("AlterTopic", "POST /v1/topics/{name}/alter", "Add partitions, or change settings", func(_ context.Context, in topicChange) (broker.Topic, error) {
			return c.AlterTopic(in.Name, in.AlterOptions)
		}),
		control("TruncateTopic", "POST /v1/topics/{name}/truncate", "Delete a topic's records", func(_ context.Context, in topicName) (broker.Topic, error) {
			return c.TruncateTopic(in.Name)
		}),
		control("DeleteTopic", "DELETE /v1/topics/{name}", "Delete a topic", func(_ context.Context, in topicName) (none, error) {
			return none{}, c.DeleteTopic(in.Name)
		}),
	}, partitionRoutes(c)...)
}

func partitionRoutes(c *broker.Cluster) []route {
	const prefix = "POST /v1/topics/{name}/partitions/{partition}/"
	after := func(p partitionName, err error) (broker.Topic, error) {
		if err != nil {
			return broker.Topic{}, err
		}
		return c.Topic(p.Name)
	}
	type move struct {
		partitionName
		LeaderMove
	}
	type elect struct {
		partitionName
		broker.ElectOptions
	}
	type reassign struct {
		partitionName
		Reassignment
	}
	return []route{
		control("MoveLeader", prefix+"move-leader", "Make a broker in the ISR the leader", func(_ context.Context, in move) (broker.Topic, error) {
			return after(in.partitionName, c.MoveLeader(in.Name, in.Partition, in.Broker))
		}),
		control("ElectLeader", prefix+"elect-leader", "Hold a preferred or an unclean election", func(_ context.Context, in elect) (broker.Topic, error) {
			return after(in.partitionName, c.ElectLeader(in.Name, in.Partition, in.ElectOptions))
		}),
		control("Reassign", prefix+"reassign", "Move a partition to other brokers", func(_ context.Context, in reassign) (broker.Topic, error) {
			return after(in.partitionName, c.Reassign(in.Name, in.Partition, in.Replicas))
		}),
	}
}
