package brokertest_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"go.uber.org/goleak"

	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/config"
)

func TestNothingOutlivesTheTest(t *testing.T) {
	before := goleak.IgnoreCurrent()
	var idle net.Conn
	t.Run("with a client that stays connected", func(t *testing.T) {
		cluster := brokertest.New(t, brokertest.Brokers(3), brokertest.Topic("orders", 2))
		client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Addrs()...), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("orders"))
		if err != nil {
			t.Fatal(err)
		}
		defer client.Close()
		if err := client.ProduceSync(t.Context(), &kgo.Record{Topic: "orders"}).FirstErr(); err != nil {
			t.Fatal(err)
		}
		if n := client.PollFetches(t.Context()).NumRecords(); n != 1 {
			t.Fatalf("got %d records", n)
		}
		idle, err = net.Dial("tcp", cluster.Addrs()[0])
		if err != nil {
			t.Fatal(err)
		}
	})
	defer idle.Close()
	if _, err := idle.Read(make([]byte, 1)); err == nil {
		t.Error("the connection is still open")
	}
	goleak.VerifyNone(t, before)
}

func TestOptionsDoNotChangeWhatTestsShare(t *testing.T) {
	shared := config.Options{Settings: map[string]string{"num.partitions": "2"}, Topics: make([]config.TopicSpec, 0, 1)}
	cluster := brokertest.New(t, brokertest.Options(shared), brokertest.Set("num.partitions", "5"), brokertest.Topic("a", 0))
	if topic, err := cluster.Topic("a"); err != nil || len(topic.Partitions) != 5 {
		t.Errorf("got %d partitions, %v", len(topic.Partitions), err)
	}
	if shared.Settings["num.partitions"] != "2" || shared.Topics[:1][0].Name != "" {
		t.Errorf("the shared options became %+v", shared)
	}
}

func TestBadOptionsFailTheTest(t *testing.T) {
	fake, ended := &fakeT{}, make(chan struct{})
	go func() {
		defer close(ended)
		brokertest.New(fake, brokertest.Set("num.partitons", "2"))
	}()
	<-ended
	if !strings.Contains(fake.fatal, "num.partitions") {
		t.Errorf("the test failed with %q", fake.fatal)
	}
}

func TestTheManualShowsTheRecipeAsItIs(t *testing.T) {
	recipe, recipeErr := os.ReadFile("recipe_test.go")
	page, pageErr := os.ReadFile("../../docs/go.md")
	_, shown, _ := bytes.Cut(recipe, []byte("\n\n"))
	if err := errors.Join(recipeErr, pageErr); err != nil || !bytes.Contains(page, shown) {
		t.Errorf("docs/go.md does not show recipe_test.go: %v", err)
	}
}

// fakeT stands in for a *testing.T, which an example does not have.
type fakeT struct {
	testing.TB
	fatal    string
	cleanups []func()
}

func (*fakeT) Helper()                  {}
func (*fakeT) Failed() bool             { return false }
func (*fakeT) Context() context.Context { return context.Background() }
func (t *fakeT) Cleanup(f func())       { t.cleanups = append(t.cleanups, f) }

func (t *fakeT) Fatalf(format string, args ...any) {
	t.fatal = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

func (t *fakeT) end() {
	for _, f := range t.cleanups {
		f()
	}
}

func BenchmarkStartAndStop(b *testing.B) {
	for _, brokers := range []int{1, 3} {
		b.Run(fmt.Sprintf("brokers=%d", brokers), func(b *testing.B) {
			for b.Loop() {
				t := &fakeT{}
				brokertest.New(t, brokertest.Brokers(brokers), brokertest.Topic("orders", 3))
				t.end()
			}
		})
	}
}
