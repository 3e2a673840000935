package streams

import "time"

func (g *streamsGroup) assignmentIntervalOver() bool {
	interval := millis(g.c.cluster.GroupSettings(g.id).StreamsAssignmentIntervalMs)
	return g.targetAt.IsZero() || interval == 0 || g.c.now.Sub(g.targetAt) >= interval
}

// processIDs returns the process of each member.
func (g *streamsGroup) processIDs() map[string]string {
	ids := make(map[string]string, len(g.members)+1)
	for id, m := range g.members {
		ids[id] = m.processID
	}
	return ids
}

// putTargets runs the assignor, and adds the targets that it changes. Until the topics are in order, all are empty.
func (g *streamsGroup) putTargets(change *Change, m metadata, l *layout, processIDs map[string]string) (targets map[string]taskSet) {
	if l.ready() {
		targets = assignSticky(l, int(m.standbys), processIDs, g.targets)
	}
	for _, id := range sortedKeys(processIDs) {
		change.put(key{targetRecord, id}, encodeTarget(targets[id]))
		g.c.pacer.Charge(time.Duration(1+len(targets[id])) * itemCost)
	}
	change.put(key{recordType: targetEpochRecord}, encodeTargetEpoch(m.epoch, g.c.now.Wall()))
	return targets
}
