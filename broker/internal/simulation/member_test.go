package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	readCommitted    = 1
	sessionTimeout   = 6 * time.Second
	rebalanceTimeout = 4 * time.Second
)

var (
	groups = []string{"uncommitted", "committed", streamsGroup} // the second reads only what is committed
	topics = []string{riskyTopic, safeTopic}
)

// member is a consumer. It comes and goes, and may come back with the other protocol.
type member struct {
	*client
	group     string
	isolation int8

	id                  string
	epoch               int32 // or generation
	classic             bool
	migrationsAtJoin    int
	interruptionsAtJoin int
	interruptions       int // of checker.interrupted, those that it has rejoined after
	// answered says that the last KIP-848 heartbeat succeeded.
	answered bool
	// owned is what the member believes to be its own.
	owned     []topicPartition
	positions map[topicPartition]*position
	// process is set for a member of a streams group.
	process  string
	standbys []topicPartition
}

func (w *world) startGroups() {
	for _, group := range w.mix.groups {
		classic := 1.0
		if w.kafka43 {
			classic = pick(w, 0, 0.5, 1)
		}
		for i := range 2 + w.rand.IntN(2) {
			m := &member{group: group, isolation: int8(slices.Index(groups, group) % 2), positions: map[topicPartition]*position{}}
			if group == streamsGroup && w.kafka43 {
				m.process = pick(w, "east", "west", m.group+fmt.Sprint(i))
			}
			m.client = w.spawn(fmt.Sprint(group, i), func(*client) { m.live(classic) })
			w.members = append(w.members, m)
		}
	}
}

func (m *member) live(classicChance float64) {
	for life := 0; ; life++ {
		heartbeat, leave := m.classicHeartbeat, m.leaveClassic
		m.id, m.epoch, m.classic = "", 0, m.chance(classicChance)
		if !m.classic {
			m.id, heartbeat, leave = fmt.Sprint(m.name, "-", life), m.consumerHeartbeat, m.leaveConsumer
		}
		if m.process != "" {
			m.id, m.classic, heartbeat, leave = fmt.Sprint(m.name, "-", life), false, m.streamsHeartbeat, m.leaveStreams
		}
		for m.healed || !m.chance(0.02) {
			heartbeat()
			m.consume()
			m.sleep(400 * time.Millisecond)
			if !m.healed && m.chance(0.01) {
				m.sleep(2 * sessionTimeout) // stalls, and does not know that it is out
			}
		}
		m.own(nil)
		m.standbys = nil
		if m.chance(0.7) {
			leave()
		}
		m.disconnect(m.coordinator)
		m.sleep(3 * time.Second)
	}
}

func (m *member) own(assigned []topicPartition) {
	gains := slices.ContainsFunc(assigned, func(tp topicPartition) bool { return !slices.Contains(m.owned, tp) })
	m.owned = assigned
	maps.DeleteFunc(m.positions, func(tp topicPartition, _ *position) bool { return !slices.Contains(assigned, tp) })
	if gains {
		m.check.checkOwnership()
	}
}

// classicHeartbeat takes the next step of the eager protocol. Generation 0 means that the member must join.
func (m *member) classicHeartbeat() {
	// A downgrade is written, and the rebalance that follows is not. So on Kafka too, a new coordinator
	// has a stable group in which nobody owns the last KIP-848 member's partitions, until the leader rejoins.
	if n := m.check.interrupted[m.group]; m.healed && m.interruptions < n {
		m.own(nil)
		m.interruptions, m.epoch = n, 0
	}
	if m.epoch == 0 {
		m.join()
		return
	}
	req := &kmsg.HeartbeatRequest{Version: 4, Group: m.group, MemberID: m.id, Generation: m.epoch}
	if resp := askCoordinator[*kmsg.HeartbeatResponse](m.client, groupKey, m.group, req); resp != nil && !m.coordinatorLost(resp.ErrorCode) && resp.ErrorCode != 0 {
		m.own(nil)
		m.epoch = 0
	}
}

func (m *member) join() {
	subscription := kmsg.ConsumerMemberMetadata{Version: 3, Topics: topics, Generation: -1}
	resp := askCoordinator[*kmsg.JoinGroupResponse](m.client, groupKey, m.group, &kmsg.JoinGroupRequest{
		Version: 9, Group: m.group, MemberID: m.id, ProtocolType: "consumer",
		SessionTimeoutMillis: int32(sessionTimeout.Milliseconds()), RebalanceTimeoutMillis: int32(rebalanceTimeout.Milliseconds()),
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}},
	})
	switch {
	case resp == nil || m.coordinatorLost(resp.ErrorCode):
	case resp.ErrorCode == kerr.UnknownMemberID.Code:
		m.id = ""
	case resp.ErrorCode == kerr.MemberIDRequired.Code:
		m.id = resp.MemberID
	case resp.ErrorCode == 0:
		m.sync(resp)
	}
}

