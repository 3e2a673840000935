package broker

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// Topic describes a topic.
type Topic struct {
	Name     string `json:"name"`
	ID       string `json:"id"`
	Internal bool   `json:"internal"`
	// Configs holds the settings that the topic overrides.
	Configs    map[string]string `json:"configs"`
	Partitions []Partition       `json:"partitions"`
}

// Partition describes a partition. Its offsets are the leader's, and -1 when it has none.
type Partition struct {
	Partition int32 `json:"partition"`
	// Leader is a broker's id, or -1.
	Leader      int32   `json:"leader"`
	LeaderEpoch int32   `json:"leaderEpoch"`
	ISR         []int32 `json:"isr"`
	// ELR lists the eligible leader replicas: out of the ISR, yet holding all committed records.
	ELR []int32 `json:"elr"`
	// MinISR is min.insync.replicas, capped at the number of replicas.
	MinISR           int       `json:"minIsr"`
	LogStartOffset   int64     `json:"logStartOffset"`
	LastStableOffset int64     `json:"lastStableOffset"`
	HighWatermark    int64     `json:"highWatermark"`
	LogEndOffset     int64     `json:"logEndOffset"`
	Replicas         []Replica `json:"replicas"`
}

// Replica describes one broker's copy of a partition.
type Replica struct {
	Broker         int32 `json:"broker"`
	LogStartOffset int64 `json:"logStartOffset"`
	HighWatermark  int64 `json:"highWatermark"`
	LogEndOffset   int64 `json:"logEndOffset"`
	SizeBytes      int64 `json:"sizeBytes"`
}

// Topics describes all topics, internal ones too, in order of name.
func (c *Cluster) Topics() []Topic {
	topics := []Topic{}
	c.runner.Run(func(state *core.Core) {
		for _, t := range state.Cluster().Topics() {
			topics = append(topics, describeTopic(state, t))
		}
	})
	return topics
}

// Topic describes one topic.
func (c *Cluster) Topic(name string) (topic Topic, err error) {
	err = c.run(func(state *core.Core) error {
		t, err := state.FindTopic(name)
		if err == nil {
			topic = describeTopic(state, t)
		}
		return err
	})
	return topic, err
}

// CreateTopic creates a topic and describes it.
func (c *Cluster) CreateTopic(spec config.TopicSpec) (topic Topic, err error) {
	file, err := readSeed(spec.SeedFile)
	if err != nil {
		return topic, err
	}
	err = c.control(func(state *core.Core) error {
		seeds, err := withSchemas(config.Options{}, []seed{{spec, file}}, state)
		if err == nil {
			err = prepareSeed(state, spec, seeds[len(seeds)-1].file, false).create(state, "requested")
		}
		if err == nil {
			topic = describeTopic(state, state.Cluster().Topic(spec.Name))
		}
		return err
	})
	return topic, err
}

// DeleteTopic deletes a topic, with its records and the offsets committed for it.
func (c *Cluster) DeleteTopic(name string) error {
	defer c.runner.Run((*core.Core).WaitForMemory)
	return c.control(func(state *core.Core) error { return state.DeleteTopic(name) })
}

// AlterOptions is a change to a topic. A zero field changes nothing.
type AlterOptions struct {
	// Partitions is the number to grow to.
	Partitions int `json:"partitions,omitempty"`
	// Configs holds settings to override, by Kafka's names. The other overrides stay.
	Configs map[string]string `json:"configs,omitempty"`
	// DeleteConfigs names settings that go back to the broker's values.
	DeleteConfigs []string `json:"deleteConfigs,omitempty"`
}

// AlterTopic makes all of a change or none, and describes the topic.
func (c *Cluster) AlterTopic(name string, opts AlterOptions) (Topic, error) {
	return c.changeTopic(name, func(state *core.Core, t *replication.Topic) error {
		overrides := map[string]string{}
		maps.Copy(overrides, state.Settings().TopicOverrides(name))
		maps.Copy(overrides, opts.Configs)
		for _, setting := range opts.DeleteConfigs {
			if _, set := opts.Configs[setting]; set {
				return fmt.Errorf("%q cannot be both set and deleted", setting)
			}
			_, overridden := overrides[setting]
			if err := checkTopicSetting(state.Settings(), setting); err != nil && !overridden {
				return err
			}
			delete(overrides, setting)
		}
		return state.AlterTopic(t, cmp.Or(opts.Partitions, len(t.Partitions)), overrides)
	})
}

