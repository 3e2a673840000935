package packaging

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// module is what one stock KafkaContainer does to an image. It starts a shell that waits for a
// script, copies that in once the mapped port is known, and waits for the broker.
type module struct {
	name string
	// keepsEntrypoint is set where it replaces only the image's command.
	keepsEntrypoint bool
	env             []string
	// port is the one that it maps, and internal that of the listener BROKER.
	port, internal int
	// script has the mode, and is started by the word in launcher, if there is one.
	script, launcher string
	mode             os.FileMode
	steps            []string
	// log is the pattern that it waits for. With none it waits for the health check, or for its ports.
	log string
	// prepare and check, if set, add to the run.
	prepare, check func(compatContainer)
}

const (
	mappedPort = 31007
	confluent  = "/etc/confluent/docker/"

	running     = `Transitioning from RECOVERY to RUNNING`
	zkStarted   = `\[KafkaServer id=\d+\] started`
	emptyEnsure = "echo '' > " + confluent + "ensure"
	dropZK      = "sed -i '/KAFKA_ZOOKEEPER_CONNECT/d' " + confluent + "configure"
)

func advertise(brokerHost string, brokerPort int) string {
	return fmt.Sprintf("export KAFKA_ADVERTISED_LISTENERS=PLAINTEXT://localhost:%d,BROKER://%s:%d", mappedPort, brokerHost, brokerPort)
}

func format(args string) string {
	return "echo 'kafka-storage format --ignore-formatted -c /etc/kafka/kafka.properties " + args + "' >> " + confluent + "configure"
}

func startZooKeeper(file string) string {
	return fmt.Sprintf("echo clientPort=2181 > %s; zookeeper-server-start %[1]s &", file)
}

func variables(listeners, protocols string, more ...string) []string {
	return append([]string{
		"KAFKA_LISTENERS=" + listeners, "KAFKA_LISTENER_SECURITY_PROTOCOL_MAP=BROKER:PLAINTEXT,PLAINTEXT:PLAINTEXT" + protocols,
		"KAFKA_INTER_BROKER_LISTENER_NAME=BROKER", "KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR=1", "KAFKA_OFFSETS_TOPIC_NUM_PARTITIONS=1",
		"KAFKA_TRANSACTION_STATE_LOG_MIN_ISR=1", "KAFKA_LOG_FLUSH_INTERVAL_MESSAGES=9223372036854775807", "KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS=0",
	}, more...)
}

func kraft(listeners, protocols string, more ...string) []string {
	return variables(listeners+",CONTROLLER://0.0.0.0:9094", protocols+",CONTROLLER:PLAINTEXT", append(more,
		"KAFKA_NODE_ID=1", "KAFKA_PROCESS_ROLES=broker,controller", "KAFKA_CONTROLLER_LISTENER_NAMES=CONTROLLER",
		"KAFKA_CONTROLLER_QUORUM_VOTERS=1@localhost:9094")...)
}

const (
	on9092    = "PLAINTEXT://0.0.0.0:9092,BROKER://0.0.0.0:9093"
	on9093    = "PLAINTEXT://0.0.0.0:9093,BROKER://0.0.0.0:9092"
	clusterID = "CLUSTER_ID=4L6g3nShT-eMCtK--X86sw"
	brokerID  = "KAFKA_BROKER_ID=1"
	zkConnect = "KAFKA_ZOOKEEPER_CONNECT=localhost:2181"
	noMetrics = "KAFKA_CONFLUENT_SUPPORT_METRICS_ENABLE=false"
	inTmp     = "/tmp/testcontainers_start.sh"
)

var pythonLaunch = []string{advertise("$(hostname -i)", 9092), ". " + confluent + "bash-config", confluent + "configure", confluent + "launch"}

