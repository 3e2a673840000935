package clients

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// tool is a command line for one of Kafka's tools.
type tool struct {
	t     *testing.T
	jvm   *driver.Tools
	name  string
	args  []string
	input string
}

func (o *observer) tool(name string, args ...string) tool {
	if o.tools == nil {
		o.tools = driver.NewTools(o.t)
	}
	return tool{t: o.t, jvm: o.tools, name: name, args: append([]string{"--bootstrap-server", o.bootstrap}, args...)}
}

func (c tool) with(args ...string) tool {
	c.args = slices.Concat(c.args, args)
	return c
}

func (c tool) try(patterns ...string) error {
	c.t.Helper()
	out, err := c.jvm.Run(c.input, driver.ToolClasses[c.name], c.args...)
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)" + pattern).MatchString(out) {
			err = errors.Join(err, fmt.Errorf("no match for %s", pattern))
		}
	}
	if err != nil {
		return fmt.Errorf("%s %v: %w\n%s", c.name, c.args, err, out)
	}
	return nil
}

// prints runs the tool once, and requires success and output that matches each pattern.
func (c tool) prints(patterns ...string) {
	c.t.Helper()
	must(c.t, c.try(patterns...))
}

// shows is prints for a query, which Kafka may answer from before the last change.
func (c tool) shows(patterns ...string) {
	c.t.Helper()
	eventually(c.t, func() error { return c.try(patterns...) })
}

func TestToolTopics(t *testing.T) {
	t.Parallel()
	c := anyCluster(t)
	name := c.names().Topic
	topics := c.tool("kafka-topics", "--topic", name)
	create := topics.with("--create", "--partitions", "2", "--replication-factor", "3", "--config", "cleanup.policy=compact")
	create.prints("Created topic " + name)
	if err := create.try(); err == nil || !regexp.MustCompile(`(?s)exit status 1.*already exists`).MatchString(err.Error()) {
		t.Errorf("creating the topic again gave %v", err)
	}
	c.awaitInSync(name)
	topics.with("--alter", "--partitions", "3").prints()
	topics.with("--describe").shows(
		`PartitionCount: 3\s+ReplicationFactor: 3\s+Configs: .*cleanup.policy=compact`,
		`Partition: 2\s+Leader: \d\s+Replicas: \d,\d,\d\s+Isr: \d,\d,\d\s+Elr: `)
	c.tool("kafka-topics", "--list").prints("^" + name + "$")
	topics.with("--delete").prints()
	c.awaitNoTopic(name)
}

func TestToolConfigs(t *testing.T) {
	t.Parallel()
	c := anyCluster(t)
	spec := c.newTopic(1)
	for _, change := range []struct{ kind, name, key, value string }{
		{"topics", spec.Topic, "retention.ms", "60000"},
		{"brokers", "2", "log.retention.bytes", "9000000000"},
		{"groups", spec.Group, "consumer.session.timeout.ms", "50000"},
		{"clients", spec.Group, "producer_byte_rate", "1024"},
	} {
		configs := c.tool("kafka-configs", "--entity-type", change.kind, "--entity-name", change.name)
		setting := change.key + "=" + change.value
		configs.with("--alter", "--add-config", setting).prints("Completed updating config")
		configs.with("--describe").shows(setting)
		configs.with("--alter", "--delete-config", change.key).prints("Completed updating config")
		eventually(t, func() error {
			if configs.with("--describe").try(setting) == nil {
				return fmt.Errorf("%s is still set", setting)
			}
			return nil
		})
	}
	c.tool("kafka-configs", "--entity-type", "topics", "--entity-name", spec.Topic, "--describe", "--all").prints(
		`min.insync.replicas=2 sensitive=false synonyms=\{DYNAMIC_TOPIC_CONFIG:min.insync.replicas=2`,
		`cleanup.policy=delete sensitive=false synonyms=\{DEFAULT_CONFIG:log.cleanup.policy=delete\}`)
}

