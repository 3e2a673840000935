// Package generate makes random scenarios from a seed, and shrinks those on
// which two targets differ. It keeps only enough state to make most requests
// plausible and to know which would block. It never predicts an answer.
package generate

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"strings"
)

// Kind is the cluster that a sequence runs on.
type Kind string

// The kinds.
const (
	One   Kind = "one"   // one broker
	ACLs  Kind = "acls"  // one broker with logins and an authorizer
	Three Kind = "three" // three brokers, which stop and start
)

// Kinds lists them all.
var Kinds = []Kind{One, ACLs, Three}

// RoundSize is how many seeds in a row, from a multiple of it, stop and start the same brokers in the same order.
// So they can share a cluster.
const RoundSize = 32

// Sequence is a scenario in pieces. Any of its steps can be left out.
type Sequence struct {
	Kind  Kind
	Seed  uint64
	Steps []string
}

// preamble lengthens the timeouts, so that none ends on a slow machine. It sets every variable, so that a step never
// depends on an earlier one to parse.
const preamble = `set group.consumer.session.timeout.ms=3600000 group.consumer.max.session.timeout.ms=3600000
set group.streams.session.timeout.ms=3600000 group.streams.max.session.timeout.ms=3600000
set group.share.session.timeout.ms=3600000 group.share.max.session.timeout.ms=3600000
set group.share.record.lock.duration.ms=3600000 group.share.max.record.lock.duration.ms=3600000
set transaction.max.timeout.ms=3600000 connections.max.idle.ms=3600000 offsets.commit.timeout.ms=60000
set share.coordinator.write.timeout.ms=60000 max.incremental.fetch.session.cache.slots=100000
let pid=2000000000 epoch=0 owned1=[] owned2=[] owned3=[] epoch1=0 epoch2=0 epoch3=0
let member1=m1 member2=m2 member3=m3 generation=0 session1=0 session2=0
` + streamsPreamble + sharePreamble

const threePreamble = `brokers 3
set broker.session.timeout.ms=15000 replica.fetch.wait.max.ms=100
topic __share_group_state replicas=[3 1 2] retention.ms=-1
coordinators preferred=true
`

func (s Sequence) String() string {
	cluster := map[Kind]string{ACLs: aclPreamble, Three: threePreamble}[s.Kind]
	return fmt.Sprintf("# Generated from seed %d.\n%s%s%s\n", s.Seed, cluster, preamble, strings.Join(s.Steps, "\n"))
}

type generator struct {
	*rand.Rand
	kind  Kind
	steps []string

	down     [4]bool // by broker
	written  bool    // since the followers last caught up
	sessions [2]fetchSession
	appended map[string]int // by partition, roughly how many records it has
	nextSeq  map[string]int // by producer and partition
	epochs   map[int]int    // by producer
	classic  classicGroup
	topology string // of the streams group, once it has one
	// processes holds each streams member's process id, which it keeps: see streams-process-change among the known differences.
	processes [streamsMembers]string
	// instances holds each KIP-848 member's instance id, which it keeps and may share.
	instances     [3]string
	txnStyle      bool // whether transactions follow KIP-890's second version
	hasShareGroup bool
	shareMoved    bool // whether a new leader may have loaded the share partition
	// resizes says whether ~b and ~c are reassigned. If so they have no minimum ISR above 1, which would meet
	// removed-eligible-leaders among the known differences, and no unclean election, which would wait for a timer.
	resizes     bool
	undeletable bool // whether Kafka may be unable to delete the share groups
	// shareEpochs holds the next epoch of each share session, once they are open.
	shareEpochs []int
}

