package core

import (
	"fmt"
	"slices"
	"time"
	"unsafe"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// metadata serves Metadata v0 to v13 (KIP-4, KIP-430, KIP-516), by the rules of KafkaApis and KRaftMetadataCache.
// As there, a request that names any topic by id is answered for its ids only.
func (c *Core) metadata(call *Call, req *kmsg.MetadataRequest) {
	resp := kmsg.NewPtrMetadataResponse()
	hasID := func(t kmsg.MetadataRequestTopic) bool { return t.TopicID != noTopicID }
	byID := slices.ContainsFunc(req.Topics, hasID)
	nameless := slices.ContainsFunc(req.Topics, func(t kmsg.MetadataRequestTopic) bool { return t.Topic == nil })
	switch {
	case req.Version < 12 && (byID || nameless):
		call.reply(refuseMetadata(req, kerr.InvalidRequest))
		return
	case nameless && !byID:
		call.reply(refuseMetadata(req, kerr.UnknownServerError))
		return
	case req.Topics == nil || (req.Version == 0 && len(req.Topics) == 0):
		for _, t := range c.cluster.Topics() {
			if c.knownTopic(call, t) != nil && c.mayUseTopic(call, kmsg.ACLOperationDescribe, t.Name) {
				resp.Topics = append(resp.Topics, c.describeTopic(call, req, t))
			}
			c.Spend(2 * ItemCost)
		}
	case byID:
		for _, id := range distinct(req.Topics, func(t kmsg.MetadataRequestTopic) [16]byte { return t.TopicID }) {
			if id != noTopicID {
				resp.Topics = append(resp.Topics, c.metadataByID(call, req, id))
			}
			c.Spend(4 * ItemCost)
		}
	default:
		var wanted []string
		for _, name := range distinct(req.Topics, func(t kmsg.MetadataRequestTopic) string { return *t.Topic }) {
			resp.Topics = append(resp.Topics, c.metadataByName(call, req, name, &wanted))
			c.Spend(4 * ItemCost)
		}
		c.autoCreateAll(wanted)
	}
	for _, n := range c.liveNodes(call) {
		resp.Brokers = append(resp.Brokers, kmsg.MetadataResponseBroker{NodeID: n.id, Host: n.host, Port: n.port, Rack: n.rack})
	}
	resp.ClusterID, resp.ControllerID = &c.id, c.controllerID()
	if req.IncludeClusterAuthorizedOperations {
		resp.AuthorizedOperations = 0
		if c.mayUseCluster(call, kmsg.ACLOperationDescribe) {
			resp.AuthorizedOperations = c.authorizedOperations(call, kmsg.ACLResourceTypeCluster, clusterResource)
		}
	}
	call.reply(resp)
}

func refuseMetadata(req *kmsg.MetadataRequest, err *kerr.Error) *kmsg.MetadataResponse {
	resp := kmsg.NewPtrMetadataResponse()
	resp.ErrorCode = err.Code
	for _, t := range req.Topics {
		if t.Topic == nil {
			t.Topic = new("")
		}
		resp.Topics = append(resp.Topics, failedTopic(t.Topic, t.TopicID, wire.Err(err)))
	}
	return resp
}

func failedTopic(name *string, id [16]byte, err *wire.Error) kmsg.MetadataResponseTopic {
	t := kmsg.NewMetadataResponseTopic()
	t.Topic, t.TopicID, t.ErrorCode = name, id, err.Code()
	return t
}

func (c *Core) metadataByID(call *Call, req *kmsg.MetadataRequest, id [16]byte) kmsg.MetadataResponseTopic {
	t, name, err := c.requestedTopic(call, true, id, "")
	if err == nil {
		err = c.authorizeTopic(call, kmsg.ACLOperationDescribe, name)
	}
	if err != nil {
		return failedTopic(nil, id, err)
	}
	return c.describeTopic(call, req, t)
}

// metadataByName adds the name to wanted if the topic is to be created.
func (c *Core) metadataByName(call *Call, req *kmsg.MetadataRequest, name string, wanted *[]string) kmsg.MetadataResponseTopic {
	if err := c.authorizeTopic(call, kmsg.ACLOperationDescribe, name); err != nil {
		return failedTopic(&name, noTopicID, err)
	}
	if t := c.knownTopic(call, c.cluster.Topic(name)); t != nil {
		return c.describeTopic(call, req, t)
	}
	create := c.settings.Broker().AutoCreateTopicsEnable && (req.AllowAutoTopicCreation || req.Version < 4)
	if create && !c.mayUseCluster(call, kmsg.ACLOperationCreate) {
		if err := c.authorizeTopic(call, kmsg.ACLOperationCreate, name); err != nil {
			return failedTopic(&name, noTopicID, err)
		}
	}
	err := replication.CheckTopicName(name)
	if err == nil {
		// Kafka creates the topic in the background (DefaultAutoTopicCreationManager), so this request does not see it.
		err = wire.Err(kerr.UnknownTopicOrPartition)
		if create && IsInternal(name) {
			c.autoCreate(name) // its size is not num.partitions
		} else if create {
			*wanted = append(*wanted, name)
		}
	}
	missing := failedTopic(&name, noTopicID, err)
	missing.IsInternal = IsInternal(name)
	if req.IncludeTopicAuthorizedOperations {
		missing.AuthorizedOperations = c.authorizedOperations(call, kmsg.ACLResourceTypeTopic, name)
	}
	return missing
}

// autoCreateAll creates all of a request's topics or none, since DefaultAutoTopicCreationManager sends them to the
// controller as one CreateTopics.
func (c *Core) autoCreateAll(names []string) {
	if len(names)*(1+int(c.settings.Broker().NumPartitions)) > maxMetadataRecords {
		c.emit(journal.Event{
			Level: zapcore.WarnLevel, Kind: "topic-refused", Cause: "first-use", Topic: names[0],
			Message: fmt.Sprintf("topic %s and %d more cannot be created: %s", names[0], len(names)-1, *errTooManyRecords().Message()),
		})
		return
	}
	// Clients ask again and again while the controller is busy.
	names = slices.DeleteFunc(names, func(name string) bool { return c.autoCreating[name] })
	if len(names) == 0 {
		return
	}
	for _, name := range names {
		c.autoCreating[name] = true
	}
	create := func() {
		for _, name := range names {
			if c.cluster.Topic(name) == nil {
				c.autoCreate(name)
			}
			delete(c.autoCreating, name)
			c.Spend(ItemCost)
		}
	}
	if !c.settings.Broker().Quick {
		c.after(firstUseDelay, func() { c.inController(create) })
		return
	}
	if controller := c.runner.controller; !controller.Busy() {
		defer controller.Wait() // so that the client's next request finds them; it waits for no other job
	}
	c.inController(create)
}

// firstUseDelay stands for the time that Kafka takes to create a topic: the default of controller.quorum.append.linger.ms.
const firstUseDelay = 25 * time.Millisecond

func (c *Core) describeTopic(call *Call, req *kmsg.MetadataRequest, t *replication.Topic) kmsg.MetadataResponseTopic {
	topic := kmsg.NewMetadataResponseTopic()
	topic.Topic, topic.TopicID, topic.IsInternal = &t.Name, t.ID, IsInternal(t.Name)
	if req.IncludeTopicAuthorizedOperations {
		topic.AuthorizedOperations = c.authorizedOperations(call, kmsg.ACLResourceTypeTopic, t.Name)
	}
	partitions := t.Partitions
	call.claimList(len(partitions), unsafe.Sizeof(kmsg.MetadataResponseTopicPartition{}))
	topic.Partitions = Allocate[kmsg.MetadataResponseTopicPartition](c, len(partitions))
	for i, p := range partitions {
		c.Spend(ItemCost)
		out := &topic.Partitions[i]
		out.Partition, out.Leader, out.LeaderEpoch = p.Index, p.Leader, p.LeaderEpoch
		out.Replicas, out.ISR, out.OfflineReplicas = p.Assignment, p.ISR, c.offlineReplicas(p)
		if req.Version == 0 && len(out.OfflineReplicas) > 0 {
			// Clients of v0 fail on a replica that is not in the broker list.
			offline := func(id int32) bool { return slices.Contains(out.OfflineReplicas, id) }
			out.Replicas = slices.DeleteFunc(slices.Clone(out.Replicas), offline)
			out.ISR = slices.DeleteFunc(slices.Clone(out.ISR), offline)
			out.ErrorCode = kerr.ReplicaNotAvailable.Code
		}
		// A fenced broker still leads what the controller has yet to get to.
		if p.Leader == replication.NoLeader || slices.Contains(out.OfflineReplicas, p.Leader) {
			out.Leader, out.ErrorCode = replication.NoLeader, kerr.LeaderNotAvailable.Code
		}
	}
	return topic
}
