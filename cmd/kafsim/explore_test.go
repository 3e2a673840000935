package main

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/spf13/cobra"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/child"
	"github.com/kafsim/kafsim/config"
)

// suite returns a command line that runs TestExploredSuite, with these words to say how it behaves.
func suite(words ...string) []string {
	return append([]string{"--", os.Args[0], "-test.run=^TestExploredSuite$", "explored"}, words...)
}

// startEnvironment is from before TestMain has cleaned it.
var startEnvironment = os.Environ()

// TestExploredSuite is the user's test: it charges once, on a topic with a random name.
func TestExploredSuite(t *testing.T) {
	words := strings.Join(os.Args, " ")
	if !strings.Contains(words, " explored") {
		t.Skip("other tests run it as a command")
	}
	for _, variable := range startEnvironment {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	addrs := strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")
	if strings.Contains(words, " own-variable") {
		addrs = strings.Split(os.Getenv("BROKERS"), ",")
	} else if strings.Contains(words, " one-address") && len(addrs) > 1 {
		t.Fatal("too many colons in the address")
	} else if strings.Contains(words, " own-cluster") {
		addrs = brokertest.New(t).Addrs()
	}
	opts := []kgo.Opt{
		kgo.SeedBrokers(addrs...), kgo.ClientID("billing"), kgo.AllowAutoTopicCreation(), kgo.AlwaysRetryEOF(), kgo.ProducerLinger(0),
		kgo.MetadataMinAge(10 * time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
	}
	if !strings.Contains(words, " mended") {
		opts = append(opts, kgo.DisableIdempotentWrite())
	}
	client, err := kgo.NewClient(opts...)
	must(t, err)
	defer client.Close()
	record, err := client.ProduceSync(t.Context(), &kgo.Record{Topic: fmt.Sprint("charges-", time.Now().UnixNano())}).First()
	must(t, err)
	if record.Offset > 0 && strings.Contains(words, " hangs") {
		time.Sleep(time.Hour)
	} else if record.Offset > 0 && !strings.Contains(words, " lenient") {
		t.Errorf("charged %d times", record.Offset+1)
	}
}

func exploreJSON(t *testing.T, status int, args ...string) (report explore.Report) {
	t.Helper()
	r := kafsim(t, "", append([]string{"explore", "--json", "--out", t.TempDir()}, args...)...)
	if err := json.Unmarshal([]byte(r.stdout), &report); err != nil || r.status != status {
		t.Fatalf("got %+v, %v", r, err)
	}
	return report
}

func TestExploreFindsAMistakeAndItsPlanReplays(t *testing.T) {
	junit := filepath.Join(t.TempDir(), "junit.xml")
	report := exploreJSON(t, 1, append([]string{"--runs", "2", "--env", "BROKERS", "--junit", junit}, suite("own-variable")...)...)
	f := report.Failures[0]
	if want := "TestExploredSuite fails when the answer to the first Produce of client billing to charges-* is lost."; report.Runs != 2 || f.Summary != want {
		t.Errorf("got %+v, %+v", report, f)
	}
	for path, want := range map[string]string{f.Output: "charged 2 times", f.Timeline: ">>> step 1: lost-response", f.Plan: "version: 1"} {
		if text, _ := os.ReadFile(path); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %q:\n%s", path, want, text)
		}
	}
	var cases junitSuite
	text, _ := os.ReadFile(junit)
	if err := xml.Unmarshal(text, &cases); err != nil || cases.Tests != 2 || cases.Cases[1].Failure.Message != f.Summary {
		t.Errorf("%v:\n%s", err, text)
	}
	replay := func(args ...string) result {
		return kafsim(t, "", append([]string{"run", "--plan", f.Plan}, args...)...)
	}
	if r := replay(suite("own-variable")...); r.status != 1 || !strings.Contains(r.stdout, "charged 2 times") || !strings.Contains(r.stderr, f.Summary) {
		t.Errorf("got %+v", r)
	}
	if r := replay(suite("mended")...); r.status != 0 || r.stderr != "" {
		t.Errorf("mended: got %+v", r)
	}
	if r := replay("--", os.Args[0], "-test.run=^$"); r.status != 0 || !strings.Contains(r.stderr, "step 1 (lost-response) never fired") {
		t.Errorf("with no request: got %+v", r)
	}
}

func TestExplorePassesTheMendedSuite(t *testing.T) {
	kafsim(t, "", append([]string{"explore", "--runs", "3", "--jobs", "2", "--out", t.TempDir()}, suite("mended")...)...).
		prints(t, "give-up 1 of 1", "leader-moves 0 of 1 the first Produce of client billing", "0 failures in 3 runs.")
}

func TestASuiteThatCannotReadAListOfAddressesGetsOne(t *testing.T) {
	f := exploreJSON(t, 1, append([]string{"--only", "lost-response", "--runs", "1"}, suite("one-address")...)...).Failures[0]
	if r := kafsim(t, "", append([]string{"run", "--plan", f.Plan}, suite("one-address")...)...); !strings.Contains(r.stdout, "charged 2 times") {
		t.Errorf("got %+v", r)
	}
}

func TestExploreReachesClustersThatTheCommandStarts(t *testing.T) {
	t.Setenv(exploreNameVariable, "by-binary")
	binary := append([]string{"--", "env", actAsKafsim + "=1", os.Args[0], "run", "--", "env", actAsKafsim + "="}, suite()[1:]...)
	for name, command := range map[string][]string{"TestExploredSuite": suite("own-cluster"), "by-binary": binary} {
		report := exploreJSON(t, 1, append([]string{"--only", "lost-response", "--runs", "1"}, command...)...)
		if got := report.Failures[0].Summary; !strings.Contains(got, "on the cluster of "+name) {
			t.Errorf("got %q", got)
		}
	}
}

func TestExploreWithTheAuditFindsWhatTheTestDoesNotCheck(t *testing.T) {
	args := append([]string{"--only", "lost-response", "--runs", "1"}, suite("lenient")...)
	exploreJSON(t, 0, args...)
	f := exploreJSON(t, 1, append([]string{"--audit"}, args...)...).Failures[0]
	r := kafsim(t, "", append([]string{"run", "--plan", f.Plan}, suite("lenient")...)...)
	if r.status != 1 || !strings.Contains(r.stderr, "The audit finds duplicate-write when") {
		t.Errorf("got %+v", r)
	}
}

func TestAPlanFailsARunThatHangs(t *testing.T) {
	plan := filepath.Join(t.TempDir(), "plan.yaml")
	must(t, os.WriteFile(plan, []byte("version: 1\ntimeout: 500ms\nsteps: [{do: lost-response, api: Produce}]"), 0o644))
	if r := kafsim(t, "", append([]string{"run", "--plan", plan}, suite("hangs")...)...); r.status != 1 || !strings.Contains(r.stderr, "The command hangs") {
		t.Errorf("got %+v", r)
	}
}

func TestExploreRefusesWhatWouldTestNothing(t *testing.T) {
	for want, args := range map[string][]string{
		"--env NAME":                   {"--", os.Args[0], "-test.run=^$"},
		"fails with no disturbance":    append([]string{"--set", "auto.create.topics.enable=false"}, suite()...),
		"cannot run the command":       {"--", "no-such-command"},
		"there is no command":          nil,
		"the nearest is --runs":        {"--runz", "1"},
		"--runs must be above zero":    {"--runs", "0", "true"},
		"the nearest is lost-response": {"--only", "lost-responce", "true"},
		"cannot share a fixed port":    {"--jobs", "2", "--port", "9092", "true"},
		"need --audit":                 {"--strict", "true"},
		"there is no rule":             {"--audit", "--ignore", "x", "true"},
		"not the name of a variable":   {"--env", "A=b", "true"},
	} {
		r := kafsim(t, "", append([]string{"explore", "--json", "--out", t.TempDir()}, args...)...)
		if r.status != 2 || r.stdout != "" || !strings.Contains(r.stderr, want) {
			t.Errorf("got %+v, want %q", r, want)
		}
	}
}

func TestAnInterruptedExplorationReportsAndResumes(t *testing.T) {
	args := append([]string{"--runs", "6", "--out", t.TempDir(), "--", "env", actAsKafsim + "="}, suite("mended")[1:]...)
	cmd := process(t, append([]string{"explore"}, args...)...)
	var stdout strings.Builder
	cmd.Stdout, cmd.Stderr = &stdout, writerFunc(func(line string) {
		if strings.Contains(line, "[2/6") {
			_ = cmd.Process.Signal(syscall.SIGINT)
		}
	})
	if err := cmd.Run(); cmd.ProcessState.ExitCode() != 130 || !strings.Contains(stdout.String(), "Interrupted") {
		t.Fatalf("got %v:\n%s", err, &stdout)
	}
	if report := exploreJSON(t, 0, args...); report.Resumed < 2 || report.Runs != 6 || report.TotalRuns != 2+6-report.Resumed {
		t.Errorf("got %+v", report)
	}
}

type writerFunc func(string)

func (f writerFunc) Write(p []byte) (int, error) {
	f(string(p))
	return len(p), nil
}

// BenchmarkExploreCost reports what a run under a plan takes beyond the same command on a cluster that is up.
func BenchmarkExploreCost(b *testing.B) {
	args := suite("mended")[1:]
	cluster, err := broker.Start(config.Options{Brokers: exploreBrokers})
	if err != nil {
		b.Fatal(err)
	}
	defer cluster.Close()
	cmd := &cobra.Command{}
	flags := addRunFlags(cmd, "error")
	flags.opts.Brokers = exploreBrokers
	if err := flags.resolve(cmd); err != nil {
		b.Fatal(err)
	}
	var alone, explored time.Duration
	for b.Loop() {
		began := time.Now()
		plain := exec.Command(args[0], args[1:]...)
		plain.Env = append(os.Environ(), "KAFKA_BOOTSTRAP_SERVERS="+strings.Join(cluster.Addrs(), ","))
		failed := plain.Run()
		alone, began = alone+time.Since(began), time.Now()
		result, err := explore.Replay(b.Context(), explore.Plan{Version: 1}, func(ctx context.Context, run *explore.Run) (int, error) {
			return runUnderPlan(ctx, *flags, run, child.Command{Args: args, Stdout: run.Output, Stderr: run.Output})
		})
		explored += time.Since(began)
		if failed != nil || err != nil || result.Status != 0 {
			b.Fatal(failed, err, string(result.Output))
		}
	}
	b.ReportMetric(float64((explored-alone).Microseconds())/1000/float64(b.N), "own-ms/run")
	b.ReportMetric(float64(explored)/float64(alone), "explored/alone")
}
