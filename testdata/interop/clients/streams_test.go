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
func (c cluster) latestCounts(topic string) map[string]int {
	c.t.Helper()
	counts := map[string]int{}
	for _, r := range c.read(topic) {
		count, err := strconv.Atoi(string(r.Value))
		must(c.t, err)
		if count <= counts[string(r.Key)] {
			c.t.Fatalf("the count of %q went from %d to %d", r.Key, counts[string(r.Key)], count)
		}
		counts[string(r.Key)] = count
	}
	return counts
}

func TestStreamsCountsExactlyOnce(t *testing.T) {
	t.Parallel()
	c := newCluster(t, config.Options{Settings: map[string]string{"min.insync.replicas": "2"}})
	spec := c.newTopic(2)
	c.createTopic(spec.Output, 2, 3)
	start := func() *driver.Job {
		spec.Config = map[string]string{"state.dir": t.TempDir()}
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
