package core

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/quota"
	"github.com/kafsim/kafsim/wire"
)

// describeClientQuotas serves DescribeClientQuotas v0 to v1 (KIP-546), by the rules of ClientQuotasImage.
func (c *Core) describeClientQuotas(call *Call, req *kmsg.DescribeClientQuotasRequest) {
	resp := kmsg.NewPtrDescribeClientQuotasResponse()
	err := c.authorizeCluster(call, kmsg.ACLOperationDescribeConfigs)
	if err == nil {
		resp.Entries, err = c.quotas.Describe(req.Components, req.Strict)
	}
	resp.ErrorCode, resp.ErrorMessage = err.Code(), err.Message()
	call.reply(resp)
}

// alterClientQuotas serves AlterClientQuotas v0 to v1 (KIP-546), by the rules of ClientQuotaControlManager.
func (c *Core) alterClientQuotas(call *Call, req *kmsg.AlterClientQuotasRequest) {
	resp := kmsg.NewPtrAlterClientQuotasResponse()
	denied := c.authorizeCluster(call, kmsg.ACLOperationAlterConfigs)
	for change, repeated := range firstOfEach(req.Entries, quota.EntityName) {
		err := denied
		if err == nil && !req.ValidateOnly {
			err = c.keep("a quota", c.quotas.Growth(change))
		}
		if err == nil {
			// ClientQuotaControlManager applies the first change to an entity, and reports the error of the second.
			err = c.quotas.Alter(change, req.ValidateOnly)
			if err == nil && !req.ValidateOnly {
				c.quotaChanged(change)
			}
			if repeated {
				err = wire.Errorf(kerr.InvalidRequest, "the request names this entity more than once")
			}
		}
		result := kmsg.AlterClientQuotasResponseEntry{ErrorCode: err.Code(), ErrorMessage: err.Message()}
		for _, part := range change.Entity {
			result.Entity = append(result.Entity, kmsg.AlterClientQuotasResponseEntryEntity(part))
		}
		resp.Entries = append(resp.Entries, result)
	}
	call.reply(resp)
}

func (c *Core) quotaChanged(change kmsg.AlterClientQuotasRequestEntry) {
	for _, op := range change.Ops {
		e := journal.Event{Kind: "quota-changed", Cause: "requested"}
		outcome := fmt.Sprintf("is set to %.10g", op.Value)
		if op.Remove {
			outcome = "is removed"
		}
		e.Message = fmt.Sprintf("quota %q of %s %s", op.Key, quota.EntityName(change), outcome)
		c.emit(e)
	}
}
