package generate

import (
	"fmt"
	"strings"
)

// classicGroup is what the generator must know of group ~g to send nothing that
// would block. Members 1 to size are in it. Member 1 leads and leaves last,
// since Kafka would pick its successor at random.
type classicGroup struct {
	size   int
	synced bool
}

const longTimeouts = "SessionTimeoutMillis=1800000 RebalanceTimeoutMillis=1800000"

// flush makes Kafka show the groups that have written nothing: the known difference group-without-records.
const flush = "OffsetCommit on=admin Group=~flush Topic=~a Partition=0\n"

func (g *generator) classicMember() string {
	return fmt.Sprintf("MemberID=%s Generation=%s", g.usually(fmt.Sprintf("$member%d", g.between(1, max(1, g.classic.size))), "nobody", `""`, "$member3"),
		g.usually("$generation", "add($generation -1)", "add($generation 1)", "-1"))
}

func (g *generator) classicStep() {
	switch c := &g.classic; g.IntN(12) {
	case 0, 1:
		g.rebalance()
	case 2, 3:
		g.sync()
	case 4:
		if c.size > 0 {
			g.emit("LeaveGroup v%d on=admin Group=~g MemberID=$member%d", g.between(0, 5), c.size)
			c.size--
		}
	case 5:
		g.emit("JoinGroup v%d Group=%s %s", g.between(0, 9), g.usually("~g", `""`, "~nogroup"), g.pick(
			"MemberID=nobody Name=range", "SessionTimeoutMillis=5999 Name=range", "SessionTimeoutMillis=1800001 Name=range",
			`ProtocolType="" Name=range`, "Protocols=[]"))
	default:
		g.steps = append(g.steps, g.classicProbe()+g.anywhere())
	}
}

// classicProbe returns a request that never blocks and never changes the membership.
func (g *generator) classicProbe() string {
	switch g.IntN(7) {
	case 0:
		return fmt.Sprintf(flush+"DescribeGroups v%d IncludeAuthorizedOperations=%t Groups=%s", g.between(0, 6), g.chance(50), g.pick("~g", "~g", "~k", "~o", "~nogroup"))
	case 1:
		return fmt.Sprintf("LeaveGroup v%d Group=%s MemberID=nobody", g.between(0, 5), g.pick("~g", "~nogroup", `""`))
	case 2:
		return fmt.Sprintf("SyncGroup v%d Group=~g MemberID=%s Generation=add($generation 5) ProtocolType=consumer Protocol=range",
			g.between(0, 5), g.pick("$member1", "nobody"))
	case 3, 4:
		return fmt.Sprintf("OffsetCommit v%d Group=~g %s Topics=%s", g.between(2, 10), g.classicMember(), g.partitions(g.commit))
	}
	return fmt.Sprintf("Heartbeat v%d Group=%s %s", g.between(0, 4), g.usually("~g", "~nogroup", `""`), g.classicMember())
}

// rebalance has every member join, with perhaps a newcomer, as one step. The
// first to ask is the newcomer or the leader, and either starts a rebalance.
func (g *generator) rebalance() {
	c := &g.classic
	if !c.synced {
		g.sync()
	}
	join := func(member, version int, id string) string {
		return fmt.Sprintf("JoinGroup v%d Group=~g MemberID=%s %s Name=range Metadata=subscription(Topics=%s) on=c%d",
			version, id, longTimeouts, g.pick("~a", "~a", "[~a ~b]"), member)
	}
	var lines []string
	var order []int
	for member := 1; member <= c.size; member++ {
		order = append(order, member)
	}
	if c.size == 0 || c.size < 3 && g.chance(60) {
		c.size++
		lines = append(lines, join(c.size, g.between(4, 9), `""`)+fmt.Sprintf(" save={member%d=MemberID}", c.size))
		order = append([]int{c.size}, order...)
	}
	var collects []string
	for i, member := range order {
		line := join(member, g.between(1, 9), fmt.Sprintf("$member%d", member))
		if i == len(order)-1 {
			lines = append(lines, line+" learn={generation=Generation}")
			break
		}
		lines = append(lines, line+fmt.Sprintf(" async=j%d", member), "DescribeGroups on=admin Groups=~g until={State=PreparingRebalance} only=[State]", g.classicProbe())
		collects = append(collects, fmt.Sprintf("collect j%d", member))
	}
	g.steps = append(g.steps, strings.Join(append(lines, collects...), "\n"))
	c.synced = false
}

