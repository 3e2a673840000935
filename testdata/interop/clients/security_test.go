package clients

import (
	"crypto/tls"
	"crypto/x509"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

const password = "s3cret:=,word"

var securedClients = []*driver.Client{driver.Java, driver.Librdkafka, driver.Sarama, driver.KafkaJS}

// saslCluster has the users admin, who is a super user and the observer, and alice.
func saslCluster(t *testing.T, opts config.Options, observerOptions ...kgo.Opt) cluster {
	opts.Users = []config.User{{Name: "admin", Password: password}, {Name: "alice", Password: password}}
	opts.Settings = map[string]string{"super.users": "User:admin"}
	return newCluster(t, opts, append(observerOptions, kgo.SASL(plain.Auth{User: "admin", Pass: password}.AsMechanism()))...)
}

// madeTLS has a cluster write its CA and client certificate, and returns what the observer needs of them.
func madeTLS(t *testing.T) (config.TLS, kgo.Opt) {
	made := config.TLS{Dir: t.TempDir()}
	newCluster(t, config.Options{Brokers: 1, TLS: made})
	ca, err := os.ReadFile(filepath.Join(made.Dir, "ca.pem"))
	must(t, err)
	pair, err := tls.LoadX509KeyPair(filepath.Join(made.Dir, "client.pem"), filepath.Join(made.Dir, "client-key.pem"))
	must(t, err)
	trust := &tls.Config{RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{pair}}
	trust.RootCAs.AppendCertsFromPEM(ca)
	return made, kgo.DialTLSConfig(trust)
}

func roundTrip(t *testing.T, client *driver.Client, spec job.Spec) {
	t.Helper()
	records := numbered(0, 6, 3)
	producer := client.Producer(t, spec)
	producer.MustSend(records...)
	producer.Stop()
	consumer := client.Consumer(t, spec)
	awaitReceived(t, records, consumer.Job)
	consumer.Stop()
}

// expectRefusal waits until a job reports an error that matches a pattern.
func expectRefusal(j *driver.Job, pattern string) {
	matches := regexp.MustCompile("(?i)" + pattern).MatchString
	j.Until("an error like "+pattern, func(event job.Event) bool { return matches(event.Error) })
}

func TestSASL(t *testing.T) {
	eachClient(t, securedClients, func(t *testing.T, client *driver.Client) {
		c := saslCluster(t, config.Options{})
		for _, mechanism := range []string{config.Plain, config.ScramSHA256, config.ScramSHA512} {
			spec := c.newTopic(3)
			spec.Security = job.Security{Mechanism: mechanism, User: "alice", Password: password}
			roundTrip(t, client, spec)
			spec.Security.Password = "wrong"
			expectRefusal(client.Consumer(t, spec).Job, "wrong user name or password")
		}
	})
}

func TestTLS(t *testing.T) {
	eachClient(t, securedClients, func(t *testing.T, client *driver.Client) {
		made, trusting := madeTLS(t)
		ca := filepath.Join(made.Dir, "ca.pem")

		spec := saslCluster(t, config.Options{TLS: made}, trusting).newTopic(3)
		spec.Security = job.Security{Mechanism: config.ScramSHA512, User: "alice", Password: password, CAFile: ca}
		roundTrip(t, client, spec)

		settings := map[string]string{"ssl.client.auth": "required", "super.users": "User:CN=client"}
		spec = newCluster(t, config.Options{TLS: made, ACLs: true, Settings: settings}, trusting).newTopic(3)
		spec.Security = job.Security{CAFile: ca, CertFile: filepath.Join(made.Dir, "client.pem"), KeyFile: filepath.Join(made.Dir, "client-key.pem")}
		roundTrip(t, client, spec)
	})
}

func TestACLs(t *testing.T) {
	eachClient(t, securedClients, func(t *testing.T, client *driver.Client) {
		c := saslCluster(t, config.Options{ACLs: true})
		admin := kadm.NewClient(c.connect())
		grant := func(acls *kadm.ACLBuilder, operation kadm.ACLOperation) {
			_, err := admin.CreateACLs(t.Context(), acls.Allow("User:alice").ResourcePatternType(kadm.ACLPatternLiteral).Operations(operation))
			must(t, err)
		}
		spec := c.newTopic(3)
		spec.Security = job.Security{Mechanism: config.Plain, User: "alice", Password: password}

		grant(kadm.NewACLs().Topics(spec.Topic), kadm.OpRead)
		producer := client.Producer(t, spec)
		producer.Begin(numbered(0, 1, 1)...)
		expectRefusal(producer.Job, "authoriz.*topic|topic.*authoriz")
		groupRefusal := "authoriz.*group|group.*authoriz"
		if client == driver.KafkaJS {
			groupRefusal = "GroupCoordinatorNotFound" // it only logs the broker's error
		}
		expectRefusal(client.Consumer(t, spec).Job, groupRefusal)
		equal(t, "records stored", len(c.read(spec.Topic)), 0)

		spec.Group += "-allowed"
		grant(kadm.NewACLs().Topics(spec.Topic), kadm.OpWrite)
		grant(kadm.NewACLs().Groups(spec.Group), kadm.OpRead)
		roundTrip(t, client, spec)
	})
}

func TestToolsManageUsersAndACLs(t *testing.T) {
	t.Parallel()
	c := saslCluster(t, config.Options{ACLs: true})
	login := filepath.Join(t.TempDir(), "admin.properties")
	must(t, os.WriteFile(login, []byte("security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\n"+
		`sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule required username="admin" password="`+password+`";`), 0o600))
	spec := c.newTopic(3)

	users := c.tool("kafka-configs", "--command-config", login, "--entity-type", "users", "--entity-name", "bob")
	users.with("--alter", "--add-config", "SCRAM-SHA-256=[iterations=5000,password=bob-secret]").prints()
	users.with("--describe").prints("SCRAM-SHA-256=iterations=5000")
	acls := c.tool("kafka-acls", "--command-config", login, "--topic", spec.Topic)
	acls.with("--add", "--allow-principal", "User:bob", "--producer", "--consumer", "--group", spec.Group).prints()
	acls.with("--list").prints("principal=User:bob.*operation=WRITE", "principal=User:bob.*operation=READ")

	spec.Security = job.Security{Mechanism: config.ScramSHA256, User: "bob", Password: "bob-secret"}
	roundTrip(t, driver.Franz, spec)
	acls.with("--remove", "--force").prints()
	acls.with("--list").prints(`\A\z`)
}
