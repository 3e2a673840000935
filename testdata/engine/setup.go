package engine

import (
	"cmp"
	"crypto/rand"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const adminTimeoutMillis = 60_000

// Prepare brings a new cluster to the state that scenarios start from: every
// broker up, group coordinators from broker 1 on, transaction coordinators from
// broker 2 on, all of them loaded, and producer id 0 taken.
func Prepare(shape Shape, target Target) error {
	c := newCluster(shape, target)
	defer c.disconnect()
	return attempt(func() {
		for _, id := range c.live() {
			c.until("the broker to listen", func() bool { return c.connect(id) == nil })
			c.until("every broker to register", func() bool { return len(c.metadata(id, []string{}).Brokers) == shape.Brokers })
		}
		settings := shape.Settings()
		c.placeInternal(offsetsTopic, 1, settings["offsets.topic.num.partitions"], settings["offsets.topic.replication.factor"],
			map[string]string{"cleanup.policy": "compact", "compression.type": "producer", "segment.bytes": "104857600"})
		c.placeInternal(transactionsTopic, 2, settings["transaction.state.log.num.partitions"], settings["transaction.state.log.replication.factor"],
			map[string]string{
				"cleanup.policy": "compact", "compression.type": "uncompressed", "segment.bytes": "104857600",
				"min.insync.replicas": settings["transaction.state.log.min.isr"], "unclean.leader.election.enable": "false",
			})
		c.warm()
	})
}

// placeInternal gives an internal topic a fixed assignment where Kafka would pick one at random.
func (c *cluster) placeInternal(name string, first int32, partitions, replicas string, configs map[string]string) {
	if c.shape.Brokers == 1 {
		kind := map[string]int8{offsetsTopic: groupKey, transactionsTopic: transactionKey}[name]
		if c.target.Asynchronous() && replicas == "1" {
			c.until(name, func() bool { c.coordinator(kind, "zqaaaaaa-warm"); return c.describe(name) != nil })
		}
		return
	}
	assignment := rotations(rotated(c.live(), int(first-1)), int(scalar(partitions).int()))
	for p := range assignment {
		assignment[p] = assignment[p][:min(int(scalar(replicas).int()), c.shape.Brokers)]
	}
	if c.describe(name) == nil {
		c.create(name, assignment, configs)
		return
	}
	topic := kmsg.AlterPartitionAssignmentsRequestTopic{Topic: name}
	for _, p := range c.describe(name).Partitions {
		if !slices.Equal(p.Replicas, assignment[p.Partition]) {
			topic.Partitions = append(topic.Partitions,
				kmsg.AlterPartitionAssignmentsRequestTopicPartition{Partition: p.Partition, Replicas: assignment[p.Partition]})
		}
	}
	if topic.Partitions != nil {
		ask[kmsg.Response](c, 1, &kmsg.AlterPartitionAssignmentsRequest{
			TimeoutMillis: adminTimeoutMillis, Topics: []kmsg.AlterPartitionAssignmentsRequestTopic{topic},
		})
		c.preferLeaders(name)
	}
}

func rotated(ids []int32, by int) []int32 {
	by %= len(ids)
	return slices.Concat(ids[by:], ids[:by])
}

func rotations(ids []int32, n int) [][]int32 {
	assignment := make([][]int32, n)
	for p := range assignment {
		assignment[p] = rotated(ids, p)
	}
	return assignment
}

func (c *cluster) preferLeaders(name string) {
	c.until("the preferred leaders of "+name, func() bool {
		moved := slices.ContainsFunc(c.describe(name).Partitions, func(p kmsg.MetadataResponseTopicPartition) bool {
			return p.Leader != p.Replicas[0] || len(p.ISR) < len(p.Replicas)
		})
		if moved {
			ask[kmsg.Response](c, 1, &kmsg.ElectLeadersRequest{Version: 2, TimeoutMillis: adminTimeoutMillis})
		}
		return !moved
	})
	c.settle()
}

// warm waits until each broker hands out producer ids and its coordinators have loaded.
func (c *cluster) warm() {
	if !c.target.Asynchronous() {
		c.coordinator(groupKey, "zqaaaaaa-warm")
		c.coordinator(transactionKey, "zqaaaaaa-warm")
	}
	c.settle()
	for _, id := range c.live() {
		c.until("a producer id", func() bool {
			request := &kmsg.InitProducerIDRequest{Version: 2}
			return ask[*kmsg.InitProducerIDResponse](c, id, request).ErrorCode == 0
		})
	}
}

// restore undoes runs on a shared cluster: brokers come back, and their topics go.
func (c *cluster) restore(prefixes ...string) {
	for id, action := range c.down {
		if action == Freeze {
			check(c.target.Act(Thaw, id))
		} else {
			check(c.target.Act(Start, id))
		}
	}
	clear(c.down)
	if c.disrupted {
		for _, id := range c.live() {
			c.until("the broker to listen", func() bool { return c.connect(id) == nil })
		}
		for _, id := range c.live() {
			c.awaitListed(id, true)
		}
	}
	request := &kmsg.DeleteTopicsRequest{Version: 5, TimeoutMillis: adminTimeoutMillis}
	for _, topic := range c.metadata(1, nil).Topics {
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.Contains(*topic.Topic, prefix) }) {
			request.TopicNames = append(request.TopicNames, *topic.Topic)
		}
	}
	if request.TopicNames != nil {
		ask[kmsg.Response](c, 1, request)
	}
	if c.disrupted {
		c.preferLeaders(offsetsTopic)
		c.preferLeaders(transactionsTopic)
		c.warm()
	}
}

