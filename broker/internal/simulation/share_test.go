package simulation

import (
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/sharestate"
	"github.com/kafsim/kafsim/log"
)

// A share group works through the safe topic while the world breaks. No record may be held by two members
// at once, none may come again once it is accepted or rejected, and each must end accepted, rejected or archived.

const (
	shareGroup     = "queue"
	shareLock      = 3 * time.Second
	deliveryLimit  = 3
	accept, reject = 1, 3
	release        = 2
)

type sharedRecord struct {
	topicPartition
	offset int64
}

// hold is a member's claim on a record, which lasts at least while all of it stands.
type hold struct {
	worker *shareWorker
	conn   *core.Conn
	term   leadership
	until  time.Time // on the cluster's clock
	serial int
}

type leadership struct {
	runner        *core.Runner
	broker, epoch int32
	// starts counts the loads that found no start offset. One follows when a coordinator initializes the partition again.
	starts int
}

// shareLedger is what the members know between them.
type shareLedger struct {
	*world
	serial int
	holds  map[sharedRecord]hold
	// confirmed has the serial of each accept or reject that the leader confirmed.
	confirmed map[sharedRecord]int
	// settled records may be complete: an accept or reject was sent, or the delivery limit was reached.
	settled map[sharedRecord]bool
	starts  map[topicPartition]int
	// The journal that is being read for archived records.
	watched   *core.Runner
	lastEvent uint64
}

type shareWorker struct {
	*client
	ledger                    *shareLedger
	memberEpoch, sessionEpoch int32
	assigned                  []int32
	tp                        topicPartition
	broker                    int32
}

func (l *shareLedger) state(tp topicPartition) (term leadership, now time.Time) {
	l.runner.Step(func(c *core.Core) {
		p := c.Cluster().Topic(tp.topic).Partition(tp.index)
		term, now = leadership{runner: l.runner, broker: p.Leader, epoch: p.LeaderEpoch}, c.Now().Time
	})
	l.readJournal()
	term.starts = l.starts[tp]
	return term, now
}

func (l *shareLedger) intact() bool { return l.seen["disk lost"] == 0 }

func (m *shareWorker) live() {
	for ; ; m.sleep(200 * time.Millisecond) {
		m.heartbeat()
		if len(m.assigned) > 0 && (m.sessionEpoch == 0 || m.chance(0.1)) {
			m.dropSession()
			m.tp = topicPartition{safeTopic, pick(m.world, m.assigned...)}
			m.broker = m.leaderOf(m.tp).broker
		}
		if m.broker > 0 {
			m.work()
		}
	}
}

func (m *shareWorker) heartbeat() {
	req := &kmsg.ShareGroupHeartbeatRequest{Version: 1, GroupID: shareGroup, MemberID: m.name, MemberEpoch: m.memberEpoch, SubscribedTopicNames: []string{safeTopic}}
	switch resp := askCoordinator[*kmsg.ShareGroupHeartbeatResponse](m.client, groupKey, shareGroup, req); {
	case resp == nil || m.coordinatorLost(resp.ErrorCode):
	case resp.ErrorCode != 0:
		m.memberEpoch = 0
	default:
		m.memberEpoch, m.assigned = resp.MemberEpoch, nil
		for _, t := range resp.Assignment.TopicPartitions {
			m.assigned = t.Partitions
		}
	}
}

func (m *shareWorker) dropSession() {
	m.disconnect(m.broker)
	m.sessionEpoch = 0
}

