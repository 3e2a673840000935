package group

import "time"

// Cause is why a rebalance started or a member left.
type Cause string

// The causes. Each is something that the coordinator observed, never an inference.
const (
	CauseMemberJoined        Cause = "member-joined"
	CauseMemberLeft          Cause = "member-left"
	CauseSessionTimeout      Cause = "session-timeout"
	CausePollTimeout         Cause = "poll-timeout"
	CauseRebalanceTimeout    Cause = "rebalance-timeout"
	CauseSubscriptionChanged Cause = "subscription-changed"
	CausePartitionsChanged   Cause = "partitions-changed"
	CauseMemberRejoined      Cause = "member-rejoined"
	CauseEvicted             Cause = "evicted"
	CauseProtocolMigrated    Cause = "protocol-migrated"
	// CauseCoordinatorMoved drops a member that the new coordinator does not know. It starts no rebalance.
	CauseCoordinatorMoved Cause = "coordinator-moved"
	// causeWriteFailed follows a change that could not be written to the log.
	causeWriteFailed Cause = "write-failed"
)

// Debt is what a group waits for a member to do.
type Debt string

// The actions that a group can wait for.
const (
	awaitNothing    Debt = ""
	awaitRejoin     Debt = "rejoin"
	awaitSync       Debt = "sync"
	awaitRevocation Debt = "revocation"
)

// EventKind says what an Event reports, and which of its fields are set.
type EventKind string

// The kinds of event.
const (
	// MemberJoined sets Member, Reason and Conn.
	MemberJoined EventKind = "member-joined"
	// MemberLeft sets Member, Cause, Reason, Conn and OutlastedPoll.
	MemberLeft EventKind = "member-left"
	// MemberAway sets Member: a static member stopped, and its partitions are kept for it.
	MemberAway EventKind = "member-away"
	// MemberReplaced sets Member, which takes over the instance id and Partitions of Other, and LastCommit.
	MemberReplaced EventKind = "member-replaced"
	// InstanceClash sets Member, which was refused because Other holds its instance id, and BothLive.
	InstanceClash EventKind = "instance-clash"
	// RebalanceStarted sets Cause, Reason and, when one is behind it, Member.
	// It supersedes a rebalance that has not completed.
	RebalanceStarted EventKind = "rebalance-started"
	// WaitStarted sets Member and Debt, and Partitions for a revocation.
	WaitStarted EventKind = "rebalance-waiting"
	// WaitEnded sets Member, Debt and Took. It also precedes the MemberLeft of a member that never acted.
	WaitEnded EventKind = "rebalance-waited"
	// PartitionsReleased sets Member and Partitions, which now have no owner, and LastCommit.
	PartitionsReleased EventKind = "partitions-released"
	// PartitionsAssigned sets Member and Partitions, which it now owns.
	PartitionsAssigned EventKind = "partitions-assigned"
	// RebalanceCompleted sets Cause and Took. The group is stable or empty.
	RebalanceCompleted EventKind = "rebalance-completed"
	// OffsetRewound sets Member (the committer), Other (the owner, if any), one of Partitions, From and To.
	OffsetRewound EventKind = "offset-rewound"
	// OffsetsExpired sets Partitions.
	OffsetsExpired EventKind = "offsets-expired"
	// GroupDeleted sets nothing more.
	GroupDeleted EventKind = "group-deleted"
	// LimitReached sets Reason, which names the limit of kafsim's that refused a request. The group need not exist.
	LimitReached EventKind = "limit-reached"
)

// Identity names a member and the client behind it.
type Identity struct {
	MemberID   string
	InstanceID string
	ClientID   string
	Host       string
}

// Event is one change in a group. Its slices are shared and must not be changed.
type Event struct {
	Kind  EventKind
	At    time.Time // on the cluster's clock
	Group string
	Type  Type
	// Epoch is the generation or group epoch after the change.
	Epoch int32
	// Rebalance is the number of the group's latest rebalance, counted from 1.
	Rebalance int

	Member     Identity
	Other      Identity
	Cause      Cause
	Reason     string // the client's own words
	Debt       Debt
	Took       time.Duration
	Partitions []TopicPartition
	From, To   int64
	BothLive   bool
	Conn       int64
	// OutlastedPoll says that the member had been in the group for longer than its poll interval.
	OutlastedPoll bool
	// LastCommit is when the previous owner last committed anything. It is zero if the coordinator took its partitions away.
	LastCommit time.Time
}

func (g *group) emit(e Event) {
	if g.silent {
		return
	}
	e.At, e.Group, e.Type, e.Epoch, e.Rebalance = g.c.now.Time, g.id, g.kind, g.epoch, g.rebalance.number
	g.c.events = append(g.c.events, e)
}
