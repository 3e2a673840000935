package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// topicRef is how a DeleteTopics request or reply names a topic: by name, by id or both.
type topicRef struct {
	name  string
	named bool
	id    [16]byte
}

func (r topicRef) result(err *wire.Error) kmsg.DeleteTopicsResponseTopic {
	t := kmsg.DeleteTopicsResponseTopic{TopicID: r.id, ErrorCode: err.Code(), ErrorMessage: err.Message()}
	if r.named {
		t.Topic = &r.name
	}
	return t
}

func topicsToDelete(req *kmsg.DeleteTopicsRequest) []topicRef {
	var refs []topicRef
	for _, name := range req.TopicNames {
		refs = append(refs, topicRef{name: name, named: true})
	}
	for _, t := range req.Topics {
		ref := topicRef{named: t.Topic != nil, id: t.TopicID}
		if ref.named {
			ref.name = *t.Topic
		}
		refs = append(refs, ref)
	}
	return refs
}

// deleteTopics serves DeleteTopics v1 to v6 (KIP-4, KIP-516, KIP-599), by the rules of ControllerApis.
func (c *Core) deleteTopics(call *Call, req *kmsg.DeleteTopicsRequest) {
	resp := kmsg.NewPtrDeleteTopicsResponse()
	refs := topicsToDelete(req)
	if !c.settings.Broker().DeleteTopicEnable {
		err := wire.Err(kerr.TopicDeletionDisabled)
		if req.Version < 3 {
			err = wire.Err(kerr.InvalidRequest)
		}
		for _, ref := range refs {
			resp.Topics = append(resp.Topics, ref.result(err))
		}
		call.reply(resp)
		return
	}
	var toDelete []*replication.Topic
	for ref, repeated := range firstOfEach(refs, func(r topicRef) topicRef { return r }) {
		c.Spend(changeCost)
		if t, err := c.findToDelete(call, &ref, repeated); err != nil {
			resp.Topics = append(resp.Topics, ref.result(err))
		} else {
			toDelete = append(toDelete, t)
		}
	}
	for t, repeated := range firstOfEach(toDelete, func(t *replication.Topic) string { return t.Name }) {
		c.Spend(changeCost)
		err := errRepeatedTopic(t.Name) // once by name and once by id
		if !repeated {
			err = c.recordMutations(call, len(t.Partitions), req.Version >= 5)
		}
		if err == nil {
			c.deleteTopic(t, "requested")
		}
		resp.Topics = append(resp.Topics, topicRef{t.Name, true, t.ID}.result(err))
	}
	call.reply(resp)
}

// findToDelete returns a topic that the caller may delete. It adds to ref the name of
// a topic given by id, if the caller may know it.
func (c *Core) findToDelete(call *Call, ref *topicRef, repeated bool) (*replication.Topic, *wire.Error) {
	switch {
	case ref.named == (ref.id != noTopicID):
		return nil, wire.Errorf(kerr.InvalidRequest, "give either a topic's name or its id")
	case repeated:
		return nil, wire.Errorf(kerr.InvalidRequest, "the request names this topic more than once")
	}
	t, name, err := c.namedTopic(!ref.named, ref.id, ref.name)
	if err != nil {
		return nil, wire.Errorf(kerr.UnknownTopicID, "no topic has this id")
	}
	var hidden, denied *wire.Error
	if !c.mayUseCluster(call, kmsg.ACLOperationDelete) {
		hidden = withDenialMessage(c.authorizeTopic(call, kmsg.ACLOperationDescribe, name))
		denied = withDenialMessage(c.authorizeTopic(call, kmsg.ACLOperationDelete, name))
	}
	if hidden != nil && (ref.named || denied != nil) {
		return nil, hidden
	}
	ref.name, ref.named = name, true
	if t == nil {
		return nil, wire.Errorf(kerr.UnknownTopicOrPartition, "there is no topic %q", name)
	}
	return t, denied
}
