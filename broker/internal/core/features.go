package core

import (
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// The features whose levels change what a cluster does.
const (
	metadataFeature    = "metadata.version"
	groupFeature       = "group.version"
	transactionFeature = "transaction.version"
	elrFeature         = "eligible.leader.replicas.version"
)

// feature is a feature's supported range, and the level in force.
type feature struct {
	name            string
	min, max, level int16
	// lowest is the least level that UpdateFeatures accepts, and highest the greatest.
	lowest, highest int16
}

type featureLevels struct {
	all   []feature
	epoch int64
}

// startFeatures sets the levels of a newly formatted cluster. A metadata version cannot
// go back past its last change of format, and a static quorum stays at kraft.version 0.
func (c *Core) startFeatures() {
	kraft := feature{name: "kraft.version", max: 1}
	optional := func(name string, level int16) feature { return feature{name, 0, level, level, 0, level} }
	c.features = featureLevels{epoch: 1, all: []feature{
		optional(elrFeature, 1), optional(groupFeature, 1), kraft, {metadataFeature, 7, 30, 30, 30, 30},
		optional("share.version", 1), optional("streams.version", 1), optional(transactionFeature, 2),
	}}
	if c.settings.Release() == config.Kafka39 {
		c.features.all = []feature{kraft, {metadataFeature, 1, 21, 21, 17, 21}}
	}
	c.cluster.SetEligibleLeaders(c.featureLevel(elrFeature) > 0)
}

// feature returns a feature by name. One that this release lacks is stuck at level 0.
func (c *Core) feature(name string) (f *feature, known bool) {
	if i := slices.IndexFunc(c.features.all, func(f feature) bool { return f.name == name }); i >= 0 {
		return &c.features.all[i], true
	}
	return &feature{}, false
}

func (c *Core) featureLevel(name string) int16 {
	f, _ := c.feature(name)
	return f.level
}

// describeFeatures adds the features to an ApiVersions reply.
func (c *Core) describeFeatures(resp *kmsg.ApiVersionsResponse, version int16) {
	resp.FinalizedFeaturesEpoch = c.features.epoch
	for _, f := range c.features.all {
		if f.min > 0 || version >= 4 { // older clients cannot read a minimum of 0
			resp.SupportedFeatures = append(resp.SupportedFeatures, kmsg.ApiVersionsResponseSupportedFeature{Name: f.name, MinVersion: f.min, MaxVersion: f.max})
		}
		if f.level > 0 {
			resp.FinalizedFeatures = append(resp.FinalizedFeatures, kmsg.ApiVersionsResponseFinalizedFeature{Name: f.name, MinVersionLevel: f.level, MaxVersionLevel: f.level})
		}
	}
}

// The upgrade types of UpdateFeatures.
const (
	featureUpgrade         = 1
	featureUnsafeDowngrade = 3
)

// updateFeatures applies all updates or none; Kafka 3.9 judged each on its own.
func (c *Core) updateFeatures(call *Call, req *kmsg.UpdateFeaturesRequest) {
	resp := kmsg.NewPtrUpdateFeaturesResponse()
	err := explained(c.authorizeCluster(call, kmsg.ACLOperationAlter))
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
		u.UpgradeType = featureUpgrade // Kafka's controller never reads AllowDowngrade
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
	if name != elrFeature {
		return
	}
	if c.cluster.SetEligibleLeaders(level > 0); level > 0 {
		c.settings.PinMinInsyncReplicas()
		for _, t := range c.cluster.Topics() {
			t.Reconfigure(c.now)
		}
	}
}
