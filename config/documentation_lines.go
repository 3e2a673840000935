package config

// Each setting that has an effect has one line here, which a test requires.

var topicLines = map[string]string{
	"cleanup.policy":                  "Whether old segments are deleted, compacted to the last record of each key, or both.",
	"compression.gzip.level":          "The level at which the broker compresses, if compression.type is gzip.",
	"compression.lz4.level":           "The level at which the broker compresses, if compression.type is lz4.",
	"compression.type":                "The codec in which batches are stored; producer keeps the one they arrive in.",
	"compression.zstd.level":          "The level at which the broker compresses, if compression.type is zstd.",
	"delete.retention.ms":             "How long a tombstone stays readable after compaction first passes over it.",
	"internal.segment.bytes":          "Replaces segment.bytes, and may be below its minimum of 1 MiB.",
	"max.compaction.lag.ms":           "The age at which a record is compacted, however little of the log is dirty.",
	"max.decompressed.message.bytes":  "The largest record that a compressed batch may hold.",
	"max.message.bytes":               "The largest batch that a producer may write, as it is stored.",
	"message.timestamp.after.max.ms":  "How far a record's timestamp may be ahead of the broker's clock.",
	"message.timestamp.before.max.ms": "How far a record's timestamp may be behind the broker's clock.",
	"message.timestamp.type":          "Whether records keep the producer's timestamp or get the broker's.",
	"min.cleanable.dirty.ratio":       "The share of a log that must be uncompacted before compaction runs.",
	"min.compaction.lag.ms":           "How long a new record is safe from compaction.",
	"min.insync.replicas":             "The fewest in-sync replicas with which a partition commits records and takes acks=all writes.",
	"retention.bytes":                 "The size above which a partition loses its oldest segments; -1 is no limit.",
	"retention.ms":                    "The age at which a segment is deleted, counted from its newest record; -1 is no limit.",
	"segment.bytes":                   "The size at which a new segment starts. Retention and compaction work on whole segments.",
	"segment.ms":                      "The span of time after which a write starts a new segment.",
	"unclean.leader.election.enable":  "Whether a replica that is out of sync may become leader, which loses records.",
}

var groupLines = map[string]string{
	"consumer.assignment.interval.ms": "The least time between two target assignments of a KIP-848 group.",
	"consumer.heartbeat.interval.ms":  "How often the members of a KIP-848 group are told to send a heartbeat.",
	"consumer.session.timeout.ms":     "How long a member of a KIP-848 group may be silent before it is removed.",
}

