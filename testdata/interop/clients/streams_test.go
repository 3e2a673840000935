package clients

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// asLines gives each record two words: one that is in every line, and one of ten.
func asLines(records []job.Record) []job.Record {
	for i, r := range records {
		records[i].Value = "all word" + r.Key[len(r.Key)-1:]
	}
	return records
}

func countWords(lines []job.Record) map[string]int {
	counts := map[string]int{}
	for _, line := range lines {
		for word := range strings.FieldsSeq(line.Value) {
			counts[word]++
		}
	}
	return counts
}

// latestCounts reads the application's output, in which a word's count may only rise.
func (o *observer) latestCounts(topic string) map[string]int {
	o.t.Helper()
	counts := map[string]int{}
	for _, r := range o.read(topic) {
		count, err := strconv.Atoi(string(r.Value))
		must(o.t, err)
		if count <= counts[string(r.Key)] {
			o.t.Fatalf("the count of %q went from %d to %d", r.Key, counts[string(r.Key)], count)
		}
		counts[string(r.Key)] = count
	}
	return counts
}

func TestStreamsCountsExactlyOnce(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{"classic", "streams"} {
		t.Run(protocol, func(t *testing.T) { countsExactlyOnce(t, protocol) })
	}
}

func countsExactlyOnce(t *testing.T, protocol string) {
	t.Parallel()
	c := newCluster(t, config.Options{Settings: map[string]string{"min.insync.replicas": "2"}})
	spec := c.newTopic(2)
	c.createTopic(spec.Output, 2, 3)
	start := func() *driver.Job {
		spec.Config = map[string]string{"state.dir": t.TempDir(), "group.protocol": protocol}
		return driver.Streams.Start(t, job.App, spec)
	}
	awaitCounts := func(lines []job.Record) {
		t.Helper()
		eventually(t, func() error {
			if got, want := c.latestCounts(spec.Output), countWords(lines); !maps.Equal(got, want) {
				return fmt.Errorf("counted %v, want %v", got, want)
			}
			return nil
		})
	}
	awaitProgress := func() {
		t.Helper()
		before := c.latestCounts(spec.Output)["all"]
		eventually(t, func() error {
			if c.latestCounts(spec.Output)["all"] == before {
				return fmt.Errorf("the count is stuck at %d", before)
			}
			return nil
		})
	}

	app := start()
	// Streams drains its input before it turns to the repartition topic, so the load is light and
	// begins once the tasks run.
	app.Await(job.Restored, 2)
	stopLoad := startLoad(t, 100, 2, func(records []job.Record) error { return c.tryProduce(spec.Topic, asLines(records)) })
	awaitProgress()
	for id := int32(1); id <= 3; id++ {
		must(t, c.KillBroker(id))
		awaitProgress()
		awaitProgress()
		must(t, c.StartBroker(id, broker.StartOptions{}))
		awaitProgress()
	}
	lines := asLines(stopLoad())
	awaitCounts(lines)
	g, err := c.Group(spec.Group)
	must(t, err)
	equal(t, "the group's type", g.Type, protocol)
	app.Stop()
	equal(t, "uncaught exceptions", app.Events(job.Warning), nil)
	if repartition, err := c.Topic(spec.Group + "-words-repartition"); err != nil || repartition.Partitions[0].LogEndOffset == 0 {
		t.Fatalf("the repartition topic is %+v (%v)", repartition, err)
	}

	app = start() // with an empty state directory
	var restored int64
	for _, event := range app.Await(job.Restored, 2) {
		restored += event.Offset
	}
	if words := len(countWords(lines)); restored < int64(words) {
		t.Fatalf("restored %d changelog records for %d words", restored, words)
	}
	more := asLines(numbered(len(lines), 100, 2))
	c.produce(spec.Topic, more...)
	awaitCounts(append(lines, more...))
	app.Stop()
}

// Two instances with endpoints share the tasks and keep each other's state, and Kafka's tool administers their group.
func TestStreamsGroupWithStandbys(t *testing.T) {
	t.Parallel()
	c := anyCluster(t)
	spec := c.newTopic(2)
	c.createTopic(spec.Output, 2, 3)
	c.tool("kafka-configs", "--entity-type", "groups", "--entity-name", spec.Group, "--alter", "--add-config", "streams.num.standby.replicas=1").prints()
	var apps []*driver.Job
	for _, name := range []string{"one", "two"} {
		spec.ClientID = name
		spec.Config = map[string]string{"state.dir": t.TempDir(), "group.protocol": "streams", "application.server": name + ".invalid:80"}
		apps = append(apps, driver.Streams.Start(t, job.App, spec))
	}
	var lines []job.Record
	count := func() {
		t.Helper()
		more := asLines(numbered(len(lines), 20, 2))
		lines = append(lines, more...)
		c.produce(spec.Topic, more...)
		eventually(t, func() error {
			if got, want := c.latestCounts(spec.Output), countWords(lines); !maps.Equal(got, want) {
				return fmt.Errorf("counted %v, want %v", got, want)
			}
			return nil
		})
	}
	group := c.tool("kafka-streams-groups", "--group", spec.Group)
	group.with("--describe", "--state").shows(`Stable +2`)
	group.with("--describe", "--members").shows(`one-\S+ +ACTIVE: .*STANDBY: 1:\[\d\]`, `two-\S+ +ACTIVE: .*STANDBY: 1:\[\d\]`)
	c.tool("kafka-streams-groups", "--list", "--state", "stable").shows("^" + spec.Group + " +Stable")
	count()

	apps[0].Stop()
	group.with("--describe", "--state").shows(`Stable +1`)
	count()
	group.with("--describe").shows("^" + spec.Group + " +" + spec.Topic + " +1 +0 *$")
	apps[1].Stop()
	for _, app := range apps {
		equal(t, "uncaught exceptions", app.Events(job.Warning), nil)
	}

	group.with("--describe", "--state").shows(`Empty +0`)
	group.with("--reset-offsets", "--input-topic", spec.Topic, "--to-offset", "3", "--execute").prints(spec.Topic + ` +0 +3`)
	group.with("--delete-offsets", "--input-topic", spec.Topic+":0").prints(spec.Topic + ` +0 +Successful`)
	group.with("--delete", "--delete-all-internal-topics").prints(`was successful`)
	c.awaitNoTopic(spec.Group + "-counts-changelog")
}
