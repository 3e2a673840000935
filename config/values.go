package config

// Each field below holds the effective value of the setting in its tag. The
// structs are immutable snapshots: a change makes a new one. A setting with no
// field here is logged as having no effect, so a field exists only if code reads it.

// Topic holds the settings of one topic.
type Topic struct {
	CleanupPolicy               []string `kafka:"cleanup.policy"`
	CompressionType             string   `kafka:"compression.type"`
	CompressionGzipLevel        int32    `kafka:"compression.gzip.level"`
	CompressionLz4Level         int32    `kafka:"compression.lz4.level"`
	CompressionZstdLevel        int32    `kafka:"compression.zstd.level"`
	DeleteRetentionMs           int64    `kafka:"delete.retention.ms"`
	MaxCompactionLagMs          int64    `kafka:"max.compaction.lag.ms"`
	MaxDecompressedMessageBytes int32    `kafka:"max.decompressed.message.bytes"`
	MaxMessageBytes             int32    `kafka:"max.message.bytes"`
	MessageTimestampAfterMaxMs  int64    `kafka:"message.timestamp.after.max.ms"`
	MessageTimestampBeforeMaxMs int64    `kafka:"message.timestamp.before.max.ms"`
	MessageTimestampType        string   `kafka:"message.timestamp.type"`
	MinCleanableDirtyRatio      float64  `kafka:"min.cleanable.dirty.ratio"`
	MinCompactionLagMs          int64    `kafka:"min.compaction.lag.ms"`
	MinInsyncReplicas           int32    `kafka:"min.insync.replicas"`
	RetentionBytes              int64    `kafka:"retention.bytes"`
	RetentionMs                 int64    `kafka:"retention.ms"`
	SegmentBytes                int32    `kafka:"segment.bytes"`
	SegmentMs                   int64    `kafka:"segment.ms"`
	UncleanLeaderElectionEnable bool     `kafka:"unclean.leader.election.enable"`

	IndexIntervalBytes int32 `kafka:"index.interval.bytes"`
	SegmentIndexBytes  int32 `kafka:"segment.index.bytes"`
	SegmentJitterMs    int64 `kafka:"segment.jitter.ms"`

	FollowerReplicationThrottledReplicas []string `kafka:"follower.replication.throttled.replicas"`
	LeaderReplicationThrottledReplicas   []string `kafka:"leader.replication.throttled.replicas"`
}

// Group holds the settings of one group.
type Group struct {
	ShareAssignmentIntervalMs    int32  `kafka:"share.assignment.interval.ms"`
	ShareAutoOffsetReset         string `kafka:"share.auto.offset.reset"`
	ShareDeliveryCountLimit      int32  `kafka:"share.delivery.count.limit"`
	ShareHeartbeatIntervalMs     int32  `kafka:"share.heartbeat.interval.ms"`
	ShareIsolationLevel          string `kafka:"share.isolation.level"`
	SharePartitionMaxRecordLocks int32  `kafka:"share.partition.max.record.locks"`
	ShareRecordLockDurationMs    int32  `kafka:"share.record.lock.duration.ms"`
	ShareRenewAcknowledgeEnable  bool   `kafka:"share.renew.acknowledge.enable"`
	ShareSessionTimeoutMs        int32  `kafka:"share.session.timeout.ms"`

	ConsumerAssignmentIntervalMs int32 `kafka:"consumer.assignment.interval.ms"`
	ConsumerHeartbeatIntervalMs  int32 `kafka:"consumer.heartbeat.interval.ms"`
	ConsumerSessionTimeoutMs     int32 `kafka:"consumer.session.timeout.ms"`
	// QuickConsumerHeartbeat says that ConsumerHeartbeatIntervalMs is kafsim's quick default, which nobody chose.
	QuickConsumerHeartbeat bool

	StreamsAssignmentIntervalMs    int32 `kafka:"streams.assignment.interval.ms"`
	StreamsHeartbeatIntervalMs     int32 `kafka:"streams.heartbeat.interval.ms"`
	StreamsInitialRebalanceDelayMs int32 `kafka:"streams.initial.rebalance.delay.ms"`
	StreamsNumStandbyReplicas      int32 `kafka:"streams.num.standby.replicas"`
	StreamsSessionTimeoutMs        int32 `kafka:"streams.session.timeout.ms"`
	// QuickStreamsHeartbeat says that StreamsHeartbeatIntervalMs is kafsim's quick default, which nobody chose.
	QuickStreamsHeartbeat bool
}

