package view

import (
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/coordinator/group"
)

// GroupRow sums a group up.
type GroupRow struct {
	ID           string `json:"id"`
	Type         string `json:"type"`
	State        string `json:"state"`
	ProtocolType string `json:"protocolType"`
	Assignor     string `json:"assignor"`
	Epoch        int32  `json:"epoch"`
	Coordinator  int32  `json:"coordinator"`
	Members      int    `json:"members"`
	Partitions   int    `json:"partitions"`
	// Topics are the first few of TopicCount.
	Topics     []string `json:"topics"`
	TopicCount int      `json:"topicCount"`
	// Lag is nil while a partition has no leader. KnownLag is that of the others.
	Lag        *int64   `json:"lag"`
	KnownLag   int64    `json:"knownLag"`
	WaitingFor []string `json:"waitingFor"`
}

// GroupList is a page of groups, by id.
type GroupList struct {
	Span
	Groups []GroupRow `json:"groups"`
}

// GroupsQuery chooses groups.
type GroupsQuery struct {
	ListQuery
	// Topic keeps the groups that subscribe to it, or have an offset in it.
	Topic string `query:"topic"`
}

// Groups lists groups of every type.
func (v *Views) Groups(q GroupsQuery) (list GroupList, err error) {
	var ids []string
	matches := q.matcher()
	v.runner.Run(func(state *core.Core) {
		ids = slices.DeleteFunc(state.GroupIDs(), func(id string) bool {
			state.Spend(core.ItemCost)
			return !matches(id) || q.Topic != "" && !reads(state, id, q.Topic)
		})
	})
	ids, list.Span, err = pageOf(q.ListQuery, ids)
	list.Groups = v.rowsOf(ids)
	return list, err
}

func reads(state *core.Core, id, topic string) bool {
	g, _, _ := state.FindGroup(id) // one that has been deleted reads nothing
	state.Spend(core.GroupCost + time.Duration(len(g.Members)+len(g.Offsets))*core.ItemCost)
	return slices.Contains(g.Topics, topic) || slices.ContainsFunc(g.Offsets, func(o group.OffsetView) bool { return o.Topic == topic })
}

func groupRow(g broker.Group) GroupRow {
	const mostTopics, mostReasons = 5, 10
	topics := topicsOf(g)
	row := GroupRow{
		ID: g.ID, Type: g.Type, State: g.State, ProtocolType: g.ProtocolType, Assignor: g.Assignor, Epoch: g.Epoch, Coordinator: g.Coordinator,
		Members: len(g.Members), Partitions: len(g.Partitions), Topics: first(mostTopics, topics), TopicCount: len(topics),
		KnownLag: g.Lag, WaitingFor: first(mostReasons, g.WaitingFor),
	}
	if !g.LagUnknown {
		row.Lag = new(g.Lag)
	}
	return row
}

func topicsOf(g broker.Group) []string {
	topics := []string{}
	for i, p := range g.Partitions {
		if i == 0 || p.Topic != g.Partitions[i-1].Topic {
			topics = append(topics, p.Topic)
		}
	}
	return topics
}

// GroupQuery chooses a group, and a page of its partitions.
type GroupQuery struct {
	ListQuery
	Group string `query:"group"`
	// Lagging leaves out the partitions that are known to have no lag.
	Lagging bool `query:"lagging"`
}

// Group is a group with its members and a page of its partitions.
type Group struct {
	Group   GroupRow `json:"group"`
	Members []Member `json:"members"`
	Topics  []string `json:"topics"`
	Span
	Partitions []GroupPartition `json:"partitions"`
}

// Member is a group's member, with its partitions counted.
type Member struct {
	ID           string   `json:"id"`
	InstanceID   string   `json:"instanceId,omitempty"`
	ClientID     string   `json:"clientId"`
	Host         string   `json:"host"`
	Protocol     string   `json:"protocol"`
	Epoch        int32    `json:"epoch"`
	Leader       bool     `json:"leader,omitempty"`
	Away         bool     `json:"away,omitempty"`
	Partitions   int      `json:"partitions"`
	Revoking     int      `json:"revoking"`
	ProcessID    string   `json:"processId,omitempty"`
	ActiveTasks  []string `json:"activeTasks,omitempty"`
	StandbyTasks []string `json:"standbyTasks,omitempty"`
	// Assignment holds the first partitions of the first topics.
	Assignment map[string][]int32 `json:"assignment"`
	// Lag is that of all the member's partitions, and nil while one has no leader.
	Lag *int64 `json:"lag"`
}

// GroupPartition is a group's progress in a partition. What is not known is nil.
type GroupPartition struct {
	Topic         string   `json:"topic"`
	Partition     int32    `json:"partition"`
	Owners        []string `json:"owners"`
	Committed     *int64   `json:"committed"`
	HighWatermark *int64   `json:"highWatermark"`
	Lag           *int64   `json:"lag"`
	Acquired      int64    `json:"acquired,omitempty"`
}

// Group describes a group of any type.
func (v *Views) Group(q GroupQuery) (Group, error) {
	g, err := v.cluster.Group(q.Group)
	if err != nil {
		return Group{}, err
	}
	out := Group{Group: groupRow(g), Members: []Member{}, Topics: topicsOf(g), Partitions: []GroupPartition{}}
	lags := lagsByOwner(g)
	for _, m := range first(maxRows, g.Members) {
		out.Members = append(out.Members, Member{
			ID: m.ID, InstanceID: m.InstanceID, ClientID: m.ClientID, Host: m.Host, Protocol: m.Protocol, Epoch: m.Epoch,
			Leader: m.Leader, Away: m.Away, Partitions: countPartitions(m.Assignment), Revoking: countPartitions(m.Revoking),
			ProcessID: m.ProcessID, ActiveTasks: m.ActiveTasks, StandbyTasks: m.StandbyTasks,
			Assignment: firstPartitions(m.Assignment), Lag: known(lags[m.ID]),
		})
	}
	matches := q.matcher()
	partitions := slices.DeleteFunc(g.Partitions, func(p broker.GroupPartition) bool { return !matches(p.Topic) || q.Lagging && p.Lag == 0 })
	partitions, out.Span, err = pageOf(q.ListQuery, partitions)
	for _, p := range partitions {
		out.Partitions = append(out.Partitions, GroupPartition{p.Topic, p.Partition, ownersOf(p), known(p.Committed), known(p.HighWatermark), known(p.Lag), p.Acquired})
	}
	return out, err
}

func ownersOf(p broker.GroupPartition) []string {
	if p.Owner != "" {
		return []string{p.Owner}
	}
	return first(maxRows, p.Members)
}

// lagsByOwner has -1 for a lag that is not known.
func lagsByOwner(g broker.Group) map[string]int64 {
	lags := map[string]int64{}
	for _, p := range g.Partitions {
		for _, id := range ownersOf(p) {
			if p.Lag < 0 || lags[id] < 0 {
				lags[id] = -1
			} else {
				lags[id] += p.Lag
			}
		}
	}
	return lags
}

func firstPartitions(byTopic map[string][]int32) map[string][]int32 {
	const mostTopics = 20
	some := map[string][]int32{}
	for _, topic := range first(mostTopics, slices.Sorted(maps.Keys(byTopic))) {
		some[topic] = first(maxRows, byTopic[topic])
	}
	return some
}

func countPartitions(byTopic map[string][]int32) (n int) {
	for _, partitions := range byTopic {
		n += len(partitions)
	}
	return n
}

func known(n int64) *int64 {
	if n < 0 {
		return nil
	}
	return &n
}
