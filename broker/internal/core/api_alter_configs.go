package core

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

type configEdit = kmsg.IncrementalAlterConfigsRequestResourceConfig

// alteration is a request to change one resource's overrides.
type alteration struct {
	configResource
	edits []configEdit
	// replace drops the overrides that edits does not set, as AlterConfigs does.
	replace bool
}

// alterConfigs serves AlterConfigs v0 to v2 (KIP-133, KIP-226), by the rules of ConfigAdminManager and
// ConfigurationControlManager. It removes the overrides that the request does not repeat.
func (c *Core) alterConfigs(call *Call, req *kmsg.AlterConfigsRequest) {
	alterations := make([]alteration, len(req.Resources))
	for i, r := range req.Resources {
		alterations[i] = alteration{configResource: configResource{r.ResourceType, r.ResourceName}, replace: true}
		for _, e := range r.Configs {
			alterations[i].edits = append(alterations[i].edits, configEdit{Name: e.Name, Value: e.Value, Op: kmsg.IncrementalAlterConfigOpSet})
		}
	}
	resp := kmsg.NewPtrAlterConfigsResponse()
	for _, result := range c.alterAll(call, alterations, req.ValidateOnly) {
		resp.Resources = append(resp.Resources, kmsg.AlterConfigsResponseResource(result))
	}
	call.reply(resp)
}

// incrementalAlterConfigs serves IncrementalAlterConfigs v0 to v1 (KIP-339), by the rules of ConfigAdminManager
// and ConfigurationControlManager.
func (c *Core) incrementalAlterConfigs(call *Call, req *kmsg.IncrementalAlterConfigsRequest) {
	alterations := make([]alteration, len(req.Resources))
	for i, r := range req.Resources {
		alterations[i] = alteration{configResource: configResource{r.ResourceType, r.ResourceName}, edits: r.Configs}
	}
	resp := kmsg.NewPtrIncrementalAlterConfigsResponse()
	resp.Resources = c.alterAll(call, alterations, req.ValidateOnly)
	call.reply(resp)
}

func (c *Core) alterAll(call *Call, alterations []alteration, validateOnly bool) []kmsg.IncrementalAlterConfigsResponseResource {
	var results []kmsg.IncrementalAlterConfigsResponseResource
	counts := countByKey(alterations, func(a alteration) configResource { return a.configResource })
	for _, a := range alterations {
		c.Spend(2 * checkTopicCost)
		err := wire.Errorf(kerr.InvalidRequest, "the request names this resource more than once")
		if counts[a.configResource] == 1 {
			err = c.alter(call, a, validateOnly)
		}
		results = append(results, kmsg.IncrementalAlterConfigsResponseResource{
			ResourceType: a.kind, ResourceName: a.name, ErrorCode: err.Code(), ErrorMessage: err.Message(),
		})
	}
	return results
}

// alter checks in Kafka's order: first the broker's checks (ConfigAdminManager), then the controller's
// (ConfigurationControlManager). The broker validates only its own settings, so only for those does
// INVALID_REQUEST precede a denial.
func (c *Core) alter(call *Call, a alteration, validateOnly bool) *wire.Error {
	if err := cmp.Or(a.checkForm(), c.checkConfigKind(a.kind)); err != nil {
		return err
	}
	if a.kind == loggerConfigs {
		return c.alterLoggers(call, a)
	}
	target, err := c.configTarget(call, a.configResource)
	if err != nil {
		return err
	}
	overrides, invalid := c.edited(target, a)
	if invalid == nil {
		invalid = target.check(overrides)
	}
	denied := c.authorizeConfigs(call, kmsg.ACLOperationAlterConfigs, a.configResource)
	if a.kind == brokerConfigs {
		err = cmp.Or(invalid, denied, c.checkMinISRChange(a, overrides))
	} else {
		err = cmp.Or(denied, invalid)
	}
	err = cmp.Or(err, c.checkConfigRoom(a.configResource, target, overrides))
	if err != nil || validateOnly {
		return err
	}
	if err := c.keep("more settings", config.OverridesBytes(a.name, overrides)-config.OverridesBytes(a.name, target.overrides)); err != nil {
		return err
	}
	if err := target.set(overrides); err != nil {
		return withCode(kerr.InvalidConfig, err)
	}
	c.configsChanged(a.configResource, target.overrides, overrides)
	return nil
}

func (a alteration) checkForm() *wire.Error {
	for e, repeated := range firstOfEach(a.edits, func(e configEdit) string { return e.Name }) {
		switch {
		case repeated:
			return wire.Errorf(kerr.InvalidRequest, "the request names %q more than once", e.Name)
		case e.Value == nil && e.Op != kmsg.IncrementalAlterConfigOpDelete:
			return wire.Errorf(kerr.InvalidRequest, "%q needs a value, not null", e.Name)
		case e.Value != nil && len(*e.Value) > maxValueBytes:
			return errValueTooLong()
		case e.Op < kmsg.IncrementalAlterConfigOpSet || e.Op > kmsg.IncrementalAlterConfigOpSubtract:
			kind := kerr.UnknownServerError // ConfigAdminManager checks the operation only for brokers
			if a.kind == brokerConfigs {
				kind = kerr.InvalidRequest
			}
			return wire.Errorf(kind, "there is no operation %d on settings", e.Op)
		}
	}
	return nil
}

// alterLoggers answers as Kafka does for loggers that do not exist.
func (c *Core) alterLoggers(call *Call, a alteration) *wire.Error {
	if a.replace || a.name == "" {
		return wire.Errorf(kerr.InvalidRequest, "loggers are altered incrementally, on a named broker")
	}
	_, elsewhere := resourceBrokerID(call, a.name)
	if err := cmp.Or(c.authorizeConfigs(call, kmsg.ACLOperationAlterConfigs, a.configResource), elsewhere); err != nil || len(a.edits) == 0 {
		return err
	}
	return wire.Errorf(kerr.InvalidConfig, "kafsim has no logger %q", a.edits[0].Name)
}

