package broker

import (
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/coordinator/group"
)

// Group describes a group of any type.
type Group struct {
	ID string `json:"id"`
	// Type is "classic", "consumer" for KIP-848, "streams" or "share".
	Type string `json:"type"`
	// State is Kafka's: Empty, Stable, PreparingRebalance, CompletingRebalance, NotReady, Assigning or Reconciling.
	State string `json:"state"`
	// ProtocolType is "consumer" for consumers, "connect" for Connect, and empty for a group that only holds offsets.
	ProtocolType string `json:"protocolType"`
	Assignor     string `json:"assignor"`
	// Epoch is the generation or the group epoch.
	Epoch int32 `json:"epoch"`
	// Coordinator is a broker's id, or -1.
	Coordinator int32         `json:"coordinator"`
	Members     []GroupMember `json:"members"`
	// Partitions are those that the group subscribes to, owns or has an offset for.
	Partitions []GroupPartition `json:"partitions"`
	// Lag is the sum of the partitions' lags that are known.
	Lag int64 `json:"lag"`
	// LagUnknown says that a partition has no leader, so the group may lag by more than Lag.
	LagUnknown bool `json:"lagUnknown,omitempty"`
	// WaitingFor says what keeps the group from being stable. It is empty when nothing does.
	WaitingFor []string `json:"waitingFor"`
}

// GroupMember describes a member of a group.
type GroupMember struct {
	ID         string `json:"id"`
	InstanceID string `json:"instanceId,omitempty"`
	ClientID   string `json:"clientId"`
	Host       string `json:"host"`
	// Protocol is the group's type, but during a migration a group has both "classic" and "consumer".
	Protocol string `json:"protocol"`
	Epoch    int32  `json:"epoch"`
	Leader   bool   `json:"leader,omitempty"`
	// Away is set for a stopped static member whose partitions are kept for it.
	Away   bool     `json:"away,omitempty"`
	Topics []string `json:"topics"`
	Regex  string   `json:"regex,omitempty"`
	// Assignment holds the partitions that the member owns, by topic, those in Revoking included.
	Assignment map[string][]int32 `json:"assignment"`
	Revoking   map[string][]int32 `json:"revoking,omitempty"`
	// These are set in a streams group, whose members own the partitions that their active
	// tasks read. A task is named as Kafka Streams names it, such as 0_1.
	ProcessID    string   `json:"processId,omitempty"`
	ActiveTasks  []string `json:"activeTasks,omitempty"`
	StandbyTasks []string `json:"standbyTasks,omitempty"`
}

// GroupPartition describes a group's progress in one partition.
type GroupPartition struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// Owner is a member's id, or empty.
	Owner string `json:"owner"`
	// Members are those of a share group that are assigned the partition. It has no Owner.
	Members []string `json:"members,omitempty"`
	// Acquired counts the records on which members of a share group hold locks.
	Acquired int64 `json:"acquired,omitempty"`
	// Committed is -1 when nothing is committed. Lag then counts from the start of the log.
	// For a share group it is the start offset, and Lag leaves out the later records that are complete.
	Committed int64  `json:"committed"`
	Metadata  string `json:"metadata,omitempty"`
	// HighWatermark and Lag are -1 while the partition has no leader.
	HighWatermark int64 `json:"highWatermark"`
	Lag           int64 `json:"lag"`
}

// Groups describes all groups, in order of id.
func (c *Cluster) Groups() []Group {
	var groups []Group
	c.runner.Run(func(state *core.Core) {
		ids := state.GroupIDs()
		groups = core.Allocate[Group](state, len(ids))[:0]
		for _, id := range ids {
			if view, coordinator, err := state.FindGroup(id); err == nil {
				groups = append(groups, describeGroup(state, view, coordinator))
			}
		}
	})
	return groups
}

// Group describes one group.
func (c *Cluster) Group(id string) (g Group, err error) {
	err = c.run(func(state *core.Core) error {
		view, coordinator, err := state.FindGroup(id)
		if err == nil {
			g = describeGroup(state, view, coordinator)
		}
		return err
	})
	return g, err
}

// EvictMember times a member out now, as if its session had ended. member is its
// member id, its instance id, or a client id that no other member has. A client
// that is still running learns at its next heartbeat that it lost its partitions.
func (c *Cluster) EvictMember(group, member string) error {
	return c.change(func(state *core.Core) error { return state.EvictMember(group, member) })
}

func describeGroup(state *core.Core, view group.View, coordinator int32) Group {
	g := Group{
		ID: view.ID, Type: string(view.Type), State: string(view.State), ProtocolType: view.ProtocolType, Assignor: view.Assignor,
		Epoch: view.Epoch, Coordinator: coordinator, Members: []GroupMember{},
		WaitingFor: append([]string{}, view.Waiting...),
	}
	for _, m := range view.Members {
		g.Members = append(g.Members, GroupMember{
			ID: m.MemberID, InstanceID: m.InstanceID, ClientID: m.ClientID, Host: m.Host, Protocol: string(m.Protocol),
			Epoch: m.Epoch, Leader: m.Leader, Away: m.Away, Topics: append([]string{}, m.Topics...), Regex: m.Regex,
			Assignment: partitionsByTopic(m.Owned), Revoking: partitionsByTopic(m.Revoking),
			ProcessID: m.ProcessID, ActiveTasks: m.ActiveTasks, StandbyTasks: m.StandbyTasks,
		})
	}
	g.Partitions = groupPartitions(state, view) // last, since it may give up the lock
	for _, p := range g.Partitions {
		g.Lag += max(p.Lag, 0)
		g.LagUnknown = g.LagUnknown || p.Lag < 0
	}
	state.Spend(core.GroupCost * time.Duration(1+len(g.Members)))
	return g
}

func partitionsByTopic(partitions []group.TopicPartition) map[string][]int32 {
	byTopic := map[string][]int32{}
	for _, tp := range partitions {
		byTopic[tp.Topic] = append(byTopic[tp.Topic], tp.Partition)
	}
	return byTopic
}
