//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker/explore"
)

// embedding is a test library's side of an embedded kafsim.
type embedding struct {
	*exec.Cmd
	t      *testing.T
	stdin  io.WriteCloser
	stderr strings.Builder
	next   func() string
}

// embeddedLine has the fields of both kinds of line.
type embeddedLine struct {
	Bootstrap, HTTP, Text string
	Env                   map[string]string
	TimeoutMs             int
	Warnings              []string
	Report                *explore.Report
}

func embed(t *testing.T, args ...string) *embedding {
	e := &embedding{Cmd: process(t, append(args, "--embedded")...), t: t}
	var err error
	e.stdin, err = e.StdinPipe()
	must(t, err)
	e.Stderr = &e.stderr
	e.next = launch(t, e.Cmd)
	return e
}

func (e *embedding) read() (line embeddedLine) {
	must(e.t, json.Unmarshal([]byte(e.next()), &line))
	return line
}

func (e *embedding) answer(complaint string) {
	must(e.t, json.NewEncoder(e.stdin).Encode(answerLine{Passed: complaint == "", Message: complaint}))
}

// explore runs a test on each cluster that comes, and returns the last line.
func (e *embedding) explore(test func(embeddedLine) (complaint string)) embeddedLine {
	for {
		line := e.read()
		if line.Report != nil {
			return line
		}
		e.answer(test(line))
	}
}

// charge is a user's test, which fails if a retry stores its record twice.
func charge(t *testing.T, opts ...kgo.Opt) func(embeddedLine) string {
	return func(line embeddedLine) string {
		client, err := kgo.NewClient(append([]kgo.Opt{
			kgo.SeedBrokers(strings.Split(line.Bootstrap, ",")...), kgo.ClientID("billing"), kgo.AlwaysRetryEOF(), kgo.ProducerLinger(0),
			kgo.MetadataMinAge(10 * time.Millisecond), kgo.RetryBackoffFn(func(int) time.Duration { return 10 * time.Millisecond }),
		}, opts...)...)
		must(t, err)
		defer client.Close()
		record, err := client.ProduceSync(t.Context(), &kgo.Record{Topic: "charges"}).First()
		must(t, err)
		if record.Offset > 0 {
			return fmt.Sprintf("charged %d times", record.Offset+1)
		}
		return ""
	}
}

func TestAnEmbeddedClusterStopsWithItsStandardInput(t *testing.T) {
	for name, stop := range map[string]func(io.WriteCloser) error{
		"the end":  io.WriteCloser.Close,
		"one line": func(w io.WriteCloser) error { _, err := io.WriteString(w, "\r\n"); return err },
	} {
		e := embed(t, "--brokers=2", "--http-token=sesame")
		line := e.read()
		if strings.Count(line.Bootstrap, ",") != 1 || line.Env["KAFKA_BOOTSTRAP_SERVERS"] != line.Bootstrap || line.Env["KAFSIM_URL"] != line.HTTP {
			t.Errorf("%s: got %+v", name, line)
		}
		kafsim(t, "", "status", "--url", line.HTTP, "--http-token", line.Env["KAFSIM_HTTP_TOKEN"]).prints(t, "running")
		must(t, stop(e.stdin))
		expectStatus(t, e.Cmd, 0)
		if e.stderr.Len() > 0 {
			t.Errorf("%s: it logged %s", name, &e.stderr)
		}
	}
}