// createTopic is the "topic" statement.
func (r *run) createTopic(name string, args *value) {
	replicas, partitions, configs := r.live(), 1, map[string]string{}
	for _, item := range args.items {
		switch item.key {
		case "":
		case "partitions":
			partitions = int(item.int())
		case "replicas":
			replicas = nil
			for _, id := range item.elements() {
				replicas = append(replicas, int32(id.int()))
			}
		default:
			configs[item.key] = item.text
		}
	}
	r.create(name, rotations(replicas, partitions), configs)
	r.forgetRoutes()
	delete(r.names.current, name)
	r.topicID(name)
}

func (c *cluster) create(name string, assignment [][]int32, configs map[string]string) {
	topic := kmsg.CreateTopicsRequestTopic{Topic: name, NumPartitions: -1, ReplicationFactor: -1}
	for p, replicas := range assignment {
		topic.ReplicaAssignment = append(topic.ReplicaAssignment,
			kmsg.CreateTopicsRequestTopicReplicaAssignment{Partition: int32(p), Replicas: replicas})
	}
	for key, text := range configs {
		topic.Configs = append(topic.Configs, kmsg.CreateTopicsRequestTopicConfig{Name: key, Value: &text})
	}
	request := &kmsg.CreateTopicsRequest{Version: 7, TimeoutMillis: adminTimeoutMillis, Topics: []kmsg.CreateTopicsRequestTopic{topic}}
	created := ask[*kmsg.CreateTopicsResponse](c, c.live()[0], request).Topics[0]
	if shared := name == shareStateTopic && created.ErrorCode == kerr.TopicAlreadyExists.Code; created.ErrorCode != 0 && !shared {
		fail("create %s: %w: %s", name, kerr.ErrorForCode(created.ErrorCode), *cmp.Or(created.ErrorMessage, new("")))
	}
	c.settle()
}

// settleAfter waits for what Kafka does after it has answered a request.
func (c *cluster) settleAfter(request kmsg.Request, reply *value) {
	if changesMetadata(request) {
		key := kmsg.Key(request.Key())
		c.unsettled = c.unsettled || key == kmsg.ElectLeaders || key == kmsg.AlterPartitionAssignments
		c.forgetRoutes()
	}
	if !c.target.Asynchronous() {
		return
	}
	switch m := request.(type) {
	case *kmsg.EndTxnRequest:
		if reply.option("ErrorCode", "") == "0" {
			c.awaitMarkers(m.TransactionalID)
		}
	case *kmsg.InitProducerIDRequest:
		if m.TransactionalID != nil && reply.option("ErrorCode", "0") != "0" {
			c.awaitMarkers(*m.TransactionalID)
		}
	case *kmsg.MetadataRequest:
		if changesMetadata(m) && strings.Contains(reply.inner(), kerr.UnknownTopicOrPartition.Message) {
			c.settle()
		}
	default:
		if changesMetadata(m) {
			c.settle()
		}
	}
}

// awaitMarkers gives up after a while, since a scenario may be keeping them from being written.
func (c *cluster) awaitMarkers(id string) {
	patience := 5 * time.Second
	if c.party != nil {
		patience = 20 * time.Second // a generated sequence seldom holds markers back, and then it is given up
	}
	written := poll(patience, func() bool {
		request := &kmsg.DescribeTransactionsRequest{TransactionalIDs: []string{id}}
		states := ask[*kmsg.DescribeTransactionsResponse](c, c.coordinator(transactionKey, id), request).TransactionStates
		return !strings.HasPrefix(states[0].State, "Prepare")
	})
	if !written && c.party != nil {
		fail("the markers of %s were never written", id)
	}
}

// settle waits until every live broker has applied the metadata log as it is
// now. A broker applies changes one batch at a time, so when it shows the second
// of two later changes, it has finished with all that came before the first.
func (c *cluster) settle() {
	if c.target.Asynchronous() {
		c.party.shareSettle(c.awaitMarkerQuota)
	}
}

func (c *cluster) awaitMarkerQuota() {
	marker := "zqaaaaaa-" + rand.Text()
	for _, remove := range []bool{false, true} {
		ask[kmsg.Response](c, c.live()[0], &kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
			Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "client-id", Name: &marker}},
			Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "controller_mutation_rate", Value: 1e9, Remove: remove}},
		}}})
		describe := &kmsg.DescribeClientQuotasRequest{
			Components: []kmsg.DescribeClientQuotasRequestComponent{{EntityType: "client-id", Match: &marker}},
		}
		for _, id := range c.live() {
			c.until("metadata to spread", func() bool {
				return remove == (len(ask[*kmsg.DescribeClientQuotasResponse](c, id, describe).Entries) == 0)
			})
		}
	}
	for _, id := range c.live() {
		c.until("coordinators to load", func() bool { return c.loaded(id) })
	}
}

func (c *cluster) loaded(broker int32) bool {
	groups := &kmsg.ListGroupsRequest{Version: 4, StatesFilter: []string{"Dead"}}
	transactions := &kmsg.ListTransactionsRequest{StateFilters: []string{"Dead"}}
	loading := kerr.CoordinatorLoadInProgress.Code
	return ask[*kmsg.ListGroupsResponse](c, broker, groups).ErrorCode != loading &&
		ask[*kmsg.ListTransactionsResponse](c, broker, transactions).ErrorCode != loading
}
