package config

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
)

// AllBrokers stands for the cluster's defaults where a broker id is expected.
const AllBrokers int32 = -1

// Store holds a cluster's settings: those given at start, and the overrides of
// brokers, topics and groups. It has no lock; its owner guards it. A map of
// overrides is never changed once stored, so clones share them.
type Store struct {
	release Release
	quick   bool
	// shared is the broker whose view stands for the cluster's: its only one, or AllBrokers.
	shared int32

	firstBroker int32
	listeners   []*BrokerListener

	// The parts of static that come from the options, and from a snapshot.
	given, inherited map[string]string

	static  map[string]string
	brokers map[int32]map[string]string
	topics  map[string]map[string]string
	groups  map[string]map[string]string
	metrics map[string]map[string]string

	cache   snapshots
	noticed map[string]bool
	notices []string
}

// snapshots caches what was resolved. The empty name holds the defaults, so the
// cache grows only with the resources that have overrides.
type snapshots struct {
	brokers map[int32]*Broker
	topics  map[string]map[int32]*Topic
	groups  map[string]*Group
}

func noSnapshots() snapshots {
	return snapshots{map[int32]*Broker{}, map[string]map[int32]*Topic{}, map[string]*Group{}}
}

// Clone returns a store with the same settings, which changes independently.
func (s *Store) Clone() *Store {
	c := *s
	c.brokers = maps.Clone(s.brokers)
	c.topics = maps.Clone(s.topics)
	c.groups = maps.Clone(s.groups)
	c.metrics = maps.Clone(s.metrics)
	c.noticed = maps.Clone(s.noticed)
	c.notices = nil
	c.cache = noSnapshots()
	return &c
}

// Release returns the release of Kafka whose settings the store follows.
func (s *Store) Release() Release { return s.release }

// FirstBroker returns the id of the first broker. The others follow it.
func (s *Store) FirstBroker() int32 { return s.firstBroker }

// Broker returns the settings that all brokers share.
func (s *Store) Broker() *Broker { return s.BrokerOn(s.shared) }

// BrokerOn returns the settings of one broker, with its own overrides.
func (s *Store) BrokerOn(id int32) *Broker {
	id = s.viewer(id)
	b := s.cache.brokers[id]
	if b == nil {
		b = fill[Broker](func(name string) string { return s.valueInForce(id, name) })
		b.Quick, b.LogDirs = s.quick, s.logDirs()
		b.NoControlledShutdown = s.brokerValue(id, "controlled.shutdown.enable") == "false"
		s.cache.brokers[id] = b
	}
	return b
}

// Topic returns a topic's settings: the defaults if it has no overrides.
func (s *Store) Topic(name string) *Topic { return s.TopicOn(s.shared, name) }

// TopicOn returns a topic's settings as one broker sees them.
func (s *Store) TopicOn(broker int32, name string) *Topic {
	broker = s.viewer(broker)
	overrides := s.topics[name]
	if len(overrides) == 0 {
		name = ""
	}
	t := s.cache.topics[name][broker]
	if t == nil {
		t = s.resolveTopic(broker, overrides)
		if s.cache.topics[name] == nil {
			s.cache.topics[name] = map[int32]*Topic{}
		}
		s.cache.topics[name][broker] = t
	}
	return t
}

// NewTopic returns the settings that a topic with these overrides would have.
func (s *Store) NewTopic(overrides map[string]string) (*Topic, error) {
	if err := s.CheckTopic(overrides); err != nil {
		return nil, err
	}
	return s.resolveTopic(s.viewer(s.shared), overrides), nil
}

// Group returns a group's settings: the defaults if it has no overrides.
func (s *Store) Group(id string) *Group {
	overrides := s.groups[id]
	if len(overrides) == 0 {
		id = ""
	}
	g := s.cache.groups[id]
	if g == nil {
		g = fill[Group](func(name string) string { return s.groupValue(s.shared, overrides, name) })
		g.QuickConsumerHeartbeat = s.isQuickDefault(overrides, "consumer.heartbeat.interval.ms")
		g.QuickStreamsHeartbeat = s.isQuickDefault(overrides, "streams.heartbeat.interval.ms")
		s.cache.groups[id] = g
	}
	return g
}