// configTarget is a resource's present overrides, and the way to replace them.
type configTarget struct {
	source    config.Source
	overrides map[string]string
	check     func(map[string]string) *wire.Error
	set       func(map[string]string) error
}

func (c *Core) configTarget(call *Call, r configResource) (configTarget, *wire.Error) {
	s := c.settings
	var nameless *wire.Error
	if r.name == "" {
		nameless = errNamelessResource()
	}
	switch r.kind {
	case topicConfigs:
		return configTarget{config.FromTopic, s.TopicOverrides(r.name),
			func(m map[string]string) *wire.Error { return cmp.Or(nameless, c.checkTopicOverrides(r.name, m)) },
			func(m map[string]string) error { return s.SetTopic(r.name, m) }}, nil
	case groupConfigs:
		return configTarget{config.FromGroup, s.GroupOverrides(r.name),
			func(m map[string]string) *wire.Error {
				return cmp.Or(nameless, withCode(kerr.InvalidConfig, s.CheckGroup(m)))
			},
			func(m map[string]string) error { return s.SetGroup(r.name, m) }}, nil
	case metricsConfigs:
		return configTarget{config.FromSubscription, s.SubscriptionOverrides(r.name),
			func(m map[string]string) *wire.Error {
				return cmp.Or(nameless, c.checkSubscription(m))
			},
			func(m map[string]string) error { return s.SetSubscription(r.name, m) }}, nil
	}
	id, err := resourceBrokerID(call, r.name)
	return configTarget{config.FromBroker, s.BrokerOverrides(id),
		func(m map[string]string) *wire.Error { return withCode(kerr.InvalidRequest, s.CheckBroker(id, m)) },
		func(m map[string]string) error { return s.SetBroker(id, m) }}, err
}

func (c *Core) checkTopicOverrides(name string, overrides map[string]string) *wire.Error {
	err := cmp.Or(replication.CheckTopicName(name), withCode(kerr.InvalidConfig, c.settings.CheckTopic(overrides)))
	if err == nil && c.cluster.Topic(name) == nil {
		return wire.Errorf(kerr.UnknownTopicOrPartition, "there is no topic %q", name)
	}
	return err
}

func (c *Core) checkSubscription(overrides map[string]string) *wire.Error {
	err := c.settings.CheckSubscription(overrides)
	if errors.Is(err, config.ErrMalformed) {
		return withCode(kerr.InvalidConfig, err)
	}
	return withCode(kerr.InvalidRequest, err)
}

// edited returns the overrides that an alteration asks for.
func (c *Core) edited(target configTarget, a alteration) (map[string]string, *wire.Error) {
	overrides := map[string]string{}
	if !a.replace {
		maps.Copy(overrides, target.overrides)
	}
	for _, e := range a.edits {
		switch e.Op {
		case kmsg.IncrementalAlterConfigOpSet:
			overrides[e.Name] = *e.Value
		case kmsg.IncrementalAlterConfigOpDelete:
			delete(overrides, e.Name)
		default:
			list, isList := c.settings.ListDefault(target.source, e.Name)
			if !isList {
				return nil, wire.Errorf(kerr.InvalidConfig, "%q is not a list, so nothing can be appended or subtracted", e.Name)
			}
			if own, set := overrides[e.Name]; set {
				list = own
			}
			overrides[e.Name] = editedList(list, e)
			if len(overrides[e.Name]) > maxValueBytes {
				return nil, errValueTooLong()
			}
		}
	}
	return overrides, nil
}

func editedList(list string, e configEdit) string {
	items := strings.FieldsFunc(list, func(r rune) bool { return r == ',' })
	for item := range strings.SplitSeq(strings.TrimRight(*e.Value, ","), ",") {
		i := slices.Index(items, item)
		if e.Op == kmsg.IncrementalAlterConfigOpAppend && i < 0 {
			items = append(items, item)
		} else if e.Op == kmsg.IncrementalAlterConfigOpSubtract && i >= 0 {
			items = slices.Delete(items, i, i+1)
		}
	}
	return strings.Join(items, ",")
}

// checkMinISRChange keeps one minimum ISR for the cluster, which eligible leader replicas depend on
// (ConfigurationControlManager).
func (c *Core) checkMinISRChange(a alteration, overrides map[string]string) *wire.Error {
	_, kept := overrides[config.MinInsyncReplicas]
	edited := slices.ContainsFunc(a.edits, func(e configEdit) bool { return e.Name == config.MinInsyncReplicas })
	if c.cluster.EligibleLeaders() && ((a.name == "" && !kept) || (a.name != "" && edited)) {
		return wire.Errorf(kerr.InvalidConfig, "with eligible leader replicas, %s must stay set for all brokers at once", config.MinInsyncReplicas)
	}
	return nil
}

// Clients choose the names of groups and subscriptions, and of a broker's plug-in settings.
const (
	maxConfiguredResources = 100_000
	maxOverrides           = 1000
)

func (c *Core) checkConfigRoom(r configResource, target configTarget, overrides map[string]string) *wire.Error {
	if len(overrides) > maxOverrides {
		return wire.Errorf(kerr.PolicyViolation, "a resource has at most %d overrides", maxOverrides)
	}
	isNew := len(target.overrides) == 0 && (r.kind == groupConfigs || r.kind == metricsConfigs)
	if isNew && c.settings.NamedResources() >= maxConfiguredResources {
		return wire.Errorf(kerr.PolicyViolation, "at most %d groups and subscriptions have settings", maxConfiguredResources)
	}
	return nil
}
