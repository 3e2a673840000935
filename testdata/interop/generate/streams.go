package generate

import "fmt"

// streamsMembers have ids that share no bucket of a Java HashMap. Where two do, Kafka's assignment depends on the group's history.
const streamsMembers = 5

const streamsPreamble = `let sepoch1=0 sepoch2=0 sepoch3=0 sepoch4=0 sepoch5=0 known=0
let active1=[] active2=[] active3=[] active4=[] active5=[] standby1=[] standby2=[] standby3=[] standby4=[] standby5=[] warmup1=[] warmup2=[] warmup3=[] warmup4=[] warmup5=[]
`

// startStreams prepares the streams group ~s, and returns its topology. The changelog exists, since Kafka creates one in its own time.
func (g *generator) startStreams() string {
	for i := range g.processes {
		g.processes[i] = g.pick("north", "south", "east", "west")
	}
	size := g.between(1, 6)
	g.emit("topic ~stateful partitions=%d\ntopic ~changelog partitions=%[1]d", size)
	g.emit("IncrementalAlterConfigs on=admin ResourceType=32 ResourceName=~s Configs=[{Name=streams.initial.rebalance.delay.ms Value=0} "+
		"{Name=streams.assignment.interval.ms Value=0} {Name=streams.num.standby.replicas Value=%d}]", g.IntN(3))
	return fmt.Sprintf("[{SubtopologyID=0 SourceTopics=[~stateful] StateChangelogTopics=[{Topic=~changelog}]} {SubtopologyID=1 SourceTopics=%s}]",
		g.pick("[~a]", "[~a]", "[~a ~b]", "[~b ~stateful]"))
}

func (g *generator) streamsStep() {
	if g.topology == "" {
		g.topology = g.startStreams()
	}
	member := g.between(1, streamsMembers)
	head := fmt.Sprintf("StreamsGroupHeartbeat Group=~s MemberID=s%d EndpointInformationEpoch=%s", member, g.usually("$known", "0"))
	learn := fmt.Sprintf("learn={sepoch%d=MemberEpoch active%[1]d=ActiveTasks standby%[1]d=StandbyTasks warmup%[1]d=WarmupTasks known=EndpointInformationEpoch}", member)
	const noTasks = "ActiveTasks=[] StandbyTasks=[] WarmupTasks=[]"
	switch g.IntN(20) {
	case 0, 1, 2, 3:
		g.emit("%s RebalanceTimeoutMillis=%s ProcessID=%s Topology={Epoch=%s Subtopologies=%s} %s %s %s", head,
			g.usually("1800000", "-1"), g.processes[member-1], g.usually("1", "0", "2"),
			g.usually(g.topology, "[{SubtopologyID=0 SourceTopics=[~c]}]", "[{SubtopologyID=0}]"), g.usually(noTasks, "", "ActiveTasks=[]"),
			g.pick("", "", fmt.Sprintf("UserEndpoint={Host=h Port=%d}", member)), learn)
	case 4:
		g.emit("%s MemberEpoch=%s ShutdownApplication=%t", head, g.usually("-1", "-2", "-3"), g.chance(10))
	case 5, 6:
		// When Kafka starts to show the sizes of internal topics depends on other groups' writes.
		g.emit("StreamsGroupDescribe Groups=%s ignore=[NumPartitions]", g.usually("~s", "~k", "~nogroup", `""`))
	case 7:
		g.emit("IncrementalAlterConfigs ResourceType=32 ResourceName=~s Name=streams.num.standby.replicas Value=%d", g.IntN(4))
	case 8, 9:
		g.emit("OffsetCommit v%s Group=~s MemberID=s%d Generation=%s Topics=%s", g.usually("10", "8", "9"), member,
			g.pick(g.streamsEpoch(member), fmt.Sprintf("add($sepoch%d -1)", member)), g.partitions(g.commit))
	case 10:
		g.steps = append(g.steps, g.pick(
			"OffsetFetch Group=~s Topics=null", "DeleteGroups Groups=~s", "ListGroups where={Group=[~s]}", "OffsetDelete Group=~s Topic=~a Partition=0",
			fmt.Sprintf("OffsetFetch Groups={Group=~s MemberID=s%d MemberEpoch=%s Topics=[]}", member, g.streamsEpoch(member))))
	default:
		owned := fmt.Sprintf("ActiveTasks=$active%d StandbyTasks=$standby%[1]d WarmupTasks=$warmup%[1]d", member)
		g.emit("%s MemberEpoch=%s %s %s %s", head, g.streamsEpoch(member),
			g.usually(g.pick(owned, owned, noTasks), "", "ActiveTasks=[{SubtopologyID=1 Partitions=[0 2]}] StandbyTasks=[{SubtopologyID=0 Partitions=[0]}] WarmupTasks=[]"),
			g.usually("", "RackID=r", "ClientTags=[{Key=k Value=v}]", "ProcessID="+g.processes[member-1], "InstanceID=i1"), learn)
	}
}

func (g *generator) streamsEpoch(member int) string {
	return fmt.Sprintf(g.usually("$sepoch%d", "add($sepoch%d -1)", "add($sepoch%d 1)"), member)
}
