package core

import (
	"math"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/quota"
	"github.com/kafsim/kafsim/wire"
)

// account returns the caller's usage under the quota with this key, if one applies.
func (c *Core) account(call *Call, key string) (quota.Account, bool) {
	if c.quotas.Empty() {
		return quota.Account{}, false
	}
	b := c.settings.Broker()
	who := quota.Client{Broker: call.conn.broker, User: strings.TrimPrefix(call.conn.client.Principal, "User:"), ID: call.header.ClientID}
	window := c.quotaWindow()
	if key == quota.Mutations {
		who.Broker = 0 // the controller meters these for the whole cluster
		window = quota.Window{Samples: int(b.ControllerQuotaWindowNum), Size: time.Duration(b.ControllerQuotaWindowSizeSeconds) * time.Second}
	}
	return c.quotas.Account(key, who, window, c.now.Time)
}

func (c *Core) quotaWindow() quota.Window {
	b := c.settings.Broker()
	return quota.Window{Samples: int(b.QuotaWindowNum), Size: time.Duration(b.QuotaWindowSizeSeconds) * time.Second}
}

// ThrottledError refuses a connection, which is to be held for Wait and then closed.
type ThrottledError struct{ Wait time.Duration }

func (ThrottledError) Error() string { return "its address is over its connection_creation_rate" }

// recordRequestTime counts the time spent on a request so far, once.
// It returns the throttle that request_percentage asks for.
func (c *Core) recordRequestTime(call *Call) time.Duration {
	a, limited := c.account(call, quota.RequestShare)
	produce, _ := call.request.(*kmsg.ProduceRequest)
	if !limited || call.header.Key == kmsg.WriteTxnMarkers || (produce != nil && produce.Acks == acksNone) {
		return 0
	}
	var worked time.Duration
	if !call.began.IsZero() {
		worked, call.began = c.runner.clock().Sub(call.began), time.Time{}
	}
	return a.Work(worked)
}

// recordMutations counts partitions that are created or deleted (KIP-599). A request new enough to be strict is
// refused while its quota is exhausted (StrictControllerMutationQuota); an older one is only throttled.
func (c *Core) recordMutations(call *Call, partitions int, strict bool) *wire.Error {
	a, limited := c.account(call, quota.Mutations)
	switch {
	case !limited:
	case !strict:
		call.throttle = a.Spend(partitions)
	case a.Spend(0) > 0:
		call.throttle = a.Spend(0)
		return wire.Errorf(kerr.ThrottlingQuotaExceeded, "this client is over its %s", quota.Mutations)
	default:
		a.Spend(partitions)
	}
	return nil
}

// fetchQuotaBytes returns the most that a Fetch may return, so that one reply alone cannot exceed the quota
// (ClientQuotaManager).
func (c *Core) fetchQuotaBytes(call *Call) int32 {
	if a, limited := c.account(call, quota.ConsumerBytes); limited {
		return a.Burst()
	}
	return math.MaxInt32
}

// overFetchQuota counts a Fetch reply. If that breaks a quota it is not counted
// after all, and the caller must send a reply with no partitions in its place.
func (c *Core) overFetchQuota(call *Call, resp *wire.FetchResponse) bool {
	return c.overBytesQuota(call, func() int {
		resp.Version = call.request.GetVersion()
		return chunksSize(resp.AppendBuffers(nil))
	})
}

func (c *Core) overBytesQuota(call *Call, replySize func() int) bool {
	call.throttle = c.recordRequestTime(call)
	a, limited := c.account(call, quota.ConsumerBytes)
	if !limited {
		return call.throttle > 0
	}
	size := replySize()
	call.throttle = max(call.throttle, a.Use(size))
	if call.throttle > 0 {
		a.Use(-size)
	}
	return call.throttle > 0
}

// applyQuotas puts a call's throttle time into its outcome: the reply carries it, and the connection is muted for
// that long (KIP-219).
func (c *Core) applyQuotas(call *Call, o *Outcome) {
	if call.header.Key == kmsg.Produce {
		if a, limited := c.account(call, quota.ProducerBytes); limited {
			call.throttle = a.Use(len(call.frame.Bytes))
		}
	}
	call.throttle = max(call.throttle, c.recordRequestTime(call))
	if call.throttle <= o.Mute {
		return
	}
	o.Mute = call.throttle
	if resp, ok := o.Response.(kmsg.SetThrottleResponse); ok {
		resp.SetThrottle(int32(call.throttle.Milliseconds()))
	}
}
