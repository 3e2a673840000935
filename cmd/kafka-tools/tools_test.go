package main

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pavlo-v-chernykh/keystore-go/v4"
	"software.sslmate.com/src/go-pkcs12"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// testdata/interop/packaging runs the tools in the image.

// expect runs a line, and checks that it prints want, or fails with what follows "error: " there.
func expect(t *testing.T, line, want string) {
	t.Helper()
	var out strings.Builder
	if err := run(t.Context(), strings.Fields(line), &out); err != nil {
		out.WriteString("error: " + err.Error())
	}
	got := out.String()
	if !strings.Contains(got, want) || strings.Contains(got, "error: ") != strings.HasPrefix(want, "error: ") || want == "" && got != "" {
		t.Errorf("%s: got %q, want %q", line, got, want)
	}
}

func start(t *testing.T, opts config.Options) string {
	c, err := broker.Start(opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(c.Close)
	return c.Addrs()[0]
}

func TestInitLinesAndHealthChecks(t *testing.T) {
	address := start(t, config.Options{Brokers: 2, ClusterID: "shop"})
	host, port, _ := net.SplitHostPort(address)
	topics := "/opt/kafka/bin/kafka-topics.sh --bootstrap-server " + address
	expect(t, topics+" --create --topic orders --partitions 3 --replication-factor 2 --config retention.ms=5", "Created topic orders.\n")
	expect(t, topics+" --create --topic billing", "Created topic billing.\n")
	expect(t, topics+" --create --topic orders --if-not-exists", "")
	expect(t, topics+" --create --topic orders", `error: topic "orders" already exists`)
	expect(t, topics+" --create --topic wide --replication-factor 3 --if-not-exists", "error: 3 replicas")
	expect(t, topics+" --list", "billing\norders\n")
	expect(t, topics+" --describe --topic ord.*", "PartitionCount: 3\tReplicationFactor: 2\tConfigs: ")
	expect(t, topics+" --describe --topic orders", "retention.ms=5")
	expect(t, topics+" --describe --topic missing", `error: topic "missing" does not exist`)
	expect(t, topics+" --delete --topic orders", "error: unknown flag: --delete")
	expect(t, topics, "error: give one of")
	expect(t, "kafka-topics --list", "error: --bootstrap-server is required")
	expect(t, "kafka-broker-api-versions --bootstrap-server PLAINTEXT://"+address, address+" (id: 1 rack: null isFenced: false) -> (\n\tProduce(0): 0 to 13")
	expect(t, "kafka-cluster cluster-id -b "+address, "Cluster ID: shop\n")
	expect(t, "cub kafka-ready -b "+address+" 2 60", "")
	expect(t, "cub kafka-ready -b "+address+" 3 1", "error: "+address+" is not ready after 1s")
	expect(t, "nc -vz -w 60 "+host+" "+port, "succeeded")
	expect(t, "nc "+host+" "+port, "error: only this is served")
	expect(t, "kafka-storage format --add-scram SCRAM-SHA-256=[name=app]", "error: --add-scram takes")
}

func TestCommandConfigLogsIn(t *testing.T) {
	dir := t.TempDir()
	address := start(t, config.Options{
		Users: []config.User{{Name: "app", Password: "s3cret"}}, TLS: config.TLS{Dir: dir}, Topics: []config.TopicSpec{{Name: "orders"}},
		Settings: map[string]string{"ssl.client.auth": "required"},
	})
	for password, want := range map[string]string{"s3cret": "orders\n", "wrong": "error: "} {
		path := filepath.Join(t.TempDir(), "client.properties")
		text := "\ufeffsecurity.protocol=SASL_SSL\r\nsasl.mechanism=SCRAM-SHA-256\r\n" +
			"sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required \\\r\n  username=app password=\"" + password + "\";\r\n" +
			"ssl.truststore.location=" + filepath.ToSlash(dir) + "/ca.pem\r\nssl.keystore.location=" + filepath.ToSlash(dir) + "/client-keystore.pem\r\n"
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		expect(t, "kafka-topics --list --command-config "+path+" --bootstrap-server "+address, want)
	}
}

func TestJavaStoresAndUncheckedHostNames(t *testing.T) {
	dir := t.TempDir()
	// The certificate names no host, as those of many compose files do not.
	start(t, config.Options{TLS: config.TLS{Dir: dir}})
	ca := config.TLS{CertFile: filepath.Join(dir, "ca.pem"), KeyFile: filepath.Join(dir, "ca-key.pem"), ClientCAFile: filepath.Join(dir, "ca.pem")}
	address := start(t, config.Options{TLS: ca, Topics: []config.TopicSpec{{Name: "orders"}}})
	authority := must(tls.LoadX509KeyPair(ca.CertFile, ca.KeyFile)).Leaf
	client := must(tls.LoadX509KeyPair(filepath.Join(dir, "client.pem"), filepath.Join(dir, "client-key.pem")))

	jks, jksBytes := keystore.New(), new(bytes.Buffer)
	must(0, jks.SetTrustedCertificateEntry("ca", keystore.TrustedCertificateEntry{Certificate: keystore.Certificate{Type: "X509", Content: authority.Raw}}))
	must(0, jks.SetPrivateKeyEntry("client", keystore.PrivateKeyEntry{
		PrivateKey: must(x509.MarshalPKCS8PrivateKey(client.PrivateKey)), CertificateChain: []keystore.Certificate{{Type: "X509", Content: client.Leaf.Raw}},
	}, []byte("changeit")))
	must(0, jks.Store(jksBytes, []byte("changeit")))
	save := func(data []byte) string {
		path := filepath.Join(t.TempDir(), "file")
		must(0, os.WriteFile(path, data, 0o600))
		return filepath.ToSlash(path)
	}
	properties := func(keys, trusted []byte, more string) string {
		return save([]byte("security.protocol=SSL\nssl.keystore.password=changeit\nssl.truststore.password=changeit\n" +
			"ssl.keystore.location=" + save(keys) + "\nssl.truststore.location=" + save(trusted) + "\n" + more))
	}
	const anyHost = "ssl.endpoint.identification.algorithm="
	p12Keys := must(pkcs12.Modern.Encode(client.PrivateKey, client.Leaf, nil, "changeit"))
	p12Trust := func(c *x509.Certificate) []byte {
		return must(pkcs12.Modern.EncodeTrustStore([]*x509.Certificate{c}, "changeit"))
	}
	list, check := "kafka-topics --list -b "+address+" --command-config ", "cub kafka-ready -b "+address+" 1 1 -c "
	expect(t, list+properties(jksBytes.Bytes(), jksBytes.Bytes(), anyHost), "orders")
	expect(t, list+properties(p12Keys, p12Trust(authority), anyHost), "orders")
	expect(t, check+properties(p12Keys, p12Trust(authority), ""), "error: "+address+" is not ready")
	expect(t, check+properties(p12Keys, p12Trust(client.Leaf), anyHost), "error: "+address+" is not ready")
	expect(t, list+properties(p12Keys, []byte("text"), ""), "error: ")
	expect(t, list+save([]byte(`security.protocol="SSL"`)), "error: ")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
