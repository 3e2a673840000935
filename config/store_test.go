package config

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func mustStore(t *testing.T, o Options) *Store {
	t.Helper()
	_, s, err := o.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantError(t *testing.T, err error, text string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		t.Errorf("got error %v, want one with %q", err, text)
	}
}

func TestTablesAreSortedAndDefaultsValid(t *testing.T) {
	for _, rows := range []table{brokerSettings, topicSettings, groupSettings, Kafka39.brokers(), Kafka39.topics()} {
		for i, row := range rows {
			if i > 0 && rows[i-1].name >= row.name {
				t.Errorf("%s is out of order", row.name)
			}
			if text, err := row.parse(row.fallback); row.fallback != null && text != row.fallback {
				t.Errorf("%s: default %q reads as %q, %v", row.name, row.fallback, text, err)
			}
		}
	}
}

func TestZeroOptionsResolve(t *testing.T) {
	o, s, err := Options{}.Resolve()
	if err != nil || o.Brokers != 1 || o.Host != "127.0.0.1" || o.Port != 0 || o.Seed == 0 || o.Logger == nil {
		t.Fatalf("got %+v, %v", o, err)
	}
	if got := s.Topic("any"); got.RetentionMs != 604800000 || got.MaxMessageBytes != 1048588 || !slices.Equal(got.CleanupPolicy, []string{"delete"}) {
		t.Errorf("topic defaults: %+v", got)
	}
	if notices := s.Notices(); len(notices) > 0 {
		t.Errorf("notices: %q", notices)
	}
}

func TestKafkaDefaultsUndoQuickOnes(t *testing.T) {
	quick, slow := mustStore(t, Options{Brokers: 5}), mustStore(t, Options{Brokers: 5, KafkaDefaults: true})
	if b := quick.Broker(); !b.Quick || b.DefaultReplicationFactor != 3 || b.GroupInitialRebalanceDelayMs != 0 || quick.Group("g").ConsumerHeartbeatIntervalMs != 200 {
		t.Errorf("quick: %+v", b)
	}
	if b := slow.Broker(); b.Quick || b.DefaultReplicationFactor != 1 || b.GroupInitialRebalanceDelayMs != 3000 || slow.Group("g").ConsumerHeartbeatIntervalMs != 5000 {
		t.Errorf("Kafka's: %+v", b)
	}
	wantError(t, quick.SetGroup("g", map[string]string{"consumer.heartbeat.interval.ms": "200"}), "group.consumer.min.heartbeat.interval.ms is 5000")
}

func TestLayers(t *testing.T) {
	s := mustStore(t, Options{Brokers: 2, Settings: map[string]string{"log.retention.hours": "1", "log.retention.minutes": " 2 "}})
	start := s.Clone()
	expect := func(err error, one, two int64) {
		t.Helper()
		if a, b := s.TopicOn(1, "t").RetentionMs, s.TopicOn(2, "t").RetentionMs; err != nil || a != one || b != two {
			t.Fatalf("retention is %d and %d (%v), want %d and %d", a, b, err, one, two)
		}
	}
	expect(nil, 120000, 120000)
	expect(s.SetBroker(AllBrokers, map[string]string{"log.retention.ms": "3"}), 3, 3)
	expect(s.SetBroker(2, map[string]string{"log.retention.ms": "4"}), 3, 4)
	expect(s.SetTopic("t", map[string]string{"retention.ms": "5"}), 5, 5)
	wantError(t, s.SetTopic("t", map[string]string{"retention.ms": "-2"}), "at least -1")
	expect(nil, 5, 5)
	s.DeleteTopic("t")
	expect(nil, 3, 4)
	s = start
	expect(nil, 120000, 120000)
}

func TestBadOptionsAreRefused(t *testing.T) {
	set := func(name, value string) Options { return Options{Settings: map[string]string{name: value}} }
	for text, o := range map[string]Options{
		"the nearest is num.partitions":      set("num.partition", "3"),
		"default for it is log.retention.ms": set("retention.ms", "3"),
		"a 32-bit integer, at least 1":       set("num.partitions", "many"),
		"true or false":                      set("delete.topic.enable", "yes"),
		"-1 or 1 to 9":                       set("compression.gzip.level", "0"),
		"a list of compact, delete":          set("log.cleanup.policy", "compact,"),
		"must be less than":                  set("group.consumer.heartbeat.interval.ms", "45000"),
		"RackAwareReplicaSelector":           set("replica.selector.class", "my.Selector"),
		"a list of uniform, range":           set("group.consumer.assignors", "my.Assignor"),
		"no listener for clients":            set("listeners", "CONTROLLER://:9093"),
		"1 to 100 brokers":                   {Brokers: -1},
		"0 to 65534":                         {Brokers: 2, Port: 65535},
		"cannot advertise":                   {Advertise: "host:port"},
		"choose 3.9 or 4.3":                  {KafkaVersion: "2.8"},
		"cannot have 2 replicas":             {Topics: []TopicSpec{{Name: "t", Replicas: 2}}},
		"given twice":                        {Topics: []TopicSpec{{Name: "t"}, {Name: "t"}}},
		"only ASCII":                         {Topics: []TopicSpec{{Name: "a b"}}},
		"the nearest is cleanup.policy":      {Topics: []TopicSpec{{Name: "t", Configs: map[string]string{"cleanup-policy": "compact"}}}},
	} {
		_, _, err := o.Resolve()
		wantError(t, err, text)
	}
}

func TestInertSettingsAreNamedOnce(t *testing.T) {
	s := mustStore(t, Options{Settings: map[string]string{"background.threads": "2", "node.id": "1", "num.io.threads": "1", "log.retention.hours": "1"}})
	for _, topic := range []string{"a", "b"} {
		if err := s.SetTopic(topic, map[string]string{"flush.ms": "1", "retention.ms": "1"}); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{`these broker settings have no effect: "background.threads, num.io.threads"`, `these topic settings have no effect: "flush.ms"`}
	if got := s.Notices(); !slices.Equal(got, want) || len(s.Notices()) > 0 {
		t.Errorf("got %q", got)
	}
}

func TestSettingsThatOneBrokerCannotDifferInAreNamed(t *testing.T) {
	overrides := map[string]string{"log.cleaner.backoff.ms": "1", "log.retention.ms": "1"}
	for brokers, want := range map[int][]string{1: nil, 2: {`these single-broker settings have no effect: "log.cleaner.backoff.ms"`}} {
		s := mustStore(t, Options{Brokers: brokers})
		err := s.SetBroker(1, overrides)
		if got := s.Notices(); err != nil || !slices.Equal(got, want) {
			t.Errorf("%d brokers: got %q, %v", brokers, got, err)
		}
	}
}

func TestParseDuration(t *testing.T) {
	for text, want := range map[string]time.Duration{"46s": 46 * time.Second, "7d": 7 * day, "1d12h": 36 * time.Hour, "0.5d": 12 * time.Hour} {
		if got, err := ParseDuration(text); err != nil || time.Duration(got) != want {
			t.Errorf("%s: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "46", "d", "-1s", "-1d", "1d-1h", "NaNd", "1e9d", "soon"} {
		_, err := ParseDuration(text)
		wantError(t, err, "not a duration")
	}
}

func BenchmarkResolve(b *testing.B) {
	for b.Loop() {
		_, s, _ := Options{Brokers: 3}.Resolve()
		s.Broker()
		s.Topic("t")
	}
}
