package engine

import (
	"reflect"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// kafkaVersions holds the versions that a Kafka 4.3 broker serves, where they
// are not just 0. The scenario protocol/api-versions records the same list.
var kafkaVersions = map[int16][2]int16{
	0: {3, 13}, 1: {4, 18}, 2: {1, 11}, 3: {0, 13}, 8: {2, 10}, 9: {1, 10}, 10: {0, 6}, 11: {0, 9},
	12: {0, 4}, 13: {0, 5}, 14: {0, 5}, 15: {0, 6}, 16: {0, 5}, 17: {0, 1}, 18: {0, 4}, 19: {2, 7},
	20: {1, 6}, 21: {0, 2}, 22: {0, 5}, 23: {2, 4}, 24: {0, 5}, 25: {0, 4}, 26: {0, 5}, 27: {1, 2},
	28: {0, 5}, 29: {1, 3}, 30: {1, 3}, 31: {1, 3}, 32: {1, 4}, 33: {0, 2}, 34: {1, 2}, 35: {1, 5},
	36: {0, 2}, 37: {0, 3}, 38: {1, 3}, 39: {1, 2}, 40: {1, 2}, 41: {1, 3}, 42: {0, 2}, 43: {0, 2},
	44: {0, 1}, 45: {0, 1}, 48: {0, 1}, 49: {0, 1}, 55: {0, 2}, 57: {0, 2}, 60: {0, 2}, 66: {0, 2},
	68: {0, 1}, 69: {0, 1}, 74: {0, 1}, 76: {1, 1}, 77: {1, 1}, 78: {1, 2}, 79: {1, 2}, 80: {0, 1},
	85: {0, 1}, 87: {0, 1}, 90: {0, 1},
}

// Versions returns the range of an API that Kafka serves.
func Versions(key int16) (oldest, newest int16) { return kafkaVersions[key][0], kafkaVersions[key][1] }

// newestIn39 holds the newest versions of a Kafka 3.9 broker, where they differ.
// The scenario kafka39/api-versions records the same list.
var newestIn39 = map[int16]int16{
	0: 11, 1: 17, 2: 9, 3: 12, 8: 9, 9: 9, 15: 5, 26: 4, 27: 1, 28: 4, 35: 4, 45: 0, 57: 1, 60: 1, 66: 1, 68: 0, 69: 0, 74: 0,
}

// versions returns the range of an API in the scenario's release, less the old message formats.
func (r *run) versions(key int16) (oldest, newest int16) {
	oldest, newest = Versions(key)
	if !strings.HasPrefix(r.shape.Release, "3.9") {
		return oldest, newest
	}
	if key > kmsg.Fetch.Int16() {
		oldest = 0
	}
	if version, differs := newestIn39[key]; differs {
		newest = version
	}
	return oldest, newest
}

func apiNamed(name string) int16 {
	for key := range int16(kmsg.MaxKey + 1) {
		if strings.EqualFold(kmsg.NameForKey(key), name) {
			return key
		}
	}
	fail("unknown API %q", name)
	return 0
}

// applyPresets gives the fields that nearly every request needs a workable value.
func applyPresets(message any) {
	switch m := message.(type) {
	case *kmsg.ProduceRequest:
		m.Acks = -1
	case *kmsg.FetchRequestTopicPartition:
		m.PartitionMaxBytes = 1 << 20
	case *kmsg.ShareFetchRequest:
		m.MaxWaitMillis, m.MinBytes, m.MaxRecords, m.BatchSize = 20_000, 1, 500, 500
	case *kmsg.ListOffsetsRequestTopicPartition:
		m.Timestamp = -1
	case *kmsg.OffsetForLeaderEpochRequest:
		m.ReplicaID = -1
	case *kmsg.ApiVersionsRequest:
		m.ClientSoftwareName, m.ClientSoftwareVersion = "scenario", "1"
	case *kmsg.JoinGroupRequest:
		m.SessionTimeoutMillis, m.RebalanceTimeoutMillis, m.ProtocolType = 30_000, 30_000, "consumer"
	case *kmsg.InitProducerIDRequest:
		m.TransactionTimeoutMillis = 60_000
	case *kmsg.CreateTopicsRequestTopic:
		m.NumPartitions, m.ReplicationFactor = -1, -1
	}
}

// bridge copies the fields of an API's early versions into the lists that
// replaced them, unless the step set those, so that one step fits every version.
func (r *run) bridge(request kmsg.Request) {
	switch m := request.(type) {
	case *kmsg.FetchRequest, *kmsg.ListOffsetsRequest, *kmsg.OffsetForLeaderEpochRequest, *kmsg.ShareFetchRequest, *kmsg.ShareAcknowledgeRequest:
		topics := reflect.ValueOf(m).Elem().FieldByName("Topics")
		for i := range topics.Len() {
			if partitions := topics.Index(i).FieldByName("Partitions"); partitions.IsNil() {
				enter(partitions) // partition 0
			}
		}
	case *kmsg.FindCoordinatorRequest:
		if m.CoordinatorKeys == nil {
			m.CoordinatorKeys = []string{m.CoordinatorKey}
		}
	case *kmsg.LeaveGroupRequest:
		if m.Members == nil {
			m.Members = []kmsg.LeaveGroupRequestMember{{MemberID: m.MemberID}}
		}
	case *kmsg.DeleteTopicsRequest:
		if m.Topics == nil {
			for _, name := range m.TopicNames {
				m.Topics = append(m.Topics, kmsg.DeleteTopicsRequestTopic{Topic: &name})
			}
		}
	case *kmsg.OffsetFetchRequest:
		if m.Groups == nil {
			m.Groups = []kmsg.OffsetFetchRequestGroup{r.offsetFetchGroup(m)}
		}
	}
}

func (r *run) offsetFetchGroup(m *kmsg.OffsetFetchRequest) kmsg.OffsetFetchRequestGroup {
	group := kmsg.NewOffsetFetchRequestGroup()
	group.Group = m.Group
	if m.Topics != nil {
		group.Topics = []kmsg.OffsetFetchRequestGroupTopic{}
	}
	for _, t := range m.Topics {
		group.Topics = append(group.Topics,
			kmsg.OffsetFetchRequestGroupTopic{Topic: t.Topic, TopicID: r.topicID(t.Topic), Partitions: t.Partitions})
	}
	return group
}

// changesMetadata reports whether Kafka's brokers learn of the request's effect only after its reply.
func changesMetadata(request kmsg.Request) bool {
	switch m := request.(type) {
	case *kmsg.MetadataRequest:
		return len(m.Topics) > 0 && (m.AllowAutoTopicCreation || m.Version < 4)
	case *kmsg.CreateTopicsRequest, *kmsg.DeleteTopicsRequest, *kmsg.CreatePartitionsRequest,
		*kmsg.AlterConfigsRequest, *kmsg.IncrementalAlterConfigsRequest, *kmsg.ElectLeadersRequest,
		*kmsg.AlterPartitionAssignmentsRequest, *kmsg.CreateACLsRequest, *kmsg.DeleteACLsRequest,
		*kmsg.AlterClientQuotasRequest, *kmsg.AlterUserSCRAMCredentialsRequest, *kmsg.UpdateFeaturesRequest,
		*kmsg.UnregisterBrokerRequest:
		return true
	}
	return false
}

// route returns the broker that a client would send the request to.
func (r *run) route(request kmsg.Request, fields *value) int32 {
	first := func(names ...string) string {
		for _, name := range names {
			for _, found := range fields.find(name) {
				if items := found.elements(); len(items) > 0 && items[0].isScalar() {
					return items[0].text
				}
			}
		}
		return ""
	}
	if r.shape.Brokers == 1 {
		return 1
	}
	switch kmsg.Key(request.Key()) {
	case kmsg.Produce, kmsg.Fetch, kmsg.ListOffsets, kmsg.OffsetForLeaderEpoch, kmsg.DeleteRecords, kmsg.DescribeProducers:
		partition, _ := strconv.Atoi(first("Partition", "Partitions")) // 0 when left out
		return r.leader(first("Topic"), int32(partition))
	case kmsg.ShareGroupHeartbeat, kmsg.ShareGroupDescribe, kmsg.DescribeShareGroupOffsets, kmsg.AlterShareGroupOffsets, kmsg.DeleteShareGroupOffsets:
		return r.coordinator(groupKey, first("GroupID", "GroupIDs"))
	case kmsg.TxnOffsetCommit:
		return r.coordinator(groupKey, first("Group"))
	}
	if id := first("TransactionalID", "TransactionalIDs"); id != "" {
		return r.coordinator(transactionKey, id)
	}
	if group := first("Group", "Groups"); group != "" {
		return r.coordinator(groupKey, group)
	}
	return r.live()[0]
}
