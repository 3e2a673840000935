// Package generate makes random scenarios from a seed, and shrinks those on
// which two targets differ. It keeps only enough state to make most requests
// plausible and to know which would block. It never predicts an answer.
package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// Sequence is a scenario in pieces. Any of its steps can be left out.
type Sequence struct {
	Seed  uint64
	Steps []string
}

// preamble sets every variable, so that a step never depends on an earlier one to parse.
const preamble = `let pid=2000000000 epoch=0 owned1=[] owned2=[] owned3=[] epoch1=0 epoch2=0 epoch3=0
let member1=m1 member2=m2 member3=m3 generation=0
` + streamsPreamble + sharePreamble

func (s Sequence) String() string {
	return fmt.Sprintf("# Generated from seed %d.\n%s%s\n", s.Seed, preamble, strings.Join(s.Steps, "\n"))
}

type generator struct {
	*rand.Rand
	steps []string

	appended map[string]int // by partition, roughly how many records it has
	nextSeq  map[string]int // by producer and partition
	epochs   map[int]int    // by producer
	classic  classicGroup
	topology string // of the streams group, once it has one
	// processes holds each streams member's process id, which it keeps: see streams-process-change among the known differences.
	processes [streamsMembers]string
	// instances holds each KIP-848 member's instance id, which it keeps and may share.
	instances [3]string
	txnStyle  bool // whether transactions follow KIP-890's second version
	// shareEpochs holds the next epoch of each share session, once they are open.
	shareEpochs []int
}

// New returns the sequence of a seed, with at least that many steps.
func New(seed uint64, steps int) Sequence {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0)), appended: map[string]int{}, nextSeq: map[string]int{}, epochs: map[int]int{}}
	g.txnStyle = g.chance(50)
	for i := range g.instances {
		g.instances[i] = g.pick("", "", "InstanceID=i1", "InstanceID=i2")
	}
	g.emit("topic ~a partitions=3")
	g.emit("topic ~b partitions=2 %s", g.topicSetting())
	g.emit("InitProducerID TransactionalID=~x TransactionTimeoutMillis=600000 learn={pid=ProducerID epoch=ProducerEpoch}")
	// Each sequence leans on a few areas, so that it gets deep into their states.
	areas := []func(){g.produce, g.read, g.classicStep, g.consumerStep, g.streamsStep, g.offsets, g.shareStep, g.transaction}
	mix := append([]func(){g.topics}, areas...)
	for range 3 {
		favourite := areas[g.IntN(len(areas))]
		mix = append(mix, favourite, favourite, favourite, favourite)
	}
	for len(g.steps) < steps {
		mix[g.IntN(len(mix))]()
	}
	return Sequence{Seed: seed, Steps: g.steps}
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