// testcontainers follows Java 2.0.2 and 1.21.3, Go 0.40.0, Python 4.15.0 and Node 12.2.0.
var testcontainers = []module{
	{
		name: "Java KafkaContainer", keepsEntrypoint: true, env: kraft(on9092+",TC-0://kafka:19092", ",TC-0:PLAINTEXT", clusterID),
		port: 9092, internal: 9093, script: inTmp, mode: 0o777, log: running,
		steps: []string{advertise(containerHost, 9093) + ",TC-0://kafka:19092", "/etc/kafka/docker/run"},
		check: func(c compatContainer) { c.expectListener("kafka:19092") },
	},
	{
		name: "Java ConfluentKafkaContainer", keepsEntrypoint: true, env: kraft(on9092, "", clusterID),
		port: 9092, internal: 9093, script: inTmp, mode: 0o777, log: running,
		steps: []string{advertise(containerHost, 9093), confluent + "run"},
	},
	{
		name: "Java's older KafkaContainer", env: variables(on9093, "", brokerID, zkConnect),
		port: 9093, internal: 9092, script: inTmp, mode: 0o777, log: zkStarted,
		steps: []string{advertise(containerHost, 9092), emptyEnsure, startZooKeeper("/tmp/zookeeper.properties"), confluent + "run"},
	},
	{
		name: "Go", env: kraft(on9093, "", brokerID, "KAFKA_REST_BOOTSTRAP_SERVERS="+on9093),
		port: 9093, internal: 9092, script: "/usr/sbin/testcontainers_start.sh", launcher: "bash", mode: 0o755, log: running,
		steps: []string{
			"source " + confluent + "bash-config", advertise(containerHost, 9092), dropZK, format(`-t "$(kafka-storage random-uuid)"`),
			emptyEnsure, confluent + "configure", confluent + "launch",
		},
	},
	{
		name: "Python", env: variables(on9093, "", brokerID),
		port: 9093, internal: 9092, script: "/tc-start.sh", launcher: "sh", mode: 0o644, log: zkStarted,
		steps: append([]string{startZooKeeper("zookeeper.properties"), "export " + zkConnect}, pythonLaunch...),
	},
	{
		name: "Python with_kraft", env: kraft(on9093, "", brokerID, "CLUSTER_ID=MkU3OEVBNTcwNTJENDM2Qk"),
		port: 9093, internal: 9092, script: "/tc-start.sh", launcher: "sh", mode: 0o644, log: "Kafka Server started",
		steps: append([]string{dropZK, format("-t MkU3OEVBNTcwNTJENDM2Qk")}, pythonLaunch...),
	},
	{
		name: "Node with a tag below 8", env: variables(on9093, "", brokerID, zkConnect, noMetrics),
		port: 9093, internal: 9092, script: inTmp, mode: 0o777,
		steps: []string{advertise(containerHost, 9092), emptyEnsure, startZooKeeper("zookeeper.properties"), confluent + "run"},
		check: func(c compatContainer) { c.inside("until nc -vz -w 1 localhost 2181; do sleep 0.1; done") },
	},
	{
		name: "Node withSaslSslListener",
		env: kraft("SECURE://0.0.0.0:9096,"+on9093, ",SECURE:SASL_SSL", brokerID, clusterID, noMetrics,
			"KAFKA_SSL_PROTOCOL=TLSv1.2", "KAFKA_SSL_KEYSTORE_TYPE=PKCS12", "KAFKA_SSL_KEYSTORE_PASSWORD=changeit",
			"KAFKA_SSL_KEYSTORE_LOCATION=/etc/kafka/secrets/server.keystore.pfx", "KAFKA_SASL_ENABLED_MECHANISMS=SCRAM-SHA-512",
			"KAFKA_LISTENER_NAME_SECURE_SCRAM-SHA-512_SASL_JAAS_CONFIG=org.apache.kafka.common.security.scram.ScramLoginModule required;"),
		port: 9093, internal: 9092, script: inTmp, mode: 0o777,
		steps: []string{
			advertise(containerHost, 9092) + ",SECURE://" + containerHost + ":9096",
			format(`-t x --add-scram "SCRAM-SHA-512=[name=app,password=app-secret]"`), confluent + "run",
		},
		prepare: func(c compatContainer) {
			run(c.t, "sh", "-ec", `cd "$0"
				openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=kafka -addext subjectAltName=DNS:$1 -keyout key.pem -out cert.pem
				openssl pkcs12 -export -inkey key.pem -in cert.pem -passout pass:changeit -out server.keystore.pfx
				chmod a+r *`, filepath.Join(c.files, "etc/kafka/secrets"), containerHost)
			c.copyIn("/tmp/app.properties", "security.protocol=SASL_SSL\nsasl.mechanism=SCRAM-SHA-512\nssl.truststore.type=PEM\n"+
				"ssl.truststore.location=/etc/kafka/secrets/cert.pem\n"+
				`sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required username="app" password="app-secret";`, 0o644)
		},
		check: func(c compatContainer) {
			c.expectListener(containerHost+":9096", "--command-config /tmp/app.properties")
		},
	},
}

func (c compatContainer) inside(line string) string {
	return run(c.t, append([]string{"timeout", "120"}, c.on(c.container, nil, "sh", "-c", line)...)...)
}

// expectListener checks that the broker answers at the address which it advertises on a listener.
func (c compatContainer) expectListener(address string, flags ...string) {
	told := c.inside("kafka-broker-api-versions --bootstrap-server " + address + " " + strings.Join(flags, " "))
	expect(c.t, "the listener", told, address+" (id: 1 rack: null isFenced: false) -> (")
}

func (m module) try(c compatContainer, entrypoint, healthcheck []string) {
	if m.prepare != nil {
		m.prepare(c)
	}
	if !m.keepsEntrypoint {
		entrypoint = nil
	}
	waiter := fmt.Sprintf("echo waiting; until [ -f %s ]; do sleep 0.1; done; %s %[1]s", m.script, m.launcher)
	await := c.start(m.env, slices.Concat(entrypoint, []string{"sh", "-c", waiter})...)
	await("waiting")
	c.publish(mappedPort, m.port)
	// With -e, which the real scripts lack, a step that fails shows.
	c.copyIn(m.script, "#!/bin/bash\nset -e\n"+strings.Join(m.steps, "\n")+"\n", m.mode)
	if m.log != "" {
		await(m.log)
	} else {
		c.inside("until " + strings.Join(healthcheck, " ") + "; do sleep 0.1; done")
	}
	mapped := fmt.Sprint("localhost:", mappedPort)
	c.host.expectTold(mapped, mapped)
	brokerHost := containerHost
	if slices.Contains(m.steps, pythonLaunch[0]) {
		brokerHost = containerIP
	}
	c.expectListener(fmt.Sprint(brokerHost, ":", m.internal))
	if m.check != nil {
		m.check(c)
	}
}