func (g *generator) sync() {
	member := 1
	if g.classic.synced {
		member = g.between(1, max(1, g.classic.size))
	}
	g.emit("SyncGroup v%d on=admin Group=~g MemberID=$member%d Generation=$generation ProtocolType=consumer Protocol=range GroupAssignment=%s",
		g.between(0, 5), member, g.several(3, func() string { return g.pick("1", "2", "3") }, func(assignee string) string {
			return fmt.Sprintf("{MemberID=$member%s MemberAssignment=assignment(Topic=~a Partitions=%s)}", assignee, g.partition())
		}))
	g.classic.synced = true
}

// consumerStep acts on the KIP-848 group ~k. It uses the range assignor, the one whose picks are not random.
func (g *generator) consumerStep() {
	member := g.between(1, 3)
	head := fmt.Sprintf("ConsumerGroupHeartbeat v%d Group=~k MemberID=k%d", g.IntN(2), member)
	learn := fmt.Sprintf("learn={epoch%d=MemberEpoch owned%d=Assignment.Topics}", member, member)
	subscription := "SubscribedTopicNames=" + g.usually(g.pick("~a", "~a", "[~a ~b]"), "~b", "[~c ~a]", "~missing")
	instance := g.instances[member-1]
	switch g.IntN(14) {
	case 0, 1, 2:
		subscription = strings.Replace(subscription, "[]", "~missing", 1) // see topicless-join among the known differences
		g.emit("%s MemberEpoch=0 RebalanceTimeoutMillis=%s ServerAssignor=%s %s Topics=%s %s %s", head,
			g.usually("1800000", "-1"), g.usually("range", "nonesuch", `""`), subscription, g.usually("[]", "null"), instance, learn)
	case 3:
		g.emit("%s MemberEpoch=%s %s", head, g.pick("-1", "-1", "-2", "-3"), g.usually(instance, "", "InstanceID=i1"))
	case 4:
		g.emit(flush+"ConsumerGroupDescribe v%d Groups=%s%s", g.IntN(2), g.usually("~k", "~g", "~nogroup", `""`), g.anywhere())
	default:
		g.emit("%s MemberEpoch=%s Topics=%s %s %s", head, g.consumerEpoch(member),
			g.usually(fmt.Sprintf("$owned%d", member), "null", "[]", "{TopicID=~a Partitions=[0 1 2]}"), g.usually("", subscription, subscription, "SubscribedTopicNames=[]")+" "+instance, learn)
	}
}

func (g *generator) consumerEpoch(member int) string {
	return fmt.Sprintf(g.usually("$epoch%d", "add($epoch%d -1)", "add($epoch%d 1)"), member)
}

// committer returns the group and member of a commit.
func (g *generator) committer() string {
	switch member := g.between(1, 3); g.IntN(4) {
	case 0:
		return "Group=~g " + g.classicMember()
	case 1:
		return fmt.Sprintf("Group=~k MemberID=k%d Generation=%s", member, g.consumerEpoch(member))
	}
	return "Group=" + g.usually("~o", "~g", "~k") + g.usually("", " Generation=1", " MemberID=nobody")
}

func (g *generator) commit(topic, partition string) string {
	return fmt.Sprintf("Offset=%s LeaderEpoch=%s Metadata=%s", g.offset(topic, partition), g.leaderEpoch(), g.usually("m", "null", `""`, "fill(4096)", "fill(4097)"))
}

func (g *generator) offsets() {
	switch group := g.usually(g.pick("~o", "~o", "~g", "~k"), "~nogroup"); g.IntN(14) {
	case 0:
		g.emit("OffsetDelete Group=%s Topics=%s", group, g.partitions(func(_, _ string) string { return "" }))
	case 1:
		g.emit("DeleteGroups v%d Groups=%s", g.between(0, 2), g.pick("~o", "~g", "~k", "~nogroup"))
	case 2:
		g.emit(flush+"ListGroups v%d StatesFilter=%s TypesFilter=%s where={Group=[~o ~g ~k]}", g.between(0, 5),
			g.pick("[]", "Stable", "[empty Reconciling]"), g.pick("[]", "classic", "Consumer"))
	case 3, 4, 5, 6, 7:
		g.emit("OffsetFetch v%d Group=%s RequireStable=%t Topics=%s%s", g.between(2, 10), group, g.chance(50), g.pick(g.indexes(), g.indexes(), "null"), g.anywhere())
	default:
		g.emit("OffsetCommit v%d %s Topics=%s%s", g.between(2, 10), g.committer(), g.partitions(g.commit), g.anywhere())
	}
}
