// Package job is the protocol between the tests and the programs that drive each client.
//
// A program reads one Command per line on standard input and writes one Event per line on
// standard output, both as JSON. It runs any number of jobs at once and exits when its input ends.
package job

// Kind says what a job does.
type Kind string

// The kinds of job. A program serves those that its client supports.
const (
	Producer  Kind = "producer"  // sends what it is given to Topic
	Consumer  Kind = "consumer"  // reads Topic in Group from the earliest offset, committing as it goes
	Admin     Kind = "admin"     // makes one Call and ends
	Transform Kind = "transform" // copies Topic to Output in transactions
	App       Kind = "app"       // the Spring Boot or Kafka Streams application, from Topic to Output
	Tool      Kind = "tool"      // runs one of Kafka's command-line tools and ends

	ShareConsumer Kind = "share-consumer" // reads Topic in the share group Group, and accepts each record
)

// Poison is the value of a record that a ShareConsumer releases. Spring's accepts it too.
const Poison = "poison"

// Protocol is a way of rebalancing a group.
type Protocol string

// The classic protocol with each kind of assignor, and KIP-848.
const (
	Eager       Protocol = "eager"
	Cooperative Protocol = "cooperative"
	KIP848      Protocol = "kip848"
)

// Call is an administrative operation.
type Call string

// The calls, each with the fields that it reads from the Spec and its result in Event.Values.
const (
	CreateTopic   Call = "create-topic"   // Topic, Partitions; three replicas
	AddPartitions Call = "add-partitions" // Topic, Partitions: the new total
	DescribeTopic Call = "describe-topic" // Topic; gives each partition's leader, keyed by partition
	SetRetention  Call = "set-retention"  // Topic, Retention
	TopicConfig   Call = "topic-config"   // Topic; gives its settings
	ListGroups    Call = "list-groups"    // gives each group id as a key
	GroupOffsets  Call = "group-offsets"  // Group, Topic; gives committed offsets, keyed by partition
	DeleteTopic   Call = "delete-topic"   // Topic
)

// Spec describes a job.
type Spec struct {
	Kind    Kind   `json:"kind"`
	Library string `json:"library"` // which client, in a program that has several

	Bootstrap string   `json:"bootstrap"` // host:port, separated by commas
	ClientID  string   `json:"clientId"`
	Security  Security `json:"security"`
	// Config overrides the client's own settings, by their names. Only the clients built on
	// the Java client or librdkafka take it.
	Config map[string]string `json:"config,omitempty"`

	Topic  string `json:"topic"`
	Output string `json:"output"`
	Group  string `json:"group"` // a Transform's transactional id too

	Codec      string            `json:"codec"` // none, gzip, snappy, lz4 or zstd
	Idempotent bool              `json:"idempotent"`
	Headers    map[string]string `json:"headers,omitempty"` // put on every record
	Protocol   Protocol          `json:"protocol"`
	// JoinsAtOnce keeps a Java consumer from loading metadata before it joins under KIP-848.
	JoinsAtOnce bool `json:"joinsAtOnce,omitempty"`

	Call       Call   `json:"call"`
	Partitions int32  `json:"partitions"`
	Retention  string `json:"retention"` // a value for retention.ms

	Args  []string `json:"args,omitempty"` // a Tool's main class, then its arguments
	Input string   `json:"input"`          // a Tool's standard input

	Serde *Serde `json:"serde,omitempty"`
}

// Security is how a client connects. The zero value is plain text.
// The Java client, confluent-kafka, kcat, KafkaJS, franz-go and Sarama take it.
type Security struct {
	Mechanism string `json:"mechanism"` // PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512
	User      string `json:"user"`
	Password  string `json:"password"`
	CAFile    string `json:"caFile"`   // PEM; turns TLS on
	CertFile  string `json:"certFile"` // PEM
	KeyFile   string `json:"keyFile"`  // PEM, PKCS #8
}

// Protocol returns the value of security.protocol.
func (s Security) Protocol() string {
	switch {
	case s.Mechanism != "" && s.CAFile != "":
		return "SASL_SSL"
	case s.Mechanism != "":
		return "SASL_PLAINTEXT"
	case s.CAFile != "":
		return "SSL"
	}
	return "PLAINTEXT"
}

// Record is one record to send.
type Record struct {
	ID        int    `json:"id"`        // repeated in its Delivered event
	Partition int32  `json:"partition"` // -1 leaves it to the Java client or confluent-kafka
	Key       string `json:"key"`
	Value     string `json:"value"`
}

// Op says what a Command asks.
type Op string

// The commands. Only the Java and confluent-kafka consumers take Stall and Resume.
const (
	Start  Op = "start"
	Send   Op = "send"
	Stall  Op = "stall"  // stop polling after the next records, before committing them
	Resume Op = "resume" // end a stall
	Stop   Op = "stop"   // close the client and end the job
)

// Command is an instruction to a job.
type Command struct {
	Job     int      `json:"job"`
	Op      Op       `json:"op"`
	Spec    *Spec    `json:"spec,omitempty"`
	Records []Record `json:"records,omitempty"`
}

// Type says what an Event reports.
type Type string

// The events, with the fields that each carries.
const (
	Delivered    Type = "delivered"     // ID, and Partition and Offset or Error
	Received     Type = "received"      // Partition, Offset, Key, Value; the headers in Values
	Assigned     Type = "assigned"      // Partitions, from inside the rebalance listener
	Revoked      Type = "revoked"       // likewise
	Lost         Type = "lost"          // likewise
	Stalled      Type = "stalled"       //
	CommitFailed Type = "commit-failed" // Error
	Warning      Type = "warning"       // Error: the client reported it and the job goes on
	Restored     Type = "restored"      // Partition; in Offset, how many changelog records were read
	Done         Type = "done"          // the last event: Error, a Call's Values, a Tool's output in Value
)

// Event is something that happened in a job.
type Event struct {
	Job        int               `json:"job"`
	Type       Type              `json:"type"`
	Error      string            `json:"error"`
	ID         int               `json:"id"`
	Partition  int32             `json:"partition"`
	Offset     int64             `json:"offset"`
	Key        string            `json:"key"`
	Value      string            `json:"value"`
	Values     map[string]string `json:"values"`
	Partitions []int32           `json:"partitions"`
	// Order rises with each event. Among the jobs of one program it is the order of happening.
	Order int64 `json:"-"`
}
