package clients

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
)

var onKafka = flag.Bool("kafka", false, "run on Apache Kafka the tests that need none of kafsim's controls, and the live ones")

var running = flag.String("bootstrap", "", "run the tests that need none of kafsim's controls on this running cluster of three brokers")

func TestMain(m *testing.M) {
	_ = os.Setenv("KAFSIM_CRASH_ON_PANIC", "1") // for the kafsim binaries that the tests start
	// The tests mostly wait for clients, so more can run at once than there are cores.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	flag.Parse()
	defer func() { stopKafka() }()
	defer driver.Shutdown()
	m.Run()
}

// cluster is one test's own kafsim.
type cluster struct {
	*broker.Cluster
	*observer
}

// newCluster starts kafsim, with three brokers unless opts says otherwise.
// The observer gets observerOptions, such as credentials.
// These tests' clients are well-behaved, so an error in the audit at the end is a false alarm.
func newCluster(t *testing.T, opts config.Options, observerOptions ...kgo.Opt) cluster {
	t.Helper()
	if opts.Brokers == 0 {
		opts.Brokers = 3
	}
	sim, err := broker.Start(opts)
	must(t, err)
	t.Cleanup(sim.Close)
	t.Cleanup(func() { brokertest.Audit(t, sim, broker.AuditOptions{}) })
	return cluster{sim, newObserver(t, strings.Join(sim.Addrs(), ","), observerOptions...)}
}

// anyCluster gives three brokers to a test that holds for Apache Kafka too.
func anyCluster(t *testing.T) *observer {
	t.Helper()
	if *onKafka {
		return realKafka(t)
	}
	if *running != "" {
		return newObserver(t, *running)
	}
	return newCluster(t, config.Options{}).observer
}

// fault adds a fault and returns the function that counts its hits.
func (c cluster) fault(fault config.Fault) (hits func() int) {
	c.t.Helper()
	added, err := c.AddFault(fault)
	must(c.t, err)
	return func() int {
		faults := c.Faults()
		return int(faults[slices.IndexFunc(faults, func(f broker.FaultStatus) bool { return f.ID == added.ID })].Hits)
	}
}
