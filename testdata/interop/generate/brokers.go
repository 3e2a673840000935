package generate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

// On three brokers ~a always has a replica on each, so that its transactions' markers can be written whenever their
// coordinator works. Kafka would retry them in its own time. ~b and ~c go anywhere, and can lose their leaders.

const replicated = "replicated ~a ~b ~c"

// action is a stop or a start that all the seeds of a round share.
type action struct {
	stop   bool
	broker int
	// preferred moves the coordinators back afterwards.
	preferred bool
}

// schedule returns a round's actions. At most two brokers are down at a time, and none at the end.
func schedule(round uint64) []action {
	r := rand.New(rand.NewPCG(round, 1))
	var actions []action
	var down []int
	for stops := 3; stops > 0 || len(down) > 0; {
		broker := 1 + r.IntN(3)
		if i := slices.Index(down, broker); i >= 0 {
			down, actions = slices.Delete(down, i, i+1), append(actions, action{broker: broker, preferred: r.IntN(2) == 0})
		} else if stops > 0 && len(down) < 2 {
			down, actions = append(down, broker), append(actions, action{stop: true, broker: broker})
			stops--
		}
	}
	return actions
}

func (g *generator) act(a action) {
	// A classic group's log holds only its last complete rebalance, and the generator must know who is in it.
	if g.classic.size > 0 {
		g.rebalance()
		g.sync()
	}
	verb := "start"
	g.down[a.broker] = a.stop
	if a.stop {
		verb = "stop"
	}
	g.moveLeaders("coordinators\n%s %d\ncoordinators preferred=%t", verb, a.broker, a.preferred)
}

// moveLeaders emits a step that may change leaders, lets Kafka finish it, and compares what came of it.
func (g *generator) moveLeaders(format string, args ...any) {
	g.catchUp()
	g.emit(format+"\n"+replicated+"\nDescribeTopicPartitions Topics=[{Topic=~a} {Topic=~b} {Topic=~c}]", args...)
	g.shareEpochs, g.shareMoved = nil, g.hasShareGroup
}

// minISR returns the minimum ISR that ~b or ~c gets in place of the one wanted.
func (g *generator) minISR(wanted int) int {
	if g.resizes {
		return 1
	}
	return wanted
}

// catchUp comes before a request whose answer depends on how far Kafka's followers have come.
func (g *generator) catchUp() {
	if g.written && g.kind == Three {
		g.emit(replicated)
	}
	g.written = false
}

func (g *generator) liveBroker() int {
	for {
		if id := g.between(1, 3); !g.down[id] {
			return id
		}
	}
}

// anywhere returns the option that now and then sends a request to a broker that may be the wrong one.
func (g *generator) anywhere() string {
	if g.kind == Three && g.chance(20) {
		return fmt.Sprintf(" at=%d", g.liveBroker())
	}
	return ""
}

// replicas returns a list of that many brokers in any order.
func (g *generator) replicas(n int) string {
	var ids []string
	for _, i := range g.Perm(3)[:n] {
		ids = append(ids, strconv.Itoa(i+1))
	}
	return "[" + strings.Join(ids, " ") + "]"
}

// placement returns the fields of a new topic's size. On three brokers they name the replicas, which Kafka would pick at random.
func (g *generator) placement() string {
	if g.kind != Three {
		return fmt.Sprintf("NumPartitions=%s ReplicationFactor=%s", g.usually("2", "0", "-1", "-2"), g.usually("1", "0", "-1", "2"))
	}
	n := g.between(1, 3)
	return fmt.Sprintf("ReplicaAssignment=[{Partition=0 Replicas=%s} {Partition=%s Replicas=%s}]",
		g.replicas(n), g.usually("1", "0", "2"), g.usually(g.replicas(n), g.replicas(g.between(1, 3)), "[1 1]", "[4]", "[]"))
}

func (g *generator) leadership() {
	switch topic := g.usually(g.pick("~a", "~b", "~b", "~c"), "~missing"); g.IntN(12) {
	case 0, 1:
		g.moveLeaders("ElectLeaders v%d ElectionType=%d Topics=%s", g.between(0, 2), g.IntN(2), g.indexes())
	case 2, 3:
		if !g.resizes && topic != "~missing" {
			topic = "~a"
		}
		g.moveLeaders("AlterPartitionAssignments v%d AllowReplicationFactorChange=%t Topic=%s Partitions=%s", g.IntN(2), g.chance(80), topic,
			g.several(2, g.partition, func(partition string) string {
				size := 3
				if topic != "~a" {
					size = g.between(1, 3)
				}
				return fmt.Sprintf("{Partition=%s Replicas=%s}", partition, g.usually(g.replicas(size), "null", "null", "null", "[]", "[2 2]", "[1 4]"))
			}))
	case 4, 5:
		g.emit("ListPartitionReassignments Topics=%s%s", g.indexes(), g.anywhere())
	case 6:
		g.emit("FindCoordinator v%d CoordinatorType=%d CoordinatorKey=%s%s", g.between(0, 6), g.IntN(2), g.pick("~g", "~x"), g.anywhere())
	case 7:
		g.emit("DescribeCluster v%d IncludeFencedBrokers=%t%s", g.between(0, 2), g.chance(50), g.anywhere())
	case 8:
		g.emit("DescribeTopicPartitions Topics=[{Topic=%s} {Topic=~b}] ResponsePartitionLimit=%d%s", topic, g.between(1, 6), g.anywhere())
	default:
		g.emit("Metadata v%d Topics=%s%s", g.between(4, 13), g.topicList(), g.anywhere())
	}
}
