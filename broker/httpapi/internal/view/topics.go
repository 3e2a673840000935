package view

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
)

const schemasTopic = "_schemas"

func isInternal(topic string) bool { return core.IsInternal(topic) || topic == schemasTopic }

func idOf(t *replication.Topic) string { return base64.RawURLEncoding.EncodeToString(t.ID[:]) }

// A ReplacedError says that the topic which the page shows is not the one that now has its name.
type ReplacedError struct {
	Topic     string
	Recreated bool
}

func (e *ReplacedError) Error() string {
	if e.Recreated {
		return fmt.Sprintf("topic %.255q has been deleted and created again", e.Topic)
	}
	return fmt.Sprintf("topic %.255q has been deleted", e.Topic)
}

// CheckTopic returns a *ReplacedError unless the topic has this id.
func (v *Views) CheckTopic(name, id string) error {
	return v.read(func(state *core.Core) error {
		if t := state.Cluster().Topic(name); t == nil || idOf(t) != id {
			return &ReplacedError{name, t != nil}
		}
		return nil
	})
}

// TopicRow sums a topic up.
type TopicRow struct {
	Name              string `json:"name"`
	ID                string `json:"id"`
	Internal          bool   `json:"internal"`
	Partitions        int    `json:"partitions"`
	ReplicationFactor int    `json:"replicationFactor"`
	CleanupPolicy     string `json:"cleanupPolicy"`
	// Offsets and SizeBytes are sums over the partitions that have a leader. Markers and
	// compacted records take offsets too.
	Offsets    int64 `json:"offsets"`
	SizeBytes  int64 `json:"sizeBytes"`
	Leaderless int   `json:"leaderless"`
	Unhealthy  int   `json:"unhealthy"`
}

// TopicsQuery chooses topics.
type TopicsQuery struct {
	ListQuery
	Internal  bool `query:"internal"`
	Unhealthy bool `query:"unhealthy"`
}

// TopicList is a page of topics, by name, with the internal ones last.
type TopicList struct {
	Span
	Topics []TopicRow `json:"topics"`
}

// Topics lists topics.
func (v *Views) Topics(q TopicsQuery) (TopicList, error) {
	list := TopicList{Topics: []TopicRow{}}
	err := v.read(func(state *core.Core) (err error) {
		var topics []*replication.Topic
		topics, list.Span, err = pageOf(q.ListQuery, q.choose(state))
		for _, t := range topics {
			list.Topics = append(list.Topics, topicRow(state, t))
		}
		return err
	})
	return list, err
}

func (q TopicsQuery) choose(state *core.Core) (chosen []*replication.Topic) {
	matches := q.matcher()
	var internal []*replication.Topic
	for _, t := range state.Cluster().Topics() {
		state.Spend(core.ItemCost)
		switch {
		case !matches(t.Name), q.Unhealthy && countUnhealthy(state, t) == 0:
		case !isInternal(t.Name):
			chosen = append(chosen, t)
		case q.Internal:
			internal = append(internal, t)
		}
	}
	return append(chosen, internal...)
}

func topicRow(state *core.Core, t *replication.Topic) TopicRow {
	row := TopicRow{
		Name: t.Name, ID: idOf(t), Internal: isInternal(t.Name), Partitions: len(t.Partitions),
		CleanupPolicy: strings.Join(t.Config.CleanupPolicy, ","), Unhealthy: countUnhealthy(state, t),
	}
	for _, p := range t.Partitions {
		state.Spend(core.ItemCost)
		row.ReplicationFactor = max(row.ReplicationFactor, len(p.Assignment)-len(p.Adding))
		if l := p.LeaderLog(); l != nil {
			row.Offsets += l.EndOffset() - l.StartOffset()
			row.SizeBytes += l.Size()
		} else {
			row.Leaderless++
		}
	}
	return row
}

// TopicQuery names a topic.
type TopicQuery struct {
	Topic string `query:"topic"`
}

// Topic is a topic with its settings.
type Topic struct {
	Topic    TopicRow  `json:"topic"`
	Settings []Setting `json:"settings"`
}

// Setting is a topic's setting as the first broker describes it.
type Setting struct {
	Name  string  `json:"name"`
	Value *string `json:"value"`
	// Default is what would apply without the topic's override.
	Default *string `json:"default"`
	Source  string  `json:"source"`
}

var sourceNames = [...]string{
	config.FromTopic: "topic", config.FromBroker: "broker", config.FromAllBrokers: "all-brokers",
	config.FromStart: "start", config.FromDefault: "default",
}

// Topic describes a topic.
func (v *Views) Topic(q TopicQuery) (topic Topic, err error) {
	err = v.read(func(state *core.Core) error {
		t, err := state.FindTopic(q.Topic)
		if err == nil {
			topic.Settings = settingsOf(state, t)
			topic.Topic = topicRow(state, t)
		}
		return err
	})
	return topic, err
}

func settingsOf(state *core.Core, t *replication.Topic) (list []Setting) {
	settings, id := state.Settings(), state.Cluster().Brokers()[0].ID
	defaults := map[string]*string{}
	for _, entry := range settings.DescribeTopic(id, nil) {
		defaults[entry.Name] = entry.Value
	}
	for _, entry := range settings.DescribeTopic(id, settings.TopicOverrides(t.Name)) {
		list = append(list, Setting{entry.Name, entry.Value, defaults[entry.Name], sourceNames[entry.Source()]})
	}
	return list
}
