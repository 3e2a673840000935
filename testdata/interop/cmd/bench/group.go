//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	groupMembers    = 1000
	groupTopics     = 10
	groupPartitions = 10_000
	// keepAlive stops early members from timing out where the joins take longer than a session.
	keepAlive = 20 * time.Second
)

// largeGroup has KIP-848 members join one by one, then heartbeat in turn with no
// pause until each owns its share. So it times the coordinator, and no interval.
func (b *bench) largeGroup(ctx context.Context, target string) error {
	c, err := b.launch(ctx, target, 1)
	if err != nil {
		return err
	}
	defer c.stop()
	g := &largeGroup{owners: map[groupPartition]*groupMember{}}
	for i := range groupTopics {
		g.topics = append(g.topics, fmt.Sprint(topic, i))
		if _, err := c.createTopic(ctx, g.topics[i], groupPartitions/groupTopics); err != nil {
			return err
		}
	}
	g.conn, err = dial(c.addrs[0])
	if err != nil {
		return err
	}
	defer g.conn.close()
	began := time.Now()
	cpu, err := c.spend(g.joinAndSettle)
	if err == nil {
		b.table.add("1,000 members join and settle, ms", target, milliseconds(time.Since(began)))
		b.table.add("1,000 members join and settle, CPU ms", target, cpu)
	}
	return err
}

type groupPartition struct {
	topic [16]byte
	index int32
}

type groupMember struct {
	id    string
	epoch int32
	owned []kmsg.ConsumerGroupHeartbeatRequestTopic
	count int
	spoke time.Time
}

type largeGroup struct {
	conn    *conn
	topics  []string
	members []*groupMember
	owners  map[groupPartition]*groupMember
}

func (g *largeGroup) joinAndSettle() error {
	for i := range groupMembers {
		m := &groupMember{id: fmt.Sprintf("member-%04d", i), owned: []kmsg.ConsumerGroupHeartbeatRequestTopic{}}
		g.members = append(g.members, m)
		due := time.Now().Add(-keepAlive)
		for _, m := range g.members { // the newcomer has never spoken
			if m.spoke.After(due) {
				continue
			}
			if err := g.heartbeat(m); err != nil {
				return err
			}
		}
	}
	for began := time.Now(); time.Since(began) < patience; {
		settled := true
		for _, m := range g.members {
			if err := g.heartbeat(m); err != nil {
				return err
			}
			settled = settled && m.count == groupPartitions/groupMembers && m.epoch == g.members[0].epoch
		}
		if settled {
			return nil
		}
	}
	return errors.New("the group does not settle")
}

// heartbeat reports what a member owns and takes any new assignment, which must overlap no other.
func (g *largeGroup) heartbeat(m *groupMember) error {
	req := &kmsg.ConsumerGroupHeartbeatRequest{Version: 1, Group: "large", MemberID: m.id, MemberEpoch: m.epoch, RebalanceTimeoutMillis: -1, Topics: m.owned}
	if m.epoch == 0 {
		req.RebalanceTimeoutMillis, req.SubscribedTopicNames = 300_000, g.topics
	}
	resp, err := ask[*kmsg.ConsumerGroupHeartbeatResponse](g.conn, req)
	if err := errors.Join(err, kerr.ErrorForCode(resp.ErrorCode)); err != nil {
		return fmt.Errorf("%s: %w", m.id, err)
	}
	m.epoch, m.spoke = resp.MemberEpoch, time.Now()
	if resp.Assignment == nil {
		return nil
	}
	for _, t := range m.owned {
		for _, index := range t.Partitions {
			delete(g.owners, groupPartition{t.TopicID, index})
		}
	}
	m.owned, m.count = m.owned[:0], 0
	for _, t := range resp.Assignment.Topics {
		m.owned = append(m.owned, kmsg.ConsumerGroupHeartbeatRequestTopic{TopicID: t.TopicID, Partitions: t.Partitions})
		for _, index := range t.Partitions {
			if other := g.owners[groupPartition{t.TopicID, index}]; other != nil {
				return fmt.Errorf("%s is given a partition that %s owns", m.id, other.id)
			}
			g.owners[groupPartition{t.TopicID, index}] = m
			m.count++
		}
	}
	return nil
}
