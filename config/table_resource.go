package config

// topicSettings lists the topic settings of Kafka 4.3, sorted by name.
var topicSettings = table{
	{"cleanup.policy", TypeList, "delete", "compact|delete", 0},
	{"compression.gzip.level", TypeInt, "-1", "-1|1..9", 0},
	{"compression.lz4.level", TypeInt, "9", "1..17", 0},
	{"compression.type", TypeString, "producer", "uncompressed|zstd|lz4|snappy|gzip|producer", 0},
	{"compression.zstd.level", TypeInt, "3", "-131072..22", 0},
	{"delete.retention.ms", TypeLong, "86400000", "0..", 0},
	{"file.delete.delay.ms", TypeLong, "60000", "0..", 0},
	{"flush.messages", TypeLong, maxLong, "1..", 0},
	{"flush.ms", TypeLong, maxLong, "0..", 0},
	{"follower.replication.throttled.replicas", TypeList, "", replicaList, 0},
	{"index.interval.bytes", TypeInt, "4096", "0..", 0},
	{"internal.segment.bytes", TypeInt, null, "", internal},
	{"leader.replication.throttled.replicas", TypeList, "", replicaList, 0},
	{"local.retention.bytes", TypeLong, "-2", "-2..", 0},
	{"local.retention.ms", TypeLong, "-2", "-2..", 0},
	{"max.compaction.lag.ms", TypeLong, maxLong, "1..", 0},
	{"max.decompressed.message.bytes", TypeInt, "2147483639", "1..2147483639", 0},
	{"max.message.bytes", TypeInt, "1048588", "0..", 0},
	{"message.timestamp.after.max.ms", TypeLong, "3600000", "0..", 0},
	{"message.timestamp.before.max.ms", TypeLong, maxLong, "0..", 0},
	{"message.timestamp.type", TypeString, "CreateTime", "CreateTime|LogAppendTime", 0},
	{"min.cleanable.dirty.ratio", TypeDouble, "0.5", "0..1", 0},
	{"min.compaction.lag.ms", TypeLong, "0", "0..", 0},
	{"min.insync.replicas", TypeInt, "1", "1..", 0},
	{"preallocate", TypeBoolean, "false", "", 0},
	{"remote.log.copy.disable", TypeBoolean, "false", "", 0},
	{"remote.log.delete.on.disable", TypeBoolean, "false", "", 0},
	{"remote.storage.enable", TypeBoolean, "false", "", 0},
	{"retention.bytes", TypeLong, "-1", "", 0},
	{"retention.ms", TypeLong, "604800000", "-1..", 0},
	{"segment.bytes", TypeInt, "1073741824", "1048576..", 0},
	{"segment.index.bytes", TypeInt, "10485760", "4..", 0},
	{"segment.jitter.ms", TypeLong, "0", "0..", 0},
	{"segment.ms", TypeLong, "604800000", "1..", 0},
	{"unclean.leader.election.enable", TypeBoolean, "false", "", 0},
}

// groupSettings lists the group settings of Kafka 4.3, sorted by name.
var groupSettings = table{
	{"consumer.assignment.interval.ms", TypeInt, "1000", "0..", 0},
	{"consumer.heartbeat.interval.ms", TypeInt, "5000", "1..", 0},
	{"consumer.session.timeout.ms", TypeInt, "45000", "1..", 0},
	{"share.assignment.interval.ms", TypeInt, "1000", "0..", 0},
	{"share.auto.offset.reset", TypeString, "latest", offsetReset, 0},
	{"share.delivery.count.limit", TypeInt, "5", "2..", 0},
	{"share.heartbeat.interval.ms", TypeInt, "5000", "1..", 0},
	{"share.isolation.level", TypeString, "read_uncommitted", "read_committed|read_uncommitted", 0},
	{"share.partition.max.record.locks", TypeInt, "2000", "100..", 0},
	{"share.record.lock.duration.ms", TypeInt, "30000", "1000..", 0},
	{"share.renew.acknowledge.enable", TypeBoolean, "true", "", 0},
	{"share.session.timeout.ms", TypeInt, "45000", "1..", 0},
	{"streams.assignment.interval.ms", TypeInt, "1000", "0..", 0},
	{"streams.heartbeat.interval.ms", TypeInt, "5000", "1..", 0},
	{"streams.initial.rebalance.delay.ms", TypeInt, "3000", "0..", 0},
	{"streams.num.standby.replicas", TypeInt, "0", "0..", 0},
	{"streams.session.timeout.ms", TypeInt, "45000", "1..", 0},
}

// metricsSettings lists the settings of a client metrics subscription, sorted by name.
var metricsSettings = table{
	{"interval.ms", TypeInt, "300000", "100..3600000", 0},
	{"match", TypeList, "", "", 0},
	{"metrics", TypeList, "", "", 0},
}
