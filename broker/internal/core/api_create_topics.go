package core

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// newTopic is a topic of a CreateTopics request, and the result of its checks.
type newTopic struct {
	name       string
	configs    map[string]string
	partitions int
	replicas   int
	assignment [][]int32 // nil if the cluster is to place the replicas
	err        *wire.Error
}

// createTopics serves CreateTopics v2 to v7 (KIP-4, KIP-464, KIP-525, KIP-599), by the rules of ControllerApis and
// ReplicationControlManager.
func (c *Core) createTopics(call *Call, req *kmsg.CreateTopicsRequest) {
	resp := kmsg.NewPtrCreateTopicsResponse()
	topics, err := c.planTopics(call, req)
	if err != nil {
		for _, t := range req.Topics {
			resp.Topics = append(resp.Topics, createdTopic(t.Topic, err))
		}
	}
	for _, t := range topics {
		c.Spend(checkTopicCost)
		resp.Topics = append(resp.Topics, c.applyNewTopic(call, t, req.ValidateOnly))
	}
	call.reply(resp)
}

// planTopics checks every topic before any is created, since a request that is too large fails as a whole.
func (c *Core) planTopics(call *Call, req *kmsg.CreateTopicsRequest) ([]newTopic, *wire.Error) {
	var planned, refused []newTopic
	asked, records, partitions, replicas := 0, 0, 0, 0
	for t, repeated := range firstOfEach(req.Topics, func(t kmsg.CreateTopicsRequestTopic) string { return t.Topic }) {
		c.Spend(checkTopicCost)
		if err := c.admitNewTopic(call, t.Topic, repeated); err != nil {
			refused = append(refused, newTopic{name: t.Topic, err: err})
			continue
		}
		plan := c.planTopic(t)
		asked += max(plan.partitions, 0)
		if asked > maxMetadataRecords {
			return nil, errTooManyRecords()
		}
		if plan.err == nil {
			plan.err = cmp.Or(c.cluster.CheckRoom(partitions+plan.partitions), c.cluster.CheckReplicaRoom(replicas+plan.partitions*plan.replicas))
		}
		if plan.err == nil {
			plan.err = c.recordMutations(call, plan.partitions, req.Version >= 6)
		}
		if plan.err == nil {
			partitions, replicas = partitions+plan.partitions, replicas+plan.partitions*plan.replicas
			records += 1 + len(plan.configs) + plan.partitions
		}
		planned = append(planned, plan)
	}
	if records > maxMetadataRecords {
		return nil, errTooManyRecords()
	}
	return append(planned, refused...), nil
}

// admitNewTopic applies the checks of ControllerApis, which precede those of ReplicationControlManager.
func (c *Core) admitNewTopic(call *Call, name string, repeated bool) *wire.Error {
	switch {
	case repeated:
		return errRepeatedTopic(name)
	case name == "__cluster_metadata":
		return wire.Errorf(kerr.InvalidRequest, "the name %s is reserved", name)
	case c.mayUseCluster(call, kmsg.ACLOperationCreate):
		return nil
	}
	return withDenialMessage(c.authorizeTopic(call, kmsg.ACLOperationCreate, name))
}

func (c *Core) planTopic(t kmsg.CreateTopicsRequestTopic) newTopic {
	plan := newTopic{name: t.Topic, partitions: int(t.NumPartitions), replicas: int(t.ReplicationFactor)}
	if t.NumPartitions == -1 {
		plan.partitions = int(c.settings.Broker().NumPartitions)
	}
	if t.ReplicationFactor == -1 {
		plan.replicas = int(c.settings.Broker().DefaultReplicationFactor)
	}
	var configErr, layoutErr *wire.Error
	plan.configs, configErr = c.newTopicConfigs(t.Configs)
	switch {
	case len(t.ReplicaAssignment) > 0:
		plan.partitions, plan.replicas = len(t.ReplicaAssignment), len(t.ReplicaAssignment[0].Replicas)
		plan.assignment, layoutErr = c.manualAssignment(t)
	case plan.replicas > 0 && plan.partitions < 1:
		layoutErr = wire.Errorf(kerr.InvalidPartitions, "a topic needs at least one partition, or -1 for the default; not %d", plan.partitions)
	default:
		_, layoutErr = c.cluster.Place(1, plan.replicas)
	}
	plan.err = cmp.Or(c.cluster.CheckNewTopic(t.Topic), configErr, layoutErr)
	return plan
}

func (c *Core) newTopicConfigs(entries []kmsg.CreateTopicsRequestTopicConfig) (map[string]string, *wire.Error) {
	configs := make(map[string]string, len(entries))
	for _, e := range entries {
		if e.Value == nil {
			return nil, wire.Errorf(kerr.InvalidConfig, "%q needs a value, not null", e.Name)
		}
		if len(*e.Value) > maxValueBytes {
			return nil, errValueTooLong()
		}
		configs[e.Name] = *e.Value
	}
	return configs, withCode(kerr.InvalidConfig, c.settings.CheckTopic(configs))
}

func (c *Core) manualAssignment(t kmsg.CreateTopicsRequestTopic) ([][]int32, *wire.Error) {
	if t.NumPartitions != -1 || t.ReplicationFactor != -1 {
		return nil, wire.Errorf(kerr.InvalidRequest, "with a replica assignment, the partition count and replication factor must be -1")
	}
	assignment := make([][]int32, len(t.ReplicaAssignment))
	for _, p := range t.ReplicaAssignment {
		if p.Partition < 0 || int(p.Partition) >= len(assignment) || assignment[p.Partition] != nil {
			return nil, wire.Errorf(kerr.InvalidReplicaAssignment, "an assignment lists each of the partitions 0 to %d once", len(assignment)-1)
		}
		if err := c.checkAssigned(p.Replicas, len(t.ReplicaAssignment[0].Replicas)); err != nil {
			return nil, err
		}
		assignment[p.Partition] = slices.Clone(p.Replicas)
	}
	return assignment, nil
}

func (c *Core) applyNewTopic(call *Call, t newTopic, validateOnly bool) kmsg.CreateTopicsResponseTopic {
	if t.err == nil && t.assignment == nil {
		t.assignment, t.err = c.cluster.Place(t.partitions, t.replicas)
	}
	if t.err != nil {
		return createdTopic(t.name, t.err)
	}
	result := createdTopic(t.name, nil)
	if validateOnly {
		result.TopicID = c.cluster.NewTopicID() // ReplicationControlManager, too, returns an id that no topic gets
	} else if created, err := c.createTopic(t.name, t.assignment, t.configs, "requested"); err != nil {
		return createdTopic(t.name, err)
	} else {
		result.TopicID = created.ID
	}
	if err := c.authorizeTopic(call, kmsg.ACLOperationDescribeConfigs, t.name); err != nil {
		result.ConfigErrorCode = err.Code()
		return result
	}
	result.NumPartitions, result.ReplicationFactor = int32(t.partitions), int16(t.replicas)
	for _, e := range c.settings.DescribeNewTopic(t.configs) {
		result.Configs = append(result.Configs, kmsg.CreateTopicsResponseTopicConfig{Name: e.Name, Value: e.Value, Source: int8(e.Source())})
	}
	return result
}

func createdTopic(name string, err *wire.Error) kmsg.CreateTopicsResponseTopic {
	t := kmsg.NewCreateTopicsResponseTopic()
	t.Topic, t.ErrorCode, t.ErrorMessage = name, err.Code(), err.Message()
	t.Configs = []kmsg.CreateTopicsResponseTopicConfig{}
	return t
}
