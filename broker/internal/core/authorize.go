package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/acl"
	"github.com/kafsim/kafsim/wire"
)

const clusterResource = acl.ClusterName

// authorize returns the error that Kafka gives for the resource's type if the
// caller may not perform the operation. Without an authorizer everyone may do everything.
func (c *Core) authorize(call *Call, op kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) *wire.Error {
	if c.acls == nil || c.acls.Allows(call.conn.client, op, acl.Resource{Type: kind, Name: name}) {
		return nil
	}
	switch kind {
	case kmsg.ACLResourceTypeTopic:
		return wire.Err(kerr.TopicAuthorizationFailed)
	case kmsg.ACLResourceTypeGroup:
		return wire.Err(kerr.GroupAuthorizationFailed)
	case kmsg.ACLResourceTypeTransactionalId:
		return wire.Err(kerr.TransactionalIDAuthorizationFailed)
	default:
		return wire.Err(kerr.ClusterAuthorizationFailed)
	}
}

func (c *Core) authorizeTopic(call *Call, op kmsg.ACLOperation, topic string) *wire.Error {
	return c.authorize(call, op, kmsg.ACLResourceTypeTopic, topic)
}

func (c *Core) authorizeCluster(call *Call, op kmsg.ACLOperation) *wire.Error {
	return c.authorize(call, op, kmsg.ACLResourceTypeCluster, clusterResource)
}

// authorizedOperations returns the bit set of what the caller may do to a resource.
func (c *Core) authorizedOperations(call *Call, kind kmsg.ACLResourceType, name string) int32 {
	var bits int32
	for _, op := range acl.Operations(kind) {
		if c.authorize(call, op, kind, name) == nil {
			bits |= 1 << op
		}
	}
	return bits
}
