package registry_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/registry"
	"github.com/kafsim/kafsim/config"
)

// caller makes requests of one registry.
type caller struct {
	t *testing.T
	http.Handler
}

func callerOf(t *testing.T, cluster *broker.Cluster) caller { return caller{t, registry.New(cluster)} }

func (c caller) call(method, path, body string) string {
	w := httptest.NewRecorder()
	c.ServeHTTP(w, httptest.NewRequest(method, path, strings.NewReader(body)))
	return w.Body.String()
}

func (c caller) expect(method, path, body, wanted string) {
	c.t.Helper()
	if got := c.call(method, path, body); !strings.Contains(got, wanted) {
		c.t.Errorf("%s %.100s gave %.500s, which lacks %s", method, path, got, wanted)
	}
}

// adds registers a schema of its own under a new subject, whose name is valid in Avro.
func (c caller) adds(subject, wanted string) {
	c.t.Helper()
	c.expect("POST", "/subjects/"+subject+"/versions", schemaBody(`{"type":"fixed","name":"`+subject+`","size":1}`), wanted)
}

func (c caller) lists(subjects string) {
	c.t.Helper()
	c.expect("GET", "/subjects", "", subjects)
}

func schemaBody(text string) string {
	body, _ := json.Marshal(map[string]string{"schema": text})
	return string(body)
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func schemasLeader(t *testing.T, cluster *broker.Cluster) int32 {
	topic, err := cluster.Topic("_schemas")
	succeeds(t, err)
	return topic.Partitions[0].Leader
}

func TestOnlyAWriteCreatesTheTopic(t *testing.T) {
	cluster := brokertest.New(t, brokertest.Brokers(4))
	c := callerOf(t, cluster)
	c.lists("[]")
	c.expect("POST", "/subjects/a", schemaBody(`"int"`), "40401")
	c.expect("POST", "/subjects/a/versions", schemaBody("{"), "42201")
	if _, err := cluster.Topic("_schemas"); !errors.Is(err, broker.ErrNotFound) {
		t.Fatalf("got %v", err)
	}
	c.adds("a", `"id":1,`)
	topic, err := cluster.Topic("_schemas")
	succeeds(t, err)
	if len(topic.Partitions) != 1 || len(topic.Partitions[0].Replicas) != 3 || topic.Configs["cleanup.policy"] != "compact" {
		t.Errorf("got %+v", topic)
	}
}

func TestARunningRegistryFollowsItsTopic(t *testing.T) {
	cluster := brokertest.New(t)
	c := callerOf(t, cluster)
	c.adds("a", `"id":1,`)
	var saved bytes.Buffer
	succeeds(t, cluster.SaveSnapshot(&saved))

	succeeds(t, cluster.Reset())
	c.lists("[]")
	c.adds("b", `"id":1,`)
	c.lists(`["b"]`)
	// The loaded topic ends at the same offset as the one that it replaces.
	succeeds(t, cluster.LoadSnapshot(bytes.NewReader(saved.Bytes())))
	c.lists(`["a"]`)
	c.adds("c", `"id":2,`)
	succeeds(t, cluster.LoadSnapshot(bytes.NewReader(saved.Bytes())))
	c.adds("d", `"id":2,`)
	c.lists(`["a","d"]`)

	_, err := cluster.TruncateTopic("_schemas")
	succeeds(t, err)
	c.lists("[]")
	c.adds("e", `"id":1,`)
	succeeds(t, cluster.DeleteTopic("_schemas"))
	c.adds("f", `"id":1,`)
	c.lists(`["f"]`)
}

func TestADataDirectoryKeepsTheSchemas(t *testing.T) {
	opts := config.Options{DataDir: t.TempDir()}
	for i, subject := range []string{"a", "b"} {
		cluster, err := broker.Start(opts)
		succeeds(t, err)
		callerOf(t, cluster).adds(subject, fmt.Sprintf(`"id":%d,`, i+1))
		cluster.Close()
	}
}

func TestACompactedTopicGivesTheSameState(t *testing.T) {
	cluster := brokertest.New(t)
	c := callerOf(t, cluster)
	c.adds("a", `"id":1,`)
	c.adds("b", `"id":2,`)
	c.expect("DELETE", "/subjects/a/versions/1", "", "1")
	c.adds("a", `"version":2,`)
	c.expect("DELETE", "/subjects/b", "", "[1]")
	succeeds(t, cluster.AdvanceClock(8*24*time.Hour))
	c.adds("c", `"id":3,`)
	succeeds(t, cluster.AdvanceClock(time.Hour))
	page, err := cluster.Consume(t.Context(), "_schemas", broker.ConsumeOptions{})
	succeeds(t, err)
	if page.Records[0].Offset == 0 {
		t.Fatal("nothing was compacted")
	}
	const all = "/schemas?deleted=true"
	callerOf(t, cluster).expect("GET", all, "", c.call("GET", all, ""))
}

func TestWithoutALeaderReadsGoOnAndWritesTimeOut(t *testing.T) {
	t.Parallel()
	cluster := brokertest.New(t)
	c := callerOf(t, cluster)
	c.adds("a", `"id":1,`)
	succeeds(t, cluster.StopBroker(1))
	c.adds("a", `"id":1,`)
	callerOf(t, cluster).lists(`["a"]`)
	c.adds("b", "50002")
	c.adds("b", "50001")
	succeeds(t, cluster.StartBroker(1, broker.StartOptions{}))
	c.adds("b", `"id":2,`)
}

func TestAFirstWriteNeedsABroker(t *testing.T) {
	cluster := brokertest.New(t)
	succeeds(t, cluster.StopBroker(1))
	callerOf(t, cluster).adds("a", `{"error_code":50001,"message":"Failed to create the topic _schemas: `)
}

func TestAnUncleanElectionLosesSchemas(t *testing.T) {
	cluster := brokertest.New(t, brokertest.Brokers(2))
	c := callerOf(t, cluster)
	c.adds("a", `"id":1,`)
	leader := schemasLeader(t, cluster)
	succeeds(t, cluster.StopBroker(3-leader))
	c.adds("b", `"id":2,`)
	c.lists(`["a","b"]`)
	succeeds(t, cluster.StopBroker(leader))
	succeeds(t, cluster.StartBroker(3-leader, broker.StartOptions{}))
	succeeds(t, cluster.ElectLeader("_schemas", 0, broker.ElectOptions{Unclean: true}))
	// The log is as long again before the first registry looks.
	callerOf(t, cluster).adds("c", `"id":2,`)
	c.lists(`["a","c"]`)
}

func TestAWriteWaitsForASlowFollower(t *testing.T) {
	cluster := brokertest.New(t, brokertest.Brokers(2))
	c := callerOf(t, cluster)
	c.adds("a", `"id":1,`)
	succeeds(t, cluster.SlowReplication(3-schemasLeader(t, cluster), 20*time.Millisecond))
	c.adds("b", `"id":2,`)
	c.lists(`["a","b"]`)
}

func TestRegistriesOfOneClusterNeverShareAnID(t *testing.T) {
	cluster := brokertest.New(t)
	callers := []caller{callerOf(t, cluster), callerOf(t, cluster)}
	const writers, each = 8, 25
	var group sync.WaitGroup
	for w := range writers {
		group.Go(func() {
			for i := range each {
				callers[w%2].adds(fmt.Sprintf("s%d_%d", w, i), `"version":1,`)
				callers[w%2].adds(fmt.Sprintf("shared%d", i), `"version":1,`)
			}
		})
	}
	group.Wait()
	var versions []struct{ ID int }
	succeeds(t, json.Unmarshal([]byte(callers[0].call("GET", "/schemas", "")), &versions))
	ids := map[int]bool{}
	for _, v := range versions {
		ids[v.ID] = true
	}
	if want := (writers + 1) * each; len(versions) != want || len(ids) != want || !ids[want] {
		t.Errorf("%d versions have %d ids, not %d", len(versions), len(ids), want)
	}
}

func TestRecordsOfOlderRegistriesAreReadAndOthersSkipped(t *testing.T) {
	cluster := brokertest.New(t, brokertest.Topic("_schemas", 1))
	for _, pair := range [][2]string{
		{`{"subject":"old","version":1,"magic":0,"keytype":"SCHEMA"}`, `{"subject":"old","version":1,"id":41,"schema":"\"int\""}`},
		{`{"keytype":"CONFIG","subject":null,"magic":0}`, `{"compatibilityLevel":"FULL"}`},
		{"not JSON", "{}"},
		{`{"keytype":"UNKNOWN"}`, "{}"},
		{`{"keytype":"MODE","magic":0}`, `{"mode":"SIDEWAYS"}`},
		{`{"keytype":"SCHEMA","subject":"broken","version":1,"magic":1}`, `{"id":"x"}`},
		{`{"keytype":"SCHEMA","subject":"clash","version":1,"magic":1}`, `{"id":41,"schema":"\"long\""}`},
	} {
		_, err := cluster.Produce("_schemas", broker.Record{Key: []byte(pair[0]), Value: []byte(pair[1])})
		succeeds(t, err)
	}
	c := callerOf(t, cluster)
	c.lists(`["old"]`)
	c.expect("GET", "/schemas/ids/41", "", `"schemaType":"AVRO"`)
	c.expect("GET", "/config", "", "FULL")
	c.adds("next", `"id":42,`)
}

func TestATopicWithSeveralPartitionsTakesNoWrites(t *testing.T) {
	callerOf(t, brokertest.New(t, brokertest.Topic("_schemas", 2))).adds("a", "should have only 1 partition")
}
