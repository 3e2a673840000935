package core

import (
	"cmp"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// createPartitions serves CreatePartitions v0 to v3 (KIP-195, KIP-599), by the rules of ControllerApis and
// ReplicationControlManager.
func (c *Core) createPartitions(call *Call, req *kmsg.CreatePartitionsRequest) {
	resp := kmsg.NewPtrCreatePartitionsResponse()
	budget := maxMetadataRecords
	for asked, repeated := range firstOfEach(req.Topics, func(t kmsg.CreatePartitionsRequestTopic) string { return t.Topic }) {
		c.Spend(changeCost)
		err := errRepeatedTopic(asked.Topic)
		if !repeated {
			err = c.growTopic(call, req, asked, &budget)
		}
		resp.Topics = append(resp.Topics, kmsg.CreatePartitionsResponseTopic{Topic: asked.Topic, ErrorCode: err.Code(), ErrorMessage: err.Message()})
	}
	call.reply(resp)
}

// growTopic adds partitions to one topic, and takes their number from the request's budget.
func (c *Core) growTopic(call *Call, req *kmsg.CreatePartitionsRequest, asked kmsg.CreatePartitionsRequestTopic, budget *int) *wire.Error {
	if c.authorizeTopic(call, kmsg.ACLOperationAlter, asked.Topic) != nil {
		return wire.Err(kerr.TopicAuthorizationFailed)
	}
	t := c.cluster.Topic(asked.Topic)
	if t == nil {
		return wire.Err(kerr.UnknownTopicOrPartition)
	}
	more := int(asked.Count) - len(t.Partitions)
	switch {
	case more < 1:
		return wire.Errorf(kerr.InvalidPartitions, "topic %s has %d partitions, so it cannot grow to %d", t.Name, len(t.Partitions), asked.Count)
	case asked.Assignment != nil && len(asked.Assignment) != more:
		return wire.Errorf(kerr.InvalidReplicaAssignment, "%d new partitions need as many replica lists, not %d", more, len(asked.Assignment))
	case more > *budget:
		return errTooManyRecords()
	}
	if err := c.recordMutations(call, more, req.Version >= 3); err != nil {
		return err
	}
	assignment, err := c.assignMore(t, more, asked.Assignment)
	if err != nil {
		return err
	}
	*budget -= more
	if !req.ValidateOnly {
		c.addPartitions(t, assignment, "requested")
	}
	return nil
}

func (c *Core) assignMore(t *replication.Topic, more int, chosen []kmsg.CreatePartitionsRequestTopicAssignment) ([][]int32, *wire.Error) {
	factor := len(t.Partitions[0].Assignment)
	if chosen == nil {
		return c.cluster.Place(more, factor)
	}
	assignment := make([][]int32, more)
	for i, p := range chosen {
		if err := c.checkAssigned(p.Replicas, factor); err != nil {
			return nil, err
		}
		assignment[i] = slices.Clone(p.Replicas)
	}
	return assignment, cmp.Or(c.cluster.CheckRoom(more), c.cluster.CheckReplicaRoom(more*factor))
}
