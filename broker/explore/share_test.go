package explore_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/config"
)

// paysJobs is a share consumer's test: one job must be paid once.
func paysJobs(idempotent bool) explore.Test {
	return func(ctx context.Context, run *explore.Run) (int, error) {
		cluster, err := run.Start(config.Options{Topics: []config.TopicSpec{{Name: "jobs", Partitions: 1}}})
		if err != nil {
			return 0, err
		}
		client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Addrs()...), kgo.ShareGroup("workers"), kgo.ConsumeTopics("jobs"),
			kgo.FetchMaxWait(50*time.Millisecond), kgo.MetadataMinAge(10*time.Millisecond))
		if err != nil {
			return 0, err
		}
		defer client.Close()
		if _, err := client.Request(ctx, &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{{
			ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: "workers",
			Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: "share.auto.offset.reset", Value: new("earliest")}},
		}}}); err != nil {
			return 0, err
		}
		if err := client.ProduceSync(ctx, &kgo.Record{Topic: "jobs", Value: []byte("job")}).FirstErr(); err != nil {
			return 0, err
		}
		working, stop := context.WithCancel(ctx)
		defer stop()
		go func() {
			_, _ = cluster.WaitGroup(working, "workers", broker.WaitOptions{Lag: new(int64(0))})
			stop()
		}()
		payments := 0
		for working.Err() == nil {
			for range client.PollFetches(working).RecordsAll() { // the next poll accepts it
				if payments == 0 || !idempotent {
					payments++
				}
			}
		}
		if payments != 1 {
			fmt.Fprintln(run.Output, "payments:", payments)
			return 1, nil
		}
		return 0, nil
	}
}

func TestExploreDeliversASharedRecordAgain(t *testing.T) {
	t.Parallel()
	for _, kind := range []string{"expired-lock", "lost-acknowledgement"} {
		for idempotent, failures := range map[bool]int{false: 1, true: 0} {
			t.Run(fmt.Sprint(kind, " ", idempotent), func(t *testing.T) {
				t.Parallel()
				report, err := explore.Search(t.Context(), explore.Options{Runs: 1, Only: []string{kind}, Out: t.TempDir()}, paysJobs(idempotent))
				if err != nil || len(report.Failures) != failures {
					t.Fatalf("got %+v, %v; want %d failures", report, err, failures)
				}
				for _, f := range report.Failures {
					if !strings.Contains(f.Cure, "An acknowledgement can fail") {
						t.Errorf("the failure is %+v", f)
					}
				}
			})
		}
	}
}
