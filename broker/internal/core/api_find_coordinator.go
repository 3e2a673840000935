package core

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/broker/internal/timers"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// The key types of FindCoordinator.
const (
	groupKey       = 0
	transactionKey = 1
	shareKey       = 2
)

// findCoordinator serves FindCoordinator v0 to v6 (KIP-98, KIP-699, KIP-932).
// Groups of every kind have one key type, since they share __consumer_offsets.
func (c *Core) findCoordinator(call *Call, req *kmsg.FindCoordinatorRequest) {
	resp := kmsg.NewPtrFindCoordinatorResponse()
	if req.Version < 4 {
		n, err := c.locateCoordinator(call, req, req.CoordinatorKey)
		name := wire.ErrorName(err.Code())
		resp.NodeID, resp.Host, resp.Port, resp.ErrorCode, resp.ErrorMessage = n.id, n.host, n.port, err.Code(), &name
	}
	for _, key := range req.CoordinatorKeys {
		c.Spend(2 * ItemCost)
		n, err := c.locateCoordinator(call, req, key)
		resp.Coordinators = append(resp.Coordinators, kmsg.FindCoordinatorResponseCoordinator{
			Key: key, NodeID: n.id, Host: n.host, Port: n.port, ErrorCode: err.Code(), ErrorMessage: new(""),
		})
	}
	call.reply(resp)
}

func (c *Core) locateCoordinator(call *Call, req *kmsg.FindCoordinatorRequest, key string) (node, *wire.Error) {
	topic, resource := offsetsTopic, kmsg.ACLResourceTypeGroup
	switch {
	case req.CoordinatorType == groupKey:
	case req.CoordinatorType == transactionKey:
		topic, resource = transactionsTopic, kmsg.ACLResourceTypeTransactionalId
	case req.CoordinatorType == shareKey && req.Version >= 6:
		return c.locateShareCoordinator(call, key)
	default:
		return noNode, wire.Err(kerr.InvalidRequest)
	}
	if err := c.authorize(call, kmsg.ACLOperationDescribe, resource, key); err != nil {
		return noNode, err
	}
	return c.coordinatorNode(call, topic, key)
}

func (c *Core) locateShareCoordinator(call *Call, text string) (node, *wire.Error) {
	if err := c.authorizeCluster(call, kmsg.ACLOperationClusterAction); err != nil {
		return noNode, err
	}
	key, ok := sharestate.ParseKey(text)
	if !ok || c.settings.Release() == config.Kafka39 {
		return noNode, wire.Err(kerr.InvalidRequest)
	}
	return c.coordinatorNode(call, shareStateTopic, key.String())
}

func (c *Core) coordinatorNode(call *Call, topic, key string) (node, *wire.Error) {
	p := c.coordinatorPartition(topic, key)
	if p == nil && !c.settings.Broker().Quick {
		c.createInternalTopicSoon(topic)
	}
	if p == nil || p.Leader == replication.NoLeader {
		return noNode, wire.Err(kerr.CoordinatorNotAvailable)
	}
	return c.node(call, p.Leader), nil
}

// internalTopicDelay stands for the time that Kafka takes to create an internal topic.
const internalTopicDelay = 200 * time.Millisecond

// createInternalTopicSoon creates a coordinator's topic in the background. Until then
// every caller is refused (KafkaApis.getCoordinator).
func (c *Core) createInternalTopicSoon(topic string) {
	if c.autoCreating[topic] {
		return
	}
	c.autoCreating[topic] = true
	c.timers.Set(&timers.Timer{Fire: func() {
		delete(c.autoCreating, topic)
		if c.cluster.Topic(topic) == nil {
			c.autoCreate(topic)
		}
	}}, c.now.Add(internalTopicDelay))
}
