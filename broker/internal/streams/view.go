package streams

import (
	"fmt"

	"github.com/kafsim/kafsim/coordinator/group"
)

// View returns a group without its offsets. A member owns the partitions that its active tasks read.
func (c *Coordinator) View(id string) (group.View, bool) {
	g := c.find(id)
	if g == nil {
		return group.View{}, false
	}
	v := group.View{ID: id, Type: Type, State: g.groupState(), ProtocolType: string(Type), Assignor: "sticky", Epoch: g.epoch, Waiting: g.waiting()}
	if g.topology != nil && !g.Empty() {
		v.Topics = sortedKeys(g.topology.readers)
	}
	for _, memberID := range sortedKeys(g.members) {
		m, a := g.members[memberID], g.assignmentOf(memberID)
		owned := a.owned()
		v.Members = append(v.Members, group.MemberView{
			Identity: m.identity(memberID), Protocol: Type, Epoch: a.epoch, Topics: v.Topics,
			Owned: g.inputPartitions(owned), Revoking: g.inputPartitions(a.revoking),
			ProcessID: m.processID, ActiveTasks: owned.names(active), StandbyTasks: owned.names(standby),
		})
	}
	return v, true
}

// Seats returns a group's members, each with the number of its tasks.
func (c *Coordinator) Seats(id string) (seats []group.Seat) {
	if g := c.find(id); g != nil {
		for _, memberID := range sortedKeys(g.members) {
			a := g.assignmentOf(memberID)
			seats = append(seats, group.Seat{Identity: g.members[memberID].identity(memberID), Owns: len(a.tasks) + len(a.revoking)})
		}
	}
	return seats
}

// waiting says what keeps the group from being stable.
func (g *streamsGroup) waiting() (waits []string) {
	if g.shard.unavailable {
		waits = append(waits, fmt.Sprintf("a leader for partition %d of __consumer_offsets", g.shard.partition))
	}
	if len(g.replaced) > 0 {
		waits = append(waits, fmt.Sprintf("the replicas of partition %d of __consumer_offsets", g.shard.partition))
	}
	if g.Empty() {
		return waits
	}
	switch {
	case g.groupState() == stateNotReady && g.layout != nil && !g.layout.ready():
		waits = append(waits, "its topics: "+g.layout.problem.detail)
	case g.groupState() == stateNotReady:
		waits = append(waits, "a heartbeat at which to check its topics")
	case running(&g.initialDelay):
		waits = append(waits, "the end of streams.initial.rebalance.delay.ms")
	case g.epoch > g.targetEpoch || g.topicsHash != g.hashToStore(g.topology.hashTopics(g.c.cluster)) ||
		g.standbys != g.c.cluster.GroupSettings(g.id).StreamsNumStandbyReplicas:
		waits = append(waits, "a heartbeat at which to compute the new assignment")
	}
	for _, id := range sortedKeys(g.members) {
		who := fmt.Sprintf("member %q (client %q)", id, g.members[id].clientID)
		if a := g.assignmentOf(id); a.phase == unrevoked {
			waits = append(waits, fmt.Sprintf("%s to revoke %d of its tasks", who, len(a.revoking)))
		} else if !a.reconciledTo(g.targetEpoch) {
			waits = append(waits, who+" to heartbeat and take its new assignment")
		}
	}
	return waits
}
