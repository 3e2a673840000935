package engine

import (
	"reflect"
	"strconv"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// This file decodes the records of the coordinators' topics. It shares no code with
// kafsim's own encoder, so that a mistake there shows as a difference from Kafka.

// reading decodes one value of a record.
type reading func(*kbin.Reader) *value

type recordField struct {
	name string
	read reading
}

func reads[T any](get func(*kbin.Reader) T) reading {
	return func(r *kbin.Reader) *value { return tree(reflect.ValueOf(get(r))) }
}

var (
	readInt8     = reads((*kbin.Reader).Int8)
	readInt32    = reads((*kbin.Reader).Int32)
	readInt64    = reads((*kbin.Reader).Int64)
	readUUID     = reads(func(r *kbin.Reader) uuid { return r.Uuid() })
	readKeyText  = reads((*kbin.Reader).String)
	readText     = reads((*kbin.Reader).CompactString)
	readNullable = reads((*kbin.Reader).CompactNullableString)
	readBytes    = reads((*kbin.Reader).CompactBytes)
)

func readList(item reading) reading {
	return func(r *kbin.Reader) *value {
		items := &value{kind: list}
		for range r.CompactArrayLen() {
			items.items = append(items.items, item(r))
		}
		return items
	}
}

func readFields(fields ...recordField) reading {
	return func(r *kbin.Reader) *value {
		v := &value{kind: object}
		for _, f := range fields {
			v.add(f.name, f.read(r), true)
		}
		return v
	}
}

// readFlexible reads the fields and then the tagged ones, of which tagged names the first.
func readFlexible(fields []recordField, tagged ...recordField) reading {
	return func(r *kbin.Reader) *value {
		v := readFields(fields...)(r)
		tags := kmsg.ReadTags(r)
		tags.Each(func(tag uint32, data []byte) {
			if int(tag) < len(tagged) {
				v.add(tagged[tag].name, tagged[tag].read(&kbin.Reader{Src: data}), true)
			} else {
				v.add("Tag"+strconv.Itoa(int(tag)), bytesValue(data), true)
			}
		})
		return v
	}
}

var (
	groupKeyFields  = []recordField{{"Group", readKeyText}}
	memberKeyFields = []recordField{{"Group", readKeyText}, {"MemberID", readKeyText}}
	topicFields     = []recordField{{"TopicID", readUUID}, {"Partitions", readList(readInt32)}}
	readOwned       = readList(readFlexible(topicFields, recordField{"AssignmentEpochs", readList(readInt32)}))
)

func readClassicMember(r *kbin.Reader) *value {
	if present := r.Int8(); present == 0 {
		return &value{kind: null}
	}
	protocol := readFlexible([]recordField{{"Name", readText}, {"Metadata", readBytes}})
	return readFlexible([]recordField{{"SessionTimeoutMs", readInt32}, {"SupportedProtocols", readList(protocol)}})(r)
}

type recordLayout struct {
	key   []recordField
	value reading
}

// consumerRecords has the layouts of KIP-848's records, by record type.
var consumerRecords = map[int16]recordLayout{
	3: {groupKeyFields, readFlexible([]recordField{{"Epoch", readInt32}}, recordField{"MetadataHash", readInt64})},
	4: {groupKeyFields, readFlexible(nil)},
	5: {memberKeyFields, readFlexible([]recordField{
		{"InstanceID", readNullable}, {"RackID", readNullable}, {"ClientID", readText}, {"ClientHost", readText},
		{"SubscribedTopicNames", readList(readText)}, {"SubscribedTopicRegex", readNullable},
		{"RebalanceTimeoutMs", readInt32}, {"ServerAssignor", readNullable},
	}, recordField{"ClassicMemberMetadata", readClassicMember})},
	6: {groupKeyFields, readFlexible([]recordField{{"AssignmentEpoch", readInt32}}, recordField{"AssignmentTimestamp", readInt64})},
	7: {memberKeyFields, readFlexible([]recordField{{"Target", readList(readFlexible(topicFields))}})},
	8: {memberKeyFields, readFlexible([]recordField{
		{"MemberEpoch", readInt32}, {"PreviousMemberEpoch", readInt32}, {"State", readInt8}, {"Assigned", readOwned}, {"PendingRevocation", readOwned},
	})},
	16: {[]recordField{{"Group", readKeyText}, {"Regex", readKeyText}}, readFlexible([]recordField{
		{"Topics", readList(readText)}, {"MetadataVersion", readInt64}, {"Timestamp", readInt64},
	})},
}

// versioned returns the fields of data, which begins with a type or version, if read takes all of it, and else the bytes.
func versioned(data []byte, read reading) *value {
	r := &kbin.Reader{Src: data}
	version := r.Int16()
	v := read(r)
	if r.Complete() != nil || len(r.Src) > 0 {
		return bytesValue(data)
	}
	v.items = append([]*value{number(version).named("Version")}, v.items...)
	return v
}

// stateRecord decodes a record of an internal topic. Of any other it returns the bytes.
func stateRecord(topic string, record *kmsg.Record) (key, val *value) {
	kind := (&kbin.Reader{Src: record.Key}).Int16()
	layout, isConsumer := consumerRecords[kind]
	if streams, found := streamsRecords()[kind]; found {
		layout, isConsumer = streams, true
	}
	if share, isShare := shareRecords[shareRecordType{topic, kind}]; isShare {
		return versioned(record.Key, readFields(share.key...)), versioned(record.Value, share.value)
	}
	switch {
	case topic == transactionsTopic:
		return decoded(record.Key, &kmsg.TxnMetadataKey{}), decoded(record.Value, &kmsg.TxnMetadataValue{})
	case topic != offsetsTopic:
	case kind < 2:
		return decoded(record.Key, &kmsg.OffsetCommitKey{}), decoded(record.Value, &kmsg.OffsetCommitValue{})
	case kind == 2:
		return decoded(record.Key, &kmsg.GroupMetadataKey{}), decoded(record.Value, &kmsg.GroupMetadataValue{})
	case isConsumer:
		return versioned(record.Key, readFields(layout.key...)), versioned(record.Value, layout.value)
	}
	return bytesValue(record.Key), bytesValue(record.Value)
}
