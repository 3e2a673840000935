// Package driver lets a Go test use unmodified Kafka clients of any language.
//
// Each client is installed on first use and runs in one program that all tests share:
//
//	spec := job.Spec{Bootstrap: bootstrap, Topic: "orders", Group: "billing"}
//	driver.Java.Producer(t, spec).MustSend(job.Record{Key: "a", Value: "1"})
//	got := driver.KafkaJS.Consumer(t, spec).Await(job.Received, 1)
//
// A job is stopped when its test ends. TestMain calls Shutdown.
package driver

import (
	"github.com/kafsim/kafsim/testdata/interop/clients/goclients"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
	"github.com/kafsim/kafsim/testdata/interop/maven"
)

// Client is a Kafka client and what it can do. The tests run everything that is listed here.
type Client struct {
	Name       string
	Language   string
	Version    string
	Codecs     []string
	Idempotent bool
	Protocols  []job.Protocol
	Calls      []job.Call

	program program
}

func (c *Client) String() string { return c.Name + " " + c.Version }

const springBootVersion = "4.2.1"

var (
	allCodecs    = []string{"none", "gzip", "snappy", "lz4", "zstd"}
	allProtocols = []job.Protocol{job.Eager, job.Cooperative, job.KIP848}
	classic      = []job.Protocol{job.Eager, job.Cooperative}
	eager        = []job.Protocol{job.Eager}
	allCalls     = []job.Call{
		job.CreateTopic, job.AddPartitions, job.DescribeTopic, job.SetRetention,
		job.TopicConfig, job.ListGroups, job.GroupOffsets, job.DeleteTopic,
	}
)

// The client libraries. Versions are read from the files that pin them.
var (
	JavaOld = javaClient("3.9.2")
	Java    = javaClient(maven.KafkaVersion)
	JavaNew = javaClient("4.4.0")

	Librdkafka = &Client{
		Name: "confluent-kafka", Language: "Python", Version: pythonVersion("confluent-kafka"), program: python,
		Codecs: allCodecs, Idempotent: true, Protocols: allProtocols, Calls: allCalls,
	}
	AIOKafka = &Client{
		Name: "aiokafka", Language: "Python", Version: pythonVersion("aiokafka"), program: python,
		Codecs: allCodecs, Idempotent: true, Protocols: eager, Calls: allCalls,
	}
	KafkaPython = &Client{
		Name: "kafka-python", Language: "Python", Version: pythonVersion("kafka-python"), program: python,
		Codecs: allCodecs, Idempotent: true, Protocols: classic, Calls: allCalls,
	}
	KafkaJS = &Client{
		Name: "kafkajs", Language: "Node", Version: nodeVersion("kafkajs"), program: node,
		Codecs: []string{"none", "gzip"}, Idempotent: true, Protocols: eager, Calls: allCalls,
	}
	Platformatic = &Client{
		Name: "@platformatic/kafka", Language: "Node", Version: nodeVersion("@platformatic/kafka"), program: node,
		Codecs: allCodecs, Idempotent: true, Protocols: allProtocols, Calls: allCalls,
	}
	Franz = &Client{
		Name: "franz-go", Language: "Go", Version: goVersion("github.com/twmb/franz-go"), program: inProcess(goclients.Franz),
		Codecs: allCodecs, Idempotent: true, Protocols: allProtocols, Calls: allCalls,
	}
	Sarama = &Client{
		Name: "sarama", Language: "Go", Version: goVersion("github.com/IBM/sarama"), program: inProcess(goclients.Sarama),
		Codecs: allCodecs, Idempotent: true, Protocols: classic, Calls: allCalls,
	}
	KafkaGo = &Client{
		Name: "kafka-go", Language: "Go", Version: goVersion("github.com/segmentio/kafka-go"), program: inProcess(goclients.KafkaGo),
		Codecs: allCodecs, Protocols: eager, Calls: allCalls,
	}
	Kcat = &Client{
		Name: "kcat", Language: "C", Version: "1.7.1", program: installed{"kcat", inProcess(goclients.Kcat)},
		Codecs: allCodecs, Idempotent: true, Protocols: classic, Calls: []job.Call{job.DescribeTopic},
	}

	// Libraries lists the clients above.
	Libraries = []*Client{
		JavaOld, Java, JavaNew, Librdkafka, AIOKafka, KafkaPython, KafkaJS, Platformatic, Franz, Sarama, KafkaGo, Kcat,
	}
)

// The applications, which serve job.App.
var (
	Spring = &Client{
		Name: "Spring Boot", Language: "Java", Version: springBootVersion,
		program: java("spring", "org.springframework.boot:spring-boot-starter-kafka:"+springBootVersion),
	}
	Streams = &Client{
		Name: "Kafka Streams", Language: "Java", Version: maven.KafkaVersion,
		program: java("streams", withLogging("org.apache.kafka:kafka-streams:"+maven.KafkaVersion)...),
	}
)

// JavaShare is Java's KafkaShareConsumer, which serves job.ShareConsumer. So do Spring, Librdkafka and Franz.
var JavaShare = &Client{
	Name: "kafka-clients", Language: "Java", Version: maven.KafkaVersion,
	program: java("share", withLogging("org.apache.kafka:kafka-clients:"+maven.KafkaVersion)...),
}

func javaClient(version string) *Client {
	return &Client{
		Name: "kafka-clients", Language: "Java", Version: version,
		Codecs: allCodecs, Idempotent: true, Protocols: allProtocols, Calls: allCalls,
		// OAUTHBEARER needs these two, which kafka-clients does not bring.
		program: java("clients", withLogging("org.apache.kafka:kafka-clients:"+version,
			"com.fasterxml.jackson.core:jackson-databind:2.21.7", "org.bitbucket.b_c:jose4j:0.9.6")...),
	}
}