// Broker holds the settings that all brokers share.
type Broker struct {
	// Quick is false under Options.KafkaDefaults. It removes the waits that no setting names.
	Quick bool

	AutoCreateTopicsEnable               bool   `kafka:"auto.create.topics.enable"`
	AutoLeaderRebalanceEnable            bool   `kafka:"auto.leader.rebalance.enable"`
	BrokerSessionTimeoutMs               int32  `kafka:"broker.session.timeout.ms"`
	ConnectionsMaxIdleMs                 int64  `kafka:"connections.max.idle.ms"`
	ControllerQuotaWindowNum             int32  `kafka:"controller.quota.window.num"`
	ControllerQuotaWindowSizeSeconds     int32  `kafka:"controller.quota.window.size.seconds"`
	DefaultReplicationFactor             int32  `kafka:"default.replication.factor"`
	DeleteTopicEnable                    bool   `kafka:"delete.topic.enable"`
	FetchMaxBytes                        int32  `kafka:"fetch.max.bytes"`
	LeaderImbalanceCheckIntervalSeconds  int64  `kafka:"leader.imbalance.check.interval.seconds"`
	LogCleanerBackoffMs                  int64  `kafka:"log.cleaner.backoff.ms"`
	LogCleanerEnable                     bool   `kafka:"log.cleaner.enable"`
	LogRetentionCheckIntervalMs          int64  `kafka:"log.retention.check.interval.ms"`
	MaxConnections                       int32  `kafka:"max.connections"`
	MaxIncrementalFetchSessionCacheSlots int32  `kafka:"max.incremental.fetch.session.cache.slots"`
	MaxRequestPartitionSizeLimit         int32  `kafka:"max.request.partition.size.limit"`
	NumPartitions                        int32  `kafka:"num.partitions"`
	ProducerIDExpirationCheckIntervalMs  int32  `kafka:"producer.id.expiration.check.interval.ms"`
	ProducerIDExpirationMs               int32  `kafka:"producer.id.expiration.ms"`
	QuotaWindowNum                       int32  `kafka:"quota.window.num"`
	QuotaWindowSizeSeconds               int32  `kafka:"quota.window.size.seconds"`
	ReplicaLagTimeMaxMs                  int64  `kafka:"replica.lag.time.max.ms"`
	ReplicaSelectorClass                 string `kafka:"replica.selector.class"`
	SocketRequestMaxBytes                int32  `kafka:"socket.request.max.bytes"`

	// NoControlledShutdown is controlled.shutdown.enable=false.
	NoControlledShutdown bool
	CordonedLogDirs      []string `kafka:"cordoned.log.dirs"`
	LogCleanerThreads    int32    `kafka:"log.cleaner.threads"`
	// LogDirs falls back to log.dir, and is never empty.
	LogDirs                         []string `kafka:"log.dirs"`
	LogInitialTaskDelayMs           int64    `kafka:"log.initial.task.delay.ms"`
	MaxConnectionCreationRate       int32    `kafka:"max.connection.creation.rate"`
	MaxConnectionsPerIP             int32    `kafka:"max.connections.per.ip"`
	MaxConnectionsPerIPOverrides    string   `kafka:"max.connections.per.ip.overrides"`
	UncleanLeaderElectionIntervalMs int64    `kafka:"unclean.leader.election.interval.ms"`

	FollowerReplicationThrottledRate       int64 `kafka:"follower.replication.throttled.rate"`
	LeaderReplicationThrottledRate         int64 `kafka:"leader.replication.throttled.rate"`
	ReplicaAlterLogDirsIOMaxBytesPerSecond int64 `kafka:"replica.alter.log.dirs.io.max.bytes.per.second"`
	ReplicaFetchMaxBytes                   int32 `kafka:"replica.fetch.max.bytes"`
	ReplicaFetchResponseMaxBytes           int32 `kafka:"replica.fetch.response.max.bytes"`
	ReplicationQuotaWindowNum              int32 `kafka:"replication.quota.window.num"`
	ReplicationQuotaWindowSizeSeconds      int32 `kafka:"replication.quota.window.size.seconds"`

	GroupConsumerAssignors              []string `kafka:"group.consumer.assignors"`
	GroupConsumerMaxSize                int32    `kafka:"group.consumer.max.size"`
	GroupConsumerMigrationPolicy        string   `kafka:"group.consumer.migration.policy"`
	GroupConsumerRegexRefreshIntervalMs int32    `kafka:"group.consumer.regex.refresh.interval.ms"`
	GroupCoordinatorRebalanceProtocols  []string `kafka:"group.coordinator.rebalance.protocols"`
	GroupInitialRebalanceDelayMs        int32    `kafka:"group.initial.rebalance.delay.ms"`
	GroupMaxSessionTimeoutMs            int32    `kafka:"group.max.session.timeout.ms"`
	GroupMaxSize                        int32    `kafka:"group.max.size"`
	GroupMinSessionTimeoutMs            int32    `kafka:"group.min.session.timeout.ms"`
	GroupStreamsMaxSize                 int32    `kafka:"group.streams.max.size"`
	OffsetMetadataMaxBytes              int32    `kafka:"offset.metadata.max.bytes"`
	OffsetsCommitTimeoutMs              int32    `kafka:"offsets.commit.timeout.ms"`
	OffsetsRetentionCheckIntervalMs     int64    `kafka:"offsets.retention.check.interval.ms"`
	OffsetsRetentionMinutes             int32    `kafka:"offsets.retention.minutes"`
	OffsetsTopicCompressionCodec        int32    `kafka:"offsets.topic.compression.codec"`
	OffsetsTopicNumPartitions           int32    `kafka:"offsets.topic.num.partitions"`
	OffsetsTopicReplicationFactor       int32    `kafka:"offsets.topic.replication.factor"`
	OffsetsTopicSegmentBytes            int32    `kafka:"offsets.topic.segment.bytes"`

	AllowEveryoneIfNoACLFound bool     `kafka:"allow.everyone.if.no.acl.found"`
	AuthorizerClassName       string   `kafka:"authorizer.class.name"`
	ConnectionsMaxReauthMs    int64    `kafka:"connections.max.reauth.ms"`
	SASLEnabledMechanisms     []string `kafka:"sasl.enabled.mechanisms"`
	FailedLoginDelayMs        int32    `kafka:"connection.failed.authentication.delay.ms"`
	SASLServerMaxReceiveSize  int32    `kafka:"sasl.server.max.receive.size"`
	SSLClientAuth             string   `kafka:"ssl.client.auth"`
	SuperUsers                string   `kafka:"super.users"`

	GroupShareInitializeRetryIntervalMs int32 `kafka:"group.share.initialize.retry.interval.ms"`
	GroupShareMaxShareSessions          int32 `kafka:"group.share.max.share.sessions"`
	GroupShareMaxSize                   int32 `kafka:"group.share.max.size"`
	ShareCoordinatorWriteTimeoutMs      int32 `kafka:"share.coordinator.write.timeout.ms"`
	ShareStateTopicCompressionCodec     int32 `kafka:"share.coordinator.state.topic.compression.codec"`
	ShareStateTopicMinISR               int32 `kafka:"share.coordinator.state.topic.min.isr"`
	ShareStateTopicNumPartitions        int32 `kafka:"share.coordinator.state.topic.num.partitions"`
	ShareStateTopicReplicationFactor    int32 `kafka:"share.coordinator.state.topic.replication.factor"`
	ShareStateTopicSegmentBytes         int32 `kafka:"share.coordinator.state.topic.segment.bytes"`
	ShareUpdatesPerSnapshot             int32 `kafka:"share.coordinator.snapshot.update.records.per.snapshot"`

	AddPartitionsToTxnRetryBackoffMs       int32 `kafka:"add.partitions.to.txn.retry.backoff.ms"`
	AddPartitionsToTxnRetryBackoffMaxMs    int32 `kafka:"add.partitions.to.txn.retry.backoff.max.ms"`
	TransactionAbortIntervalMs             int32 `kafka:"transaction.abort.timed.out.transaction.cleanup.interval.ms"`
	TransactionRemoveIntervalMs            int32 `kafka:"transaction.remove.expired.transaction.cleanup.interval.ms"`
	TransactionMaxTimeoutMs                int32 `kafka:"transaction.max.timeout.ms"`
	TransactionPartitionVerificationEnable bool  `kafka:"transaction.partition.verification.enable"`
	TransactionStateLogMinISR              int32 `kafka:"transaction.state.log.min.isr"`
	TransactionStateLogNumPartitions       int32 `kafka:"transaction.state.log.num.partitions"`
	TransactionStateLogReplicationFactor   int32 `kafka:"transaction.state.log.replication.factor"`
	TransactionStateLogSegmentBytes        int32 `kafka:"transaction.state.log.segment.bytes"`
	TransactionalIDExpirationMs            int32 `kafka:"transactional.id.expiration.ms"`
}
