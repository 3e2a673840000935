package config

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.uber.org/zap"
)

// maxBrokers is the size of the largest cluster.
const maxBrokers = 100

const maxClusterID = 255

// Resolve validates o. It returns a deep copy of o with every default filled in, and the cluster's settings.
// The store does not hold the overrides of o.Topics yet: creating each topic sets them.
// Faults are validated where they are applied.
func (o Options) Resolve() (Options, *Store, error) {
	release, err := parseRelease(o.KafkaVersion)
	if err != nil {
		return Options{}, nil, err
	}
	o = o.clone()
	o.KafkaVersion = release.String()
	if err := o.takeListeners(); err != nil {
		return Options{}, nil, err
	}
	o.fillDefaults()
	if err := cmp.Or(o.checkAddresses(), o.checkLimits(), o.checkSecurity()); err != nil {
		return Options{}, nil, err
	}
	store, err := o.newStore(release)
	if err != nil {
		return Options{}, nil, err
	}
	if err := o.resolveTopics(store); err != nil {
		return Options{}, nil, err
	}
	return o, store, nil
}

// clone shares nothing that the caller could change, since a reset reads the options again.
func (o Options) clone() Options {
	o.Ports = slices.Clone(o.Ports)
	o.Racks = slices.Clone(o.Racks)
	o.Settings = maps.Clone(o.Settings)
	o.Users = slices.Clone(o.Users)
	o.SCRAMUsers = slices.Clone(o.SCRAMUsers)
	o.OAuthClients = slices.Clone(o.OAuthClients)
	o.Listeners = slices.Clone(o.Listeners)
	for i, listener := range o.Listeners {
		o.Listeners[i].Users = slices.Clone(listener.Users)
	}
	o.TLS.Hosts = slices.Clone(o.TLS.Hosts)
	o.Topics = slices.Clone(o.Topics)
	for i, topic := range o.Topics {
		o.Topics[i].Configs = maps.Clone(topic.Configs)
	}
	o.Schemas = slices.Clone(o.Schemas)
	for i, schema := range o.Schemas {
		o.Schemas[i].References = slices.Clone(schema.References)
	}
	o.Faults = slices.Clone(o.Faults)
	for i, fault := range o.Faults {
		if fault.Partition != nil {
			o.Faults[i].Partition = new(*fault.Partition)
		}
	}
	return o
}

func (o *Options) fillDefaults() {
	o.Brokers = cmp.Or(o.Brokers, 1)
	o.Host = cmp.Or(o.Host, "127.0.0.1")
	o.MemoryLimit = cmp.Or(o.MemoryLimit, DefaultMemoryLimit)
	o.OnFull = cmp.Or(o.OnFull, Refuse)
	if rack := trim(o.Settings["broker.rack"]); rack != "" && len(o.Racks) == 0 {
		o.Racks = []string{rack}
	}
	o.Seed = cmp.Or(o.Seed, 1+rand.Int64N(math.MaxInt32))
	o.TLS.fillDefaults()
	if o.Container && len(o.Listeners) == 0 {
		o.Advertise = cmp.Or(o.Advertise, "localhost")
	}
	if o.Logger == nil {
		o.Logger = zap.NewNop()
	}
}

// SplitAdvertise reads HOST or HOST:PORT. The port is zero if there is none.
func SplitAdvertise(address string) (host string, port int, err error) {
	host = address
	if bare := strings.Trim(address, "[]"); net.ParseIP(bare) != nil {
		host = bare
	} else if strings.Contains(address, ":") {
		var digits string
		host, digits, _ = net.SplitHostPort(address)
		port, _ = strconv.Atoi(digits)
		if port < 1 || port > math.MaxUint16 {
			host = ""
		}
	}
	unprintable := func(r rune) bool { return r <= ' ' || r > '~' || r == '/' || r == ',' }
	if host == "" || strings.ContainsFunc(host, unprintable) || net.ParseIP(host).IsUnspecified() {
		return "", 0, fmt.Errorf("cannot advertise %q: give a HOST or HOST:PORT that clients can reach", address)
	}
	return host, port, nil
}

func (o *Options) checkAddresses() error {
	if o.Brokers < 1 || o.Brokers > maxBrokers {
		return fmt.Errorf("a cluster has 1 to %d brokers, not %d", maxBrokers, o.Brokers)
	}
	if len(o.Racks) > o.Brokers || slices.Contains(o.Racks, "") {
		return fmt.Errorf("racks %q: each needs a name, and one of the %d brokers", o.Racks, o.Brokers)
	}
	return nil
}

func (o *Options) checkLimits() error {
	if o.MemoryLimit < 0 {
		return fmt.Errorf("the memory limit must be positive, not %d", o.MemoryLimit)
	}
	if len(o.ClusterID) > maxClusterID || strings.ContainsFunc(o.ClusterID, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return fmt.Errorf("a cluster id is at most %d bytes of printable text", maxClusterID)
	}
	if o.OnFull != Refuse && o.OnFull != Evict {
		return fmt.Errorf("on-full is %s or %s, not %q", Refuse, Evict, o.OnFull)
	}
	return nil
}

