package dashboard_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/config"
)

// reportMarkup is the name of a client, and is in the test's output.
const reportMarkup = `<img src=x onerror="window.injected=1">`

// The checks are in report.test.js.
func TestExploreReport(t *testing.T) {
	report, err := explore.Search(t.Context(), explore.Options{
		Out: t.TempDir(), Runs: 1, Brokers: 3, Only: []string{"lost-response", "api=Produce"},
		ReplayCommand: func(plan string) string { return "kafsim run --plan " + plan + " -- pytest" },
	}, chargeOnce)
	if err != nil || len(report.Failures) != 1 {
		t.Fatalf("got %+v, %v", report, err)
	}
	test := exec.Command("node", "report.test.js")
	test.Env = append(os.Environ(), "REPORT="+report.Page, "MARKUP="+reportMarkup, "SCREENSHOTS="+*screenshots)
	if _, err := os.Stat("node_modules"); err != nil {
		run(t, exec.Command("npm", "ci", "--no-audit", "--no-fund"))
	}
	run(t, test)
}

// chargeOnce is a test whose producer is not idempotent.
func chargeOnce(ctx context.Context, run *explore.Run) (status int, err error) {
	cluster, err := run.Start(config.Options{Brokers: 3, Topics: []config.TopicSpec{{Name: "charges", Partitions: 1}}})
	if err != nil {
		return 0, err
	}
	shared := []kgo.Opt{kgo.SeedBrokers(cluster.Addrs()...), kgo.MetadataMinAge(10 * time.Millisecond), kgo.AlwaysRetryEOF()}
	producer, err := kgo.NewClient(append(shared, kgo.ClientID("billing"), kgo.DisableIdempotentWrite())...)
	if err != nil {
		return 0, err
	}
	defer producer.Close()
	consumer, err := kgo.NewClient(append(shared, kgo.ClientID(reportMarkup), kgo.ConsumerGroup("ledger"), kgo.ConsumeTopics("charges"))...)
	if err != nil {
		return 0, err
	}
	defer consumer.Close()
	charge := &kgo.Record{Topic: "charges", Value: []byte("12.50")}
	if err := producer.ProduceSync(ctx, charge).FirstErr(); err != nil {
		return 0, err
	}
	consumer.PollFetches(ctx)
	if charge.Offset > 0 {
		_, _ = fmt.Fprintf(run.Output, "error: charged twice by %s\n", reportMarkup)
		return 1, nil
	}
	return 0, nil
}
