package replication

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// proposal is the state that a partition is about to take. Every change of
// leader, ISR or replicas is a proposal passed to change (PartitionChangeBuilder).
type proposal struct {
	assignment, adding, removing []int32
	isr, elr                     []int32
	// first is the first candidate for leader.
	first        int32
	allowUnclean bool
}

// proposal returns one that changes nothing.
func (p *Partition) proposal() proposal {
	return proposal{
		assignment: p.Assignment, adding: p.Adding, removing: p.Removing,
		isr: p.ISR, elr: p.ELR,
		first:        p.Leader,
		allowUnclean: p.Topic.Config.UncleanLeaderElectionEnable,
	}
}

// change completes a proposal by the controller's rules and applies it.
func (p *Partition) change(next proposal, cause Cause, now wire.Now) {
	next.finishReassignment()
	p.updateELR(&next)
	leader, unclean := p.chooseLeader(next)
	switch {
	case unclean:
		next.isr, next.elr = []int32{leader}, nil
	case slices.Contains(next.elr, leader):
		next.isr, next.elr = []int32{leader}, without(next.elr, leader)
	}

	c := p.Topic.cluster
	lostReplica := len(without(p.Assignment, next.assignment...)) > 0
	if !slices.Equal(p.Assignment, next.assignment) {
		c.emit(ReplicasChanged{Partition: p, From: p.Assignment, To: next.assignment, Cause: causeReassignment})
		p.setReplicas(next.assignment)
	}
	if !slices.Equal(p.ISR, next.isr) {
		c.emit(ISRChanged{Partition: p, From: p.ISR, To: next.isr, Cause: cause})
	}
	p.ISR, p.ELR = next.isr, next.elr
	p.Adding, p.Removing = next.adding, next.removing

	if from := p.Leader; leader != from || lostReplica {
		p.Leader = leader
		p.LeaderEpoch++
		p.uncleanCheckAt = time.Time{}
		p.beginEpoch(now)
		if leader != from {
			p.LastLeader = NoLeader
			if leader == NoLeader {
				p.LastLeader = from
			}
			c.emit(LeaderChanged{Partition: p, From: from, To: leader, Epoch: p.LeaderEpoch, EndOffset: p.EpochStart, Unclean: unclean, Cause: cause})
		}
	}
	p.replicate(now)
}

// updateELR sets the eligible leader replicas: those that leave an ISR which is then below its minimum (KIP-966,
// PartitionChangeBuilder).
func (p *Partition) updateELR(next *proposal) {
	switch {
	case !p.Topic.cluster.eligibleLeaders:
		next.elr = nil
		if len(next.isr) == 0 {
			next.isr = p.ISR // without the ELR, the last member never leaves
		}
	case len(next.isr) >= p.controllersMinISR():
		next.elr = nil
	default:
		// The high watermark does not move from here on, so the replicas that leave have every committed record.
		dropped := without(slices.Concat(p.ELR, p.ISR), next.isr...)
		next.elr = slices.DeleteFunc(dropped, func(id int32) bool { return !slices.Contains(next.assignment, id) })
		slices.Sort(next.elr)
	}
}

// controllersMinISR goes by the replicas of the topic's first partition (ReplicationControlManager.getTopicEffectiveMinIsr).
func (p *Partition) controllersMinISR() int {
	if p.Index == 0 {
		return p.MinISR() // it may not be in the topic's list yet
	}
	return p.Topic.Partitions[0].MinISR()
}

// chooseLeader picks the leader in the order of PartitionChangeBuilder: from the ISR, the ELR, the last leader,
// then any replica. It says whether that one may lack committed records.
func (p *Partition) chooseLeader(next proposal) (leader int32, unclean bool) {
	c := p.Topic.cluster
	safe := next.isr
	if len(safe) == 0 {
		safe = next.elr
	}
	for _, id := range append([]int32{next.first}, next.assignment...) {
		if slices.Contains(safe, id) && c.active(id) {
			return id, false
		}
	}
	if len(safe) == 0 && slices.Contains(next.assignment, p.LastLeader) && c.active(p.LastLeader) {
		return p.LastLeader, true // canElectLastKnownLeader does this even with unclean election off
	}
	if i := slices.IndexFunc(next.assignment, c.active); i >= 0 && next.allowUnclean {
		return next.assignment[i], true
	}
	return NoLeader, false
}

// electIfLeaderless follows a change that may allow an unclean election, which waits for the controller's periodic check.
func (p *Partition) electIfLeaderless(cause Cause, now wire.Now) {
	if p.Leader != NoLeader {
		return
	}
	c, next := p.Topic.cluster, p.proposal()
	if interval := c.opts.Settings.Broker().UncleanLeaderElectionIntervalMs; next.allowUnclean && interval > 0 {
		next.allowUnclean, p.uncleanCheckAt = false, c.nextCheck(interval, now)
	}
	p.change(next, cause, now)
}

// electLeader makes an in-sync replica the leader, and reports whether it could.
func (p *Partition) electLeader(broker int32, cause Cause, now wire.Now) bool {
	if !slices.Contains(p.ISR, broker) || !p.Topic.cluster.active(broker) {
		return false
	}
	next := p.proposal()
	next.first = broker
	p.change(next, cause, now)
	return true
}

// MoveLeader makes an in-sync replica the leader.
func (p *Partition) MoveLeader(broker int32, now wire.Now) *wire.Error {
	if !p.electLeader(broker, causeLeaderMoved, now) {
		return wire.Errorf(kerr.EligibleLeadersNotAvailable, "broker %d is not a live in-sync replica of %s, whose ISR is %v", broker, p, p.ISR)
	}
	return nil
}

// ElectPreferred gives the leadership to the first replica.
func (p *Partition) ElectPreferred(now wire.Now) *wire.Error {
	preferred := p.Assignment[0]
	if p.Leader == preferred {
		return wire.Errorf(kerr.ElectionNotNeeded, "broker %d, the preferred replica, leads %s already", preferred, p)
	}
	if !p.electLeader(preferred, causePreferredElection, now) {
		return wire.Errorf(kerr.PreferredLeaderNotAvailable, "broker %d, the preferred replica of %s, is not alive and in sync", preferred, p)
	}
	return nil
}

// ElectUnclean gives a leaderless partition to any live replica.
func (p *Partition) ElectUnclean(now wire.Now) *wire.Error {
	if p.Leader != NoLeader {
		return wire.Errorf(kerr.ElectionNotNeeded, "%s has a leader, broker %d", p, p.Leader)
	}
	next := p.proposal()
	next.allowUnclean = true
	p.change(next, causeUncleanElection, now)
	if p.Leader == NoLeader {
		return wire.Errorf(kerr.EligibleLeadersNotAvailable, "no replica of %s is alive", p)
	}
	return nil
}
