package simulation

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	acksLeader, acksAll = 1, -1
	transactionalBit    = 0x10
	controlBit          = 0x20
)

// noAnswer stands for the error code of a request that got no reply.
var noAnswer = kerr.NetworkException.Code

// producer numbers its records from 1. The number is the value, and its name is the key.
type producer struct {
	*client
	acks    int16
	version int16
	written uint64

	id            int64 // -1 without idempotence
	epoch         int16
	sequences     map[topicPartition]int32
	transactionID *string
}

// pending is a batch that has been built, and is sent as it is until it is settled.
type pending struct {
	topicPartition
	writer      string
	first, last uint64
	encoded     []byte
	attempts    int
}

func (w *world) spawnProducer(name string, p *producer, life func()) {
	w.writing++
	p.client = w.spawn(name, func(*client) {
		life()
		w.writing--
	})
}

func (w *world) startPlainProducers() {
	for i, acks := range []int16{acksLeader, acksAll} {
		p := &producer{acks: acks, version: 11, id: -1, epoch: -1}
		w.spawnProducer(fmt.Sprint("plain", i), p, p.writePlainly)
		p.straggles = true
	}
}

func (w *world) startIdempotentProducers() {
	for _, inFlight := range []int{1, 3} {
		p := &producer{acks: acksAll, version: 11}
		w.spawnProducer(fmt.Sprint("idempotent", inFlight), p, func() { p.writeIdempotently(inFlight) })
		p.straggles = true
	}
}

func (p *producer) writePlainly() {
	for ; !p.healed; p.sleep(time.Second) {
		for b := p.build(pick(p.world, partitions...)); p.send(b) != 0 && b.attempts < 4; {
			p.pause()
		}
	}
}

func (p *producer) writeIdempotently(inFlight int) {
	for !p.healed {
		p.initialize()
		losses := p.check.lossesAnywhere()
		for !p.healed && p.sendWindow(pick(p.world, partitions...), inFlight) {
			p.sleep(500 * time.Millisecond)
		}
		// A restarted broker knows only the last batch for a retry, so a wider window can fail.
		if !p.healed && inFlight == 1 && losses == p.check.lossesAnywhere() {
			violated("idempotence", "%s is told that its sequence has a gap, but nothing was lost", p.name)
		}
	}
}

// sendWindow sends several batches before it heeds their answers, and retries from the
// first that failed. It reports whether the producer can go on with its sequence.
func (p *producer) sendWindow(tp topicPartition, inFlight int) bool {
	var window []*pending
	for range 1 + p.rand.IntN(inFlight) {
		window = append(window, p.build(tp))
	}
	for ; len(window) > 0; p.pause() {
		for _, b := range window {
			switch code := p.send(b); {
			case b != window[0]:
			case code == 0:
				window = window[1:]
			case !retriable(code):
				return false
			}
		}
	}
	return true
}

func retriable(code int16) bool { return kerr.TypedErrorForCode(code).Retriable }

// initialize gets a producer id, or for a transactional producer a new epoch.
func (p *producer) initialize() {
	req := &kmsg.InitProducerIDRequest{Version: 4, TransactionalID: p.transactionID, TransactionTimeoutMillis: int32(transactionTimeout.Milliseconds()), ProducerID: -1, ProducerEpoch: -1}
	for ; ; p.pause() {
		var resp *kmsg.InitProducerIDResponse
		if p.transactionID == nil {
			resp = ask[*kmsg.InitProducerIDResponse](p.client, p.anyBroker(), req)
		} else {
			resp = askCoordinator[*kmsg.InitProducerIDResponse](p.client, transactionKey, *p.transactionID, req)
		}
		if resp != nil && !p.coordinatorLost(resp.ErrorCode) && resp.ErrorCode == 0 {
			p.id, p.epoch, p.sequences = resp.ProducerID, resp.ProducerEpoch, map[topicPartition]int32{}
			return
		}
	}
}

func (p *producer) build(tp topicPartition) *pending {
	b := &pending{topicPartition: tp, writer: p.name, first: p.written + 1}
	batch := kmsg.RecordBatch{
		Magic: 2, FirstTimestamp: p.now.UnixMilli(), MaxTimestamp: p.now.UnixMilli(),
		ProducerID: p.id, ProducerEpoch: p.epoch, FirstSequence: -1, NumRecords: 1 + p.rand.Int32N(3),
	}
	for i := range batch.NumRecords {
		p.written++
		r := kmsg.Record{OffsetDelta: i, Key: []byte(p.name), Value: binary.BigEndian.AppendUint64(nil, p.written)}
		r.Length = int32(len(r.AppendTo(nil)) - 1)
		batch.Records, batch.LastOffsetDelta = r.AppendTo(batch.Records), i
	}
	if p.id >= 0 {
		batch.FirstSequence = p.sequences[tp]
		p.sequences[tp] += batch.NumRecords
	}
	if p.transactionID != nil {
		batch.Attributes = transactionalBit
	}
	const lengthEnd, crcEnd = 12, 21
	raw := batch.AppendTo(nil)
	batch.Length, batch.CRC = int32(len(raw)-lengthEnd), int32(crc32.Checksum(raw[crcEnd:], castagnoli))
	b.last, b.encoded = p.written, batch.AppendTo(nil)
	return b
}

// send makes one attempt, and returns its error code.
func (p *producer) send(b *pending) int16 {
	b.attempts++
	to := p.leaderOf(b.topicPartition).broker
	h := p.check.history(b.topicPartition)
	losses, committed := h.losses, len(h.committed)
	resp := ask[*kmsg.ProduceResponse](p.client, to, &kmsg.ProduceRequest{
		Version: p.version, TransactionID: p.transactionID, Acks: p.acks, TimeoutMillis: 1500,
		Topics: []kmsg.ProduceRequestTopic{{Topic: b.topic, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: b.index, Records: b.encoded}}}},
	})
	result := kmsg.ProduceResponseTopicPartition{ErrorCode: noAnswer}
	if resp != nil {
		result = resp.Topics[0].Partitions[0]
	}
	if result.ErrorCode != 0 {
		delete(p.leaders, b.topicPartition)
	} else if p.acks == acksAll && p.check.intactSince(b.topicPartition, losses) {
		h.acknowledged(b, result.BaseOffset)
		p.note("write acknowledged")
		if result.BaseOffset < int64(committed) {
			p.note("retry recognized")
		}
	}
	if result.ErrorCode == 0 && p.acks == acksLeader {
		p.check.acks = append(p.check.acks, ack{b.topicPartition, result.BaseOffset + int64(b.last-b.first), p.leaders[b.topicPartition].epoch, b.writer, b.last, p.now})
	}
	return result.ErrorCode
}
