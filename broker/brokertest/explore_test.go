package brokertest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/explore"
)

func chargesOnce(opts ...kgo.Opt) func(testing.TB, *broker.Cluster) {
	return func(t testing.TB, cluster *broker.Cluster) {
		client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(cluster.Addrs()...), kgo.ClientID("billing"), kgo.AlwaysRetryEOF(),
			kgo.MetadataMinAge(10*time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }))...)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(client.Close)
		if err := client.ProduceSync(t.Context(), &kgo.Record{Topic: "charges", Value: []byte("$20")}).FirstErr(); err != nil {
			t.Fatal(err)
		}
		if page, err := cluster.Consume(t.Context(), "charges", broker.ConsumeOptions{}); len(page.Records) != 1 {
			t.Errorf("charged %d times: %v", len(page.Records), err)
		}
	}
}

var charges = brokertest.Topic("charges", 1)

func TestExplorePassesACorrectTest(t *testing.T) {
	brokertest.ExploreWith(t, explore.Options{Runs: 4}, chargesOnce(), charges)
}

// A failing subtest fails its parent, so that case runs in a process of its own.
func TestExploreFailsASubtestWithAPlanThatReplays(t *testing.T) {
	const variable = "EXPLORE_INTO"
	careless := chargesOnce(kgo.DisableIdempotentWrite())
	if dir := os.Getenv(variable); dir != "" {
		brokertest.ExploreWith(t, explore.Options{Runs: 2, Out: dir}, careless, charges)
		return
	}
	dir := t.TempDir()
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run", t.Name())
	cmd.Env = append(os.Environ(), variable+"="+dir)
	out, err := cmd.CombinedOutput()
	for _, want := range []string{"--- PASS: " + t.Name() + "/give-up", "--- FAIL: " + t.Name() + "/lost-response", "charged 2 times", "enable.idempotence=true"} {
		if err == nil || !strings.Contains(string(out), want) {
			t.Fatalf("got %v, without %q:\n%s", err, want, out)
		}
	}
	plans, _ := filepath.Glob(filepath.Join(dir, "*.yaml"))
	path := filepath.Join(dir, "kafsim-report.html")
	if page, err := os.ReadFile(path); err != nil || !strings.Contains(string(out), path) || !strings.Contains(string(page), "brokertest.Replay(t, ") {
		t.Errorf("the page is %s, %v", page, err)
	}
	replayed := &errorLog{TB: t}
	brokertest.Replay(replayed, plans[0], careless, charges)
	if !strings.Contains(replayed.text, "charged 2 times") {
		t.Errorf("the replay said %q", replayed.text)
	}
	brokertest.Replay(t, plans[0], chargesOnce(), charges)
}

type errorLog struct {
	testing.TB
	text string
}

func (l *errorLog) Errorf(format string, args ...any) { l.text += fmt.Sprintf(format, args...) }
