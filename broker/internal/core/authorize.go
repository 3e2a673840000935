package core

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/acl"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/wire"
)

const clusterResource = acl.ClusterName

// access is an operation on a resource.
type access struct {
	op kmsg.ACLOperation
	acl.Resource
}

// may reports whether the caller may perform an operation. It logs nothing, so it suits checks that filter a reply
// or have a fallback. Without an authorizer everything is allowed.
func (c *Core) may(call *Call, op kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) bool {
	return c.acls == nil || c.acls.Allows(call.conn.client, op, acl.Resource{Type: kind, Name: name})
}

func (c *Core) mayUseTopic(call *Call, op kmsg.ACLOperation, topic string) bool {
	return c.may(call, op, kmsg.ACLResourceTypeTopic, topic)
}

func (c *Core) mayUseCluster(call *Call, op kmsg.ACLOperation) bool {
	return c.may(call, op, kmsg.ACLResourceTypeCluster, clusterResource)
}

// authorize is may for a check whose failure the client sees. It logs the denial, and returns the error that Kafka
// gives for the resource's type.
func (c *Core) authorize(call *Call, op kmsg.ACLOperation, kind kmsg.ACLResourceType, name string) *wire.Error {
	if c.may(call, op, kind, name) {
		return nil
	}
	c.emitDenial(call, access{op, acl.Resource{Type: kind, Name: name}})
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

// emitDenial records a denial, unless it repeats the connection's last one: clients retry without end.
func (c *Core) emitDenial(call *Call, a access) {
	conn := call.conn
	if conn.login.lastDenied == a {
		return
	}
	conn.login.lastDenied = a
	c.emit(journal.Event{
		Level: zapcore.WarnLevel, Kind: "access-denied", Cause: "acl", Broker: new(conn.broker), Client: call.header.ClientID,
		Message: fmt.Sprintf("%q at %s lacks %s on %s %.256q, which %s needs",
			conn.client.Principal, conn.client.Host, a.op, a.Type, a.Name, call.header.Key.Name()),
	})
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
		if c.may(call, op, kind, name) {
			bits |= 1 << op
		}
	}
	return bits
}
