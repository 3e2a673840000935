package panics_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

// A site is one of kafsim's goroutines. An event is logged by the goroutine that caused it,
// so a logger that panics at a message injects a panic there.
type site struct {
	message string
	provoke func(*testing.T, *broker.Cluster)
}

var sites = map[string]site{
	"connection": {"topic new is created", func(t *testing.T, c *broker.Cluster) {
		if createTopic(t, c, "new") == nil {
			t.Error("the connection was not closed")
		}
	}},
	"timer": {"is expired", func(t *testing.T, c *broker.Cluster) {
		_, err := c.AddFault(config.Fault{Action: "hang", API: "Heartbeat", For: config.Duration(time.Millisecond)})
		must(t, err)
	}},
	"cleaner": {"compaction removes", func(t *testing.T, c *broker.Cluster) {
		_, err := c.CreateTopic(config.TopicSpec{Name: "c", Configs: map[string]string{"cleanup.policy": "compact", "segment.bytes": "1048576"}})
		must(t, err)
		record := broker.Record{Key: []byte("k"), Value: make([]byte, 600_000)}
		_, err = c.Produce("c", record, record, record, record, record, record, record, record)
		must(t, err)
	}},
	"http": {"topic new is created", func(t *testing.T, c *broker.Cluster) {
		server := httptest.NewServer(httpapi.New(c, httpapi.Options{}))
		defer server.Close()
		_, _ = http.Post(server.URL+"/v1/topics", "application/json", strings.NewReader(`{"name":"new"}`))
	}},
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func createTopic(t *testing.T, c *broker.Cluster, name string) error {
	client, err := kgo.NewClient(kgo.SeedBrokers(c.Addrs()...))
	must(t, err)
	defer client.Close()
	req := &kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: 1, ReplicationFactor: 1}}}
	_, err = client.SeedBrokers()[0].Request(t.Context(), req)
	return err
}

func (s site) options() (config.Options, *observer.ObservedLogs) {
	core, logs := observer.New(zap.DebugLevel)
	inject := zap.Hooks(func(e zapcore.Entry) error {
		if strings.Contains(e.Message, s.message) {
			panic("injected")
		}
		return nil
	})
	return config.Options{Logger: zap.New(core, inject), Settings: map[string]string{"log.cleaner.backoff.ms": "10"}}, logs
}

type watchedT struct {
	*testing.T
	failures chan string
}

func (t watchedT) Errorf(format string, args ...any) { t.failures <- fmt.Sprintf(format, args...) }

func TestAPanicIsLoggedAndFailsBrokertestWhileTheClusterGoesOn(t *testing.T) {
	for _, name := range []string{"connection", "timer", "cleaner"} {
		t.Run(name, func(t *testing.T) {
			opts, logs := sites[name].options()
			watched := watchedT{t, make(chan string, 8)}
			c := brokertest.New(watched, brokertest.Options(opts))
			for range 2 { // the goroutine's work goes on after the first
				sites[name].provoke(t, c)
				select {
				case failure := <-watched.failures:
					if !strings.Contains(failure, "bug in kafsim: injected") {
						t.Errorf("the test failed with %s", failure)
					}
				case <-time.After(time.Minute):
					t.Fatal("the test did not fail")
				}
				_, _ = c.DeleteTopic("new"), c.DeleteTopic("c")
			}
			if logs.FilterLevelExact(zap.ErrorLevel).FilterMessageSnippet("injected").Len() == 0 {
				t.Error("no error was logged")
			}
			must(t, createTopic(t, c, "other"))
		})
	}
}

const siteVariable = "PANICS_TEST_SITE"

// Each child process is a test that starts a cluster without brokertest, and checks nothing.
func TestAPanicCrashesAnyOtherTest(t *testing.T) {
	if s, isChild := sites[os.Getenv(siteVariable)]; isChild {
		opts, _ := s.options()
		c, err := broker.Start(opts)
		must(t, err)
		s.provoke(t, c)
		select {}
	}
	for name := range sites {
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$", "-test.timeout=1m")
		child.Env = append(os.Environ(), siteVariable+"="+name)
		out, err := child.CombinedOutput()
		if first, _, _ := strings.Cut(string(out), "\n"); err == nil || !strings.HasPrefix(first, "panic: ") || !strings.Contains(first, "injected") {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
}

func TestAProgramGoesOnUnlessATestHasStartedIt(t *testing.T) {
	program := filepath.Join(t.TempDir(), "program.exe")
	if out, err := exec.Command("go", "build", "-o", program, "./testdata/program").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for value, goesOn := range map[string]bool{"": true, "1": false} {
		cmd := exec.Command(program)
		cmd.Env = append(os.Environ(), "KAFSIM_CRASH_ON_PANIC="+value)
		out, err := cmd.CombinedOutput()
		if (err == nil) != goesOn || strings.Contains(string(out), "goes on") != goesOn || !strings.Contains(string(out), `"level":"error"`) {
			t.Errorf("with KAFSIM_CRASH_ON_PANIC=%q: %v\n%s", value, err, out)
		}
	}
}
