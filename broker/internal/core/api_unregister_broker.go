package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/wire"
)

// unregisterBroker serves UnregisterBroker v0 (KIP-631), by the rules of ReplicationControlManager.
func (c *Core) unregisterBroker(call *Call, req *kmsg.UnregisterBrokerRequest) {
	err := c.authorizeCluster(call, kmsg.ACLOperationAlter)
	if b := c.cluster.Broker(req.BrokerID); err == nil && (b == nil || b.Unregistered) {
		err = wire.Errorf(kerr.BrokerIDNotRegistered, "broker %d is not registered", req.BrokerID)
	}
	if err == nil {
		_ = c.control(req.BrokerID, func(b *brokerState) error { // the broker exists
			c.emitBroker(b, zapcore.WarnLevel, "broker-unregistered", "is unregistered, and stays out of the cluster until it starts again")
			c.cluster.Unregister(b.Broker, c.now)
			return nil
		})
	}
	call.reply(&kmsg.UnregisterBrokerResponse{ErrorCode: err.Code(), ErrorMessage: err.Message()})
}