func TestAnApplicationsVariablesDoNotConfigureAnEmbeddedCluster(t *testing.T) {
	dataDir := filepath.Join(t.TempDir(), "data")
	for name, value := range map[string]string{
		"KAFKA_NUM_PARTITIONS": "7", "KAFKA_CREATE_TOPICS": "theirs:1:1", "KAFKA_LISTENERS": "nonsense", "CLUSTER_ID": "not valid",
		"KAFSIM_PORT": "not a port", "KAFSIM_DATA_DIR": dataDir, "KAFSIM_BROKERS": "2", "KAFKA_ASKED_FOR": "12345",
	} {
		t.Setenv(name, value)
	}
	file := writeFile(t, "server.properties", "config.providers=env\nconfig.providers.env.class=org.apache.kafka.common.config.provider.EnvVarConfigProvider\n"+
		"message.max.bytes=${env:KAFKA_ASKED_FOR}\n")
	e := embed(t, "--config", file)
	line := e.read()
	if r := kafsim(t, "", "topic", "create", "mine", "--url", line.HTTP); r.status != 0 || strings.Contains(r.stdout, "\n1 ") {
		t.Errorf("want one partition: got %+v", r)
	}
	if r := kafsim(t, "", "topic", "list", "--url", line.HTTP); strings.Contains(r.stdout, "theirs") || strings.Count(line.Bootstrap, ",") != 1 {
		t.Errorf("got %+v and %+v", r, line)
	}
	kafsim(t, strings.Repeat("x", 20000), "produce", "mine", "--url", line.HTTP).refuses(t, "12345")
	e.answer("")
	expectStatus(t, e.Cmd, 0)
	if _, err := os.Stat(dataDir); err == nil || e.stderr.Len() > 0 {
		t.Errorf("the data directory: %v; the log: %s", err, &e.stderr)
	}
}

func TestAnEmbeddedClusterThatCannotStartPrintsNoLine(t *testing.T) {
	kafsim(t, "", "--embedded", "--set", "num.partitons=2").refuses(t, "num.partitions")
	kafsim(t, "", "--embedded", "--plan", "missing.yaml").refuses(t, "missing.yaml")
	kafsim(t, "", "--port=0", "--http-port=0", "--plan", "missing.yaml").refuses(t, "kafsim run --plan")
	kafsim(t, "", "--embedded", "--skip-unknown-settings", "--set", "num.partitions=many").refuses(t, "num.partitions")
	kafsim(t, "", "--port=0", "--http-port=0", "--skip-unknown-settings").refuses(t, "needs --embedded")
	for cause, args := range map[string][]string{
		"needs --name": {"--embedded"}, "no command": {"--embedded", "--name=t", "true"},
		"no --jobs": {"--embedded", "--name=t", "--jobs=2"}, "needs --embedded": {"--name=t", "true"},
	} {
		if r := kafsim(t, "", append([]string{"explore"}, args...)...); r.status != 2 || r.stdout != "" || !strings.Contains(r.stderr, cause) {
			t.Errorf("%s: got %+v", args, r)
		}
	}
}

func TestALibraryIsWarnedOfWhatHasNoEffect(t *testing.T) {
	e := embed(t, "--skip-unknown-settings", "--set=port=9092", "--set=retention.ms=1", "--set=num.io.threads=2", "--set=num.partitions=2")
	line := e.read()
	want := []string{`unknown broker setting "port"`, `"retention.ms" is a topic setting`, `no effect: "num.io.threads"`}
	if !slices.EqualFunc(line.Warnings, want, strings.Contains) {
		t.Errorf("got %q, want %q", line.Warnings, want)
	}
	kafsim(t, "", "fault", "add", "hang", "--topic=ordres", "--url", line.HTTP).prints(t, "ordres")
	e.answer("")
	expectStatus(t, e.Cmd, 0)
	if log := e.stderr.String(); !strings.Contains(log, "\nkafsim: warning: this fault never hit: ") || !strings.Contains(log, "ordres") {
		t.Errorf("it logged %s", log)
	}
}

