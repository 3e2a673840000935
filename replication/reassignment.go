package replication

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// Reassigning reports whether replicas are being moved.
func (p *Partition) Reassigning() bool { return len(p.Adding)+len(p.Removing) > 0 }

// Reassign starts moving the partition to the target brokers. The old replicas go
// once the new ones are in sync, which for healthy brokers is at once.
func (p *Partition) Reassign(target []int32, allowResize bool, now wire.Now) *wire.Error {
	if err := p.Topic.cluster.checkReplicas(target); err != nil {
		return err
	}
	if size := len(p.Assignment) - len(p.Removing); !allowResize && size != len(target) {
		return wire.Errorf(kerr.InvalidReplicationFactor, "this would change the replication factor from %d to %d", size, len(target))
	}
	if err := p.Topic.cluster.CheckReplicaRoom(len(without(target, p.Assignment...))); err != nil {
		return err
	}
	next := p.proposal()
	next.allowUnclean = false
	adding, removing := without(target, p.Assignment...), without(p.Assignment, target...)
	slices.Sort(adding)
	slices.Sort(removing)
	next.assignment = slices.Concat(target, removing)
	// Kafka keeps an unfinished reassignment's list unless this one has its own, even if the result is not the
	// target or can never be reached (ReplicationControlManager.changePartitionReassignment).
	if len(adding) > 0 {
		next.adding = adding
	}
	if len(removing) > 0 {
		next.removing = removing
	}
	p.change(next, causeReassignment, now)
	p.electIfLeaderless(causeReassignment, now)
	return nil
}

// CancelReassignment returns the partition to the replicas it had.
func (p *Partition) CancelReassignment(now wire.Now) *wire.Error {
	if !p.Reassigning() {
		return wire.Errorf(kerr.NoReassignmentInProgress, "%s is not being reassigned", p)
	}
	next := p.proposal()
	next.assignment, next.isr = without(p.Assignment, p.Adding...), without(p.ISR, p.Adding...)
	next.adding, next.removing = nil, nil
	if len(next.isr) == 0 {
		if !next.allowUnclean {
			return wire.Errorf(kerr.InvalidReplicaAssignment, "none of the old replicas of %s is in sync, so going back needs an unclean election", p)
		}
		next.isr = next.assignment[:1:1]
	}
	p.change(next, causeReassignment, now)
	return nil
}

// finishReassignment drops the old replicas if the new ones are in sync (PartitionReassignmentReplicas).
func (next *proposal) finishReassignment() {
	if len(next.adding)+len(next.removing) == 0 {
		return
	}
	isr, assignment := without(next.isr, next.removing...), without(next.assignment, next.removing...)
	mustBeInSync := next.adding
	if len(next.adding) < len(next.removing) {
		mustBeInSync = slices.Concat(mustBeInSync, assignment) // a smaller set must not shrink the ISR
	}
	if len(isr) > 0 && len(without(mustBeInSync, isr...)) == 0 {
		next.isr, next.assignment = isr, assignment
		next.adding, next.removing = nil, nil
	}
}
