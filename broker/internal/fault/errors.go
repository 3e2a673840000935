package fault

import (
	"slices"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// errorGroup is errors that mean something in the replies to some APIs.
type errorGroup struct {
	apis   []kmsg.Key
	errors string
}

var (
	partitionAPIs = []kmsg.Key{kmsg.Produce, kmsg.Fetch, kmsg.ListOffsets, kmsg.OffsetForLeaderEpoch, kmsg.DeleteRecords, kmsg.DescribeProducers, kmsg.WriteTxnMarkers, kmsg.Metadata, kmsg.DescribeTopicPartitions, kmsg.DescribeLogDirs, kmsg.AlterReplicaLogDirs, kmsg.DescribeQuorum}
	offsetAPIs    = []kmsg.Key{kmsg.OffsetCommit, kmsg.OffsetFetch, kmsg.OffsetDelete, kmsg.TxnOffsetCommit}
	memberAPIs    = []kmsg.Key{kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat, kmsg.LeaveGroup, kmsg.ConsumerGroupHeartbeat, kmsg.StreamsGroupHeartbeat}
	groupAPIs     = slices.Concat(offsetAPIs, memberAPIs, []kmsg.Key{kmsg.FindCoordinator, kmsg.DescribeGroups, kmsg.ListGroups, kmsg.DeleteGroups, kmsg.ConsumerGroupDescribe, kmsg.StreamsGroupDescribe, kmsg.AddOffsetsToTxn})
	txnAPIs       = []kmsg.Key{kmsg.Produce, kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.AddOffsetsToTxn, kmsg.EndTxn, kmsg.TxnOffsetCommit, kmsg.WriteTxnMarkers, kmsg.DescribeTransactions, kmsg.ListTransactions, kmsg.FindCoordinator}
	topicAPIs     = []kmsg.Key{kmsg.CreateTopics, kmsg.DeleteTopics, kmsg.CreatePartitions, kmsg.ElectLeaders, kmsg.AlterPartitionAssignments, kmsg.ListPartitionReassignments}
	configAPIs    = []kmsg.Key{kmsg.DescribeConfigs, kmsg.AlterConfigs, kmsg.IncrementalAlterConfigs, kmsg.ListConfigResources}
	clusterAPIs   = []kmsg.Key{kmsg.DescribeACLs, kmsg.CreateACLs, kmsg.DeleteACLs, kmsg.DescribeClientQuotas, kmsg.AlterClientQuotas, kmsg.DescribeUserSCRAMCredentials, kmsg.AlterUserSCRAMCredentials, kmsg.UpdateFeatures, kmsg.DescribeCluster, kmsg.UnregisterBroker}
)

// commonErrors are the errors that any request can meet.
const commonErrors = `UNKNOWN_SERVER_ERROR REQUEST_TIMED_OUT NETWORK_EXCEPTION BROKER_NOT_AVAILABLE INVALID_REQUEST
	UNSUPPORTED_VERSION CLUSTER_AUTHORIZATION_FAILED`

// errorGroups allows more than Kafka sends: its purpose is to refuse a fault on the wrong API.
var errorGroups = []errorGroup{
	{partitionAPIs, `NOT_LEADER_OR_FOLLOWER LEADER_NOT_AVAILABLE REPLICA_NOT_AVAILABLE KAFKA_STORAGE_ERROR FENCED_LEADER_EPOCH
		UNKNOWN_LEADER_EPOCH CORRUPT_MESSAGE INCONSISTENT_TOPIC_ID UNSUPPORTED_FOR_MESSAGE_FORMAT UNSUPPORTED_COMPRESSION_TYPE POLICY_VIOLATION`},
	{slices.Concat(partitionAPIs, offsetAPIs, topicAPIs, configAPIs, []kmsg.Key{kmsg.AddPartitionsToTxn, kmsg.ConsumerGroupHeartbeat, kmsg.ConsumerGroupDescribe}),
		`UNKNOWN_TOPIC_OR_PARTITION UNKNOWN_TOPIC_ID INVALID_TOPIC_EXCEPTION TOPIC_AUTHORIZATION_FAILED`},
	{[]kmsg.Key{kmsg.Produce, kmsg.WriteTxnMarkers}, `NOT_ENOUGH_REPLICAS NOT_ENOUGH_REPLICAS_AFTER_APPEND MESSAGE_TOO_LARGE RECORD_LIST_TOO_LARGE
		INVALID_REQUIRED_ACKS INVALID_TIMESTAMP INVALID_RECORD OUT_OF_ORDER_SEQUENCE_NUMBER DUPLICATE_SEQUENCE_NUMBER THROTTLING_QUOTA_EXCEEDED`},
	{[]kmsg.Key{kmsg.Fetch, kmsg.ListOffsets, kmsg.DeleteRecords}, `OFFSET_OUT_OF_RANGE OFFSET_NOT_AVAILABLE OFFSET_MOVED_TO_TIERED_STORAGE`},
	{[]kmsg.Key{kmsg.Fetch}, `FETCH_SESSION_ID_NOT_FOUND INVALID_FETCH_SESSION_EPOCH FETCH_SESSION_TOPIC_ID_ERROR INVALID_FETCH_SIZE`},
	{[]kmsg.Key{kmsg.Metadata}, `REBOOTSTRAP_REQUIRED LISTENER_NOT_FOUND INVALID_REPLICATION_FACTOR INVALID_PARTITIONS`},
	{slices.Concat(groupAPIs, txnAPIs), `NOT_COORDINATOR COORDINATOR_NOT_AVAILABLE COORDINATOR_LOAD_IN_PROGRESS`},
	{slices.Concat(groupAPIs, configAPIs), `GROUP_AUTHORIZATION_FAILED INVALID_GROUP_ID GROUP_ID_NOT_FOUND`},
	{slices.Concat(memberAPIs, offsetAPIs), `UNKNOWN_MEMBER_ID ILLEGAL_GENERATION REBALANCE_IN_PROGRESS FENCED_INSTANCE_ID
		FENCED_MEMBER_EPOCH STALE_MEMBER_EPOCH`},
	{memberAPIs, `INCONSISTENT_GROUP_PROTOCOL INVALID_SESSION_TIMEOUT MEMBER_ID_REQUIRED GROUP_MAX_SIZE_REACHED
		UNRELEASED_INSTANCE_ID UNSUPPORTED_ASSIGNOR INVALID_REGULAR_EXPRESSION`},
	{[]kmsg.Key{kmsg.StreamsGroupHeartbeat}, `STREAMS_INVALID_TOPOLOGY STREAMS_INVALID_TOPOLOGY_EPOCH STREAMS_TOPOLOGY_FENCED TOPIC_AUTHORIZATION_FAILED`},
	{[]kmsg.Key{kmsg.StreamsGroupDescribe}, `TOPIC_AUTHORIZATION_FAILED`},
	{offsetAPIs, `OFFSET_METADATA_TOO_LARGE INVALID_COMMIT_OFFSET_SIZE UNSTABLE_OFFSET_COMMIT UNSUPPORTED_FOR_MESSAGE_FORMAT`},
	{[]kmsg.Key{kmsg.DeleteGroups, kmsg.OffsetDelete}, `NON_EMPTY_GROUP GROUP_SUBSCRIBED_TO_TOPIC`},
	{txnAPIs, `INVALID_PRODUCER_EPOCH PRODUCER_FENCED UNKNOWN_PRODUCER_ID INVALID_PRODUCER_ID_MAPPING INVALID_TXN_STATE
		INVALID_TRANSACTION_TIMEOUT CONCURRENT_TRANSACTIONS TRANSACTION_COORDINATOR_FENCED TRANSACTION_ABORTABLE
		TRANSACTIONAL_ID_AUTHORIZATION_FAILED TRANSACTIONAL_ID_NOT_FOUND OPERATION_NOT_ATTEMPTED`},
	{[]kmsg.Key{kmsg.ListTransactions}, `INVALID_REGULAR_EXPRESSION`},
	{slices.Concat(topicAPIs, configAPIs, clusterAPIs), `NOT_CONTROLLER POLICY_VIOLATION THROTTLING_QUOTA_EXCEEDED INVALID_CONFIG`},
	{topicAPIs, `TOPIC_ALREADY_EXISTS INVALID_PARTITIONS INVALID_REPLICATION_FACTOR INVALID_REPLICA_ASSIGNMENT TOPIC_DELETION_DISABLED
		REASSIGNMENT_IN_PROGRESS NO_REASSIGNMENT_IN_PROGRESS ELECTION_NOT_NEEDED PREFERRED_LEADER_NOT_AVAILABLE ELIGIBLE_LEADERS_NOT_AVAILABLE`},
	{clusterAPIs, `SECURITY_DISABLED RESOURCE_NOT_FOUND DUPLICATE_RESOURCE UNACCEPTABLE_CREDENTIAL UNSUPPORTED_SASL_MECHANISM
		INVALID_UPDATE_VERSION FEATURE_UPDATE_FAILED MISMATCHED_ENDPOINT_TYPE UNSUPPORTED_ENDPOINT_TYPE`},
	{[]kmsg.Key{kmsg.DescribeLogDirs, kmsg.AlterReplicaLogDirs}, `LOG_DIR_NOT_FOUND`},
	{shareAPIs, `NOT_COORDINATOR COORDINATOR_NOT_AVAILABLE COORDINATOR_LOAD_IN_PROGRESS GROUP_AUTHORIZATION_FAILED INVALID_GROUP_ID GROUP_ID_NOT_FOUND
		UNKNOWN_TOPIC_OR_PARTITION UNKNOWN_TOPIC_ID TOPIC_AUTHORIZATION_FAILED NON_EMPTY_GROUP FENCED_LEADER_EPOCH FENCED_STATE_EPOCH KAFKA_STORAGE_ERROR`},
	{[]kmsg.Key{kmsg.ShareGroupHeartbeat}, `UNKNOWN_MEMBER_ID FENCED_MEMBER_EPOCH GROUP_MAX_SIZE_REACHED`},
	{[]kmsg.Key{kmsg.ShareFetch, kmsg.ShareAcknowledge}, `NOT_LEADER_OR_FOLLOWER UNKNOWN_LEADER_EPOCH INCONSISTENT_TOPIC_ID CORRUPT_MESSAGE
		OFFSET_NOT_AVAILABLE INVALID_RECORD_STATE SHARE_SESSION_NOT_FOUND INVALID_SHARE_SESSION_EPOCH SHARE_SESSION_LIMIT_REACHED`},
	{[]kmsg.Key{kmsg.UnregisterBroker}, `BROKER_ID_NOT_REGISTERED`},
	{[]kmsg.Key{kmsg.SASLHandshake, kmsg.SASLAuthenticate, kmsg.ApiVersions}, `SASL_AUTHENTICATION_FAILED UNSUPPORTED_SASL_MECHANISM ILLEGAL_SASL_STATE`},
}

// errorsByAPI holds the names of each API's errors.
var errorsByAPI = sync.OnceValue(func() map[kmsg.Key]map[string]bool {
	byAPI := map[kmsg.Key]map[string]bool{}
	for _, f := range errorGroups {
		for _, key := range f.apis {
			if byAPI[key] == nil {
				byAPI[key] = map[string]bool{}
			}
			for name := range strings.FieldsSeq(f.errors + " " + commonErrors) {
				byAPI[key][name] = true
			}
		}
	}
	return byAPI
})

// carries reports whether an error can be in the reply to an API. One in no group takes any error.
func carries(key kmsg.Key, code int16) bool {
	names := errorsByAPI()[key]
	return names == nil || names[wire.ErrorName(code)]
}

// failsWholeRequest reports whether an error is about a fetch session or the cluster, and never about a topic.
func failsWholeRequest(code int16) bool {
	return code == kerr.FetchSessionIDNotFound.Code || code == kerr.InvalidFetchSessionEpoch.Code ||
		code == kerr.FetchSessionTopicIDError.Code || code == kerr.RebootstrapRequired.Code
}

// errorCodes are all that kerr has a name for.
func errorCodes() (codes []int16) {
	const beyondLast = 256
	for code := int16(-1); code < beyondLast; code++ {
		if e := kerr.TypedErrorForCode(code); e != nil && e.Code == code {
			codes = append(codes, code)
		}
	}
	return codes
}

// errorByName takes an error's present name or an older one.
func errorByName(name string) (code int16, known bool) {
	for _, code := range errorCodes() {
		if strings.EqualFold(name, wire.ErrorName(code)) || strings.EqualFold(name, kerr.TypedErrorForCode(code).Message) {
			return code, true
		}
	}
	return 0, false
}

func errorNames(keep func(code int16) bool) (names []string) {
	for _, code := range errorCodes() {
		if keep(code) {
			names = append(names, wire.ErrorName(code))
		}
	}
	slices.Sort(names)
	return names
}