func TestAWrappedCommandEndsWithItsWrapper(t *testing.T) {
	pipe, wrapper, err := os.Pipe()
	must(t, err)
	defer pipe.Close()
	// The command would fail if it got the variable, since it does not get the pipe.
	cmd := process(t, "run", "--", "sh", "-c", `"$KAFSIM" health; exec sleep 100`)
	cmd.Env, cmd.ExtraFiles = append(cmd.Env, wrappedVariable+"=1"), []*os.File{pipe}
	if got := launch(t, cmd)(); got != "ok" {
		t.Errorf("got %q", got)
	}
	must(t, wrapper.Close())
	expectStatus(t, cmd, 137)

	cmd = process(t, "version")
	cmd.Env, cmd.Stderr = append(cmd.Env, wrappedVariable+"=1"), nil
	if out, err := cmd.CombinedOutput(); err == nil || !strings.Contains(string(out), "descriptor 3 is not a pipe") {
		t.Errorf("got %s, %v", out, err)
	}
}

func TestALibraryExploresOneTestAndReplaysItsPlan(t *testing.T) {
	out := t.TempDir()
	e := embed(t, "explore", "--name", "billing/charges once", "--topic=charges", "--only=lost-response", "--runs=1", "--out", out)
	timeouts := 0
	last := e.explore(func(line embeddedLine) string {
		timeouts = max(timeouts, line.TimeoutMs)
		return charge(t, kgo.DisableIdempotentWrite())(line)
	})
	expectStatus(t, e.Cmd, 1)
	f := last.Report.Failures[0]
	const summary = " fails when the answer to the first Produce of client billing to charges is lost."
	if f.Summary != "billing/charges once"+summary || !strings.Contains(last.Text, "charged 2 times") || timeouts < 30000 ||
		!strings.HasPrefix(f.Plan, filepath.Join(out, "billing-charges-once-")) {
		t.Errorf("got %+v, %+v and a timeout of %d", last, f, timeouts)
	}

	// A plan from the search of a whole suite names the test's cluster.
	plan, err := explore.ReadPlan(f.Plan)
	must(t, err)
	plan.Steps[0].Cluster = "an earlier name"
	file := writeFile(t, "plan.yaml", string(plan.YAML()))
	for complaint, test := range map[string]func(embeddedLine) string{
		"the test" + summary: charge(t, kgo.DisableIdempotentWrite()),
		"never fired":        func(embeddedLine) string { return "" },
		"":                   charge(t),
	} {
		e := embed(t, "--plan", file, "--topic=charges")
		e.answer(test(e.read()))
		expectStatus(t, e.Cmd, min(len(complaint), 1))
		if !strings.Contains(e.stderr.String(), complaint) {
			t.Errorf("got %q, want %q", &e.stderr, complaint)
		}
	}
}

func TestALibraryIsToldOfATestThatFailsWithNoDisturbance(t *testing.T) {
	e := embed(t, "explore", "--name=Broken", "--topic=charges", "--out", t.TempDir())
	last := e.explore(func(line embeddedLine) string { return charge(t)(line) + "always wrong" })
	expectStatus(t, e.Cmd, 2)
	if !strings.Contains(last.Text, "always wrong") || !strings.Contains(last.Text, "Broken fails with no disturbance") {
		t.Errorf("got %+v", last)
	}
}

func TestAnEmbeddedSearchEndsWithItsStandardInput(t *testing.T) {
	e := embed(t, "explore", "--name=t", "--out", t.TempDir())
	e.read()
	must(t, e.stdin.Close())
	expectStatus(t, e.Cmd, int(interrupted))
}

func TestUnderASuitesSearchALibraryRunsItsTestOnce(t *testing.T) {
	dir := filepath.Dir(writeFile(t, "plan.yaml", "version: 1\nsteps:\n- {do: lost-response, api: Produce, nth: 1, cluster: mine}\n"))
	t.Setenv(explore.Variable, dir)
	e := embed(t, "explore", "--name=mine", "--topic=charges", "--out", t.TempDir())
	last := e.explore(charge(t, kgo.DisableIdempotentWrite()))
	expectStatus(t, e.Cmd, 2)
	if last.Report.Runs != 1 || !strings.Contains(last.Text, "charged 2 times") {
		t.Errorf("got %+v", last)
	}
}
