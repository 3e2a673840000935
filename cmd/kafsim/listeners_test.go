package main

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/config"
)

func setVariables(t *testing.T, variables ...string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func TestListenersByFlagAndByFile(t *testing.T) {
	file := writeFile(t, "kafsim.yaml", "listener:\n  - A://:0,advertise=a.test:7,advertise=b.test:7\n  - b://127.0.0.1:0,protocol=plaintext\n")
	for _, args := range [][]string{{"--config", file}, {"--listener", "A://:0,advertise=a.test:7,advertise=b.test:7", "--listener=b://:0"}} {
		serve(t, append(args, "--brokers=2", "--cluster-id=mine")...)
		kafsim(t, "", "status").prints(t, "cluster mine", "listener A (PLAINTEXT) on 127.0.0.1:", "listener B (PLAINTEXT) on")
		kafsim(t, "", "status", "--json").prints(t, `"a.test:7"`, `"b.test:7"`)
	}
	kafsim(t, "", "--listener=A://:0,tls").refuses(t, `"tls" is not part of NAME://`)
}

func TestAnSSLListenerByFlagGetsAMadeCertificate(t *testing.T) {
	t.Chdir(t.TempDir())
	addrs := serve(t, "--listener=SSL://:0,PLAINTEXT://:0", "--topic=t")
	must(t, tryWrite(t, addrs, trusting(t, config.DefaultTLSDir, "localhost", false)))
	kafsim(t, "", "status").prints(t, "listener PLAINTEXT (PLAINTEXT)")
}

func TestListenersTakeTheirBrokersFromASnapshot(t *testing.T) {
	serve(t, "--brokers=2")
	saved := filepath.Join(t.TempDir(), "state")
	kafsim(t, "", "snapshot", "save", saved).prints(t, "")
	r := kafsim(t, "", "run", "--snapshot", saved, "--log-level=info", "--listener=A://:0,advertise=a.test:1,advertise=b.test:1", "true")
	if r.status != 0 || !strings.Contains(r.stderr, "advertises a.test:1,b.test:1") {
		t.Errorf("got %+v", r)
	}
}

func TestAFaultCanSelectBrokerZero(t *testing.T) {
	setVariables(t, "KAFKA_CFG_NODE_ID=0")
	serve(t, "--brokers=2", "--config", writeFile(t, "kafsim.yaml", "faults: [{action: hang, broker: 0, api: Fetch}]"))
	kafsim(t, "", "fault", "add", "hang", "--api=Produce", "--broker=0").prints(t, "broker=0")
	kafsim(t, "", "fault", "add", `{"action":"hang","api":"Heartbeat","broker":0}`).prints(t, "broker=0")
	kafsim(t, "", "fault", "list").prints(t, "api=Fetch broker=0")
	kafsim(t, "", "broker", "kill", "0").prints(t, "\n0 127.0.0.1:", "killed")
	kafsim(t, "", "broker", "kill", "2").refuses(t, "ids go from 0 to 1")
}

func TestABadVariableStopsTheStartWithItsName(t *testing.T) {
	const sasl = "KAFKA_LISTENERS=SASL_PLAINTEXT://127.0.0.1:0|KAFKA_SASL_ENABLED_MECHANISMS=PLAIN|"
	for variables, cause := range map[string]string{
		"KAFKA_CFG_LISTENERS=localhost:9092":                                                                     "KAFKA_CFG_LISTENERS: listeners cannot hold",
		"KAFKA_LISTENERS=A://:1|KAFKA_ADVERTISED_LISTENERS=B://b:1":                                              "KAFKA_ADVERTISED_LISTENERS: advertised.listeners names the listener B",
		"KAFKA_LISTENERS=A://:1|KAFKA_LISTENER_SECURITY_PROTOCOL_MAP=B:SSL":                                      "KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: ",
		"KAFKA_ADVERTISED_LISTENERS=SSL://localhost:0":                                                           "KAFKA_ADVERTISED_LISTENERS: listeners has SSL as SSL, but no key store",
		"KAFKA_LISTENERS=SSL://127.0.0.1:0|KAFKA_SSL_KEY_CREDENTIALS=hunter2":                                    "KAFKA_SSL_KEY_CREDENTIALS must name a file",
		"KAFKA_LISTENERS=SSL://127.0.0.1:0|KAFKA_SSL_KEYSTORE_FILENAME=none|KAFKA_SSL_KEYSTORE_PASSWORD=hunter2": "KAFKA_SSL_KEYSTORE_FILENAME: ssl.keystore.location: open ",
		sasl + "A=a": "KAFKA_LISTENERS: listeners has SASL_PLAINTEXT as SASL_PLAINTEXT with PLAIN, but no JAAS",
		sasl + "KAFKA_OPTS=-Djava.security.auth.login.config=missing":               "KAFKA_OPTS: java.security.auth.login.config: open missing",
		sasl + "KAFKA_LISTENER_NAME_SASL__PLAINTEXT_PLAIN_SASL_JAAS_CONFIG=hunter2": "KAFKA_LISTENER_NAME_SASL__PLAINTEXT_PLAIN_SASL_JAAS_CONFIG: ",
		sasl + "KAFKA_CLIENT_USERS=a,b|KAFKA_CLIENT_PASSWORDS=hunter2":              "KAFKA_CLIENT_PASSWORDS must have one password for each user",
		"KAFKA_CREATE_TOPICS=a:1:1:tidy":                                            "KAFKA_CREATE_TOPICS: cleanup.policy cannot be",
		"KAFKA_PROCESS_ROLES=controller":                                            "KAFKA_PROCESS_ROLES makes this node a controller",
		"KAFKA_CONFIG_PROVIDERS=env|KAFKA_NUM_PARTITIONS=${env:UNSET}":              "KAFKA_NUM_PARTITIONS: ${env:UNSET}: the variable UNSET is not set",
		"KAFKA_CONFIG_PROVIDERS=env|KAFKA_NUM_PARTITIONS=${env:N}|N=hunter2":        "KAFKA_NUM_PARTITIONS: num.partitions cannot take the value of",
	} {
		t.Run(cause, func(t *testing.T) {
			setVariables(t, strings.Split(variables, "|")...)
			r := kafsim(t, "", "--port=0", "--http-port=0")
			lines := strings.Split(strings.TrimSpace(r.stderr), "\n")
			if r.status != 1 || !strings.HasPrefix(lines[len(lines)-1], "kafsim: "+cause) || strings.Contains(r.stderr, "hunter2") {
				t.Errorf("got %+v", r)
			}
		})
	}
}

func TestRunPassesOnTheApplicationsVariables(t *testing.T) {
	setVariables(t, "KAFKA_COMPRESSION_TYPE=none", "KAFKA_AUTHORIZER_CLASS_NAME=com.shop.Rules", "KAFKA_NUM_PARTITIONS=3", "KAFKA_TOPIC=orders",
		"KAFKA_LISTENERS=OrderListener", "KAFKA_ADVERTISED_LISTENERS=A://a.test:1,B://b.test:2", "KAFSIM="+os.Args[0], actAsKafsim+"=1")
	r := kafsim(t, "", "run", "--topic=t", "--", "sh", "-c", `echo "$KAFKA_COMPRESSION_TYPE $KAFKA_BOOTSTRAP_SERVERS"; "$KAFSIM" topic list`)
	r.prints(t, "none 127.0.0.1:", "t 3 1")
	for _, want := range []string{
		"WARN KAFKA_COMPRESSION_TYPE is not valid for a broker", "WARN KAFKA_AUTHORIZER_CLASS_NAME is not valid", "WARN KAFKA_LISTENERS is not valid",
		"WARN the brokers take these variables too: KAFKA_ADVERTISED_LISTENERS, KAFKA_NUM_PARTITIONS\n",
	} {
		if !strings.Contains(r.stderr, want) {
			t.Errorf("the log lacks %q: %s", want, r.stderr)
		}
	}
}

func TestRunNeverServesADeclaredSASLListenerOpen(t *testing.T) {
	setVariables(t, "KAFKA_LISTENERS=SASL_PLAINTEXT://127.0.0.1:1", "KAFKA_SASL_ENABLED_MECHANISMS=PLAIN")
	if r := kafsim(t, "", "run", "true"); r.status != 1 || !strings.Contains(r.stderr, "no JAAS configuration") {
		t.Errorf("got %+v", r)
	}
}

func TestHealthFollowsTheVariablesThatMovedTheControlAPI(t *testing.T) {
	probe, err := net.Listen("tcp", "127.0.0.2:0")
	if err != nil {
		t.Skip("loopback has one address")
	}
	_, port, _ := net.SplitHostPort(probe.Addr().String())
	must(t, probe.Close())
	setVariables(t, "KAFKA_LISTENERS=PLAINTEXT://127.0.0.2:0", "KAFSIM_HTTP_PORT="+port)
	kafsim(t, "", "health").refuses(t, "no kafsim answers")
	next := background(t)
	if bootstrap, url := next(), next(); !strings.Contains(bootstrap, "127.0.0.2:") || !strings.HasSuffix(url, "//127.0.0.2:"+port) {
		t.Errorf("got %s and %s", bootstrap, url)
	}
	kafsim(t, "", "health").prints(t, "ok")
}
