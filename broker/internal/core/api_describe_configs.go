package core

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// configSources names the layer of settings that each type of resource holds.
var configSources = map[kmsg.ConfigResourceType]config.Source{
	topicConfigs: config.FromTopic, brokerConfigs: config.FromBroker, metricsConfigs: config.FromSubscription, groupConfigs: config.FromGroup,
}

// describedConfigs are a resource's settings as a reply has them.
type describedConfigs = []kmsg.DescribeConfigsResponseResourceConfig

// describeConfigs serves DescribeConfigs v1 to v4 (KIP-133, KIP-226, KIP-569), by the rules of ConfigHelper. One
// resource of an unknown type fails them all, and those that the caller may not see come last.
func (c *Core) describeConfigs(call *Call, req *kmsg.DescribeConfigsRequest) {
	var unknownKind *wire.Error
	for _, asked := range req.Resources {
		if unknownKind == nil {
			unknownKind = c.checkConfigKind(asked.ResourceType)
		}
	}
	resp := kmsg.NewPtrDescribeConfigsResponse()
	var denied []kmsg.DescribeConfigsResponseResource
	known, listed := map[configResource]describedConfigs{}, 0
	for _, asked := range req.Resources {
		c.Spend(2*time.Microsecond + time.Duration(len(asked.ConfigNames))*settingCost)
		r := configResource{asked.ResourceType, asked.ResourceName}
		if err := c.authorizeConfigs(call, kmsg.ACLOperationDescribeConfigs, r); err != nil && unknownKind == nil {
			denied = append(denied, describedResource(r, err))
			continue
		}
		var configs describedConfigs
		err := cmp.Or(unknownKind, checkListed(listed, "settings"))
		if err == nil {
			configs, err = c.configsOf(call, r, req, known)
			listed += len(configs)
		}
		result := describedResource(r, err)
		if len(asked.ConfigNames) == 0 {
			result.Configs = configs
		} else {
			for _, e := range configs {
				if slices.Contains(asked.ConfigNames, e.Name) {
					result.Configs = append(result.Configs, e)
				}
			}
		}
		resp.Resources = append(resp.Resources, result)
	}
	resp.Resources = append(resp.Resources, denied...)
	call.reply(resp)
}

// configsOf describes a resource, unless known has one like it. Tools ask about
// every topic at once, and most topics have the same overrides as many others.
func (c *Core) configsOf(call *Call, r configResource, req *kmsg.DescribeConfigsRequest, known map[configResource]describedConfigs) (describedConfigs, *wire.Error) {
	like := r
	if r.kind == topicConfigs {
		if err := replication.CheckTopicName(r.name); err != nil {
			return nil, err
		}
		if c.knownTopic(call, c.cluster.Topic(r.name)) == nil {
			return nil, wire.Err(kerr.UnknownTopicOrPartition)
		}
		like.name = fmt.Sprintf("%q", c.settings.TopicOverrides(r.name))
	}
	if configs, ok := known[like]; ok {
		return configs, nil
	}
	entries, err := c.configEntries(call, r)
	if err != nil {
		return nil, err
	}
	configs := make(describedConfigs, len(entries))
	for i, e := range entries {
		configs[i] = describedConfig(e, req.IncludeSynonyms)
		if req.IncludeDocumentation {
			configs[i].Documentation = c.settings.Documentation(configSources[r.kind], e.Name)
		}
	}
	known[like] = configs
	c.jobs.Charge(time.Duration(len(configs)) * settingCost)
	return configs, nil
}

func (c *Core) configEntries(call *Call, r configResource) ([]config.Entry, *wire.Error) {
	switch {
	case r.kind == topicConfigs:
		return c.settings.DescribeTopic(call.conn.broker, c.settings.TopicOverrides(r.name)), nil
	case r.kind == brokerConfigs && r.name == "":
		return c.settings.DescribeAllBrokers(), nil
	case r.name == "":
		return nil, errNamelessResource()
	case r.kind == groupConfigs:
		return c.settings.DescribeGroup(call.conn.broker, r.name), nil
	case r.kind == metricsConfigs:
		return c.settings.DescribeSubscription(r.name), nil
	}
	id, err := resourceBrokerID(call, r.name)
	if err != nil || r.kind == loggerConfigs { // there are no Log4j loggers to list
		return nil, err
	}
	return c.settings.DescribeBroker(id, c.brokerIdentity(call)), nil
}

func describedResource(r configResource, err *wire.Error) kmsg.DescribeConfigsResponseResource {
	result := kmsg.DescribeConfigsResponseResource{ResourceType: r.kind, ResourceName: r.name, ErrorCode: err.Code(), ErrorMessage: err.Message()}
	if result.ErrorMessage == nil {
		result.ErrorMessage = new("")
	}
	return result
}

func describedConfig(e config.Entry, withSynonyms bool) kmsg.DescribeConfigsResponseResourceConfig {
	result := kmsg.DescribeConfigsResponseResourceConfig{
		Name: e.Name, Value: e.Value, ReadOnly: e.ReadOnly, IsSensitive: e.Sensitive,
		Source: kmsg.ConfigSource(e.Source()), ConfigType: kmsg.ConfigType(e.Type),
	}
	if withSynonyms {
		for _, s := range e.Synonyms {
			result.ConfigSynonyms = append(result.ConfigSynonyms,
				kmsg.DescribeConfigsResponseResourceConfigConfigSynonym{Name: s.Name, Value: s.Value, Source: kmsg.ConfigSource(s.Source)})
		}
	}
	return result
}

// listConfigResources serves ListConfigResources v0 to v1 (KIP-1000, KIP-1142), by the rules of KafkaApis. Version
// 0 was called ListClientMetricsResources, and lists only those.
func (c *Core) listConfigResources(call *Call, req *kmsg.ListConfigResourcesRequest) {
	resp := kmsg.NewPtrListConfigResourcesResponse()
	kinds := c.configKinds()
	if req.Version == 0 {
		kinds = []kmsg.ConfigResourceType{metricsConfigs}
	}
	err := c.authorizeCluster(call, kmsg.ACLOperationDescribeConfigs)
	unknown := func(kind int8) bool { return !slices.Contains(kinds, kmsg.ConfigResourceType(kind)) }
	if err == nil && slices.ContainsFunc(req.ResourceTypes, unknown) {
		err = wire.Err(kerr.UnsupportedVersion)
	}
	resp.ErrorCode = err.Code()
	for _, kind := range kinds {
		if err == nil && (len(req.ResourceTypes) == 0 || slices.Contains(req.ResourceTypes, int8(kind))) {
			for _, name := range c.configResourceNames(kind) {
				resp.ConfigResources = append(resp.ConfigResources, kmsg.ListConfigResourcesResponseConfigResource{Name: name, Type: int8(kind)})
			}
		}
	}
	call.reply(resp)
}
