// Package brokertest gives a Go test a Kafka cluster of its own, in the manner of
// net/http/httptest.
//
//	func TestOrders(t *testing.T) {
//		cluster := brokertest.New(t, brokertest.Brokers(3), brokertest.Topic("orders", 6))
//		client, err := kgo.NewClient(kgo.SeedBrokers(cluster.Addrs()...))
//		...
//	}
//
// Each cluster listens on free loopback ports, so tests can run in parallel.
package brokertest

import (
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/config"
)

// Option changes the options of the cluster that New starts. A function literal
// serves for whatever has no helper here.
type Option func(*config.Options)

// New starts a cluster, by default of one broker, and fails the test if it cannot.
// When the test ends, the cluster is closed and none of its goroutines is left.
// A panic in the cluster, which is a bug in kafsim, fails the test.
// A test that failed logs the seed that repeats the cluster's random choices.
// A fault that never hit is logged as a warning.
// Under "kafsim explore" or "kafsim run --plan" the cluster follows their plan.
func New(t testing.TB, options ...Option) *broker.Cluster {
	t.Helper()
	cluster, err := broker.Start(resolve(t, options))
	if err != nil {
		t.Fatalf("brokertest: %v", err)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("brokertest: the cluster's seed was %d", cluster.Status().Seed)
		}
		for _, f := range cluster.UnusedFaults() {
			t.Logf("brokertest: warning: this fault never hit: %s", f.Describe())
		}
		cluster.Close()
	})
	if os.Getenv(explore.Variable) == "" {
		return cluster
	}
	leave, err := explore.Join(cluster, t.Name())
	if err != nil {
		t.Fatalf("brokertest: %v", err)
	}
	t.Cleanup(func() {
		if err := leave(); err != nil {
			t.Errorf("brokertest: %v", err)
		}
	})
	return cluster
}

// resolve applies options, and makes a panic in the cluster fail the test.
func resolve(t testing.TB, options []Option) config.Options {
	var opts config.Options
	for _, option := range options {
		option(&opts)
	}
	onPanic := opts.OnPanic
	opts.OnPanic = func(err error) {
		t.Errorf("brokertest: %v", err)
		if onPanic != nil {
			onPanic(err)
		}
	}
	return opts
}

// Options replaces all options, so it goes before any other Option.
func Options(opts config.Options) Option { return func(o *config.Options) { *o = opts } }

// Brokers sets the number of brokers.
func Brokers(n int) Option { return func(o *config.Options) { o.Brokers = n } }

// Topic adds a topic with the default replication factor.
func Topic(name string, partitions int) Option {
	return TopicSpec(config.TopicSpec{Name: name, Partitions: partitions})
}

// TopicSpec adds a topic that may also have replicas, configs and a seed file.
func TopicSpec(spec config.TopicSpec) Option {
	return func(o *config.Options) {
		// Copied, because parallel tests may share what Options was given.
		o.Topics = append(slices.Clip(o.Topics), spec)
	}
}

// Snapshot starts the cluster from a snapshot file, with that file's brokers. Reset returns to it.
func Snapshot(path string) Option { return func(o *config.Options) { o.Snapshot = path } }

// Set sets a broker setting by Kafka's name, such as min.insync.replicas.
func Set(name, value string) Option {
	return func(o *config.Options) {
		settings := map[string]string{}
		maps.Copy(settings, o.Settings)
		settings[name] = value
		o.Settings = settings
	}
}
