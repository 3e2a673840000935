package group

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// restartStatic gives a static member a new id, which fences the old one
// (GroupMetadataManager.updateStaticMemberThenRebalanceOrCompleteJoin).
func (g *group) restartStatic(j join, m *member) {
	old, before, protocols := m.identity(), *m, m.classic.protocols
	listening := (m.joining() || m.classic.syncReply != nil) && g.healthy(m)
	m.answerJoin(joinError(m.id, kerr.FencedInstanceID))
	m.answerSync(syncError(kerr.FencedInstanceID))
	g.replace(m, g.c.classicMemberID(*j.InstanceID), j.client)
	if listening {
		g.emit(Event{Kind: InstanceClash, Member: old, Other: m.identity(), BothLive: true})
	}
	g.mayHaveUnowned = g.mayHaveUnowned || m.classic.willRejoin // the new process does not know that it should rejoin
	m.classic.isNew, m.classic.willRejoin = false, false
	m.updateFromJoin(j)
	g.renewSession(m)
	if g.phase != stateStable || g.selectProtocol() != g.protocol {
		g.awaitJoinBarrier(j, m)
		g.rebalanceClassic(trigger{CauseMemberRejoined, m.identity(), statedReason(j.Reason)})
		return
	}
	g.writeNewID(j, m, old.MemberID, func() {
		g.replace(m, before.id, Client{ID: before.clientID, Host: before.host})
		m.classic.protocols, m.sessionTimeout, m.rebalanceTimeout = protocols, before.sessionTimeout, before.rebalanceTimeout
		g.renewSession(m)
	})
}

// writeNewID answers a restart that needs no rebalance once the new id is replicated, and calls undo if that fails.
func (g *group) writeNewID(j join, m *member, oldID string, undo func()) {
	resp, oldLeaderID := g.generationFor(m), g.leader.id
	if m == g.leader {
		// A returning leader must not assign again. Before v9 the only way to stop it is to hide that it leads.
		resp.SkipAssignment, oldLeaderID = j.Version >= 9, oldID
		if !resp.SkipAssignment {
			resp.LeaderID, resp.Members = oldID, nil
		}
	}
	m.classic.joinReply = j.reply
	g.writeClassic(currentAssignment)
	g.afterWrite(func(err *wire.Error) {
		if !g.active() || g.byID[resp.MemberID] != m || !m.joining() || g.epoch != resp.Generation {
			return // something else has answered the join
		}
		if err != nil {
			undo()
			resp.ErrorCode, resp.MemberID, resp.LeaderID, resp.Members, resp.SkipAssignment = err.Code(), "", oldLeaderID, nil, false
		}
		m.answerJoin(resp)
		if g.phase == statePreparingRebalance {
			g.await(m, awaitRejoin)
		}
	})
}
