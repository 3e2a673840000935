package txn

import (
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// This file has the format of Kafka's TransactionLog.

// loggedStates holds each state at the index by which a record names it.
var loggedStates = []State{empty, ongoing, prepareCommit, prepareAbort, completeCommit, completeAbort}

// implicitVersion is the transaction.version that brought the Implicit style.
const implicitVersion = 2

func encodeKey(id string) []byte {
	key := kmsg.TxnMetadataKey{TransactionalID: id}
	return key.AppendTo(nil)
}

func decodeKey(encoded []byte) (id string, ok bool) {
	var key kmsg.TxnMetadataKey
	err := key.ReadFrom(encoded)
	return key.TransactionalID, err == nil && key.Version == 0
}

// encode leaves out lastEpoch, as Kafka does, so a new coordinator fences a retry that the old one would have recognised.
func (m *metadata) encode(version int16) []byte {
	if m.state == dead {
		return nil
	}
	v := kmsg.NewTxnMetadataValue()
	v.Version, v.State, v.TimeoutMillis = version, kmsg.TransactionState(slices.Index(loggedStates, m.state)), int32(m.timeout.Milliseconds())
	v.ProducerID, v.ProducerEpoch, v.PreviousProducerID, v.NextProducerID = m.producer.ID, m.producer.Epoch, m.previousID, m.nextID
	v.LastUpdateTimestamp, v.StartTimestamp = m.updated.Wall(), m.startedMs()
	if m.style == Implicit {
		v.ClientTransactionVersion = implicitVersion
	}
	if m.state != empty {
		v.Topics = []kmsg.TxnMetadataValueTopic{}
	}
	for _, p := range m.partitions {
		if len(v.Topics) == 0 || v.Topics[len(v.Topics)-1].Topic != p.Topic {
			v.Topics = append(v.Topics, kmsg.TxnMetadataValueTopic{Topic: p.Topic})
		}
		last := &v.Topics[len(v.Topics)-1]
		last.Partitions = append(last.Partitions, p.Index)
	}
	return v.AppendTo(nil)
}

// decodeMetadata fails for a tombstone too.
func decodeMetadata(record Record) (metadata, bool) {
	v := kmsg.NewTxnMetadataValue()
	if v.ReadFrom(record.Value) != nil || v.State < 0 || int(v.State) >= len(loggedStates) {
		return metadata{}, false
	}
	at := func(wallMs int64) wire.Now {
		return wire.Now{Time: time.UnixMilli(wallMs).Add(record.Skew), Skew: record.Skew}
	}
	m := metadata{
		producer: Producer{v.ProducerID, v.ProducerEpoch}, previousID: v.PreviousProducerID, nextID: v.NextProducerID, lastEpoch: noEpoch,
		state: loggedStates[v.State], timeout: time.Duration(v.TimeoutMillis) * time.Millisecond, updated: at(v.LastUpdateTimestamp),
	}
	if v.ClientTransactionVersion >= implicitVersion {
		m.style = Implicit
	}
	if v.StartTimestamp >= 0 {
		m.started = at(v.StartTimestamp)
	}
	var partitions []Partition
	for _, t := range v.Topics {
		for _, index := range t.Partitions {
			partitions = append(partitions, Partition{t.Topic, index})
		}
	}
	m.partitions = sortedSet(partitions)
	return m, true
}
