package group

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire"
)

// Type is the protocol by which a group rebalances.
type Type string

// The types, by Kafka's names.
const (
	typeClassic  Type = "classic"
	typeConsumer Type = "consumer"
)

// State is a group's state.
type State string

// The states, by Kafka's names.
const (
	stateEmpty               State = "Empty"
	statePreparingRebalance  State = "PreparingRebalance"
	stateCompletingRebalance State = "CompletingRebalance"
	stateAssigning           State = "Assigning"
	stateReconciling         State = "Reconciling"
	stateStable              State = "Stable"
	stateDead                State = "Dead"
)

// group is a group of either type. Both types share members and ownership, so
// that a migration changes the rules and little else.
type group struct {
	c     *Coordinator
	shard *shard
	id    string
	kind  Type
	epoch int32 // the generation of a classic group

	members []*member // in the order they joined
	byID    map[string]*member
	statics map[string]*member
	owners  map[partition]ownership

	// subscribed holds the sorted names of the topics that members read, and
	// topicSizes their partition counts at the latest epoch.
	subscribed []string
	topicSizes []topicSize

	rebalance   rebalance
	expiryCheck timer
	unwritten   unwritten
	// silent is set while the group is built from records, which is no change to report.
	silent bool
	tenant Tenant // set for the groups in Coordinator.tenants

	classicGroup
	consumerGroup
}

type member struct {
	id         string
	instanceID *string
	clientID   string
	host       string
	conn       int64 // where it last spoke

	sessionTimeout   time.Duration
	rebalanceTimeout time.Duration
	session          timer

	joined, lastCommit time.Time

	awaited        Debt
	awaitedSince   time.Time
	rebalanceTimer timer

	// A member owns both assigned and revoking. target is what it should come to own.
	assigned, revoking, target partitionSet

	classic *classicMember // nil when the member uses KIP-848
	consumerMember
}

func (m *member) identity() Identity {
	return Identity{MemberID: m.id, InstanceID: text(m.instanceID), ClientID: m.clientID, Host: m.host}
}

func (m *member) owned() partitionSet { return m.assigned.with(m.revoking) }

func (m *member) setClient(client Client) {
	m.clientID, m.host, m.conn = client.ID, client.Host, client.Conn
}

// createGroup makes an empty classic group, which is also what holds the offsets of standalone consumers.
func (c *Coordinator) createGroup(id string) *group {
	g := c.newGroup(id)
	c.groups[id], g.shard.groups[id] = g, g
	g.scheduleExpiryCheck()
	return g
}

func (c *Coordinator) newGroup(id string) *group {
	g := &group{
		c: c, shard: c.shard(c.cluster.OffsetsPartition(id)), id: id,
		byID: map[string]*member{}, statics: map[string]*member{}, owners: map[partition]ownership{},
	}
	g.resetType(typeClassic)
	return g
}

// resetType clears everything that belongs to one type of group.
func (g *group) resetType(kind Type) {
	for _, m := range g.pendingMembers() {
		g.dropPending(m)
	}
	g.c.timers.stop(&g.barrier)
	g.kind, g.classicGroup, g.consumerGroup = kind, classicGroup{phase: stateEmpty, emptySince: g.c.now.Time}, consumerGroup{}
}

func (g *group) delete() {
	g.forget()
	g.emit(Event{Kind: GroupDeleted})
}

func (g *group) forget() {
	g.resetType(g.kind)
	g.c.timers.stop(&g.expiryCheck)
	for _, groups := range []map[string]*group{g.c.groups, g.c.tenants, g.shard.groups} {
		if groups[g.id] == g {
			delete(groups, g.id)
		}
	}
}

func (g *group) state() State {
	switch {
	case g.tenant != nil && !g.tenant.Empty():
		return stateStable // all that matters here is that it is not empty
	case g.kind == typeClassic:
		return g.phase
	case len(g.members) == 0:
		return stateEmpty
	case g.epoch > g.targetEpoch:
		return stateAssigning
	case slices.ContainsFunc(g.members, g.unreconciled):
		return stateReconciling
	}
	return stateStable
}

// membersAndPending returns the members and the holders of pending ids.
func (g *group) membersAndPending() []*member { return slices.Concat(g.members, g.pendingMembers()) }

func (g *group) add(m *member, reason string) {
	g.insert(m)
	g.reportJoin(m, reason)
}

func (g *group) insert(m *member) {
	g.members = append(g.members, m)
	g.byID[m.id] = m
	if m.instanceID != nil {
		g.statics[*m.instanceID] = m
	}
}

// reportJoin counts a new member against the limit, and emits its event.
func (g *group) reportJoin(m *member, reason string) {
	g.c.members++
	m.joined = g.c.now.Time
	g.emit(Event{Kind: MemberJoined, Member: m.identity(), Reason: reason, Conn: m.conn})
}