func TestToolConsoleProducerAndConsumer(t *testing.T) {
	t.Parallel()
	c := anyCluster(t)
	spec := c.newTopic(1)
	producer := c.tool("kafka-console-producer", "--topic", spec.Topic, "--reader-property", "parse.key=true")
	producer.input = "0\torder 0\n1\torder 1\n"
	producer.prints()
	sameRecords(t, "stored", stored(c.read(spec.Topic)), numbered(0, 2, 1))
	for _, protocol := range []string{"classic", "consumer"} {
		c.tool("kafka-console-consumer", "--topic", spec.Topic, "--from-beginning", "--max-messages", "2",
			"--timeout-ms", "60000", "--formatter-property", "print.key=true", "--command-property", "group.protocol="+protocol,
		).prints(`\A` + producer.input + `\z`)
	}
}

func TestToolProducerPerfTest(t *testing.T) {
	t.Parallel()
	c := anyCluster(t)
	spec := c.newTopic(3)
	c.tool("kafka-producer-perf-test", "--topic", spec.Topic, "--num-records", "20000", "--record-size", "100",
		"--throughput", "-1").prints(`^20000 records sent`)
	equal(t, "records stored", len(c.read(spec.Topic)), 20000)
}

func TestToolConsumerGroups(t *testing.T) {
	t.Parallel()
	for _, protocol := range []job.Protocol{job.Eager, job.KIP848} {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			c := anyCluster(t)
			spec := c.newTopic(2)
			spec.Protocol, spec.ClientID = protocol, "reader"
			c.produce(spec.Topic, numbered(0, 10, 2)...)
			consumer := driver.Java.Consumer(t, spec)
			c.awaitCommitted(spec)

			group := c.tool("kafka-consumer-groups", "--group", spec.Group)
			row := func(rest string) string { return "^" + spec.Group + " +" + spec.Topic + " +" + rest }
			c.tool("kafka-consumer-groups", "--list", "--state", "stable").shows("^" + spec.Group + " +Stable")
			group.with("--describe").prints(row(`1 +5 +5 +0 +\S+ +/127.0.0.1 +reader`))
			group.with("--describe", "--members", "--verbose").prints(`reader +2 .*` + spec.Topic + `:0,1`)
			group.with("--describe", "--state").prints(`(range|uniform) +Stable +1`)
			group.with("--delete").prints(`could not be deleted.*GroupNotEmptyException`)
			consumer.Stop()
			c.awaitGroup(spec.Group)

			group.with("--reset-offsets", "--topic", spec.Topic, "--shift-by", "-2", "--execute").prints(row(`0 +3`))
			group.with("--describe").prints(row(`0 +3 +5 +2 +-`))
			consumer = driver.Java.Consumer(t, spec)
			awaitReceived(t, numbered(6, 4, 2), consumer.Job)
			consumer.Stop()
			c.awaitGroup(spec.Group)

			group.with("--delete-offsets", "--topic", spec.Topic+":0").prints(spec.Topic + ` +0 +Successful`)
			offsets, err := c.admin.FetchOffsets(t.Context(), spec.Group)
			must(t, err)
			equal(t, "partitions with offsets", len(offsets[spec.Topic]), 1)
			group.with("--delete").prints(`was successful`)
			groups, err := c.admin.ListGroups(t.Context())
			must(t, err)
			equal(t, "the group is listed", slices.Contains(groups.Groups(), spec.Group), false)
		})
	}
}

func TestToolGetOffsetsAndLogDirs(t *testing.T) {
	t.Parallel()
	c := anyCluster(t)
	spec := c.newTopic(2)
	c.produce(spec.Topic, numbered(0, 5, 2)...)
	offsets := c.tool("kafka-get-offsets", "--topic", spec.Topic)
	offsets.prints(":0:3$", ":1:2$")
	offsets.with("--time", "earliest").prints(":0:0$", ":1:0$")
	offsets.with("--time", "1000").prints(":0:0$", ":1:0$")
	c.tool("kafka-log-dirs", "--describe", "--topic-list", spec.Topic).shows(
		`("broker":\d.*"partition":"` + spec.Topic + `-1","size":[1-9]\d+,"offsetLag":0,"isFuture":false.*){3}`)
}

