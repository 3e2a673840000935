package streams

import "slices"

// reconcile returns a member's next assignment on the way to its target (streams.CurrentAssignmentBuilder).
// It first gives up what it must, in its present epoch. Then it takes the target's epoch, and each new task once that is free.
func (h *heartbeat) reconcile(current *assignment, targetEpoch int32, target taskSet) *assignment {
	epoch := current.epoch
	if current.phase == unrevoked {
		if h.mayHaveAny(current.revoking) {
			return current
		}
		epoch++
	}
	kept, lost := current.tasks.split(target.has)
	if len(lost) > 0 && h.mayHaveAny(lost) {
		return &assignment{epoch: epoch, previousEpoch: current.epoch, phase: unrevoked, tasks: kept, revoking: lost}
	}
	_, wanted := target.split(kept.has)
	blocked, gained := wanted.split(h.blocked)
	for i := range gained {
		if gained[i].role == active {
			gained[i].since = targetEpoch
		}
	}
	next := &assignment{epoch: targetEpoch, previousEpoch: current.epoch, phase: stable, tasks: kept.with(gained)}
	if len(blocked) > 0 {
		next.phase = unreleased
	}
	return next
}

// mayHaveAny is false only if the heartbeat lists the member's tasks, and none of these is among them.
func (h *heartbeat) mayHaveAny(tasks taskSet) bool {
	for t := range claimedTasks(h.StreamsGroupHeartbeatRequest) {
		if tasks.has(t) {
			return true
		}
	}
	return h.ActiveTasks == nil
}

// blocked reports whether a task has another active owner, or is held anywhere in the member's
// process, whose threads share one state directory. What the member gives up in this heartbeat still counts.
func (h *heartbeat) blocked(t heldTask) bool {
	return slices.ContainsFunc(h.g.holders[t.task], func(other holder) bool {
		m := h.g.members[other.memberID]
		return m != nil && (t.role == active && other.role == active || m.processID == h.member.processID)
	})
}