// exchange returns nil, and drops the session, unless all went well.
func (m *shareWorker) exchange(records int32, acks []kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch) *kmsg.ShareFetchResponseTopicPartition {
	resp := ask[*kmsg.ShareFetchResponse](m.client, m.broker, &kmsg.ShareFetchRequest{
		Version: 2, GroupID: new(shareGroup), MemberID: &m.name, ShareSessionEpoch: m.sessionEpoch, MinBytes: 1, MaxBytes: 1 << 20,
		MaxWaitMillis: pick[int32](m.world, 0, 200), MaxRecords: records, BatchSize: pick[int32](m.world, 2, 500), ShareAcquireMode: pick[int8](m.world, 0, 1),
		Topics: []kmsg.ShareFetchRequestTopic{{
			TopicID: m.topicIDs[safeTopic], Partitions: []kmsg.ShareFetchRequestTopicPartition{{Partition: m.tp.index, AcknowledgementBatches: acks}},
		}},
	})
	got := &kmsg.ShareFetchResponseTopicPartition{}
	if resp != nil && len(resp.Topics) > 0 {
		got = &resp.Topics[0].Partitions[0]
	}
	if resp == nil || resp.ErrorCode != 0 || got.ErrorCode != 0 {
		delete(m.leaders, m.tp)
		m.dropSession()
		return nil
	}
	m.sessionEpoch++
	return got
}

func (m *shareWorker) work() {
	l, asked := m.ledger, m.ledger.serial
	term, began := l.state(m.tp)
	got := m.exchange(pick[int32](m.world, 1, 5, 100), nil)
	if got == nil {
		return
	}
	var held []sharedRecord
	for _, acquired := range got.AcquiredRecords {
		for offset := acquired.FirstOffset; offset <= acquired.LastOffset; offset++ {
			r := sharedRecord{m.tp, offset}
			l.checkDelivery(m, r, asked)
			l.serial++
			l.holds[r], held = hold{m, m.conns[m.broker], term, began.Add(shareLock), l.serial}, append(held, r)
			l.settled[r] = l.settled[r] || acquired.DeliveryCount >= deliveryLimit
			m.note("share delivery")
			if acquired.DeliveryCount == deliveryLimit {
				m.note("share delivery at the limit")
			}
		}
	}
	if len(held) > 0 && (m.healed || m.chance(0.9)) {
		m.sleep(time.Second)
		m.acknowledge(held, began.Add(shareLock))
	}
}

// checkDelivery goes by what was known before the request was sent, since its reply may have been slow.
func (l *shareLedger) checkDelivery(m *shareWorker, r sharedRecord, asked int) {
	if serial, done := l.confirmed[r]; done && serial <= asked && l.intact() {
		violated("share group", "%s is given %s at %d, which was accepted or rejected", m.name, r.topicPartition, r.offset)
	}
	h, held := l.holds[r]
	if !held || h.serial > asked {
		return
	}
	if term, now := l.state(r.topicPartition); term == h.term && now.Before(h.until) && h.conn != nil && h.conn.Open() {
		violated("share group", "%s is given %s at %d, which %s holds", m.name, r.topicPartition, r.offset, h.worker.name)
	}
}

func (m *shareWorker) acknowledge(held []sharedRecord, lockedUntil time.Time) {
	l := m.ledger
	var acks []kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch
	var ended []sharedRecord
	for _, r := range held {
		outcome := pick[int8](m.world, accept, accept, reject, release)
		acks = append(acks, kmsg.ShareFetchRequestTopicPartitionAcknowledgementBatch{FirstOffset: r.offset, LastOffset: r.offset, AcknowledgeTypes: []int8{outcome}})
		if l.holds[r].worker == m {
			delete(l.holds, r)
		}
		if outcome != release {
			l.settled[r], ended = true, append(ended, r)
		}
	}
	switch got := m.exchange(0, acks); {
	case got == nil:
	case got.AcknowledgeErrorCode == kerr.InvalidRecordState.Code:
		m.note("share lock lost")
	case got.AcknowledgeErrorCode == 0:
		// A lock that ends at the delivery limit moves the start offset even if that is never stored, and an
		// acknowledgement below the start succeeds without a write (SharePartition.acknowledge).
		if _, now := l.state(m.tp); !now.Before(lockedUntil) {
			return
		}
		l.serial++
		for _, r := range ended {
			l.confirmed[r] = l.serial
		}
	}
}

