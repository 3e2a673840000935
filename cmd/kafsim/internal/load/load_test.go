package load

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/kafsim/kafsim/config"
)

type values = map[string]string

// result is everything that Apply decides.
type result struct {
	Flags   values
	Options config.Options
	Notices []Notice
}

// apply loads text as a file with this name, under what r holds already.
func apply(t *testing.T, name, text string, environ []string, r result) (result, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.MkdirAll(filepath.Dir(name), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if r.Flags == nil {
		r.Flags = values{}
	}
	report, err := Apply(Flags{
		ForCommand: r.Flags["run"] != "",
		Names:      []string{"advertise", "brokers", "cluster-id", "host", "kafka-version", "port", "racks"},
		Given:      func(name string) bool { return r.Flags[name] != "" },
		Set: func(name, value string) error {
			r.Flags[name] = value
			if name != "brokers" {
				return nil
			}
			_, err := strconv.Atoi(value)
			return err
		},
	}, name, environ, &r.Options)
	r.Notices = report.Notices
	return r, err
}

func mustApply(t *testing.T, name, text string, environ []string, r result) result {
	t.Helper()
	r, err := apply(t, name, text, environ, r)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func expect[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

const sampleYAML = `# Кластер
brokers: 3
kafka-version: 3.9
racks: [東, west]
settings:
  num.partitions: 6
  log.cleanup.policy: [compact, delete]
topics:
  - name: orders
    partitions: "4"
    configs: &short
      retention.ms: 1000
    seed: orders.jsonl
  - name: "2024"
    configs:
      <<: *short
      min.cleanable.dirty.ratio: 0.10
  - short:6:2
users:
  - {name: zoë, password: 007}
faults:
  - {action: delay, api: Fetch, partition: 0, delay: 250ms, for: 7d}
`

func TestYAML(t *testing.T) {
	expect(t, mustApply(t, "dev/kafsim.yaml", sampleYAML, nil, result{}), result{
		Flags: values{"brokers": "3", "kafka-version": "3.9", "racks": "東,west"},
		Options: config.Options{
			Settings: values{"num.partitions": "6", "log.cleanup.policy": "compact,delete"},
			Topics: []config.TopicSpec{
				{Name: "orders", Partitions: 4, Configs: values{"retention.ms": "1000"}, SeedFile: filepath.Join("dev", "orders.jsonl")},
				{Name: "2024", Configs: values{"retention.ms": "1000", "min.cleanable.dirty.ratio": "0.10"}},
				{Name: "short", Partitions: 6, Replicas: 2, Configs: values{}},
			},
			Users: []config.User{{Name: "zoë", Password: "007"}},
			Faults: []config.Fault{{
				Action: "delay", API: "Fetch", Partition: new(int32), Origin: "dev/kafsim.yaml:22",
				Delay: config.Duration(250 * time.Millisecond), For: config.Duration(7 * 24 * time.Hour),
			}},
		},
	})
}

// sampleProperties sets what the server.properties of a Kafka download sets.
const sampleProperties = `# 单节点 C:\
process.roles=broker,controller
node.id=1
controller.quorum.bootstrap.servers=localhost:9093
listeners=CONTROLLER://:9093,\
          PLAINTEXT://:9092
inter.broker.listener.name=PLAINTEXT
advertised.listeners=PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093
controller.listener.names=CONTROLLER
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SSL:SSL
num.network.threads=3
num.io.threads=8
socket.send.buffer.bytes=102400
socket.receive.buffer.bytes=102400
socket.request.max.bytes=104857600
log.dirs=/var/lib/kafka
num.partitions = 2
num.recovery.threads.per.data.dir=2
offsets.topic.replication.factor=1
share.coordinator.state.topic.replication.factor=1
share.coordinator.state.topic.min.isr=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
log.retention.hours: 24
log.segment.bytes=1073741824
log.retention.check.interval.ms=300000
zookeeper.connect=localhost:2181
`

func TestServerProperties(t *testing.T) {
	r := mustApply(t, "server.properties", sampleProperties, nil, result{})
	expect(t, r.Flags, values{"host": "0.0.0.0"})
	expect(t, r.Options.Listeners, []config.ListenerSpec{{Name: "PLAINTEXT", Protocol: config.Plaintext, Host: "0.0.0.0", Port: 9092, Advertise: "localhost:9092"}})
	_, store, err := r.Options.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	expect(t, store.Broker().NumPartitions, 2)
	expect(t, store.Topic("t").RetentionMs, 24*time.Hour.Milliseconds())
	log := strings.Join(store.Notices(), "\n")
	for _, text := range []string{"num.io.threads", "process.roles", "zookeeper.connect"} {
		expect(t, strings.Count(log, text), 1)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, clean := range map[string]string{"kafsim.yml": sampleYAML, "server.properties": sampleProperties} {
		want := mustApply(t, name, clean, nil, result{})
		crlf := strings.ReplaceAll(clean, "\n", "\r\n")
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(crlf)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{"\ufeff" + clean, crlf, utf16, clean + "\n\n  \n", strings.TrimSpace(clean)} {
			expect(t, mustApply(t, name, text, nil, result{}), want)
		}
		expect(t, mustApply(t, name, "# nothing yet\n", nil, result{}).Flags, values{})
	}
}

func TestPrecedence(t *testing.T) {
	const text = `
brokers: 2
port: 1
advertise: file
settings: {num.partitions: 1, fetch.max.bytes: 2001, message.max.bytes: 1, advertised.listeners: "A://weaker:1"}
topics: [{name: t, partitions: 2, replicas: 2}]
users: [{name: u, password: file}]
`
	r := mustApply(t, "kafsim.yaml", text, []string{
		"KAFKA_NUM_PARTITIONS=2", "KAFKA_FETCH_MAX_BYTES=2002", "KAFKA_INTER_BROKER_LISTENER_NAME=INSIDE",
		"KAFKA_LISTENERS=INSIDE://:19092,CONTROLLER://:9093,OUTSIDE://[::1]:29092",
		"KAFKA_LISTENER_NAME_MY__NET_SCRAM___SHA___256_SASL_JAAS_CONFIG=x",
		"KAFKA_BOOTSTRAP_SERVERS=other:9092", "KAFKA_HEAP_OPTS=-Xmx1G", "KAFKA_PORT=tcp://other:9092", "NUM_PARTITIONS=9",
	}, result{Flags: values{"brokers": "3"}, Options: config.Options{
		Settings: values{"num.partitions": "3"},
		Topics:   []config.TopicSpec{{Name: "t", Partitions: 3}},
		Users:    []config.User{{Name: "u", Password: "flag"}},
	}})
	expect(t, r.Flags, values{"brokers": "3", "host": "::1", "advertise": "file"})
	expect(t, r.Options, config.Options{
		Port:      29092,
		Listeners: []config.ListenerSpec{{Name: "OUTSIDE", Host: "::1", Port: 29092}, {Name: "INSIDE", Host: "0.0.0.0", Port: 19092}},
		Settings: values{
			"num.partitions": "3", "fetch.max.bytes": "2002", "message.max.bytes": "1", "inter.broker.listener.name": "INSIDE",
			"listener.name.my_net.scram-sha-256.sasl.jaas.config": "x",
		},
		Topics: []config.TopicSpec{{Name: "t", Partitions: 3, Replicas: 2, Configs: values{}}},
		Users:  []config.User{{Name: "u", Password: "flag"}},
	})
}

func TestBadInputNamesItsPlace(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"brokers: 1\nbroker: 2\n", `k.yaml:2: unknown key "broker"; the nearest is brokers`},
		{"brokers: 1\ntopic:\n  - a\n", `k.yaml:2: unknown key "topic"; the nearest is topics`},
		{"\nbrokers: many\n", "k.yaml:2: brokers: "},
		{"brokers: 1\nbrokers: 2\n", `k.yaml:2: mapping key "brokers" already defined`},
		{"brokers:\n", "k.yaml:1: expected a value"},
		{"num.partitions: 1\n", "k.yaml:1: \"num.partitions\" is a Kafka setting"},
		{"settings:\n\tnum.partitions: 1\n", "k.yaml:2: found character"},
		{"settings:\n  num.partitions: 0\n", `k.yaml:2: num.partitions cannot be "0"`},
		{"settings: [a]\n", "k.yaml:1: expected NAME: VALUE"},
		{"topics:\n  a: {}\n", "k.yaml:2: expected a list"},
		{"topics:\n- name: a\n  partitions: 1.5\n", "k.yaml:3: expected a whole number"},
		{"topics:\n- name: a\n  configs:\n    retention: 1\n", "k.yaml:4: unknown topic setting \"retention\"; the nearest is retention.ms"},
		{"topics:\n- a\n- a\n", "k.yaml:3: topic a is given twice"},
		{"topics:\n- a:many\n", `k.yaml:2: topic "a:many" is not NAME[:PARTITIONS[:REPLICAS]]`},
		{"brokers:\u00a01\nport: 1\n", "k.yaml:1: YAML needs an ordinary space"},
		{"settings:\n\u00a0\u00a0num.partitions: 1\n", "k.yaml:2: YAML needs an ordinary space"},
		{"brokers: 1\n# caf\xe9\n", "k.yaml:2: the text is not UTF-8"},
		{"settings:\n  num:\n    partitions: 1\n", "k.yaml:2: a setting's name is written whole"},
		{"users:\n- name: a\n  password: *hunter2\n", "k.yaml:3: a value that starts with *"},
		{"users:\n- {name: a, password: b,hunter2}\n", "k.yaml:2: a user needs"},
		{"users:\n- name: a\n", "k.yaml:2: a user needs"},
		{"topics:\n- name: a\n  partitions: 0\n", "k.yaml:2: topic a needs a positive number"},
		{"faults:\n- action: hang\n  probability: 0\n", "k.yaml:2: probability cannot be zero"},
		{"faults:\n- action: delay\n  delay: 5\n", "k.yaml:3: expected a duration"},
		{"faults:\n- action: delay\n  delay:\n", "k.yaml:3: expected a duration"},
		{"```yaml\nbrokers: 1\n", "k.yaml:1: found character"},
		{"brokers: 1\n---\nport: 1\n", "k.yaml:2: a second document"},
		{"num.partitions=1\n", "k.yaml:1: expected YAML"},
		{strings.Repeat("#\n", maxFileBytes), "k.yaml: a settings file holds at most 4 MiB"},
		{"# a\nlog.dirs=a,\\\n b\nnum.partition=1\n", `k.properties:4: unknown broker setting "num.partition"; the nearest is num.partitions`},
		{"\nlisteners=localhost:9092\n", "k.properties:2: listeners cannot hold"},
		{"\nlog.dirs=C:\\users\n", "k.properties:2: expected NAME=VALUE"},
	} {
		name, _, _ := strings.Cut(c.want, ":")
		r, err := apply(t, name, c.text, nil, result{})
		if err == nil || !strings.HasPrefix(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, c.want)
		}
		expect(t, r.Options, config.Options{})
	}
	_, err := apply(t, "k.yaml", "", []string{"KAFKA_NUM_PARTITIONS=x"}, result{})
	if err == nil || !strings.HasPrefix(err.Error(), "KAFKA_NUM_PARTITIONS: ") {
		t.Errorf("got %v", err)
	}
}