// isQuickDefault reports whether nobody chose a group's setting: not for the group, at the start or in a snapshot.
func (s *Store) isQuickDefault(overrides map[string]string, name string) bool {
	return s.quick && overrides[name] == "" && s.given["group."+name] == "" && s.inherited["group."+name] == ""
}

// SetTopic replaces a topic's overrides. On an error nothing changes.
func (s *Store) SetTopic(name string, overrides map[string]string) error {
	if err := s.CheckTopic(overrides); err != nil {
		return err
	}
	replace(s.topics, name, overrides)
	delete(s.cache.topics, name)
	s.noticeInert("topic", overrides, topicHasEffect)
	return nil
}

// DeleteTopic forgets a topic's overrides.
func (s *Store) DeleteTopic(name string) {
	delete(s.topics, name)
	delete(s.cache.topics, name)
}

// SetGroup replaces a group's overrides. On an error nothing changes.
func (s *Store) SetGroup(id string, overrides map[string]string) error {
	if err := s.CheckGroup(overrides); err != nil {
		return err
	}
	replace(s.groups, id, overrides)
	delete(s.cache.groups, id)
	s.noticeInert("group", overrides, groupHasEffect)
	return nil
}

// SetBroker replaces the run-time overrides of a broker, or of AllBrokers. On an error nothing changes.
func (s *Store) SetBroker(id int32, overrides map[string]string) error {
	if err := s.CheckBroker(id, overrides); err != nil {
		return err
	}
	replace(s.brokers, id, overrides)
	s.cache = noSnapshots()
	if id == AllBrokers || id == s.shared {
		s.noticeInert("broker", overrides, brokerHasEffect)
	} else {
		s.noticeInert("single-broker", overrides, oneOfSeveralHasEffect)
	}
	return nil
}

// MinInsyncReplicas names the one setting that Kafka's controller treats specially.
const MinInsyncReplicas = "min.insync.replicas"

// PinMinInsyncReplicas makes the minimum ISR an override for all brokers, and for no
// single one, as Kafka's controller does when eligible leader replicas are turned on.
func (s *Store) PinMinInsyncReplicas() {
	shared := cloned(s.brokers[AllBrokers])
	shared[MinInsyncReplicas] = s.brokerValue(AllBrokers, MinInsyncReplicas)
	for id := range s.brokers {
		own := cloned(s.brokers[id])
		delete(own, MinInsyncReplicas)
		replace(s.brokers, id, own)
	}
	s.brokers[AllBrokers] = shared
	s.cache = noSnapshots()
}

// NamedResources returns how many groups and client metrics subscriptions have overrides.
func (s *Store) NamedResources() int { return len(s.groups) + len(s.metrics) }

// TopicOverrides returns a copy of a topic's overrides.
func (s *Store) TopicOverrides(name string) map[string]string { return cloned(s.topics[name]) }

// GroupOverrides returns a copy of a group's overrides.
func (s *Store) GroupOverrides(id string) map[string]string { return cloned(s.groups[id]) }

// BrokerOverrides returns a copy of the run-time overrides of a broker, or of AllBrokers.
func (s *Store) BrokerOverrides(id int32) map[string]string { return cloned(s.brokers[id]) }

// ConfiguredGroups returns the groups that have overrides, in order.
func (s *Store) ConfiguredGroups() []string { return sortedKeys(s.groups) }

func cloned(m map[string]string) map[string]string {
	c := make(map[string]string, len(m))
	maps.Copy(c, m)
	return c
}

func replace[K comparable](resources map[K]map[string]string, key K, overrides map[string]string) {
	if len(overrides) == 0 {
		delete(resources, key)
		return
	}
	resources[key] = maps.Clone(overrides)
}

// viewer folds the brokers with no overrides of their own into one view.
func (s *Store) viewer(id int32) int32 {
	if len(s.brokers[id]) == 0 {
		return AllBrokers
	}
	return id
}

// brokerValue returns the value in force of one name, ignoring the rest of its family.
func (s *Store) brokerValue(id int32, name string) string {
	return s.release.brokerRow(name).first(name, s.brokers[id], s.brokers[AllBrokers], s.static)
}