func checkTopicSetting(settings *config.Store, name string) error {
	var names []string
	for _, entry := range settings.DescribeNewTopic(nil) {
		names = append(names, entry.Name)
	}
	if !slices.Contains(names, name) {
		return fmt.Errorf("a topic has no setting %q; the nearest is %s", name, config.Nearest(name, names))
	}
	return nil
}

// TruncateTopic deletes a topic's records up to the high watermarks, also if it is compacted, and
// describes it. Its id, its settings and groups' offsets stay, and new records go on from the same offsets.
func (c *Cluster) TruncateTopic(name string) (Topic, error) {
	defer c.runner.Run((*core.Core).WaitForMemory)
	return c.changeTopic(name, (*core.Core).TruncateTopic)
}

func (c *Cluster) changeTopic(name string, change func(*core.Core, *replication.Topic) error) (topic Topic, err error) {
	err = c.control(func(state *core.Core) error {
		t, err := state.FindTopic(name)
		if err == nil {
			err = change(state, t)
		}
		if err == nil {
			topic = describeTopic(state, t)
		}
		return err
	})
	return topic, err
}

// MoveLeader makes a broker in a partition's ISR its leader.
func (c *Cluster) MoveLeader(topic string, partition, broker int32) error {
	return c.changePartition(topic, partition, func(p *replication.Partition, now wire.Now) *wire.Error { return p.MoveLeader(broker, now) })
}

// ElectOptions chooses the kind of an election.
type ElectOptions struct {
	// Unclean gives a leaderless partition to any live replica, which can lose
	// committed records. Otherwise the preferred replica is elected.
	Unclean bool `json:"unclean,omitempty"`
}

// ElectLeader holds an election, as Kafka's ElectLeaders does.
func (c *Cluster) ElectLeader(topic string, partition int32, opts ElectOptions) error {
	if opts.Unclean {
		return c.changePartition(topic, partition, (*replication.Partition).ElectUnclean)
	}
	return c.changePartition(topic, partition, (*replication.Partition).ElectPreferred)
}

// Reassign moves a partition to other brokers, the preferred leader first. The
// old replicas go once the new ones are in sync.
func (c *Cluster) Reassign(topic string, partition int32, replicas []int32) error {
	return c.changePartition(topic, partition, func(p *replication.Partition, now wire.Now) *wire.Error { return p.Reassign(replicas, true, now) })
}

func (c *Cluster) changePartition(topic string, index int32, change func(*replication.Partition, wire.Now) *wire.Error) error {
	return c.control(func(state *core.Core) error {
		p, err := state.FindPartition(topic, index)
		if err != nil {
			return err
		}
		return plainError(change(p, state.Now()))
	})
}

// plainError turns a Kafka error into the sentence that explains it.
func plainError(err *wire.Error) error {
	if err == nil {
		return nil
	}
	if message := err.Message(); message != nil {
		return errors.New(*message)
	}
	return errors.New(err.Error())
}

func describeTopic(state *core.Core, t *replication.Topic) Topic {
	topic := Topic{
		Name: t.Name, ID: base64.RawURLEncoding.EncodeToString(t.ID[:]), Internal: core.IsInternal(t.Name),
		Configs: state.Settings().TopicOverrides(t.Name),
	}
	partitions := t.Partitions
	topic.Partitions = core.Allocate[Partition](state, len(partitions))
	state.Spend(4 * core.ItemCost)
	for i, p := range partitions {
		topic.Partitions[i] = describePartition(p)
		state.Spend(4 * core.ItemCost)
	}
	return topic
}

func describePartition(p *replication.Partition) Partition {
	out := Partition{
		Partition: p.Index, Leader: p.Leader, LeaderEpoch: p.LeaderEpoch, MinISR: p.MinISR(),
		ISR: append([]int32{}, p.ISR...), ELR: append([]int32{}, p.ELR...),
		LogStartOffset: -1, LastStableOffset: -1, HighWatermark: -1, LogEndOffset: -1,
	}
	if l := p.LeaderLog(); l != nil {
		out.LogStartOffset = l.StartOffset()
		out.LastStableOffset = l.LastStableOffset()
		out.HighWatermark = l.HighWatermark()
		out.LogEndOffset = l.EndOffset()
	}
	out.Replicas = make([]Replica, 0, len(p.Replicas()))
	for _, r := range p.Replicas() {
		out.Replicas = append(out.Replicas, Replica{
			Broker: r.Broker.ID, LogStartOffset: r.Log.StartOffset(), HighWatermark: r.Log.HighWatermark(),
			LogEndOffset: r.Log.EndOffset(), SizeBytes: r.Log.Size(),
		})
	}
	return out
}
