package generate

import (
	"fmt"
	"regexp"
	"strings"
)

// The share group ~q reads partition 0 of ~a through two sessions, beside all that the other steps write there.
// Kafka stores what a ShareFetch acknowledges, and what a session's end releases, while it goes on. So those are left to the scenarios.

const sharePreamble = "let first1=0 last1=0 first2=0 last2=0 shareEpoch1=0 shareEpoch2=0\n"

func (g *generator) createShareGroup() {
	g.emit("IncrementalAlterConfigs on=admin ResourceType=32 ResourceName=~q Configs=[{Name=share.auto.offset.reset Value=earliest} "+
		"{Name=share.isolation.level Value=%s} {Name=share.delivery.count.limit Value=%s}]\nAlterShareGroupOffsets on=admin GroupID=~q Topic=~a StartOffset=0",
		g.pick("read_committed", "read_uncommitted"), g.pick("2", "3", "5"))
	g.hasShareGroup = true
}

// openShareSessions waits until the leader has loaded the share partition.
func (g *generator) openShareSessions() {
	g.emit("ShareFetch on=q1 at=leader(~a 0) GroupID=~q MemberID=q1 TopicID=~a MinBytes=0 MaxRecords=-1 MaxWaitMillis=1000 until={Partition=0}\n" +
		"ShareFetch on=q2 at=leader(~a 0) GroupID=~q MemberID=q2 TopicID=~a MaxRecords=0")
	g.shareEpochs = []int{1, 1}
}

func (g *generator) shareStep() {
	g.catchUp()
	if !g.hasShareGroup {
		g.createShareGroup()
	}
	if g.shareEpochs == nil {
		g.openShareSessions()
	}
	member := g.between(1, 2)
	session := func(api string) string {
		epoch := g.shareEpochs[member-1]
		if g.chance(4) {
			epoch += 5
		} else {
			g.shareEpochs[member-1]++
		}
		return fmt.Sprintf("%s v%d on=q%d at=leader(~a 0) GroupID=~q MemberID=q%[3]d ShareSessionEpoch=%d TopicID=~a", api, g.between(1, 2), member, epoch)
	}
	switch g.IntN(16) {
	case 0:
		g.emit("Produce Topic=~a Records=batch(%s)", strings.Repeat("k:v ", g.between(1, 8)))
		g.written = true
	case 1, 2, 3, 4, 5:
		g.emit("%s MinBytes=0 MaxWaitMillis=20 MaxRecords=%s BatchSize=%s ShareAcquireMode=%d learn={first%d=AcquiredRecords.0.FirstOffset last%[5]d=AcquiredRecords.0.LastOffset}",
			session("ShareFetch"), g.pick("1", "2", "5", "500"), g.pick("1", "3", "500"), g.IntN(2), member)
	case 6:
		if g.shareMoved { // see share-unjoined-batches among the known differences
			g.emit("DescribeShareGroupOffsets v1 GroupID=~q Topic=~a Partitions=[0]")
			return
		}
		g.emit("DescribeShareGroupOffsets v%d GroupID=~q Topic=~a Partitions=[0]\n"+
			"ReadShareGroupState on=admin at=leader(__share_group_state 0) GroupID=~q TopicID=~a LeaderEpoch=-1 while={ErrorCode=COORDINATOR_LOAD_IN_PROGRESS}", g.IntN(2))
	case 7:
		g.shareHeartbeat(member)
	case 8, 9:
		g.shareOffsets()
	default:
		first, last := fmt.Sprintf("$first%d", member), fmt.Sprintf("$last%d", member)
		offsets := g.pick(first+" LastOffset="+last, first+" LastOffset="+last, first+" LastOffset="+first, last+" LastOffset="+last)
		g.emit("%s FirstOffset=%s IsRenewAck=%t AcknowledgeTypes=%s", session("ShareAcknowledge"),
			g.usually(offsets, first+" LastOffset=add("+last+" 1)", "$first1 LastOffset=$last2"), g.chance(50), g.usually(g.pick("1", "2", "2", "2", "3", "0", "4"), "5", "[1 2]", "[]"))
	}
}

// shareHeartbeat acts on the group ~h. Its topics do not exist, since Kafka initializes partitions in its own time.
func (g *generator) shareHeartbeat(member int) {
	epoch := fmt.Sprintf("$shareEpoch%d", member)
	g.emit("ShareGroupHeartbeat GroupID=%s MemberID=h%d MemberEpoch=%s SubscribedTopicNames=%s learn={shareEpoch%[2]d=MemberEpoch}\nShareGroupDescribe GroupIDs=~h",
		g.usually("~h", "~q0", `""`), member, g.pick("0", "0", "-1", epoch, epoch, "add("+epoch+" -1)", "add("+epoch+" 1)"), g.pick("~missing", "[~missing ~absent]", "null", "[]"))
}

// ~c may have been created with a single partition.
var noGoodPartition = regexp.MustCompile(`Topic=~(a Partitions=\[(\{Partition=[39] [^}]*\} ?)+|b Partitions=\[(\{Partition=[239] [^}]*\} ?)+|c Partitions=\[(\{Partition=[1239] [^}]*\} ?)+)\]`)

// shareOffsets acts on the group ~z, which nobody reads, and on groups that must refuse.
func (g *generator) shareOffsets() {
	switch group := g.usually("~z", "~h", "~k", `""`); g.IntN(8) {
	case 0, 1, 2:
		topics := g.partitions(func(_, _ string) string { return fmt.Sprintf("StartOffset=%d", g.between(-1, 9)) })
		// The known difference share-bad-partition rules out -1, and a deletion after a topic with no good partition.
		topics = strings.ReplaceAll(topics, "Partition=-1", "Partition=9")
		g.undeletable = g.undeletable || noGoodPartition.MatchString(topics)
		// Kafka answers before it has stored that the partitions are initialized.
		g.emit("AlterShareGroupOffsets GroupID=%s Topics=%s\n"+flush, strings.Replace(group, "~k", "~z", 1), topics)
	case 3:
		g.emit("DeleteShareGroupOffsets GroupID=%s Topics=%s", group, g.topicList())
	case 4:
		if doomed := g.pick("~z", "~h"); !g.undeletable {
			g.emit("DeleteGroups Groups=%s", doomed)
		} else {
			g.emit("DeleteGroups Groups=~nogroup")
		}
	default:
		g.emit("DescribeShareGroupOffsets v%d GroupID=%s Topics=%s", g.IntN(2), group, g.pick(g.indexes(), "null"))
	}
}
