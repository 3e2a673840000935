package simulation

import (
	"slices"
	"strconv"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// position is how far a member has got in a partition that it owns.
type position struct {
	offset, committed int64
	epoch             int32 // of the record before offset, or -1
}

// consume does some work on one of the member's partitions.
func (m *member) consume() {
	if len(m.owned) == 0 {
		return
	}
	tp := pick(m.world, m.owned...)
	if m.positions[tp] == nil {
		m.resumeAt(tp)
	}
	if at := m.positions[tp]; at != nil {
		m.fetch(tp, at)
		if at.offset != at.committed && m.chance(0.5) {
			m.commit(tp, at)
		}
	}
}

func (m *member) resumeAt(tp topicPartition) {
	key := commitKey{m.group, tp}
	acknowledged := m.check.commits[key]
	resp := askCoordinator[*kmsg.OffsetFetchResponse](m.client, groupKey, m.group, &kmsg.OffsetFetchRequest{
		Version: 7, Group: m.group, Topics: []kmsg.OffsetFetchRequestTopic{{Topic: tp.topic, Partitions: []int32{tp.index}}},
	})
	if resp == nil || m.coordinatorLost(resp.ErrorCode) || resp.Topics[0].Partitions[0].ErrorCode != 0 {
		return
	}
	got := resp.Topics[0].Partitions[0]
	serial, _ := strconv.Atoi(*got.Metadata) // 0 if there is no offset
	m.check.resumed(key, serial, acknowledged)
	m.positions[tp] = &position{offset: max(got.Offset, 0), committed: max(got.Offset, 0), epoch: got.LeaderEpoch}
}

// commit numbers the commits in their metadata, so that the checker can tell which one comes back.
func (m *member) commit(tp topicPartition, at *position) {
	m.check.lastCommit++
	serial := m.check.lastCommit
	resp := askCoordinator[*kmsg.OffsetCommitResponse](m.client, groupKey, m.group, &kmsg.OffsetCommitRequest{
		Version: 9, Group: m.group, MemberID: m.id, Generation: m.epoch,
		Topics: []kmsg.OffsetCommitRequestTopic{{Topic: tp.topic, Partitions: []kmsg.OffsetCommitRequestTopicPartition{
			{Partition: tp.index, Offset: at.offset, LeaderEpoch: at.epoch, Metadata: new(strconv.Itoa(serial))},
		}}},
	})
	if resp == nil {
		return
	}
	if code := resp.Topics[0].Partitions[0].ErrorCode; !m.coordinatorLost(code) && code == 0 {
		key := commitKey{m.group, tp}
		at.committed, m.check.commits[key] = at.offset, max(serial, m.check.commits[key])
	}
}

func (m *member) fetch(tp topicPartition, at *position) {
	from, h := m.leaderOf(tp), m.check.history(tp)
	asked := kmsg.NewFetchRequestTopicPartition()
	asked.Partition, asked.FetchOffset, asked.PartitionMaxBytes = tp.index, at.offset, pick[int32](m.world, 300, 1<<20, 1<<20)
	asked.CurrentLeaderEpoch, asked.LastFetchedEpoch = from.epoch, at.epoch
	req := kmsg.NewPtrFetchRequest()
	req.Version, req.MinBytes, req.MaxWaitMillis, req.IsolationLevel = 12, 1, pick[int32](m.world, 0, 200), m.isolation
	req.Topics = []kmsg.FetchRequestTopic{{Topic: tp.topic, Partitions: []kmsg.FetchRequestTopicPartition{asked}}}
	losses := h.losses
	resp := ask[*kmsg.FetchResponse](m.client, from.broker, req)
	if resp == nil {
		delete(m.leaders, tp)
		return
	}
	intact := m.check.intactSince(tp, losses)
	switch got := resp.Topics[0].Partitions[0]; {
	case got.ErrorCode == kerr.OffsetOutOfRange.Code || got.DivergingEpoch.EndOffset >= 0:
		h.diverged(m.name, at.offset)
		m.note("truncation detected")
		at.offset, at.epoch = max(min(at.offset, got.DivergingEpoch.EndOffset), 0), -1
	case got.ErrorCode != 0:
		delete(m.leaders, tp)
	default:
		m.read(h, at, &got, intact)
	}
}

// read goes through a reply as Kafka's consumer does. The checker can vouch for it if the partition is intact.
func (m *member) read(h *history, at *position, got *kmsg.FetchResponseTopicPartition, intact bool) {
	upcoming, aborting := got.AbortedTransactions, map[int64]bool{}
	for _, r := range decode(got.RecordBatches) {
		upcoming = slices.DeleteFunc(upcoming, func(t kmsg.FetchResponseTopicPartitionAbortedTransaction) bool {
			aborting[t.ProducerID] = aborting[t.ProducerID] || t.FirstOffset <= r.offset
			return t.FirstOffset <= r.offset
		})
		if r.marker == aborted {
			delete(aborting, r.producer)
		}
		if r.offset < at.offset {
			continue
		}
		skipped := r.transactional && aborting[r.producer]
		if intact {
			h.wasRead(r, *at, got.HighWatermark)
			if m.isolation == readCommitted && r.transactional {
				h.readCommitted = append(h.readCommitted, transactionalRead{r.offset, skipped})
			}
		}
		m.note("record read")
		if skipped {
			m.note("aborted record skipped")
		}
		at.offset, at.epoch = r.offset+1, r.leaderEpoch
	}
}
