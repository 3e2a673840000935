package core

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
)

// The features whose levels change what a cluster does.
const (
	shareFeature       = "share.version"
	metadataFeature    = "metadata.version"
	groupFeature       = "group.version"
	streamsFeature     = "streams.version"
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
		optional(shareFeature, 1), optional(streamsFeature, 1), optional(transactionFeature, 2),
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
