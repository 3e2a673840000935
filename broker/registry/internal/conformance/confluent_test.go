package conformance

import (
	"flag"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

var confluent = flag.String("confluent", "", "`path` of Confluent's schema-registry-start, to ask that registry instead of its recordings")

func newCluster(t testing.TB) *broker.Cluster {
	cluster, err := broker.Start(config.Options{Brokers: 2, Settings: map[string]string{"replica.lag.time.max.ms": "600000"}})
	must(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

// startOurs serves the registry as --registry-port does.
func startOurs(t testing.TB, cluster *broker.Cluster) (url string) {
	server := httptest.NewServer(httpapi.NewRegistry(cluster, httpapi.Options{}))
	t.Cleanup(server.Close)
	return server.URL
}

// startConfluent runs a new registry on a cluster, since ids never start again in one that has been used.
func startConfluent(t testing.TB, cluster *broker.Cluster) (url string) {
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	url = "http://" + free.Addr().String()
	must(t, free.Close())
	settings := filepath.Join(t.TempDir(), "schema-registry.properties")
	// The longer timeout is for a busy machine.
	text := fmt.Sprintf("listeners=%s\nhost.name=127.0.0.1\nkafkastore.bootstrap.servers=%s\nkafkastore.timeout.ms=4000\n", url, strings.Join(cluster.Addrs(), ","))
	must(t, os.WriteFile(settings, []byte(text), 0o600))
	cmd := exec.Command(*confluent, settings)
	var output strings.Builder
	cmd.Stdout, cmd.Stderr = &output, &output
	must(t, cmd.Start())
	exited := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(exited)
	}()
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		<-exited
	})
	for {
		if resp, err := http.Get(url + "/subjects"); err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK {
			return url
		}
		select {
		case <-exited:
			t.Fatalf("Confluent's registry ended:\n%s", output.String())
		case <-time.After(200 * time.Millisecond):
		}
	}
}
