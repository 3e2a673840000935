// Package config holds kafsim's options, and Kafka's broker, topic and group settings.
//
// [Options] says how to start a cluster. [Options.Resolve] validates it and
// builds a [Store], which layers settings as Kafka does: a topic's or group's
// override, then one broker's, then all brokers', then those given at start,
// then the default. The rest of kafsim reads typed snapshots: [Broker], [Topic]
// and [Group].
package config

import (
	"time"

	"go.uber.org/zap"
)

// Options describes a cluster. The zero value is one broker on a free loopback port.
type Options struct {
	// Brokers is the number of brokers. Their ids run from the node.id setting, or else from 1.
	Brokers int
	// Host is the address to listen on; 127.0.0.1 by default.
	Host string
	// Port is the port of the first broker, and the others follow it. Zero picks free ports.
	Port int
	// Ports, if any, replace Port with one for each broker. Zero picks a free one.
	Ports []int
	// Advertise is the HOST or HOST:PORT that Metadata gives for the first broker; the other
	// brokers' ports follow, unless it lists an address for each, with commas between.
	// By default a client is told the address that it reached.
	Advertise string
	// Listeners replace the one listener that Host, Port and Advertise describe, and the
	// listeners in Settings. Port and Advertise, if set, then apply to the first.
	Listeners []ListenerSpec
	// Container tells clients in the machine's own subnet, other than the gateway and
	// the machine itself, the address that they reached. Every other client is told
	// Advertise, which then defaults to localhost.
	Container bool
	// ClusterID is the id that Metadata reports; by default it is made from Seed.
	ClusterID string
	// Racks are assigned to the brokers in turn.
	Racks []string

	// Topics exist before any client can connect.
	Topics []TopicSpec
	// Schemas are registered in order, before the topics get their seeds. They need the program to import package registry.
	Schemas []SchemaSpec
	// Settings holds broker settings, by Kafka's names.
	Settings map[string]string
	// KafkaDefaults keeps Kafka's own defaults and waits in place of the quick ones.
	KafkaDefaults bool
	// KafkaVersion is the release to stand in for: "3.9", or by default "4.3".
	KafkaVersion string

	// Snapshot names a snapshot file that the cluster starts from, and that a reset returns to.
	// It gives Brokers and KafkaVersion if they are not set, and Topics that it has stay as they were saved.
	Snapshot string
	// DataDir names a directory that keeps the state across restarts. If it has a state, the cluster
	// goes on from that, which then does what Snapshot does for the other options.
	DataDir string

	// MemoryLimit bounds the stored data, in bytes; DefaultMemoryLimit by default.
	MemoryLimit int64
	// OnFull says what happens at MemoryLimit; Refuse by default.
	OnFull OnFull
	// Seed fixes every random choice. Zero picks a seed.
	Seed int64

	// Users turns on SASL.
	Users []User
	// JAASFile is read for the listeners that are declared SASL, as Kafka reads java.security.auth.login.config.
	JAASFile string
	// SCRAMUsers have SCRAM credentials from the start, as kafka-storage --add-scram gives. They turn nothing on.
	SCRAMUsers []User
	// OAuthClients turns on SASL OAUTHBEARER, with tokens that the cluster issues to these clients.
	OAuthClients []OAuthClient
	// OAuthTokenLifetime is how long those tokens last; an hour by default.
	OAuthTokenLifetime time.Duration
	// TLS encrypts the brokers' ports.
	TLS TLS
	// ACLs enforces access control lists. It is short for the authorizer.class.name setting.
	ACLs bool
	// Faults are in force from the start.
	Faults []Fault
	// Logger receives the log. By default nothing is logged.
	Logger *zap.Logger
	// OnPanic is called, on any goroutine, with each panic that a bug in kafsim causes, after it is logged.
	// Without it a program goes on, and a test binary crashes, so that no test passes over one.
	OnPanic func(error)
}

// TopicSpec describes a topic to create.
type TopicSpec struct {
	Name string `json:"name"`
	// Partitions is num.partitions if zero.
	Partitions int `json:"partitions,omitempty"`
	// Replicas is default.replication.factor if zero.
	Replicas int `json:"replicas,omitempty"`
	// Configs holds topic settings, by Kafka's names.
	Configs map[string]string `json:"configs,omitempty"`
	// SeedFile names a file of records that the topic starts with. It has no JSON form,
	// so that a request cannot make the server read a file.
	SeedFile string `json:"-"`
	// SeedEncoding turns the seed's JSON into framed bytes. By default it names the subjects TOPIC-key and
	// TOPIC-value, if Options.Schemas has them.
	SeedEncoding Encoding `json:"-"`
}

// CheckZeros refuses a count of zero that was written out, as [Fault.CheckZeros] does.
func (t TopicSpec) CheckZeros(given func(field string) bool) error {
	return checkZeros(given, map[string]bool{"partitions": t.Partitions == 0, "replicas": t.Replicas == 0})
}

// DefaultMemoryLimit is 2 GiB.
const DefaultMemoryLimit = 2 << 30

// OnFull is what a cluster does when its data reaches the memory limit.
type OnFull string

const (
	// Refuse answers writes with a retriable error until data is freed.
	Refuse OnFull = "refuse"
	// Evict drops the oldest data.
	Evict OnFull = "evict"
)
