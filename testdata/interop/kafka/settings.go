package kafka

import (
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/testdata/engine"
)

const controllerID = 100

// frugal makes Kafka small and prompt without changing any answer. None of them is a topic's default.
var frugal = map[string]string{
	"background.threads":                        "2",
	"broker.heartbeat.interval.ms":              "500",
	"broker.session.timeout.ms":                 "6000",
	"controller.quorum.election.timeout.ms":     "200",
	"controller.quorum.fetch.timeout.ms":        "60000",
	"controller.quorum.append.linger.ms":        "0",
	"group.coordinator.append.linger.ms":        "0",
	"group.coordinator.threads":                 "1",
	"initial.broker.registration.timeout.ms":    "300000",
	"log.cleaner.dedupe.buffer.size":            "4194304",
	"log.initial.task.delay.ms":                 "100",
	"metadata.max.idle.interval.ms":             "0",
	"num.io.threads":                            "2",
	"num.network.threads":                       "1",
	"replica.fetch.backoff.ms":                  "100",
	"share.coordinator.threads":                 "1",
	"unclean.leader.election.interval.ms":       "1000",
	"connection.failed.authentication.delay.ms": "0",

	"transaction.abort.timed.out.transaction.cleanup.interval.ms": "500",
}

// commonSettings returns what every node is given.
func (c *Cluster) commonSettings(id int) map[string]string {
	voter := controllerID
	if c.shape.Brokers == 1 {
		voter = 1
	}
	s := maps.Clone(frugal)
	maps.Copy(s, c.shape.Settings())
	s["node.id"] = strconv.Itoa(id)
	s["controller.quorum.voters"] = fmt.Sprintf("%d@%s", voter, c.quorum)
	s["controller.listener.names"] = "CONTROLLER"
	s["listener.security.protocol.map"] = "CONTROLLER:PLAINTEXT,INTERNAL:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_PLAINTEXT:SASL_PLAINTEXT"
	if s["authorizer.class.name"] != "" && len(c.shape.Users) > 0 {
		// Nodes reach each other without logging in.
		s["super.users"] = strings.TrimPrefix(s["super.users"]+";User:ANONYMOUS", ";")
	}
	return s
}

func (c *Cluster) controllerSettings() map[string]string {
	s := c.commonSettings(controllerID)
	s["process.roles"] = "controller"
	s["listeners"] = "CONTROLLER://" + c.quorum
	return s
}

func (c *Cluster) brokerSettings(id int, addr, internalAddr string) map[string]string {
	s := c.commonSettings(id)
	s["process.roles"] = "broker"
	s["listeners"] = "PLAINTEXT://" + addr
	if len(c.shape.Users) > 0 {
		s["listeners"] = "SASL_PLAINTEXT://" + addr + ",INTERNAL://" + internalAddr
		s["inter.broker.listener.name"] = "INTERNAL"
		addLogins(s, c.shape.Users)
	}
	s["advertised.listeners"] = s["listeners"]
	if c.shape.Brokers == 1 {
		s["process.roles"] = "broker,controller"
		s["listeners"] += ",CONTROLLER://" + c.quorum
		if c.shape.Overrides["broker.session.timeout.ms"] == "" {
			s["broker.session.timeout.ms"] = "120000" // a busy machine must not fence the only broker
		}
	}
	if more := c.shape.Overrides["listeners"]; more != "" { // beside the one that Addrs gives
		s["listeners"] += "," + more
		s["advertised.listeners"] += "," + more
		s["listener.security.protocol.map"] += "," + c.shape.Overrides["listener.security.protocol.map"]
	}
	if id <= len(c.shape.Racks) {
		s["broker.rack"] = c.shape.Racks[id-1]
	}
	return s
}

// addLogins enables PLAIN for the users. SCRAM credentials are left for a scenario to create.
func addLogins(s map[string]string, users []string) {
	const prefix, modules = "listener.name.sasl_plaintext.", "org.apache.kafka.common.security."
	if s["sasl.enabled.mechanisms"] == "" {
		s["sasl.enabled.mechanisms"] = "PLAIN,SCRAM-SHA-256,SCRAM-SHA-512"
	}
	plain := modules + "plain.PlainLoginModule required"
	for _, user := range users {
		plain += fmt.Sprintf(" user_%s=%q", user, engine.Password(user))
	}
	s[prefix+"plain.sasl.jaas.config"] = plain + ";"
	s[prefix+"scram-sha-256.sasl.jaas.config"] = modules + "scram.ScramLoginModule required;"
	s[prefix+"scram-sha-512.sasl.jaas.config"] = modules + "scram.ScramLoginModule required;"
}
