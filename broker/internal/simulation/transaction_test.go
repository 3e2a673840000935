package simulation

import (
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const transactionTimeout = 4 * time.Second

// transaction is what a producer wrote between a begin and an end, and what it knows of that end.
type transaction struct {
	id                      string
	batches                 []*pending
	commitAsked, commitSure bool
}

func (w *world) startTransactions() {
	// Two producers may share an id, and then fence each other.
	ids := pick(w, [2]string{"one", "two"}, [2]string{"one", "two"}, [2]string{"same", "same"})
	for i, name := range []string{"transactional0", "transactional1"} {
		p := &producer{acks: acksAll, version: 11, transactionID: &ids[i]}
		w.spawnProducer(name, p, p.writeTransactions)
		// Before KIP-890, a late request can end up in the next transaction, on Kafka too.
		if w.kafka43 && w.chance(0.6) {
			p.version, p.straggles = 12, true
		}
	}
	w.spawn("operator", abortHanging)
}

// abortHanging cleans up as kafka-transactions.sh would, but only where Kafka too skips a marker, or has lost the transaction.
func abortHanging(c *client) {
	for c.writing > 0 {
		c.sleep(time.Second)
	}
	c.asleepUntil = c.now.Add(2 * transactionTimeout) // the coordinator ends all that it still knows
	c.pause()
	for ; ; c.sleep(time.Second) {
		for _, tp := range safePartitions {
			if len(c.check.history(tp).unmarked) > 0 || c.check.transactionsLost {
				c.abortOpen(tp)
			}
		}
	}
}

func (c *client) abortOpen(tp topicPartition) {
	c.refreshMetadata()
	leader := c.leaders[tp].broker
	resp := ask[*kmsg.DescribeProducersResponse](c, leader, &kmsg.DescribeProducersRequest{
		Topics: []kmsg.DescribeProducersRequestTopic{{Topic: tp.topic, Partitions: []int32{tp.index}}},
	})
	if resp == nil {
		return
	}
	for _, p := range resp.Topics[0].Partitions[0].ActiveProducers {
		if p.CurrentTxnStartOffset >= 0 {
			c.note("hanging transaction aborted")
			ask[*kmsg.WriteTxnMarkersResponse](c, leader, &kmsg.WriteTxnMarkersRequest{Version: 1, Markers: []kmsg.WriteTxnMarkersRequestMarker{{
				ProducerID: p.ProducerID, ProducerEpoch: int16(p.ProducerEpoch), CoordinatorEpoch: p.CoordinatorEpoch,
				Topics: []kmsg.WriteTxnMarkersRequestMarkerTopic{{Topic: tp.topic, Partitions: []int32{tp.index}}},
			}}})
		}
	}
}

func (p *producer) kip890() bool { return p.version >= 12 }

func (p *producer) writeTransactions() {
	for ; !p.healed; p.sleep(4 * time.Second) {
		for p.initialize(); !p.healed && p.transact(); {
			p.sleep(500 * time.Millisecond)
		}
	}
}

// transact reports whether the producer can go on without a new epoch from InitProducerId.
func (p *producer) transact() bool {
	t := &transaction{id: *p.transactionID}
	p.check.transactions = append(p.check.transactions, t)
	for range 1 + p.rand.IntN(3) {
		b := p.build(pick(p.world, safePartitions...))
		t.batches = append(t.batches, b)
		if !p.kip890() && !p.persist(func() int16 { return p.addPartition(b.topicPartition) }) {
			return false
		}
		if !p.persist(func() int16 { return p.send(b) }) || p.chance(0.03) {
			return false // or crashes
		}
	}
	t.commitAsked = p.chance(0.7)
	ended := p.persist(func() int16 { return p.end(t.commitAsked) })
	t.commitSure = t.commitAsked && ended
	return ended
}

// persist repeats a request for a while, as long as its error allows, and reports whether it succeeded.
func (p *producer) persist(attempt func() int16) bool {
	for range 10 {
		code := attempt()
		if code == 0 || (!p.coordinatorLost(code) && !retriable(code) && code != kerr.ConcurrentTransactions.Code) {
			return code == 0
		}
		p.pause()
	}
	return false
}

func (p *producer) addPartition(tp topicPartition) int16 {
	resp := askCoordinator[*kmsg.AddPartitionsToTxnResponse](p.client, transactionKey, *p.transactionID, &kmsg.AddPartitionsToTxnRequest{
		Version: 3, TransactionalID: *p.transactionID, ProducerID: p.id, ProducerEpoch: p.epoch,
		Topics: []kmsg.AddPartitionsToTxnRequestTopic{{Topic: tp.topic, Partitions: []int32{tp.index}}},
	})
	if resp == nil {
		return noAnswer
	}
	return resp.Topics[0].Partitions[0].ErrorCode
}

func (p *producer) end(commit bool) int16 {
	req := &kmsg.EndTxnRequest{Version: 3, TransactionalID: *p.transactionID, ProducerID: p.id, ProducerEpoch: p.epoch, Commit: commit}
	if p.kip890() {
		req.Version = 5
	}
	resp := askCoordinator[*kmsg.EndTxnResponse](p.client, transactionKey, *p.transactionID, req)
	if resp == nil {
		return noAnswer
	}
	if resp.ErrorCode == 0 && p.kip890() {
		p.id, p.epoch, p.sequences = resp.ProducerID, resp.ProducerEpoch, map[topicPartition]int32{}
	}
	return resp.ErrorCode
}
