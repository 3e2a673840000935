package packaging

import (
	"context"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/interop/kafka"
)

var onKafka = flag.Bool("kafka", false, "hold Apache Kafka to what is expected of listeners")

const plainModule = "org.apache.kafka.common.security.plain.PlainLoginModule required "

// The same settings and clients run on kafsim, and with -kafka on Apache Kafka.
func TestListenersLetInWhomKafkasDo(t *testing.T) {
	needRoot(t, "openssl", "keytool")
	stores := makeStores(t)
	path := func(name string) string { return filepath.Join(stores, name) }
	oneLine := func(name string) string {
		text, err := os.ReadFile(path(name))
		must(t, err)
		return strings.Join(strings.Fields(string(text)), " ")
	}
	must(t, os.WriteFile(path("jaas.conf"), []byte(`/* Both kinds */ // of comment
		own_section.KafkaServer { `+plainModule+` user_guest=guest-hunter2; };
		KafkaServer {
			org.apache.kafka.common.security.scram.ScramLoginModule required user_guest="guest-hunter2";
			`+plainModule+` username="broker" password="broker-hunter2" user_app="app-hunter2";
		};`), 0o600))
	settings := map[string]string{
		"sasl.enabled.mechanisms": "PLAIN", "ssl.client.auth": "required",
		"ssl.truststore.location": path("trust.jks"),
	}
	jks := []string{"ssl.keystore.location", path("broker.jks"), "ssl.keystore.password", "store-hunter2", "ssl.key.password", "key-hunter2"}
	p12 := func(name string) []string {
		return []string{"ssl.keystore.location", path(name), "ssl.keystore.password", "store-hunter2"}
	}
	var (
		plaintext, anonymous, mutual, stranger = credentials{}, credentials{TLS: "anonymous"}, credentials{TLS: "mutual"}, credentials{TLS: "stranger"}
		app, guest                             = credentials{Login: "PLAIN app"}, credentials{Login: "PLAIN guest"}
	)
	type clients = []credentials
	listeners := map[string]struct {
		protocol          string
		settings          []string
		admitted, refused clients
	}{
		"jaas_file":   {"SASL_PLAINTEXT", nil, clients{app}, clients{plaintext, guest, {Login: "PLAIN broker"}, {Login: "SCRAM-SHA-512 app"}}},
		"own_section": {"SASL_PLAINTEXT", nil, clients{guest}, clients{app}},
		"jaas_setting": {
			"SASL_PLAINTEXT", []string{"plain.sasl.jaas.config", plainModule + `user_guest='guest-hunter2';`}, clients{guest}, clients{app},
		},
		"scram": {"SASL_PLAINTEXT", []string{"sasl.enabled.mechanisms", "SCRAM-SHA-512"}, nil, clients{app, {Login: "SCRAM-SHA-512 guest"}}},
		"jks":   {"SSL", jks, clients{mutual}, clients{plaintext, anonymous, stranger}},
		"p12_called_jks": {
			"SSL", append(p12("broker.p12"), "ssl.client.auth", "requested", "ssl.truststore.location", path("trust.p12"), "ssl.truststore.password", "store-hunter2"),
			clients{mutual, anonymous}, clients{stranger},
		},
		"openssl": {"SSL", append(p12("openssl.p12"), "ssl.keystore.type", "PKCS12", "ssl.client.auth", "none"), clients{anonymous, stranger}, clients{plaintext}},
		"pem_text": {
			"SSL", []string{"ssl.keystore.type", "PEM", "ssl.keystore.key", oneLine("broker.key"), "ssl.keystore.certificate.chain", oneLine("broker.pem")},
			clients{mutual}, clients{anonymous},
		},
		"trusts_key_store": {
			"SSL", append(p12("broker.p12"), "ssl.truststore.location", path("broker.p12"), "ssl.truststore.password", "store-hunter2"), clients{mutual}, clients{stranger},
		},
		"trusts_only_a_chain": {
			"SSL", append(p12("broker.p12"), "ssl.truststore.location", path("broker.jks"), "ssl.truststore.password", "store-hunter2"), nil, clients{mutual},
		},
		"sasl_tls": {"SASL_SSL", jks, clients{{"anonymous", "PLAIN app"}, {"stranger", "PLAIN app"}}, clients{mutual, app}},
		"sasl_mutual": {
			"SASL_SSL", slices.Concat(jks, []string{"ssl.client.auth", "required"}), clients{{"mutual", "PLAIN app"}}, clients{{"anonymous", "PLAIN app"}},
		},
	}
	names := slices.Sorted(maps.Keys(listeners))
	addrs, err := kafka.FreeAddrs(len(names))
	must(t, err)
	var declared, protocols []string
	for i, name := range names {
		declared, protocols = append(declared, name+"://"+addrs[i]), append(protocols, name+":"+listeners[name].protocol)
		for pair := range slices.Chunk(listeners[name].settings, 2) {
			settings["listener.name."+name+"."+pair[0]] = pair[1]
		}
	}
	settings["listeners"], settings["listener.security.protocol.map"] = strings.Join(declared, ","), strings.Join(protocols, ",")
	startEither(t, settings, path("jaas.conf"))

	for i, name := range names {
		for _, c := range slices.Concat(listeners[name].admitted, listeners[name].refused) {
			told, err := c.askBroker(t, addrs[i], stores)
			if admitted := slices.Contains(listeners[name].admitted, c); admitted != (err == nil) || (admitted && told != addrs[i]) {
				t.Errorf("%s, %+v: told %q, %v", name, c, told, err)
			}
		}
	}
}

func startEither(t *testing.T, settings map[string]string, jaasFile string) {
	if *onKafka {
		t.Setenv("JAVA_TOOL_OPTIONS", "-Djava.security.auth.login.config="+jaasFile)
		cluster, err := kafka.Start(t.Context(), engine.Shape{Brokers: 1, Overrides: settings})
		must(t, err)
		t.Cleanup(cluster.Close)
		return
	}
	cluster, err := broker.Start(config.Options{Settings: settings, JAASFile: jaasFile})
	must(t, err)
	t.Cleanup(cluster.Close)
}

// askBroker returns the address that Metadata gives for the one broker.
func (c credentials) askBroker(t *testing.T, address, stores string) (string, error) {
	client, err := kgo.NewClient(kgo.SeedBrokers(address), kgo.RequestRetries(0), c.sasl(), kgo.DialTLSConfig(c.tlsConfig(t, stores)))
	must(t, err)
	defer client.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	metadata, err := kadm.NewClient(client).BrokerMetadata(ctx)
	must(t, ctx.Err())
	if err != nil {
		return "", err
	}
	return fmt.Sprint(metadata.Brokers[0].Host, ":", metadata.Brokers[0].Port), nil
}
