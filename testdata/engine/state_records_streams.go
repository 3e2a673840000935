package engine

import "github.com/twmb/franz-go/pkg/kbin"

// streamsRecords has the layouts of KIP-1071's records, by record type.
func streamsRecords() map[int16]recordLayout {
	readInt16 := reads((*kbin.Reader).Int16)
	texts, indexes := readList(readText), readList(readInt16)
	pairs := readList(readFlexible([]recordField{{"Key", readText}, {"Value", readText}}))
	tasks := readList(readFlexible([]recordField{{"SubtopologyID", readText}, {"Partitions", readList(readInt32)}}, recordField{"AssignmentEpochs", readList(readInt32)}))
	topics := readList(readFlexible([]recordField{{"Topic", readText}, {"Partitions", readInt32}, {"ReplicationFactor", readInt16}, {"Configs", pairs}}))
	endpoint := func(r *kbin.Reader) *value {
		if present := r.Int8(); present == -1 {
			return &value{kind: null}
		}
		return readFlexible([]recordField{{"Host", readText}, {"Port", reads((*kbin.Reader).Uint16)}})(r)
	}
	subtopology := readFlexible([]recordField{
		{"SubtopologyID", readText}, {"SourceTopics", texts}, {"SourceTopicRegex", texts}, {"StateChangelogTopics", topics},
		{"RepartitionSinkTopics", texts}, {"RepartitionSourceTopics", topics},
		{"CopartitionGroups", readList(readFlexible([]recordField{{"SourceTopics", indexes}, {"SourceTopicRegex", indexes}, {"RepartitionSourceTopics", indexes}}))},
	})
	return map[int16]recordLayout{
		17: {groupKeyFields, readFlexible([]recordField{{"Epoch", readInt32}, {"MetadataHash", readInt64}},
			recordField{"ValidatedTopologyEpoch", readInt32}, recordField{"LastAssignmentConfigs", pairs})},
		19: {memberKeyFields, readFlexible([]recordField{
			{"InstanceID", readNullable}, {"RackID", readNullable}, {"ClientID", readText}, {"ClientHost", readText}, {"RebalanceTimeoutMs", readInt32},
			{"TopologyEpoch", readInt32}, {"ProcessID", readText}, {"UserEndpoint", endpoint}, {"ClientTags", pairs},
		})},
		20: consumerRecords[6],
		21: {memberKeyFields, readFlexible([]recordField{{"Active", tasks}, {"Standby", tasks}, {"Warmup", tasks}})},
		22: {memberKeyFields, readFlexible([]recordField{
			{"MemberEpoch", readInt32}, {"PreviousMemberEpoch", readInt32}, {"State", readInt8}, {"Active", tasks}, {"Standby", tasks}, {"Warmup", tasks},
			{"RevokingActive", tasks}, {"RevokingStandby", tasks}, {"RevokingWarmup", tasks},
		})},
		23: {groupKeyFields, readFlexible([]recordField{{"Epoch", readInt32}, {"Subtopologies", readList(subtopology)}})},
	}
}
