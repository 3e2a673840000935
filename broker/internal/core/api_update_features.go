package core

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// The upgrade types of UpdateFeatures.
const (
	featureUpgrade         = 1
	featureUnsafeDowngrade = 3
)

// updateFeatures serves UpdateFeatures v0 to v2 (KIP-584, KIP-778), by the rules of FeatureControlManager. It
// applies all updates or none; Kafka 3.9 applies each that is valid.
func (c *Core) updateFeatures(call *Call, req *kmsg.UpdateFeaturesRequest) {
	resp := kmsg.NewPtrUpdateFeaturesResponse()
	err := withDenialMessage(c.authorizeCluster(call, kmsg.ACLOperationAlter))
	for _, u := range req.FeatureUpdates {
		if err == nil && c.settings.Release() > config.Kafka39 {
			err = c.checkFeatureUpdate(u, req.Version)
		}
	}
	resp.ErrorCode, resp.ErrorMessage = err.Code(), err.Message()
	if err != nil {
		call.reply(resp)
		return
	}
	for _, u := range req.FeatureUpdates {
		err := c.checkFeatureUpdate(u, req.Version)
		if err == nil && !req.ValidateOnly {
			c.setFeatureLevel(u.Feature, u.MaxVersionLevel)
		}
		resp.Results = append(resp.Results, kmsg.UpdateFeaturesResponseResult{Feature: u.Feature, ErrorCode: err.Code(), ErrorMessage: err.Message()})
	}
	call.reply(resp)
}

func (c *Core) checkFeatureUpdate(u kmsg.UpdateFeaturesRequestFeatureUpdate, version int16) *wire.Error {
	if version == 0 {
		u.UpgradeType = featureUpgrade // QuorumController never reads AllowDowngrade
	}
	f, known := c.feature(u.Feature)
	refuse := func(why string) *wire.Error {
		return wire.Errorf(kerr.InvalidUpdateVersion, "feature %q cannot go from level %d to %d: %s", u.Feature, f.level, u.MaxVersionLevel, why)
	}
	switch {
	case u.UpgradeType < featureUpgrade || u.UpgradeType > featureUnsafeDowngrade:
		return refuse("the upgrade type is unknown")
	case !known:
		return refuse("this release lacks it")
	case u.MaxVersionLevel < f.lowest || u.MaxVersionLevel > f.highest:
		return refuse(fmt.Sprintf("it can be set from %d to %d", f.lowest, f.highest))
	case u.MaxVersionLevel < f.level && u.UpgradeType == featureUpgrade:
		return refuse("that is a downgrade")
	case u.MaxVersionLevel > f.level && u.UpgradeType != featureUpgrade:
		return refuse("that is an upgrade")
	}
	return nil
}

func (c *Core) setFeatureLevel(name string, level int16) {
	f, _ := c.feature(name)
	if f.level == level {
		return
	}
	c.emit(journal.Event{Kind: "feature-changed", Cause: "requested", Message: fmt.Sprintf("%s goes from level %d to %d", name, f.level, level)})
	f.level = level
	c.features.epoch++
	c.sharesFeatureChanged()
	if name != elrFeature {
		return
	}
	c.cluster.SetEligibleLeaders(level > 0)
	if level > 0 {
		c.settings.PinMinInsyncReplicas()
		for _, t := range c.cluster.Topics() {
			t.Reconfigure(c.now)
		}
	}
}