// valueInForce is brokerValue, but for the settings that do not act as DescribeConfigs shows them.
func (s *Store) valueInForce(id int32, name string) string {
	if isThrottle(name) {
		return s.release.brokerRow(name).first(name, s.brokers[id], s.brokers[AllBrokers])
	}
	if _, given := s.static[name]; s.quick && !given && slices.Contains(skippedWaits, name) {
		return "0"
	}
	return s.brokerValue(id, name)
}

// isThrottle reports whether a setting is one of the rates that BrokerConfigHandler reads only when they are set at run time.
func isThrottle(name string) bool {
	row := brokerSettings.find(name)
	return row != nil && row.is(dynamic) && row.is(undeclared)
}

// skippedWaits count as 0 under the quick defaults, unless they are given.
var skippedWaits = []string{
	"connection.failed.authentication.delay.ms", "log.initial.task.delay.ms", "transaction.abort.timed.out.transaction.cleanup.interval.ms",
	"transaction.remove.expired.transaction.cleanup.interval.ms", "unclean.leader.election.interval.ms",
}

// first returns the value of name in the first layer that has it, or else the default.
func (s *setting) first(name string, layers ...map[string]string) string {
	for _, layer := range layers {
		if value, ok := layer[name]; ok {
			text, _ := s.parse(value) // validated when stored
			return text
		}
	}
	return s.fallback
}

func (s *Store) topicValue(broker int32, overrides map[string]string, name string) string {
	row := s.release.topics().find(name)
	if row == nil {
		return topicSettings.find(name).fallback
	}
	synonym, inherits := topicSynonym(name)
	if _, set := overrides[name]; set || !inherits {
		return row.first(name, overrides)
	}
	names := family(synonym)
	if len(names) == 1 {
		return s.brokerValue(broker, synonym)
	}
	i := slices.IndexFunc(names, func(name string) bool { return s.brokerValue(broker, name) != null })
	ms := toInt(s.brokerValue(broker, names[i])) * unitMs(names[i])
	return strconv.FormatInt(max(ms, -1), 10)
}

func (s *Store) groupValue(broker int32, overrides map[string]string, name string) string {
	synonym, inherits := groupSynonym(name)
	if _, set := overrides[name]; set || !inherits {
		return groupSettings.find(name).first(name, overrides)
	}
	return s.brokerValue(broker, synonym)
}

func (s *Store) resolveTopic(broker int32, overrides map[string]string) *Topic {
	t := fill[Topic](func(name string) string { return s.topicValue(broker, overrides, name) })
	if size := s.topicValue(broker, overrides, smallSegments); size != null {
		t.SegmentBytes = int32(toInt(size))
	}
	for _, bound := range []*int64{&t.MessageTimestampBeforeMaxMs, &t.MessageTimestampAfterMaxMs} {
		if s.release == Kafka39 && *bound == math.MaxInt64 {
			*bound = toInt(s.topicValue(broker, overrides, timestampDifference))
		}
	}
	return t
}

// smallSegments is Kafka's way round the 1 MiB minimum of segment.bytes.
const smallSegments = "internal.segment.bytes"

// timestampDifference stands, in Kafka 3.9, for whichever of the two newer bounds on timestamps is not set.
const timestampDifference = "message.timestamp.difference.max.ms"

// fill builds a snapshot, asking value for the setting in each field's tag.
func fill[T Broker | Topic | Group](value func(name string) string) *T {
	snapshot := new(T)
	fields := reflect.ValueOf(snapshot).Elem()
	for i := range fields.NumField() {
		name := fields.Type().Field(i).Tag.Get("kafka")
		if name == "" {
			continue
		}
		text := value(name)
		if text == null {
			continue
		}
		switch field := fields.Field(i); field.Kind() {
		case reflect.Bool:
			field.SetBool(text == "true")
		case reflect.String:
			field.SetString(text)
		case reflect.Float64:
			field.SetFloat(toFloat(text))
		case reflect.Slice:
			field.Set(reflect.ValueOf(splitList(text)))
		default:
			field.SetInt(toInt(text))
		}
	}
	return snapshot
}
