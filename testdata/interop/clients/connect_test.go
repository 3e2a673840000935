package clients

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/maven"
)

// startConnect runs one of Connect's main classes on a properties file, until the test ends.
func startConnect(t *testing.T, class, properties string) {
	t.Helper()
	jars, err := maven.ClassPath(t.Context(),
		"org.apache.kafka:connect-runtime:"+maven.KafkaVersion, "org.apache.kafka:connect-mirror:"+maven.KafkaVersion,
		"org.apache.logging.log4j:log4j-slf4j-impl:2.25.3", "org.apache.logging.log4j:log4j-core:2.25.3")
	must(t, err)
	file := filepath.Join(t.TempDir(), "worker.properties")
	must(t, os.WriteFile(file, []byte(properties+"\nplugin.discovery=service_load\n"), 0o600))

	cmd := exec.CommandContext(t.Context(), "java", driver.JVMFlags...)
	cmd.Args = append(cmd.Args, "-cp", jars, "org.apache.kafka.connect."+class, file)
	var log strings.Builder
	cmd.Stdout, cmd.Stderr = &log, &log
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait() // killed with the test's context
		if t.Failed() {
			t.Logf("%s logged:\n%.6000s", class, &log)
		}
	})
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

// connectREST makes a request of a worker and looks for want in the reply.
func connectREST(t *testing.T, method, url string, body map[string]string, want string) error {
	text, err := json.Marshal(body)
	must(t, err)
	req, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(string(text)))
	must(t, err)
	req.Header.Set("Content-Type", "application/json")
	resp, err := (&http.Client{Timeout: driver.Patience}).Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	text, err = io.ReadAll(resp.Body)
	if resp.StatusCode >= 300 || !strings.Contains(string(text), want) {
		return fmt.Errorf("%s %s gave %s %s, want %s", method, url, resp.Status, text, want)
	}
	return err
}

// The worker keeps its state on one cluster and copies a topic there from another, exactly once.
func TestConnectDistributedRunsAConnector(t *testing.T) {
	t.Parallel()
	c, source := anyCluster(t), newCluster(t, config.Options{})
	spec := source.newTopic(2)
	records := numbered(0, 100, 2)
	source.produce(spec.Topic, records...)

	worker := "http://" + freeAddress(t)
	startConnect(t, "cli.ConnectDistributed", fmt.Sprintf(`
		bootstrap.servers=%s
		listeners=%s
		group.id=%[3]s
		config.storage.topic=%[3]s-configs
		offset.storage.topic=%[3]s-offsets
		status.storage.topic=%[3]s-status
		exactly.once.source.support=enabled
		key.converter=org.apache.kafka.connect.converters.ByteArrayConverter
		value.converter=org.apache.kafka.connect.converters.ByteArrayConverter`, c.bootstrap, worker, spec.Group))
	url := worker + "/connectors/copier"
	eventually(t, func() error {
		return connectREST(t, http.MethodPut, url+"/config", map[string]string{
			"connector.class":                  "org.apache.kafka.connect.mirror.MirrorSourceConnector",
			"source.cluster.alias":             "source",
			"source.cluster.bootstrap.servers": source.bootstrap,
			"target.cluster.bootstrap.servers": c.bootstrap,
			"topics":                           spec.Topic,
			"replication.factor":               "3",
		}, "copier")
	})
	for path, want := range map[string]string{"/status": `"id":0,"state":"RUNNING"`, "/offsets": `"offset":49`} {
		eventually(t, func() error { return connectREST(t, http.MethodGet, url+path, nil, want) })
	}
	copied := "source." + spec.Topic
	eventually(t, func() error { return wantCount("records copied", len(c.read(copied)), len(records)) })
	sameRecords(t, "copied", stored(c.read(copied)), records)
}

func TestMirrorMakerCopiesATopicToKafka(t *testing.T) {
	if !*onKafka {
		t.Skip("needs Apache Kafka: run with -kafka")
	}
	t.Parallel()
	target := realKafka(t)
	source := newCluster(t, config.Options{Brokers: 1})
	topic := source.names().Topic
	source.createTopic(topic, 3, 1)
	records := numbered(0, 1000, 3)
	source.produce(topic, records[:900]...)

	documented, err := os.ReadFile("java/mirror-maker.properties")
	must(t, err)
	// In a properties file the last value of a key wins.
	startConnect(t, "mirror.MirrorMaker", fmt.Sprintf(`%s
		kafsim.bootstrap.servers=%s
		kafka.bootstrap.servers=%s
		kafsim->kafka.topics=%s`, documented, source.bootstrap, target.bootstrap, topic))

	equal(t, "partitions of the copy", len(target.awaitInSync(topic)), 3)
	source.produce(topic, records[900:]...)
	eventually(t, func() error { return wantCount("records copied", len(target.read(topic)), len(records)) })
	sameRecords(t, "copied", stored(target.read(topic)), records)
}

func TestMirrorMakerSettingsAreDocumented(t *testing.T) {
	settings, err := os.ReadFile("java/mirror-maker.properties")
	must(t, err)
	page, err := os.ReadFile("../../../docs/reference/clients.md")
	must(t, err)
	if !strings.Contains(string(page), string(settings)) {
		t.Error("docs/reference/clients.md does not show java/mirror-maker.properties as it is")
	}
}
