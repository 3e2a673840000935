package driver

const toolsPackage = "org.apache.kafka.tools."

// ToolClasses maps each script of Kafka's bin directory to the class that it runs.
var ToolClasses = map[string]string{
	"kafka-acls":                   toolsPackage + "AclCommand",
	"kafka-configs":                "kafka.admin.ConfigCommand",
	"kafka-console-consumer":       toolsPackage + "consumer.ConsoleConsumer",
	"kafka-console-producer":       toolsPackage + "ConsoleProducer",
	"kafka-consumer-groups":        toolsPackage + "consumer.group.ConsumerGroupCommand",
	"kafka-get-offsets":            toolsPackage + "GetOffsetShell",
	"kafka-leader-election":        toolsPackage + "LeaderElectionCommand",
	"kafka-log-dirs":               toolsPackage + "LogDirsCommand",
	"kafka-metadata-quorum":        toolsPackage + "MetadataQuorumCommand",
	"kafka-producer-perf-test":     toolsPackage + "ProducerPerformance",
	"kafka-reassign-partitions":    toolsPackage + "reassign.ReassignPartitionsCommand",
	"kafka-share-groups":           toolsPackage + "consumer.group.ShareGroupCommand",
	"kafka-console-share-consumer": toolsPackage + "consumer.ConsoleShareConsumer",
	"kafka-streams-groups":         toolsPackage + "streams.StreamsGroupCommand",
	"kafka-topics":                 toolsPackage + "TopicCommand",
	"kafka-transactions":           toolsPackage + "TransactionsCommand",
}