func (m *member) sync(joined *kmsg.JoinGroupResponse) {
	m.migrationsAtJoin, m.interruptionsAtJoin = m.check.migrations[m.group], m.check.interrupted[m.group]
	req := &kmsg.SyncGroupRequest{Version: 5, Group: m.group, MemberID: m.id, Generation: joined.Generation, ProtocolType: joined.ProtocolType, Protocol: joined.Protocol}
	shares := make([]kmsg.ConsumerMemberAssignment, len(joined.Members)) // only the leader is told the members
	for i := 0; i < len(partitions) && len(shares) > 0; i++ {
		share, tp := &shares[m.rand.IntN(len(shares))], partitions[i]
		if n := len(share.Topics); n == 0 || share.Topics[n-1].Topic != tp.topic {
			share.Topics = append(share.Topics, kmsg.ConsumerMemberAssignmentTopic{Topic: tp.topic})
		}
		last := &share.Topics[len(share.Topics)-1]
		last.Partitions = append(last.Partitions, tp.index)
	}
	for i, share := range shares {
		req.GroupAssignment = append(req.GroupAssignment, kmsg.SyncGroupRequestGroupAssignment{MemberID: joined.Members[i].MemberID, MemberAssignment: share.AppendTo(nil)})
	}
	resp := askCoordinator[*kmsg.SyncGroupResponse](m.client, groupKey, m.group, req)
	if resp == nil || m.coordinatorLost(resp.ErrorCode) || resp.ErrorCode != 0 {
		return
	}
	var share kmsg.ConsumerMemberAssignment
	if len(resp.MemberAssignment) > 0 {
		must(share.ReadFrom(resp.MemberAssignment))
	}
	var assigned []topicPartition
	for _, t := range share.Topics {
		for _, index := range t.Partitions {
			assigned = append(assigned, topicPartition{t.Topic, index})
		}
	}
	m.epoch = joined.Generation
	m.note("classic assignment")
	m.own(assigned)
}

func (m *member) leaveClassic() {
	req := &kmsg.LeaveGroupRequest{Version: 5, Group: m.group, Members: []kmsg.LeaveGroupRequestMember{{MemberID: m.id}}}
	askCoordinator[*kmsg.LeaveGroupResponse](m.client, groupKey, m.group, req)
}

// consumerHeartbeat is KIP-848's. As in the Java client it has every field only to join and after a failure,
// which matters: the coordinator compares a member with its records after any full heartbeat.
func (m *member) consumerHeartbeat() {
	if m.topicIDs[safeTopic] == [16]byte{} {
		m.refreshMetadata()
		return
	}
	req := &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: m.group, MemberID: m.id, MemberEpoch: m.epoch, SubscribedTopicNames: topics,
		RebalanceTimeoutMillis: int32(rebalanceTimeout.Milliseconds()), Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}
	if m.answered && m.epoch > 0 {
		req.SubscribedTopicNames, req.RebalanceTimeoutMillis = nil, -1
	}
	m.answered = false
	for _, topic := range topics {
		owned := kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: m.topicIDs[topic]}
		for _, tp := range m.owned {
			if tp.topic == topic {
				owned.Partitions = append(owned.Partitions, tp.index)
			}
		}
		if len(owned.Partitions) > 0 {
			req.Topics = append(req.Topics, owned)
		}
	}
	switch resp := askCoordinator[*kmsg.ConsumerGroupHeartbeatResponse](m.client, groupKey, m.group, req); {
	case resp == nil || m.coordinatorLost(resp.ErrorCode):
	case resp.ErrorCode != 0:
		m.own(nil)
		m.epoch = 0
	default:
		m.epoch, m.answered = resp.MemberEpoch, true
		if resp.Assignment != nil {
			m.note("consumer assignment")
			m.own(m.assigned(resp.Assignment))
		}
	}
}

func (m *member) assigned(a *kmsg.ConsumerGroupHeartbeatResponseAssignment) (assigned []topicPartition) {
	for _, t := range a.Topics {
		topic := riskyTopic
		if t.TopicID == m.topicIDs[safeTopic] {
			topic = safeTopic
		}
		for _, index := range t.Partitions {
			assigned = append(assigned, topicPartition{topic, index})
		}
	}
	return assigned
}

func (m *member) leaveConsumer() {
	req := &kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: m.group, MemberID: m.id, MemberEpoch: -1, RebalanceTimeoutMillis: -1}
	askCoordinator[*kmsg.ConsumerGroupHeartbeatResponse](m.client, groupKey, m.group, req)
}
