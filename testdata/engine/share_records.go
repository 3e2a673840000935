package engine

import "github.com/twmb/franz-go/pkg/kbin"

const shareStateTopic = "__share_group_state"

type shareRecordType struct {
	topic string
	kind  int16
}

var (
	sharePartitionKeyFields = []recordField{{"Group", readKeyText}, {"TopicID", readUUID}, {"Partition", readInt32}}
	completeCountField      = recordField{"DeliveryCompleteCount", readInt32}
	readShareTopics         = readList(readFlexible(topicFields))
	readNamedTopics         = readList(readFlexible([]recordField{{"TopicID", readUUID}, {"TopicName", readText}, {"Partitions", readList(readInt32)}}))
	readStateBatches        = readList(readFlexible([]recordField{
		{"FirstOffset", readInt64}, {"LastOffset", readInt64}, {"DeliveryState", readInt8}, {"DeliveryCount", reads((*kbin.Reader).Int16)},
	}))
)

// shareRecords has the layouts of KIP-932's records.
var shareRecords = map[shareRecordType]struct {
	key   []recordField
	value reading
}{
	{offsetsTopic, 10}: {memberKeyFields, readFlexible([]recordField{
		{"RackID", readNullable}, {"ClientID", readText}, {"ClientHost", readText}, {"SubscribedTopicNames", readList(readText)},
	})},
	{offsetsTopic, 11}: {groupKeyFields, readFlexible([]recordField{{"Epoch", readInt32}, {"MetadataHash", readInt64}})},
	{offsetsTopic, 12}: {groupKeyFields, readFlexible([]recordField{{"AssignmentEpoch", readInt32}}, recordField{"AssignmentTimestamp", readInt64})},
	{offsetsTopic, 13}: {memberKeyFields, readFlexible([]recordField{{"Target", readShareTopics}})},
	{offsetsTopic, 14}: {memberKeyFields, readFlexible([]recordField{
		{"MemberEpoch", readInt32}, {"PreviousMemberEpoch", readInt32}, {"State", readInt8}, {"Assigned", readShareTopics},
	})},
	{offsetsTopic, 15}: {groupKeyFields, readFlexible([]recordField{
		{"Initializing", readNamedTopics}, {"Initialized", readNamedTopics},
		{"Deleting", readList(readFlexible([]recordField{{"TopicID", readUUID}, {"TopicName", readText}}))},
	})},
	{shareStateTopic, 0}: {sharePartitionKeyFields, readFlexible([]recordField{
		{"SnapshotEpoch", readInt32}, {"StateEpoch", readInt32}, {"LeaderEpoch", readInt32}, {"StartOffset", readInt64},
		{"CreateTimestamp", readInt64}, {"WriteTimestamp", readInt64}, {"StateBatches", readStateBatches},
	}, completeCountField)},
	{shareStateTopic, 1}: {sharePartitionKeyFields, readFlexible([]recordField{
		{"SnapshotEpoch", readInt32}, {"LeaderEpoch", readInt32}, {"StartOffset", readInt64}, {"StateBatches", readStateBatches},
	}, completeCountField)},
}
