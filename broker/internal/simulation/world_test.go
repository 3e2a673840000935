package simulation

import (
	"fmt"
	"hash/crc32"
	"iter"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/config"
)

const (
	// Only the risky topic allows unclean elections.
	safeTopic, riskyTopic = "safe", "risky"

	healingTicks = 1000
	longestTick  = 300 * time.Millisecond
)

type topicPartition struct {
	topic string
	index int32
}

func (tp topicPartition) String() string { return fmt.Sprintf("%s-%d", tp.topic, tp.index) }

var (
	partitions     = []topicPartition{{safeTopic, 0}, {safeTopic, 1}, {safeTopic, 2}, {riskyTopic, 0}}
	safePartitions = partitions[:3]
)

// world is one run: a cluster, its clients and the checker.
type world struct {
	rand    *rand.Rand
	now     time.Time
	opts    config.Options
	runner  *core.Runner
	saving  *core.Capture // nil unless a restart is near
	brokers int
	kafka43 bool
	mix     mix
	check   *checker
	held    map[*core.Runner]map[topicPartition][]heldState

	clients []*client
	members []*member
	shares  *shareLedger // nil without a share group
	healed  bool
	writing int // producers that have not finished

	seen       map[string]int  // how often each thing of interest happened
	usedFields map[string]bool // see dump
	digest     uint32          // of every event and reply
	describer  describer
	scratch    []byte
}

func newWorld(seed int64) *world {
	w := &world{rand: rand.New(rand.NewPCG(uint64(seed), 1)), now: time.Unix(1_800_000_000, 0), seen: map[string]int{}}
	w.brokers, w.kafka43 = 3+w.rand.IntN(2), !w.chance(0.15)
	minISR := pick(w, 1, 2, 2, 2, 3)
	w.opts, w.mix = w.options(seed, minISR), w.chooseMix()
	w.describer.selections = map[string][]selection{}
	w.runner = w.startProcess(w.opts)
	w.held = map[*core.Runner]map[topicPartition][]heldState{}
	w.runner.Step(func(c *core.Core) {
		w.watchCoordinators(w.runner, c)
		for _, spec := range w.opts.Topics {
			if _, err := c.CreateTopic(spec, "configured"); err != nil {
				panic(err)
			}
		}
	})
	w.check = newChecker(w, minISR)
	w.startClients()
	return w
}

// options shortens Kafka's waits, so that they end many times in a run of some seconds.
func (w *world) options(seed int64, minISR int) config.Options {
	opts := config.Options{
		Brokers: w.brokers, Seed: seed, KafkaDefaults: w.chance(0.3), KafkaVersion: "3.9",
		Topics: []config.TopicSpec{
			{Name: safeTopic, Partitions: len(safePartitions), Replicas: 3},
			{Name: riskyTopic, Partitions: 1, Replicas: 3, Configs: map[string]string{"unclean.leader.election.enable": "true"}},
		},
		Settings: map[string]string{
			"min.insync.replicas": strconv.Itoa(minISR), "replica.lag.time.max.ms": "2000", "broker.session.timeout.ms": "1500",
			"leader.imbalance.check.interval.seconds": "10", "offsets.commit.timeout.ms": "1000", "group.initial.rebalance.delay.ms": "200",
			"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "2",
			"transaction.abort.timed.out.transaction.cleanup.interval.ms": "1000",
		},
	}
	if w.kafka43 {
		opts.KafkaVersion = "4.3"
		opts.Settings["share.coordinator.state.topic.num.partitions"], opts.Settings["group.share.min.record.lock.duration.ms"] = "2", "1000"
		opts.Settings["group.consumer.min.session.timeout.ms"], opts.Settings["group.consumer.session.timeout.ms"] = "6000", "6000"
		opts.Settings["group.streams.session.timeout.ms"], opts.Settings["group.streams.num.standby.replicas"] = "6000", "1"
	}
	return opts
}

// spawn adds a client, which runs until its life returns or the world ends.
func (w *world) spawn(name string, life func(*client)) *client {
	c := &client{world: w, name: name, formatter: kmsg.NewRequestFormatter(kmsg.FormatterClientID(name)), conns: map[int32]*core.Conn{}, leaders: map[topicPartition]leader{}}
	c.resume, c.stop = iter.Pull(func(yield func(struct{}) bool) {
		defer func() {
			if p := recover(); p != nil && p != errWorldEnded {
				panic(p)
			}
		}()
		c.yield = yield
		life(c)
	})
	w.clients = append(w.clients, c)
	return c
}

func (w *world) close() {
	for _, c := range w.clients {
		c.stop()
	}
	w.runner.Close()
}

// tick lets some time pass and gives each client a turn, in a new order.
func (w *world) tick() {
	w.now = w.now.Add(w.duration(longestTick))
	w.note("step")
	w.check.observe()
	for _, i := range w.rand.Perm(len(w.clients)) {
		if c := w.clients[i]; !w.now.Before(c.asleepUntil) {
			c.resume()
		}
	}
	w.check.observe()
	w.check.checkAudit()
}

func (w *world) note(what string) { w.seen[what]++ }

func (w *world) record(b []byte) { w.digest = crc32.Update(w.digest, crc32.IEEETable, b) }

func (w *world) tracef(format string, args ...any) {
	if *trace {
		fmt.Printf("%s %s\n", w.now.Format("04:05.000"), fmt.Sprintf(format, args...))
	}
}

func (w *world) chance(p float64) bool { return w.rand.Float64() < p }

func (w *world) duration(upTo time.Duration) time.Duration {
	return time.Millisecond * time.Duration(1+w.rand.Int64N(upTo.Milliseconds()))
}

func (w *world) anyBroker() int32 { return 1 + w.rand.Int32N(int32(w.brokers)) }

func pick[T any](w *world, choices ...T) T { return choices[w.rand.IntN(len(choices))] }

func must(err error) {
	if err != nil {
		panic(err)
	}
}