// quickDefaults lists the settings whose defaults differ from Kafka's. They only remove waiting.
func quickDefaults(brokers int) map[string]string {
	replicas := min(3, brokers)
	return map[string]string{
		"default.replication.factor":               strconv.Itoa(replicas),
		"group.consumer.assignment.interval.ms":    "0",
		"group.consumer.heartbeat.interval.ms":     "200",
		"group.initial.rebalance.delay.ms":         "0",
		"group.streams.assignment.interval.ms":     "0",
		"group.streams.heartbeat.interval.ms":      "200",
		"group.streams.initial.rebalance.delay.ms": "0",
		"offsets.topic.replication.factor":         strconv.Itoa(replicas),
		"transaction.state.log.min.isr":            strconv.Itoa(max(1, replicas-1)),
		"transaction.state.log.replication.factor": strconv.Itoa(replicas),

		"group.share.assignment.interval.ms":               "0",
		"group.share.heartbeat.interval.ms":                "100",
		"share.coordinator.state.topic.min.isr":            strconv.Itoa(max(1, replicas-1)),
		"share.coordinator.state.topic.replication.factor": strconv.Itoa(replicas),
	}
}

func (o *Options) newStore(release Release) (*Store, error) {
	s := &Store{
		release: release, quick: !o.KafkaDefaults, shared: AllBrokers,
		static: map[string]string{}, brokers: map[int32]map[string]string{},
		topics: map[string]map[string]string{}, groups: map[string]map[string]string{},
		metrics: map[string]map[string]string{}, cache: noSnapshots(), noticed: map[string]bool{},
	}
	if s.quick {
		s.static = quickDefaults(o.Brokers)
	}
	for _, name := range sortedKeys(o.Settings) {
		if err := release.checkSetting(name, o.Settings[name]); err != nil {
			return nil, err
		}
	}
	maps.Copy(s.static, o.securitySettings())
	maps.Copy(s.static, o.Settings)
	if err := s.numberBrokers(o.Brokers); err != nil {
		return nil, err
	}
	s.given = o.Settings
	if err := o.checkSecuritySettings(s.static); err != nil {
		return nil, err
	}
	if err := s.checkTogether(AllBrokers); err != nil {
		return nil, err
	}
	if release >= Kafka43 {
		s.PinMinInsyncReplicas()
	}
	if err := o.resolveListeners(s); err != nil {
		return nil, err
	}
	s.noticeInert("broker", o.Settings, s.hasEffectAtStart)
	s.noticeLogDirs()
	s.noticeTooFewBrokers(o.Brokers)
	return s, nil
}

// numberBrokers takes the first id from node.id, or from its synonym broker.id, in which -1 means none.
func (s *Store) numberBrokers(brokers int) error {
	first, source := int64(1), ""
	for _, name := range []string{"node.id", "broker.id"} {
		text := s.brokerValue(AllBrokers, name)
		switch {
		case text == null || toInt(text) < 0:
		case source == "":
			first, source = toInt(text), name
		case toInt(text) != first:
			s.notices = append(s.notices, fmt.Sprintf("%s is not used, since it differs from %s; Kafka would not start", name, source))
		}
	}
	if last := int64(math.MaxInt32 + 1 - brokers); first > last {
		return fmt.Errorf("%s can be at most %d with %d brokers", source, last, brokers)
	}
	s.firstBroker = int32(first)
	if brokers == 1 {
		s.shared = s.firstBroker
	}
	return nil
}

// noticeTooFewBrokers warns of what Kafka, too, starts with and then cannot do.
func (s *Store) noticeTooFewBrokers(brokers int) {
	for _, need := range []struct{ setting, loss string }{
		{"default.replication.factor", "topics cannot be created without a replication factor"},
		{"offsets.topic.replication.factor", "groups will find no coordinator"},
		{"transaction.state.log.replication.factor", "transactions will find no coordinator"},
	} {
		if n := toInt(s.brokerValue(AllBrokers, need.setting)); n > int64(brokers) {
			s.notices = append(s.notices, fmt.Sprintf("%s is %d but brokers is %d: %s", need.setting, n, brokers, need.loss))
		}
	}
}

func (o *Options) resolveTopics(s *Store) error {
	seen := map[string]bool{}
	for i := range o.Topics {
		t := &o.Topics[i]
		if err := CheckTopicName(t.Name); err != nil {
			return err
		}
		t.Partitions = cmp.Or(t.Partitions, int(s.Broker().NumPartitions))
		t.Replicas = cmp.Or(t.Replicas, int(s.Broker().DefaultReplicationFactor))
		switch err := s.CheckTopic(t.Configs); {
		case err != nil:
			return fmt.Errorf("topic %s: %w", t.Name, err)
		case seen[t.Name]:
			return fmt.Errorf("topic %s is given twice", t.Name)
		case t.Partitions < 1 || t.Partitions > math.MaxInt32:
			return fmt.Errorf("topic %s cannot have %d partitions", t.Name, t.Partitions)
		case t.Replicas < 1 || t.Replicas > o.Brokers:
			return fmt.Errorf("topic %s cannot have %d replicas when brokers is %d", t.Name, t.Replicas, o.Brokers)
		}
		seen[t.Name] = true
	}
	return nil
}
