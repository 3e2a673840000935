package config

// topicSettings lists the topic settings of Kafka 4.3, sorted by name.
var topicSettings = table{
	{"cleanup.policy", typeList, "delete", "compact|delete", 0},
	{"compression.gzip.level", typeInt, "-1", "-1|1..9", 0},
	{"compression.lz4.level", typeInt, "9", "1..17", 0},
	{"compression.type", typeString, "producer", "uncompressed|zstd|lz4|snappy|gzip|producer", 0},
	{"compression.zstd.level", typeInt, "3", "-131072..22", 0},
	{"delete.retention.ms", typeLong, "86400000", "0..", 0},
	{"file.delete.delay.ms", typeLong, "60000", "0..", 0},
	{"flush.messages", typeLong, maxLong, "1..", 0},
	{"flush.ms", typeLong, maxLong, "0..", 0},
	{"follower.replication.throttled.replicas", typeList, "", replicaList, 0},
	{"index.interval.bytes", typeInt, "4096", "0..", 0},
	{"internal.segment.bytes", typeInt, null, "", internal},
	{"leader.replication.throttled.replicas", typeList, "", replicaList, 0},
	{"local.retention.bytes", typeLong, "-2", "-2..", 0},
	{"local.retention.ms", typeLong, "-2", "-2..", 0},
	{"max.compaction.lag.ms", typeLong, maxLong, "1..", 0},
	{"max.decompressed.message.bytes", typeInt, "2147483639", "1..2147483639", 0},
	{"max.message.bytes", typeInt, "1048588", "0..", 0},
	{"message.timestamp.after.max.ms", typeLong, "3600000", "0..", 0},
	{"message.timestamp.before.max.ms", typeLong, maxLong, "0..", 0},
	{"message.timestamp.type", typeString, "CreateTime", "CreateTime|LogAppendTime", 0},
	{"min.cleanable.dirty.ratio", typeDouble, "0.5", "0..1", 0},
	{"min.compaction.lag.ms", typeLong, "0", "0..", 0},
	{"min.insync.replicas", typeInt, "1", "1..", 0},
	{"preallocate", typeBoolean, "false", "", 0},
	{"remote.log.copy.disable", typeBoolean, "false", "", 0},
	{"remote.log.delete.on.disable", typeBoolean, "false", "", 0},
	{"remote.storage.enable", typeBoolean, "false", "", 0},
	{"retention.bytes", typeLong, "-1", "", 0},
	{"retention.ms", typeLong, "604800000", "-1..", 0},
	{"segment.bytes", typeInt, "1073741824", "1048576..", 0},
	{"segment.index.bytes", typeInt, "10485760", "4..", 0},
	{"segment.jitter.ms", typeLong, "0", "0..", 0},
	{"segment.ms", typeLong, "604800000", "1..", 0},
	{"unclean.leader.election.enable", typeBoolean, "false", "", 0},
}

// groupSettings lists the group settings of Kafka 4.3, sorted by name.
var groupSettings = table{
	{"consumer.assignment.interval.ms", typeInt, "1000", "0..", 0},
	{"consumer.heartbeat.interval.ms", typeInt, "5000", "1..", 0},
	{"consumer.session.timeout.ms", typeInt, "45000", "1..", 0},
	{"share.assignment.interval.ms", typeInt, "1000", "0..", 0},
	{"share.auto.offset.reset", typeString, "latest", offsetReset, 0},
	{"share.delivery.count.limit", typeInt, "5", "2..", 0},
	{"share.heartbeat.interval.ms", typeInt, "5000", "1..", 0},
	{"share.isolation.level", typeString, "read_uncommitted", "read_committed|read_uncommitted", 0},
	{"share.partition.max.record.locks", typeInt, "2000", "100..", 0},
	{"share.record.lock.duration.ms", typeInt, "30000", "1000..", 0},
	{"share.renew.acknowledge.enable", typeBoolean, "true", "", 0},
	{"share.session.timeout.ms", typeInt, "45000", "1..", 0},
	{"streams.assignment.interval.ms", typeInt, "1000", "0..", 0},
	{"streams.heartbeat.interval.ms", typeInt, "5000", "1..", 0},
	{"streams.initial.rebalance.delay.ms", typeInt, "3000", "0..", 0},
	{"streams.num.standby.replicas", typeInt, "0", "0..", 0},
	{"streams.session.timeout.ms", typeInt, "45000", "1..", 0},
}

// metricsSettings lists the settings of a client metrics subscription, sorted by name.
var metricsSettings = table{
	{"interval.ms", typeInt, "300000", "100..3600000", 0},
	{"match", typeList, "", "", 0},
	{"metrics", typeList, "", "", 0},
}
