package core

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// configResource is something that has settings.
type configResource struct {
	kind kmsg.ConfigResourceType
	name string
}

const (
	topicConfigs   = kmsg.ConfigResourceTypeTopic
	brokerConfigs  = kmsg.ConfigResourceTypeBroker
	loggerConfigs  = kmsg.ConfigResourceTypeBrokerLogger
	metricsConfigs = kmsg.ConfigResourceTypeClientMetrics
	groupConfigs   = kmsg.ConfigResourceTypeGroupConfig
)

// configKinds returns the types of resource that this release knows, in the order Kafka lists them.
func (c *Core) configKinds() []kmsg.ConfigResourceType {
	kinds := []kmsg.ConfigResourceType{groupConfigs, metricsConfigs, loggerConfigs, brokerConfigs, topicConfigs}
	if c.settings.Release() == config.Kafka39 {
		return kinds[1:]
	}
	return kinds
}

func (c *Core) checkConfigKind(kind kmsg.ConfigResourceType) *wire.Error {
	if !slices.Contains(c.configKinds(), kind) {
		return wire.Errorf(kerr.InvalidRequest, "resource type %d has no settings", kind)
	}
	return nil
}

func (c *Core) authorizeConfigs(call *Call, op kmsg.ACLOperation, r configResource) *wire.Error {
	switch r.kind {
	case topicConfigs:
		return withDenialMessage(c.authorizeTopic(call, op, r.name))
	case groupConfigs:
		return withDenialMessage(c.authorize(call, op, kmsg.ACLResourceTypeGroup, r.name))
	default:
		return withDenialMessage(c.authorizeCluster(call, op))
	}
}

// resourceBrokerID returns the broker that a resource names, which must be the one asked. No name means all.
func resourceBrokerID(call *Call, name string) (int32, *wire.Error) {
	if name == "" {
		return config.AllBrokers, nil
	}
	if id, err := strconv.Atoi(name); err != nil || id != int(call.conn.broker) {
		return 0, wire.Errorf(kerr.InvalidRequest, "broker %d answers only for itself, not for %q", call.conn.broker, name)
	}
	return call.conn.broker, nil
}

func errNamelessResource() *wire.Error {
	return wire.Errorf(kerr.InvalidRequest, "this type of resource needs a name")
}

// configResourceNames returns the names of the resources of one type, sorted.
func (c *Core) configResourceNames(kind kmsg.ConfigResourceType) []string {
	var names []string
	switch kind {
	case groupConfigs:
		return c.settings.ConfiguredGroups()
	case metricsConfigs:
		return c.settings.Subscriptions()
	case topicConfigs:
		for _, t := range c.cluster.Topics() {
			names = append(names, t.Name)
		}
	default:
		for _, b := range c.brokers {
			if !b.Unregistered {
				names = append(names, strconv.Itoa(int(b.ID)))
			}
		}
	}
	return names
}

// maxValueBytes is the limit on a setting's value (ConfigurationControlManager).
const maxValueBytes = math.MaxInt16

func errValueTooLong() *wire.Error {
	return wire.Errorf(kerr.InvalidConfig, "a setting's value has at most %d bytes", maxValueBytes)
}

// emitNotices logs the settings that were accepted but have no effect.
func (c *Core) emitNotices() {
	for _, notice := range c.settings.Notices() {
		c.emit(journal.Event{Level: zapcore.WarnLevel, Kind: "setting-ignored", Cause: "no-effect", Message: notice})
	}
}

// configsChanged makes new settings take effect. It logs names only: a value may be a secret.
func (c *Core) configsChanged(r configResource, before, after map[string]string) {
	var names []string
	for name, value := range after {
		if old, had := before[name]; !had || old != value {
			names = append(names, name)
		}
	}
	for name := range before {
		if _, kept := after[name]; !kept {
			names = append(names, name)
		}
	}
	if len(names) == 0 {
		return
	}
	slices.Sort(names)
	event := journal.Event{Kind: "settings-changed", Cause: "requested"}
	subject := fmt.Sprintf("client metrics subscription %q", r.name)
	switch r.kind {
	case topicConfigs:
		event.Topic, subject = r.name, "topic "+r.name
		c.cluster.Topic(r.name).Reconfigure(c.now)
	case groupConfigs:
		event.Group, subject = r.name, fmt.Sprintf("group %q", r.name)
	case brokerConfigs:
		subject = "broker " + cmp.Or(r.name, "defaults")
		for _, t := range c.cluster.Topics() {
			t.Reconfigure(c.now)
		}
	}
	event.Message = fmt.Sprintf("%s: settings change: %q", subject, strings.Join(names, ", "))
	c.emit(event)
	c.emitNotices()
}
