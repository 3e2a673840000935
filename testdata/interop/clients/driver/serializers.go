package driver

import (
	"os/exec"
	"testing"

	"github.com/kafsim/kafsim/testdata/interop/clients/goclients"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// nodeForRegistry is a process of its own, since loading its libraries would hold up the other clients' heartbeats.
var nodeForRegistry = &process{command: node.command}

// The clients of the schema registry. Each has all three types of schema.
var (
	PythonRegistry = &Client{Name: "confluent_kafka.schema_registry", Language: "Python", Version: Librdkafka.Version, program: python}
	NodeRegistry   = &Client{Name: "@confluentinc/schemaregistry", Language: "Node", Version: nodeVersion("@confluentinc/schemaregistry"), program: nodeForRegistry}

	KafkaJSRegistry = &Client{
		Name: "@kafkajs/confluent-schema-registry", Language: "Node", Version: nodeVersion("@kafkajs/confluent-schema-registry"), program: nodeForRegistry,
	}
	FranzRegistry = &Client{
		Name: "franz-go/pkg/sr", Language: "Go", Version: goVersion("github.com/twmb/franz-go/pkg/sr"), program: inProcess(goclients.FranzRegistry),
	}
	// GoRegistry is a module of its own, since it needs cgo and a cloud's SDK.
	GoRegistry = &Client{
		Name: "confluent-kafka-go", Language: "Go", Version: pinned("confluentgo/go.mod", "confluent-kafka-go/v2", ` v(\S+)`),
		program: &process{command: func() (*exec.Cmd, error) {
			return exec.Command(Path("confluentgo/confluentgo")), Install("confluentgo")
		}},
	}

	// Serializers lists the clients above.
	Serializers = []*Client{PythonRegistry, GoRegistry, FranzRegistry, NodeRegistry, KafkaJSRegistry}
)

// Serde runs a job.Serialize or a job.Deserialize.
func (c *Client) Serde(t testing.TB, kind job.Kind, topic string, serde job.Serde) (map[string]string, error) {
	t.Helper()
	done := c.Start(t, kind, job.Spec{Topic: topic, Serde: &serde}).Done()
	return done.Values, doneError(done)
}
