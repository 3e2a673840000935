package config

import (
	"path"
	"strings"
)

// A reason says why some settings have no effect. Its names may hold a *.
type reason struct{ why, names string }

// reasons covers every setting without an effect, which a test requires. The first that names a setting is its reason.
var reasons = []reason{
	{"Share groups have Kafka's one assignor, and no preview of them is served as 3.9.", "group.share.assignors group.share.enable group.share.max.groups"},
	{"The share coordinator writes at once, and prunes __share_group_state when it has grown.", `share.coordinator.append.linger.ms
		share.coordinator.cached.buffer.max.bytes share.coordinator.cold.* share.coordinator.state.topic.prune.*`},
	{"There is no tiered storage.", "remote.* local.retention.* log.local.retention.* follower.fetch.last.tiered.offset.enable"},
	{"There is no ZooKeeper, and Kafka ignores these without it.", `zookeeper.* password.encoder.* broker.id.generation.enable
		reserved.broker.max.id control.plane.listener.name controlled.shutdown.*retr* inter.broker.protocol.version
		leader.imbalance.per.broker.percentage`},
	{"Delegation tokens and Kerberos are not served.", "delegation.token.* sasl.kerberos.*"},
	{"Unreleased APIs and previews are not served.", `unstable.* transaction.two.phase.commit.enable
		eligible.leader.replicas.enable group.coordinator.new.enable`},
	{"Only message format v2 is served.", "*message.downconversion.enable *message.format.version"},
	{"The controller is inside the process, and has no metadata log.", `controller.* metadata.* internal.metadata.*
		initial.broker.registration.timeout.ms server.max.startup.time.ms early.start.listeners sasl.mechanism.controller.protocol`},
	{"Logs are not files: nothing is flushed, preallocated, loaded or deleted later.", `flush.* log.flush.* *preallocate file.delete.delay.ms
		log.segment.delete.delay.ms log.dir.failure.timeout.ms replica.high.watermark.checkpoint.interval.ms *.load.buffer.size`},
	{"Brokers make no connections to each other, and so never log in as clients.", `replica.fetch.* replica.socket.* request.timeout.ms
		socket.connection.setup.* security.inter.broker.protocol sasl.mechanism.inter.broker.protocol sasl.client.* sasl.login.*
		sasl.oauthbearer.assertion.* sasl.oauthbearer.client.* sasl.oauthbearer.scope sasl.oauthbearer.token.endpoint.url
		sasl.oauthbearer.jwt.retriever.class ssl.endpoint.identification.algorithm`},
	{"Java classes and security providers cannot be loaded.", `*.class *.class.name security.providers ssl.provider
		ssl.*manager.algorithm ssl.secure.random.implementation`},
	{"There is no JMX or metrics reporter, so no client is asked for its metrics either.", `metric.reporters metrics.* kafka.metrics.*
		auto.include.jmx.reporter telemetry.max.bytes interval.ms match metrics`},
	{"These size Kafka's threads, queues and buffers, which changes only its speed.", `*.threads num.recovery.* num.replica.fetchers
		*.purgatory.* queued.* socket.*.buffer.bytes socket.listen.backlog.size log.cleaner.dedupe.* log.cleaner.io.*
		group.coordinator.cached.buffer.max.bytes`},
	{"These say how often Kafka polls, retries or gathers work. kafsim acts when the work is due.", `broker.heartbeat.interval.ms
		group.coordinator.append.linger.ms alter.log.dirs.replication.quota.*
		sasl.oauthbearer.jwks.endpoint.retry.*`},
	{"An offset commit always waits for all in-sync replicas, as in Kafka 4.", "offsets.commit.required.acks"},
	{"Go's TLS chooses the cipher suites, and a key store is read only at start.", "ssl.cipher.suites ssl.protocol ssl.allow.*"},
	{"Only the kafsim command reads these, to expand references and to refuse one node of several.", "config.providers process.roles"},
}

// whyNoEffect returns the reason for a setting that has no effect.
func whyNoEffect(name string) string {
	for _, r := range reasons {
		for pattern := range strings.FieldsSeq(r.names) {
			if matched, _ := path.Match(pattern, name); matched { // the patterns are well formed
				return r.why
			}
		}
	}
	return ""
}
