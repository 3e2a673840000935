package broker

import (
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/history"
	"github.com/kafsim/kafsim/coordinator/group"
)

// Rebalance describes one rebalance. Its lengths of time are in
// milliseconds on the cluster's clock, so they include its advances.
type Rebalance struct {
	// Number counts the group's rebalances from 1.
	Number int `json:"number"`
	// Cause is member-joined, member-left, session-timeout, poll-timeout, rebalance-timeout,
	// subscription-changed, partitions-changed, settings-changed, member-rejoined, evicted, write-failed or protocol-migrated.
	Cause string `json:"cause"`
	// Member is the one behind it, if any, and Reason what its client gave as the reason, if anything.
	Member *Member `json:"member,omitempty"`
	Reason string  `json:"reason,omitempty"`
	// Type is "classic", or "consumer" for KIP-848.
	Type  string `json:"type"`
	Epoch int32  `json:"epoch"`
	// Outcome is "running", "completed", or "superseded" when the next began before it ended.
	Outcome string `json:"outcome"`
	// Time is when it began, on the wall clock.
	Time   time.Time `json:"time"`
	TookMs float64   `json:"tookMs"`

	Changes []MemberChange  `json:"changes"`
	Waits   []RebalanceWait `json:"waits"`
	Moves   []PartitionMove `json:"moves"`
}

// Member names a member of a group and the client behind it.
type Member struct {
	ID         string `json:"id"`
	InstanceID string `json:"instanceId,omitempty"`
	ClientID   string `json:"clientId"`
	Host       string `json:"host"`
}

// MemberChange is a member that joined or left during a rebalance, AtMs after its start.
type MemberChange struct {
	Member Member  `json:"member"`
	Cause  string  `json:"cause"`
	Reason string  `json:"reason,omitempty"`
	AtMs   float64 `json:"atMs"`
}

// RebalanceWait is a time during which a rebalance needed something of a member, from AtMs after its start.
type RebalanceWait struct {
	Member Member `json:"member"`
	// For is "rejoin", "sync" or "revocation".
	For    string  `json:"for"`
	AtMs   float64 `json:"atMs"`
	TookMs float64 `json:"tookMs"`
	// Open is set while the wait goes on.
	Open bool `json:"open,omitempty"`
}

// PartitionMove is a partition's move from one owner to the next, which in an eager rebalance may be the same.
type PartitionMove struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// From is missing for a partition's first owner, and To if the rebalance left it with none.
	From *Member `json:"from,omitempty"`
	To   *Member `json:"to,omitempty"`
	// AtMs is how long after the rebalance's start To got it, or else From released it.
	AtMs float64 `json:"atMs"`
	// UnownedMs is the time between the two owners, and 0 if either is missing.
	UnownedMs float64 `json:"unownedMs"`
}

// ExplainGroup returns a group's rebalances, oldest first. They are kept after the group has gone.
func (c *Cluster) ExplainGroup(id string) ([]Rebalance, error) {
	out := []Rebalance{}
	err := c.run(func(state *core.Core) error {
		rebalances, err := state.Rebalances(id)
		for _, r := range slices.Clone(rebalances) {
			state.Spend(time.Duration(1+len(r.Waits)+len(r.Moves)) * 2 * core.ItemCost)
			out = append(out, describeRebalance(r, state.Now().Time))
		}
		return err
	})
	return out, err
}

func describeRebalance(r *history.Rebalance, now time.Time) Rebalance {
	between := func(from, to time.Time) float64 {
		if to.IsZero() {
			to = now
		}
		return float64(to.Sub(from).Microseconds()) / 1000
	}
	out := Rebalance{
		Number: r.Number, Cause: string(r.Cause), Member: optionalMember(r.Member), Reason: r.Reason, Type: string(r.Type),
		Epoch: r.Epoch, Outcome: string(r.Outcome), Time: r.Started.Add(-r.Skew), TookMs: between(r.Started, r.Ended),
		Changes: []MemberChange{}, Waits: []RebalanceWait{}, Moves: []PartitionMove{},
	}
	for _, change := range r.Changes {
		out.Changes = append(out.Changes, MemberChange{Member: member(change.Member), Cause: string(change.Cause), Reason: change.Reason, AtMs: between(r.Started, change.At)})
	}
	for _, w := range r.Waits {
		out.Waits = append(out.Waits, RebalanceWait{
			Member: member(w.Member), For: string(w.For), AtMs: between(r.Started, w.Started), TookMs: between(w.Started, w.Ended), Open: w.Ended.IsZero(),
		})
	}
	for _, m := range r.Moves {
		move := PartitionMove{Topic: m.Topic, Partition: m.Partition, From: optionalMember(m.From), To: optionalMember(m.To), AtMs: between(r.Started, m.Assigned)}
		if move.To == nil {
			move.AtMs = between(r.Started, m.Released)
		} else if move.From != nil {
			move.UnownedMs = between(m.Released, m.Assigned)
		}
		out.Moves = append(out.Moves, move)
	}
	return out
}

func member(m group.Identity) Member {
	return Member{ID: m.MemberID, InstanceID: m.InstanceID, ClientID: m.ClientID, Host: m.Host}
}

func optionalMember(m group.Identity) *Member {
	if m == (group.Identity{}) {
		return nil
	}
	return new(member(m))
}