// remove takes a member out, and returns the trigger of the rebalance that the caller must start.
func (g *group) remove(m *member, cause Cause, reason string) trigger {
	m.answerJoin(joinError("", kerr.UnknownMemberID))
	m.answerSync(syncError(kerr.UnknownMemberID))
	g.await(m, awaitNothing)
	g.c.timers.stop(&m.session)
	if cause != CauseMemberLeft {
		m.lastCommit = time.Time{}
	}
	g.release(m, m.owned())
	g.unsubscribe(m)
	g.markMember(m)
	g.members = slices.DeleteFunc(g.members, func(other *member) bool { return other == m })
	delete(g.byID, m.id)
	if m.instanceID != nil {
		delete(g.statics, *m.instanceID)
	}
	if g.leader == m {
		g.leader = nil
	}
	g.c.members--
	g.emit(Event{Kind: MemberLeft, Member: m.identity(), Cause: cause, Reason: reason, Conn: m.conn, OutlastedPoll: g.c.now.Sub(m.joined) > m.rebalanceTimeout})
	return trigger{cause, m.identity(), reason}
}

// removeAndRebalance removes a member and lets the others take over its partitions.
func (g *group) removeAndRebalance(m *member, cause Cause) { g.afterDeparture(g.remove(m, cause, "")) }

func (g *group) afterDeparture(why trigger) {
	if g.kind == typeConsumer {
		g.afterConsumerDeparture(why)
	} else {
		g.rebalanceClassic(why)
	}
}

// replace gives a restarted static member its new member id. It keeps its partitions.
func (g *group) replace(m *member, id string, client Client) {
	old := m.identity()
	g.await(m, awaitNothing)
	g.markMember(m)
	delete(g.byID, m.id)
	m.id, g.byID[id] = id, m
	g.markMember(m)
	m.setClient(client)
	g.emit(Event{Kind: MemberReplaced, Member: m.identity(), Other: old, Partitions: m.owned().named(), LastCommit: m.lastCommit})
}

// identify finds the member that sent a request (ClassicGroup.validateMember).
func (g *group) identify(client Client, memberID string, instanceID *string) (*member, *wire.Error) {
	m := g.byID[memberID]
	if instanceID != nil {
		m = g.statics[*instanceID]
		if m != nil && m.id != memberID {
			g.reportClash(client, memberID, m)
			return nil, wire.Errorf(kerr.FencedInstanceID, "instance id %q now belongs to member %s", *instanceID, m.id)
		}
	}
	if m == nil {
		return nil, wire.Errorf(kerr.UnknownMemberID, "group %q has no member %q", g.id, memberID)
	}
	return m, nil
}

func (g *group) reportClash(client Client, memberID string, holder *member) {
	refused := Identity{MemberID: memberID, InstanceID: text(holder.instanceID), ClientID: client.ID, Host: client.Host}
	g.emit(Event{Kind: InstanceClash, Member: refused, Other: holder.identity(), BothLive: g.healthy(holder)})
}

func (g *group) renewSession(m *member) { g.setSession(m, m.sessionTimeout) }

func (g *group) setSession(m *member, timeout time.Duration) {
	g.c.timers.set(&m.session, g.deadline(timeout, m), func() {
		switch {
		case g.pending[m.id] == m:
			g.dropPending(m)
			g.completeJoinIfAllJoined()
		case !m.waitsAtBarrier():
			g.removeAndRebalance(m, CauseSessionTimeout)
		}
	})
}

// Evict removes a member at once, as the end of its session would. who is a
// member id, an instance id, or a client id that only one member has.
func (c *Coordinator) Evict(now wire.Now, groupID, who string) *wire.Error {
	c.now = now
	g := c.groups[groupID]
	if g == nil {
		return noSuchGroup(groupID)
	}
	matches := slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool { return m.clientID != who })
	if m := g.byID[who]; m != nil {
		matches = []*member{m}
	} else if m := g.statics[who]; m != nil {
		matches = []*member{m}
	}
	switch {
	case len(matches) == 0:
		return wire.Errorf(kerr.UnknownMemberID, "group %q has no member, instance or client id %q", groupID, who)
	case len(matches) > 1:
		return wire.Errorf(kerr.InvalidRequest, "%d members of group %q have client id %q: name one by its member id", len(matches), groupID, who)
	case g.shard.unloaded:
		return wire.Errorf(kerr.CoordinatorNotAvailable, "group %q has no coordinator", groupID)
	}
	g.removeAndRebalance(matches[0], CauseEvicted)
	return nil
}

func noSuchGroup(id string) *wire.Error {
	return wire.Errorf(kerr.GroupIDNotFound, "there is no group %q", id)
}