// New returns the sequence of a seed, with at least that many steps.
func New(kind Kind, seed uint64, steps int) Sequence {
	g := &generator{
		Rand: rand.New(rand.NewPCG(seed, uint64(crc32.ChecksumIEEE([]byte(kind))))), kind: kind,
		appended: map[string]int{}, nextSeq: map[string]int{}, epochs: map[int]int{},
	}
	g.start()
	// Each sequence leans on a few areas, so that it gets deep into their states.
	areas := []func(){g.produce, g.read, g.sessionStep, g.classicStep, g.consumerStep, g.streamsStep, g.offsets, g.shareStep, g.transaction}
	mix := append([]func(){g.topics}, areas...)
	for range 3 {
		favourite := areas[g.IntN(len(areas))]
		mix = append(mix, favourite, favourite, favourite, favourite)
	}
	var actions []action
	burst := 1
	switch kind {
	case ACLs:
		mix = append(mix, g.aclStep, g.aclStep, g.aclStep)
	case Three:
		// Reads come in bursts, since the first after a write waits for the followers.
		mix, actions, burst = append(mix, g.leadership, g.leadership, g.produce, g.read), schedule(seed/RoundSize), 8
	}
	for phase := range len(actions) + 1 {
		for end := steps * (phase + 1) / (len(actions) + 1); len(g.steps) < end; {
			area := mix[g.IntN(len(mix))]
			for range g.between(1, burst) {
				area()
			}
		}
		if phase < len(actions) {
			g.act(actions[phase])
		}
	}
	return Sequence{Kind: kind, Seed: seed, Steps: g.steps}
}

func (g *generator) start() {
	g.txnStyle = g.chance(50)
	for i := range g.instances {
		g.instances[i] = g.pick("", "", "InstanceID=i1", "InstanceID=i2")
	}
	if g.kind == Three {
		g.resizes = g.chance(50)
		g.emit("topic ~a partitions=3 replicas=%s min.insync.replicas=%d", g.replicas(3), g.between(1, 2))
		g.emit("topic ~b partitions=2 replicas=%s min.insync.replicas=%d unclean.leader.election.enable=%t", g.replicas(g.between(1, 3)), g.minISR(g.between(1, 3)), g.chance(35) && !g.resizes)
	} else {
		g.emit("topic ~a partitions=3")
		g.emit("topic ~b partitions=2 %s", g.topicSetting())
	}
	g.emit("InitProducerID on=admin TransactionalID=~x TransactionTimeoutMillis=3600000 learn={pid=ProducerID epoch=ProducerEpoch}")
	if g.kind == ACLs {
		g.grantMost()
	}
}

func (g *generator) emit(format string, args ...any) {
	g.steps = append(g.steps, strings.TrimSpace(fmt.Sprintf(format, args...)))
}

func (g *generator) chance(percent int) bool { return g.IntN(100) < percent }

func (g *generator) between(low, high int) int { return low + g.IntN(high-low+1) }

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// usually returns normal, or now and then one of the odd values.
func (g *generator) usually(normal string, odd ...string) string {
	if g.chance(88) {
		return normal
	}
	return g.pick(odd...)
}

func (g *generator) topic() string { return g.usually(g.pick("~a", "~a", "~b"), "~c", "~missing") }

func (g *generator) partition() string { return g.usually(g.pick("0", "0", "1"), "2", "3", "-1") }

// several returns a list of between one and most items, one for each distinct key that it draws.
func (g *generator) several(most int, draw func() string, item func(key string) string) string {
	var keys, items []string
	for len(items) == 0 || len(items) < most && g.chance(35) {
		if key := draw(); !slices.Contains(keys, key) {
			keys, items = append(keys, key), append(items, item(key))
		}
	}
	return "[" + strings.Join(items, " ") + "]"
}

// partitions returns a list of topics with lists of partitions, whose other fields come from fields.
func (g *generator) partitions(fields func(topic, partition string) string) string {
	return g.several(2, g.topic, func(topic string) string {
		return fmt.Sprintf("{Topic=%s Partitions=%s}", topic, g.several(3, g.partition, func(partition string) string {
			return strings.TrimSpace(fmt.Sprintf("{Partition=%s %s", partition, fields(topic, partition))) + "}"
		}))
	})
}

// indexes returns a list of topics with lists of partition numbers.
func (g *generator) indexes() string {
	return g.several(2, g.topic, func(topic string) string {
		return fmt.Sprintf("{Topic=%s Partitions=%s}", topic, g.several(3, g.partition, func(p string) string { return p }))
	})
}

func (g *generator) topicList() string {
	return g.several(3, g.topic, func(topic string) string { return "{Topic=" + topic + "}" })
}
