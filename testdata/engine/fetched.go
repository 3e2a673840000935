package engine

import (
	"encoding/binary"
	"hash/crc32"
	"reflect"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// fetchedBatches decodes the records of a Fetch reply. Compressed bytes are not
// compared, because two correct compressors need not agree.
func fetchedBatches(data []byte, topic string) *value {
	batches := &value{kind: list}
	for len(data) > 0 {
		size := len(data) + 1
		if len(data) >= lengthEnd {
			size = lengthEnd + int(binary.BigEndian.Uint32(data[lengthEnd-4:]))
		}
		var b kmsg.RecordBatch
		if size > len(data) || b.ReadFrom(data[:size]) != nil {
			partial := &value{kind: object}
			partial.add("PartialBytes", number(len(data)), true)
			batches.items = append(batches.items, partial)
			break
		}
		batch := batchHeader(&b)
		batch.add("BadCRC", scalar("true"), uint32(b.CRC) != crc32.Checksum(data[crcEnd:size], castagnoli))
		batch.add("Records", fetchedRecords(&b, topic), true)
		batches.items = append(batches.items, batch)
		data = data[size:]
	}
	return batches
}

func (v *value) add(key string, item *value, show bool) {
	item.key, item.hidden = key, !show
	v.items = append(v.items, item)
}

func batchHeader(b *kmsg.RecordBatch) *value {
	v := &value{kind: object}
	v.add("FirstOffset", number(b.FirstOffset), true)
	v.add("LastOffsetDelta", number(b.LastOffsetDelta), b.LastOffsetDelta != b.NumRecords-1)
	v.add("PartitionLeaderEpoch", number(b.PartitionLeaderEpoch), b.PartitionLeaderEpoch != 0)
	v.add("Magic", number(b.Magic), b.Magic != 2)
	if codec := int(b.Attributes & codecBits); codec < len(codecs) {
		v.add("Codec", scalar(codecs[codec]), codec != 0)
	}
	v.add("LogAppendTime", scalar("true"), b.Attributes&logAppendTimeBit != 0)
	v.add("Transactional", scalar("true"), b.Attributes&transactionalBit != 0)
	v.add("Control", scalar("true"), b.Attributes&controlBit != 0)
	v.add("Attributes", number(b.Attributes), b.Attributes>>7 != 0)
	if b.Attributes&deleteHorizonBit != 0 {
		// The base timestamp is then a time that the cleaner chose.
		v.add("DeleteHorizon", scalar("true"), true)
	} else {
		// Kafka reads its clock twice for a marker, so whether the two times agree is chance.
		v.add("FirstTimestamp", number(b.FirstTimestamp), b.FirstTimestamp != b.MaxTimestamp && b.Attributes&controlBit == 0)
	}
	v.add("MaxTimestamp", number(b.MaxTimestamp), true)
	v.add("ProducerID", number(b.ProducerID), b.ProducerID != -1)
	v.add("ProducerEpoch", number(b.ProducerEpoch), b.ProducerEpoch != -1)
	v.add("FirstSequence", number(b.FirstSequence), b.FirstSequence != -1)
	return v
}

func fetchedRecords(b *kmsg.RecordBatch, topic string) *value {
	records := &value{kind: list}
	data, err := decompress(b.Attributes&codecBits, b.Records)
	for i := int32(0); err == nil && i < b.NumRecords; i++ {
		length, n := binary.Varint(data)
		var record kmsg.Record
		if n <= 0 || length < 0 || length > int64(len(data)-n) || record.ReadFrom(data[:n+int(length)]) != nil {
			return scalar("undecodable")
		}
		data = data[n+int(length):]
		records.items = append(records.items, fetchedRecord(b, &record, i, topic))
	}
	if err != nil || len(data) > 0 {
		return scalar("undecodable")
	}
	return records
}

func fetchedRecord(b *kmsg.RecordBatch, record *kmsg.Record, index int32, topic string) *value {
	key, val := stateRecord(topic, record)
	if b.Attributes&controlBit != 0 {
		key = decoded(record.Key, &kmsg.ControlRecordKey{})
		val = decoded(record.Value, &kmsg.EndTxnMarker{})
		if kind := key.field("Type"); kind != nil {
			kind.hidden = false
		}
		if epoch := val.field("CoordinatorEpoch"); epoch != nil {
			epoch.hidden = true // counts the elections of a shared cluster's whole life
		}
	}
	timestamp := b.FirstTimestamp + record.TimestampDelta64
	v := &value{kind: object}
	v.add("Offset", number(b.FirstOffset+int64(record.OffsetDelta)), record.OffsetDelta != index)
	v.add("Timestamp", number(timestamp), timestamp != b.MaxTimestamp && b.Attributes&controlBit == 0)
	v.add("Key", key, record.Key != nil)
	v.add("Value", val, true)
	v.add("Headers", tree(reflect.ValueOf(record.Headers)), len(record.Headers) > 0)
	return v
}