var archivedOffsets = regexp.MustCompile(`offsets? (\d+)(?: to (\d+))?:`)

// readJournal settles the records that reached the limit in deliveries which no member saw.
func (l *shareLedger) readJournal() {
	events, _ := l.watched.Journal().After(l.lastEvent)
	for _, e := range events {
		l.lastEvent = e.Seq
		if e.Kind == "share-partition-started" {
			l.starts[topicPartition{e.Topic, *e.Partition}]++
		}
		if e.Kind != "records-archived" {
			continue
		}
		match := archivedOffsets.FindStringSubmatch(e.Message)
		first, _ := strconv.ParseInt(match[1], 10, 64)
		last, _ := strconv.ParseInt(match[2], 10, 64)
		for offset := first; offset <= max(first, last); offset++ {
			l.settled[sharedRecord{topicPartition{e.Topic, *e.Partition}, offset}] = true
		}
	}
	if l.watched != l.runner {
		l.watched, l.lastEvent = l.runner, 0
	}
}

// shareStateWatcher settles the records that were stored as archived at the limit. An event
// tells of that only once it is replicated, and so not if their leader or the process ends first.
type shareStateWatcher struct{ stateWatcher }

func (s shareStateWatcher) Load(int32, *log.Log) { s.w.note("coordinator load") }

func (s shareStateWatcher) Follow(partition int32, l *log.Log, from int64) {
	if from == l.EndOffset() {
		return
	}
	d := &s.w.describer
	shard := d.at(reflect.ValueOf(s.core), "shares.state.shards").MapIndex(reflect.ValueOf(partition))
	for key, entry := range d.at(shard, "entries").Seq2() {
		tp := topicPartition{safeTopic, int32(d.at(key, "Partition").Int())}
		for _, b := range *(*[]sharestate.Batch)(d.at(entry, "Batches").Addr().UnsafePointer()) {
			for offset := b.First; offset <= b.Last && b.State == sharestate.Archived && b.Deliveries >= deliveryLimit; offset++ {
				s.w.shares.settled[sharedRecord{tp, offset}] = true
			}
		}
	}
}

// unfinished names a record that is not yet complete, by the cluster's account or by the members'.
func (l *shareLedger) unfinished() (what string) {
	if !l.intact() {
		return ""
	}
	l.runner.Step(func(c *core.Core) {
		for _, tp := range safePartitions {
			p := c.Cluster().Topic(tp.topic).Partition(tp.index)
			if lag := c.ShareLag(shareGroup, p); lag > 0 {
				what = fmt.Sprintf("%s has a lag of %d", tp, lag)
				return
			}
			for offset := range p.LeaderLog().HighWatermark() {
				if !l.settled[sharedRecord{tp, offset}] {
					what = fmt.Sprintf("%s at %d was passed over", tp, offset)
					return
				}
			}
		}
	})
	return what
}

func (w *world) startShareGroup() {
	l := &shareLedger{world: w, holds: map[sharedRecord]hold{}, confirmed: map[sharedRecord]int{}, settled: map[sharedRecord]bool{}, starts: map[topicPartition]int{}, watched: w.runner}
	w.runner.Step(func(c *core.Core) {
		must(c.Settings().SetGroup(shareGroup, map[string]string{
			"share.auto.offset.reset": "earliest", "share.delivery.count.limit": strconv.Itoa(deliveryLimit),
			"share.record.lock.duration.ms": strconv.Itoa(int(shareLock.Milliseconds())),
		}))
	})
	for i := range pick(w, 2, 3, 5) {
		w.spawn("worker-"+strconv.Itoa(i), func(c *client) { (&shareWorker{client: c, ledger: l}).live() })
	}
	w.spawn("journal", func(c *client) {
		for ; ; c.pause() {
			l.readJournal()
		}
	})
	w.shares = l
}