func TestToolReassignmentAndLeaderElection(t *testing.T) {
	t.Parallel()
	c := anyCluster(t)
	name := c.names().Topic
	c.tool("kafka-topics", "--create", "--topic", name, "--replica-assignment", "1:2").prints("Created topic")
	c.awaitInSync(name)
	c.produce(name, numbered(0, 5, 1)...)
	describe := c.tool("kafka-topics", "--describe", "--topic", name)

	plan := filepath.Join(t.TempDir(), "plan.json")
	text := fmt.Sprintf(`{"version":1,"partitions":[{"topic":%q,"partition":0,"replicas":[3,1]}]}`, name)
	must(t, os.WriteFile(plan, []byte(text), 0o600))
	reassign := c.tool("kafka-reassign-partitions", "--reassignment-json-file", plan)
	reassign.with("--execute", "--throttle", "10000000").prints("Successfully started partition reassignment")
	reassign.with("--verify").shows(name+"-0 is completed", "Clearing broker-level throttles")
	describe.shows(`Leader: 1\s+Replicas: 3,1\s+Isr: (1,3|3,1)\s`)

	c.tool("kafka-leader-election", "--election-type", "preferred", "--topic", name, "--partition", "0").prints(
		"Successfully completed leader election")
	describe.shows(`Leader: 3\s`)
	c.awaitInSync(name)
	sameRecords(t, "stored", stored(c.read(name)), numbered(0, 5, 1))
}

// The scenario replication/throttles shows the same on Kafka.
func TestToolThrottledReassignment(t *testing.T) {
	t.Parallel()
	c := newCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t", Replicas: 1, Configs: map[string]string{"compression.type": "uncompressed"}}}})
	for range 40 {
		c.produce("t", job.Record{Value: strings.Repeat("x", 600_000)})
	}
	plan := filepath.Join(t.TempDir(), "plan.json")
	must(t, os.WriteFile(plan, []byte(`{"version":1,"partitions":[{"topic":"t","partition":0,"replicas":[2]}]}`), 0o600))
	reassign := c.tool("kafka-reassign-partitions", "--reassignment-json-file", plan)
	reassign.with("--execute", "--throttle", "1000").prints("Successfully started partition reassignment")
	reassign.with("--verify").prints("t-0 is still in progress")
	reassign.with("--execute", "--additional", "--throttle", "1000000000").prints("throttle limit was set")
	reassign.with("--verify").shows("t-0 is completed", "Clearing broker-level throttles")
}

func TestToolTransactions(t *testing.T) {
	t.Parallel()
	c := anyCluster(t)
	spec := c.newTopic(1)
	c.produce(spec.Topic, numbered(0, 1, 1)...)
	producer := c.connect(kgo.TransactionalID(spec.Group), kgo.TransactionTimeout(15*time.Minute))
	defer producer.Close()
	must(t, producer.BeginTransaction())
	must(t, producer.ProduceSync(t.Context(), &kgo.Record{Topic: spec.Topic, Value: []byte("open")}).FirstErr())
	id, _, err := producer.ProducerID(t.Context())
	must(t, err)

	transactions := c.tool("kafka-transactions")
	partition := []string{"--topic", spec.Topic, "--partition", "0"}
	transactions.with("list").prints(fmt.Sprintf(`^%s\s+\d\s+%d\s+Ongoing`, spec.Group, id))
	transactions.with("describe", "--transactional-id", spec.Group).prints(`Ongoing.*` + spec.Topic + "-0")
	transactions.with("describe-producers").with(partition...).prints(fmt.Sprintf(`^%d\s.*\s1\s*$`, id))
	transactions.with("find-hanging").with(partition...).prints(`\ATopic\s+Partition.*\n\z`)

	c.produce(spec.Topic, numbered(1, 1, 1)...)
	sameRecords(t, "readable while the transaction is open", stored(c.read(spec.Topic)), numbered(0, 1, 1))
	transactions.with("abort", "--start-offset", "1").with(partition...).prints()
	eventually(t, func() error { return wantCount("readable records", len(c.read(spec.Topic)), 2) })
	sameRecords(t, "readable after the abort", stored(c.read(spec.Topic)), numbered(0, 2, 1))
}

func TestToolDescribesTheQuorum(t *testing.T) {
	t.Parallel()
	c := newCluster(t, config.Options{})
	quorum := c.tool("kafka-metadata-quorum", "describe")
	quorum.with("--status").prints(`LeaderId:\s+1$`, `MaxFollowerLag:\s+0$`, `CurrentVoters:.*"id": 1.*"id": 2.*"id": 3`)
	must(t, c.KillBroker(1))
	quorum.with("--replication").prints(`^2\s.*Leader`, `^1\s.*Follower`, `^3\s.*Follower`)
}
