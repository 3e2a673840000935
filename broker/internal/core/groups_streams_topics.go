package core

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/streams"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// A broker creates a streams group's internal topics after a heartbeat, in the name of its sender. It does not wait for
// that. A failure shows in the status of the next heartbeats, and is tried again after two intervals (AutoTopicCreationManager).

const maxRefusalsKept = 1000

type brokerTopic struct {
	broker int32
	topic  string
}

type topicRefusal struct {
	reason string
	until  time.Time
}

// createInternalTopics returns what to add to the status that says they are missing.
func (s streamsGroups) createInternalTopics(call *Call, groupID string, missing []kmsg.TopicInfo) (detail string) {
	c := s.core
	var denied, failed []string
	if !c.mayUseCluster(call, kmsg.ACLOperationCreate) {
		for _, t := range missing {
			if c.authorizeTopic(call, kmsg.ACLOperationCreate, t.Topic) != nil {
				denied = append(denied, t.Topic)
			}
		}
	}
	if len(denied) > 0 {
		return "; this client may not create " + streams.SomeOf(denied)
	}
	var wanted []kmsg.TopicInfo
	for _, t := range missing {
		if refusal := s.refusedTopics[brokerTopic{call.conn.broker, t.Topic}]; refusal.until.After(c.now.Time) {
			failed = append(failed, fmt.Sprintf("%s (%s)", t.Topic, refusal.reason))
		} else if !c.autoCreating[t.Topic] {
			c.autoCreating[t.Topic] = true
			wanted = append(wanted, t)
		}
	}
	if len(wanted) > 0 {
		sender := &Call{conn: call.conn, header: call.header} // the heartbeat itself is not throttled
		c.inController(func() { s.createAll(sender, groupID, wanted) })
	}
	if len(failed) > 0 {
		return "; these could not be created: " + streams.SomeOf(failed)
	}
	return ""
}

func (s streamsGroups) createAll(sender *Call, groupID string, topics []kmsg.TopicInfo) {
	c := s.core
	records := 0
	for _, t := range topics {
		records += 1 + int(t.NumPartitions) + len(t.Configs)
	}
	for _, t := range topics {
		c.Spend(checkTopicCost)
		var err *wire.Error
		if records > maxMetadataRecords {
			err = errTooManyRecords()
		} else if c.cluster.Topic(t.Topic) == nil {
			err = c.createInternalTopic(sender, t)
		}
		delete(c.autoCreating, t.Topic)
		if err != nil {
			s.noteRefusal(sender.conn.broker, groupID, t.Topic, err)
		}
	}
}

func (c *Core) createInternalTopic(sender *Call, t kmsg.TopicInfo) *wire.Error {
	spec := config.TopicSpec{Name: t.Topic, Partitions: int(t.NumPartitions), Configs: map[string]string{}}
	if t.ReplicationFactor != -1 { // which is the default, as 0 is
		spec.Replicas = int(t.ReplicationFactor)
	}
	for _, setting := range t.Configs {
		spec.Configs[setting.Key] = setting.Value
	}
	err := c.recordMutations(sender, spec.Partitions, true)
	if err == nil {
		_, err = c.CreateTopic(spec, "streams-group")
	}
	return err
}

func (s streamsGroups) noteRefusal(broker int32, groupID, topic string, err *wire.Error) {
	c, key := s.core, brokerTopic{broker, topic}
	reason := fmt.Sprintf("%.256s", *cmp.Or(err.Message(), new(wire.ErrorName(err.Code()))))
	if s.refusedTopics[key].reason != reason {
		c.emit(journal.Event{
			Level: zapcore.WarnLevel, Kind: "topic-refused", Cause: "streams-group", Topic: topic, Group: groupID,
			Message: fmt.Sprintf("topic %s of streams group %q cannot be created: %s", topic, groupID, reason),
		})
	}
	if len(s.refusedTopics) >= maxRefusalsKept {
		oldest := slices.MinFunc(slices.Collect(maps.Keys(s.refusedTopics)), func(a, b brokerTopic) int {
			return cmp.Or(s.refusedTopics[a].until.Compare(s.refusedTopics[b].until), cmp.Compare(a.topic, b.topic), cmp.Compare(a.broker, b.broker))
		})
		delete(s.refusedTopics, oldest)
	}
	s.refusedTopics[key] = topicRefusal{reason, c.now.Add(2 * millis(c.settings.Group(groupID).StreamsHeartbeatIntervalMs))}
}