var brokerLines = map[string]string{
	// Topics and replication.
	"auto.create.topics.enable":               "Whether a Metadata request can create the topic that it asks for.",
	"auto.leader.rebalance.enable":            "Whether leadership returns to a partition's first replica by itself.",
	"broker.session.timeout.ms":               "How long a broker may be silent before it is fenced and loses what it leads.",
	"default.replication.factor":              "The replicas of a topic that is created without a number of them.",
	"delete.topic.enable":                     "Whether topics can be deleted.",
	"leader.imbalance.check.interval.seconds": "How often leadership is returned to the first replicas.",
	"num.partitions":                          "The partitions of a topic that is created without a number of them.",
	"replica.lag.time.max.ms":                 "How long a follower may be behind before it leaves the ISR.",
	"replica.selector.class":                  "With the rack-aware selector, consumers are sent to a replica in their own rack.",

	// Logs.
	"log.cleaner.backoff.ms":                   "How often compaction looks for work.",
	"log.cleaner.enable":                       "Whether compaction runs at all.",
	"log.retention.check.interval.ms":          "How often retention looks for segments to delete.",
	"producer.id.expiration.check.interval.ms": "How often partitions look for idle producers to forget.",
	"producer.id.expiration.ms":                "How long a partition remembers the sequence of an idle producer.",

	// Connections and requests.
	"connections.max.idle.ms":                   "How long a connection may be idle before the broker closes it.",
	"controller.quota.window.num":               "The number of windows over which controller_mutation_rate is measured.",
	"controller.quota.window.size.seconds":      "The length of each window over which controller_mutation_rate is measured.",
	"fetch.max.bytes":                           "The most record bytes in one Fetch reply, unless its first batch is larger.",
	"max.connections":                           "The most connections that a broker serves at once.",
	"max.incremental.fetch.session.cache.slots": "The most fetch sessions that a broker keeps.",
	"max.request.partition.size.limit":          "The most partitions in one page of DescribeTopicPartitions.",
	"quota.window.num":                          "The number of windows over which client quotas are measured.",
	"quota.window.size.seconds":                 "The length of each window over which client quotas are measured.",
	"socket.request.max.bytes":                  "The largest request; a larger one closes its connection.",

	// Groups and offsets.
	"group.consumer.assignors":                 "The assignors that KIP-848 groups may name; the first is the default.",
	"group.consumer.max.size":                  "The most members in a KIP-848 group.",
	"group.consumer.migration.policy":          "The directions in which a live group may change between the classic protocol and KIP-848.",
	"group.consumer.regex.refresh.interval.ms": "How often subscription patterns are matched again, although no topic has changed.",
	"group.coordinator.rebalance.protocols":    "The group protocols that are served.",
	"group.initial.rebalance.delay.ms":         "How long a new classic group waits for more members before its first assignment.",
	"group.max.session.timeout.ms":             "The longest session timeout that a classic member may ask for.",
	"group.max.size":                           "The most members in a classic group.",
	"group.min.session.timeout.ms":             "The shortest session timeout that a classic member may ask for.",
	"offset.metadata.max.bytes":                "The longest metadata that can be committed with an offset.",
	"offsets.commit.timeout.ms":                "How long a write to __consumer_offsets waits for replication.",
	"offsets.retention.check.interval.ms":      "How often expired offsets are looked for.",
	"offsets.retention.minutes":                "How long the offsets of an empty group, or of a topic that it has left, are kept.",
	"offsets.topic.num.partitions":             "The partitions of __consumer_offsets, which spread groups over coordinators.",
	"offsets.topic.replication.factor":         "The replicas of __consumer_offsets. With fewer brokers, groups find no coordinator.",
	"offsets.topic.segment.bytes":              "The segment.bytes of __consumer_offsets.",

	// Transactions.
	"add.partitions.to.txn.retry.backoff.max.ms": "How long a transactional write waits for its producer's last transaction to end.",
	"transaction.max.timeout.ms":                 "The longest transaction timeout that a producer may ask for.",
	"transaction.partition.verification.enable":  "Whether a leader checks that a partition is in the transaction that writes to it.",
	"transaction.state.log.min.isr":              "The min.insync.replicas of __transaction_state.",
	"transaction.state.log.num.partitions":       "The partitions of __transaction_state, which spread transactional ids over coordinators.",
	"transaction.state.log.replication.factor":   "The replicas of __transaction_state. With fewer brokers, transactions find no coordinator.",
	"transaction.state.log.segment.bytes":        "The segment.bytes of __transaction_state.",
	"transactional.id.expiration.ms":             "How long an unused transactional id is remembered.",

	// Logins and ACLs.
	"allow.everyone.if.no.acl.found":            "Whether a resource with no ACL is open to everyone.",
	"authorizer.class.name":                     "With Kafka's StandardAuthorizer, ACLs are enforced.",
	"connections.max.reauth.ms":                 "How long a SASL login lasts before the client must log in again; 0 is no limit.",
	"sasl.enabled.mechanisms":                   "The SASL mechanisms with which clients may log in.",
	"sasl.oauthbearer.clock.skew.seconds":       "How far the clock of a token's issuer may be from the broker's.",
	"sasl.oauthbearer.expected.audience":        "The audiences of which a signed token must name one; with none, it must name none.",
	"sasl.oauthbearer.expected.issuer":          "The issuer that a signed token must name.",
	"sasl.oauthbearer.jwks.endpoint.refresh.ms": "How often the keys are fetched again from their URL.",
	"sasl.oauthbearer.jwks.endpoint.url":        "The file or HTTP URL of the keys that tokens are signed with.",
	"sasl.oauthbearer.scope.claim.name":         "The claim that holds a signed token's scopes.",
	"sasl.oauthbearer.sub.claim.name":           "The claim that holds a signed token's principal.",
	"sasl.server.callback.handler.class":        "Whether an OAUTHBEARER listener takes signed or unsecured tokens.",
	"ssl.principal.mapping.rules":               "The rules that turn the subject of a client's certificate into its principal.",
	"ssl.client.auth":                           "Whether a TLS client must, may or does not show a certificate.",
	"super.users":                               "The principals that no ACL restricts, separated by semicolons.",
}
