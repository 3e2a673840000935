package clients

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
)

func TestKafkaReadsTheCoordinatorsRecords(t *testing.T) {
	t.Parallel()
	c := newCluster(t, config.Options{Settings: map[string]string{"offsets.topic.num.partitions": "1", "transaction.state.log.num.partitions": "1"}})
	topic, client := c.newTopic(2).Topic, c.connect(kgo.TransactionalID("billing"))
	defer client.Close()

	// A classic group, which a KIP-848 member with a pattern then upgrades and leaves.
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{topic}}
	assignment := kmsg.ConsumerMemberAssignment{Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: topic, Partitions: []int32{0, 1}}}}
	joined, err := (&kmsg.JoinGroupRequest{
		Group: "g", InstanceID: new("first"), ProtocolType: "consumer", SessionTimeoutMillis: 300_000, RebalanceTimeoutMillis: 300_000,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}},
	}).RequestWith(t.Context(), client)
	must(t, err)
	_, err = (&kmsg.SyncGroupRequest{
		Group: "g", MemberID: joined.MemberID, Generation: joined.Generation, ProtocolType: joined.ProtocolType, Protocol: joined.Protocol,
		GroupAssignment: []kmsg.SyncGroupRequestGroupAssignment{{MemberID: joined.MemberID, MemberAssignment: assignment.AppendTo(nil)}},
	}).RequestWith(t.Context(), client)
	must(t, err)
	for _, epoch := range []int32{0, -1} {
		_, err = (&kmsg.ConsumerGroupHeartbeatRequest{
			Group: "g", MemberID: "second", MemberEpoch: epoch, RebalanceTimeoutMillis: 300_000, SubscribedTopicRegex: new(topic + ".*"),
			Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
		}).RequestWith(t.Context(), client)
		must(t, err)
	}
	must(t, client.BeginTransaction())
	must(t, client.ProduceSync(t.Context(), &kgo.Record{Topic: topic}).FirstErr())
	must(t, client.EndTransaction(t.Context(), kgo.TryCommit))

	formatted := func(topic, formatter string) tool {
		described, err := c.Topic(topic)
		must(t, err)
		return c.tool("kafka-console-consumer", "--topic", topic, "--partition", "0", "--offset", "earliest", "--timeout-ms", "60000",
			"--max-messages", fmt.Sprint(described.Partitions[0].HighWatermark), "--formatter", formatter)
	}
	formatted("__consumer_offsets", "org.apache.kafka.tools.consumer.GroupMetadataMessageFormatter").prints(
		`"group":"g".*"protocolType":"consumer","generation":1,"protocol":"range","leader":"first-.*"groupInstanceId":"first".*"clientHost":"/127.0.0.1"`)
	formatted("__transaction_state", "org.apache.kafka.tools.consumer.TransactionLogMessageFormatter").prints(
		`"transactionalId":"billing".*"transactionStatus":2,"transactionPartitions":\[\{"topic":"`+topic+`"`, `"transactionStatus":4`)
	formatted("__consumer_offsets", "kafsim.tools.SerdeFormatter").prints(
		`\A(same .*\n)+\z`,
		`ConsumerGroupMemberMetadataValue\(instanceId='first'.*ClassicMemberMetadata\(sessionTimeoutMs=300000.*name='range'`,
		`ConsumerGroupRegularExpressionValue\(topics=\[`+topic+`\]`,
		`ConsumerGroupMetadataValue\(epoch=2`,
		`ConsumerGroupTargetAssignmentMetadataValue\(assignmentEpoch=2`,
		`memberId='second'.*ConsumerGroupTargetAssignmentMemberValue\(.*partitions=\[1\]`,
		`ConsumerGroupCurrentMemberAssignmentValue\(memberEpoch=1.*partitions=\[0, 1\], assignmentEpochs=\[1, 1\]`,
		`ConsumerGroupCurrentMemberAssignmentKey\(groupId='g', memberId='second'\) null`)
}
