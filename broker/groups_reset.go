package broker

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/sharegroup"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// ResetOptions says where [Cluster.ResetGroup] moves a group.
type ResetOptions struct {
	// To is "earliest", "latest", an offset, or a time as [ParseTime] reads it, though not in milliseconds.
	// A time stands for the first record from then on, or the end if there is none.
	To string `json:"to"`
	// Topic is TOPIC or TOPIC:PARTITION. When empty, it is every topic that the group has an offset in.
	Topic string `json:"topic,omitempty"`
	// DryRun only says what would be done.
	DryRun bool `json:"dryRun,omitempty"`
}

// OffsetReset is the move of one committed offset.
type OffsetReset struct {
	Topic     string `json:"topic"`
	Partition int32  `json:"partition"`
	// From is -1 if nothing was committed.
	From int64 `json:"from"`
	To   int64 `json:"to"`
	// Clamped says that the offset asked for is outside the log, and To is the nearest one.
	Clamped bool `json:"clamped,omitempty"`
}

// ResetGroup commits offsets for a group, which as in Kafka must have no members. With
// opts.Topic it need not exist yet. It commits all or none, and returns once that is replicated.
func (c *Cluster) ResetGroup(id string, opts ResetOptions) (resets []OffsetReset, err error) {
	target, err := parseResetTarget(opts.To)
	if err != nil {
		return nil, err
	}
	err = c.writeGroup(func(state *core.Core) (w *core.GroupWrite, err error) {
		resets, err = planReset(state, id, opts.Topic, target)
		if err != nil || opts.DryRun {
			return nil, err
		}
		offsets := make([]group.CommitOffset, len(resets))
		for i, r := range resets {
			offsets[i] = group.CommitOffset{TopicPartition: group.TopicPartition{Topic: r.Topic, Partition: r.Partition}, Offset: r.To, LeaderEpoch: -1}
		}
		return state.SetOffsets(id, offsets)
	})
	if err != nil {
		return nil, err
	}
	return resets, nil
}

// DeleteGroup deletes a group with its offsets. As in Kafka, it must have no members.
func (c *Cluster) DeleteGroup(id string) error {
	return c.writeGroup(func(state *core.Core) (*core.GroupWrite, error) {
		if _, err := findEmptyGroup(state, id); err != nil {
			return nil, err
		}
		return state.DeleteGroup(id)
	})
}

// writeGroup runs a control, and waits for its write if it makes one.
func (c *Cluster) writeGroup(f func(*core.Core) (*core.GroupWrite, error)) error {
	var w *core.GroupWrite
	err := c.control(func(state *core.Core) (err error) {
		w, err = f(state)
		return err
	})
	if err != nil || w == nil {
		return err
	}
	return w.Wait(c.closed)
}

func findEmptyGroup(state *core.Core, id string) (group.View, error) {
	if err := state.CheckCoordinator(id); err != nil {
		return group.View{}, err
	}
	view, _, err := state.FindGroup(id)
	if len(view.Members) == 0 {
		return view, err
	}
	var clients []string
	for _, m := range view.Members {
		clients = append(clients, strconv.Quote(m.ClientID))
	}
	return view, fmt.Errorf("group %q still has members (%s): stop its consumers first, and evict any that have died", id, listSome(clients))
}

// resetTarget finds an offset in a leader's log. It may give up the lock.
type resetTarget func(*log.Log) int64

func parseResetTarget(to string) (resetTarget, error) {
	switch strings.ToLower(to) {
	case "earliest":
		return (*log.Log).StartOffset, nil
	case "latest":
		return (*log.Log).HighWatermark, nil
	}
	if offset, err := strconv.ParseUint(to, 10, 63); err == nil {
		return func(*log.Log) int64 { return int64(offset) }, nil
	}
	when, err := ParseTime(to)
	if err != nil {
		return nil, fmt.Errorf("a group is reset to earliest, latest, an offset, a time such as 2030-01-31T09:00:00Z, or 10m for ten minutes ago, not %q", to)
	}
	return func(l *log.Log) int64 {
		if at, found := l.OffsetAt(max(when.UnixMilli(), 0)); found {
			return min(at.Offset, l.HighWatermark())
		}
		return l.HighWatermark()
	}, nil
}

func planReset(state *core.Core, id, topic string, target resetTarget) ([]OffsetReset, error) {
	if id == "" {
		return nil, errors.New("a group's id cannot be empty")
	}
	view, err := findEmptyGroup(state, id)
	if isNew := errors.Is(err, ErrNotFound) && topic != ""; err != nil && !isNew {
		return nil, err
	}
	partitions, err := partitionsToReset(state, view, topic)
	if err != nil {
		return nil, err
	}
	committed := map[group.TopicPartition]int64{}
	for _, o := range view.Offsets {
		committed[o.TopicPartition] = o.Offset
	}
	var resets []OffsetReset
	for _, p := range partitions {
		state.Spend(4 * core.ItemCost)
		if !p.Available() {
			return nil, fmt.Errorf("%s has no running leader", p)
		}
		from, found := committed[group.TopicPartition{Topic: p.Topic.Name, Partition: p.Index}]
		if !found {
			from = -1
		}
		l := p.LeaderLog()
		asked := target(l)
		to := min(max(asked, l.StartOffset()), l.HighWatermark())
		resets = append(resets, OffsetReset{Topic: p.Topic.Name, Partition: p.Index, From: from, To: to, Clamped: to != asked})
	}
	return resets, nil
}

func partitionsToReset(state *core.Core, view group.View, name string) (partitions []*replication.Partition, err error) {
	if name != "" {
		return namedPartitions(state, name)
	}
	var topics []string
	if view.Type == sharegroup.Type { // it has no start offset in a topic until a record is acknowledged
		topics = slices.Clone(view.Topics)
	}
	for _, o := range view.Offsets {
		topics = append(topics, o.Topic)
	}
	slices.Sort(topics)
	for _, topic := range slices.Compact(topics) {
		if t := state.Cluster().Topic(topic); t != nil {
			partitions = append(partitions, t.Partitions...)
		}
	}
	if len(partitions) == 0 {
		return nil, fmt.Errorf("group %q has no offsets, so name a topic", view.ID)
	}
	return partitions, nil
}

// namedPartitions returns the partitions of TOPIC[:PARTITION].
func namedPartitions(state *core.Core, name string) ([]*replication.Partition, error) {
	topic, index, err := splitPartition(name)
	if err != nil {
		return nil, err
	}
	p, err := state.FindPartition(topic, max(index, 0))
	switch {
	case err != nil:
		return nil, err
	case index < 0:
		return slices.Clone(p.Topic.Partitions), nil
	}
	return []*replication.Partition{p}, nil
}
