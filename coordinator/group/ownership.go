package group

// ownership says who owns a partition, and since which member epoch.
type ownership struct {
	owner *member
	epoch int32
}

// assign makes m the owner of partitions that have none.
func (g *group) assign(m *member, partitions partitionSet, epoch int32) {
	if len(partitions) == 0 {
		return
	}
	for _, p := range partitions {
		g.owners[p] = ownership{m, epoch}
	}
	m.assigned = m.assigned.with(partitions)
	g.emit(Event{Kind: PartitionsAssigned, Member: m.identity(), Partitions: partitions.named()})
}

// release leaves partitions of m with no owner.
func (g *group) release(m *member, partitions partitionSet) {
	if len(partitions) == 0 {
		return
	}
	for _, p := range partitions {
		delete(g.owners, p)
	}
	m.assigned, m.revoking = m.assigned.without(partitions), m.revoking.without(partitions)
	g.emit(Event{Kind: PartitionsReleased, Member: m.identity(), Partitions: partitions.named(), LastCommit: m.lastCommit})
}

func (g *group) unowned(p partition) bool { return g.owners[p].owner == nil }

// applyTargets gives every member its target at once, as a classic group does.
// Where a leader gave one partition to two members, the first counts as its owner.
func (g *group) applyTargets() {
	for _, m := range g.members {
		g.release(m, m.owned().without(m.target))
	}
	for _, m := range g.members {
		free, _ := m.target.split(g.unowned)
		g.assign(m, free, g.epoch)
	}
}

func (g *group) ownershipOf(tp TopicPartition) ownership {
	return g.owners[partition{g.c.topics.byName[tp.Topic], tp.Partition}]
}

func (g *group) countUnowned() (count int) {
	for _, s := range g.topicSizes {
		for index := range s.partitions {
			if g.unowned(partition{s.topic, index}) {
				count++
			}
		}
	}
	return count
}
