package load

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/config"
)

func fromVariables(t *testing.T, environ ...string) result {
	t.Helper()
	return mustApply(t, "k.yaml", "", environ, result{})
}

func TestAPlainVariableBeatsBitnamis(t *testing.T) {
	r := fromVariables(t, "KAFKA_CFG_NUM_PARTITIONS=1", "KAFKA_NUM_PARTITIONS=2", "KAFKA_CFG_BROKER_ID=3", "KAFKA_BROKER_ID=4", "KAFKA_CFG_FETCH_MAX_BYTES=2000")
	expect(t, r.Options.Settings, values{"num.partitions": "2", "broker.id": "4", "fetch.max.bytes": "2000"})
}

func TestEveryVariableIsAccountedFor(t *testing.T) {
	r := fromVariables(t, "KAFKA_NUM_PARTITIONS=2", "CLUSTER_ID=c", "KAFKA_HEAP_OPTS=x", "KAFKA_NUM_PARTITION=2", "KAFKA_SSL_KEYSTORE_FILENAME=k",
		"KAFKA_LISTENERS=", "KAFKA_UI_SERVICE_HOST=h", "KAFKA_UI_PORT_80_TCP=tcp://h:80", "HOME=/")
	expect(t, fmt.Sprint(r.Notices), "[{info read from the environment: CLUSTER_ID, KAFKA_NUM_PARTITIONS} {info not used, since there is no JVM: KAFKA_HEAP_OPTS} "+
		"{warn not understood, or not needed with these settings: KAFKA_NUM_PARTITION, KAFKA_SSL_KEYSTORE_FILENAME}]")
}

func TestTopicsToCreate(t *testing.T) {
	expect(t, fromVariables(t, "KAFKA_CREATE_TOPICS=a:2:3:compact,delete;b;\nb:9:1\n", "KAFKA_CREATE_TOPICS_SEPARATOR=;").Options.Topics, []config.TopicSpec{
		{Name: "a", Partitions: 2, Replicas: 1, Configs: values{"cleanup.policy": "compact,delete"}}, {Name: "b"},
	})
}

func TestAListenersUnderscoreNeedNotBeDoubledForItsLogins(t *testing.T) {
	r := fromVariables(t, "KAFKA_LISTENERS=SASL_PLAINTEXT://:1", "KAFKA_LISTENER_NAME_SASL_PLAINTEXT_PLAIN_SASL_JAAS_CONFIG=a \\\n  b")
	expect(t, r.Options.Settings, values{"listener.name.sasl_plaintext.plain.sasl.jaas.config": "a b"})
	expect(t, strings.Contains(fmt.Sprint(r.Notices), "they would read KAFKA_LISTENER_NAME_SASL__PLAINTEXT_PLAIN_SASL_JAAS_CONFIG"), true)
}

func TestBitnamisUsers(t *testing.T) {
	passwords := filepath.Join(t.TempDir(), "passwords")
	if err := os.WriteFile(passwords, []byte("one;two\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	const listeners = "KAFKA_CFG_LISTENERS=SASL_PLAINTEXT://:1"
	expect(t, fromVariables(t, listeners).Options.Listeners[0].Users, []config.User{{Name: "user", Password: "bitnami"}})
	r := fromVariables(t, listeners, "KAFKA_CLIENT_USERS=a b", "KAFKA_CLIENT_PASSWORDS_FILE="+passwords,
		"KAFKA_CFG_INTER_BROKER_LISTENER_NAME=SASL_PLAINTEXT", "KAFKA_INTER_BROKER_USER=c", "KAFKA_INTER_BROKER_PASSWORD=three")
	expect(t, r.Options.Listeners[0].Users, []config.User{{Name: "c", Password: "three"}, {Name: "a", Password: "one"}, {Name: "b", Password: "two"}})
}

func TestProvidersInAFile(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "size"), []byte("\ufeff2000\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	text := "config.providers=e,d\nconfig.providers.e.class=" + providerPackage + "EnvVarConfigProvider\nconfig.providers.d.class=" + providerPackage +
		"DirectoryConfigProvider\nnum.partitions=${e:N}${e:N}\nfetch.max.bytes=${d:" + dir + ":size}\nsuper.users=${other:N}\n"
	expect(t, mustApply(t, "k.properties", text, []string{"N=1"}, result{}).Options.Settings,
		values{"num.partitions": "11", "fetch.max.bytes": "2000\n", "super.users": "${other:N}"})
	for extra, want := range map[string]string{
		"config.providers.e.param.allowlist.pattern=APP_.*": "does not match",
		"config.providers.d.param.allowed.paths=/elsewhere": "not in config.providers.d.param.allowed.paths",
		"config.providers.e.class=my.Vault":                 `not "my.Vault"`,
	} {
		if _, err := apply(t, "k.properties", text+extra, []string{"N=1"}, result{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestOneNodeOfSeveralIsRefusedUnlessBrokersIsGiven(t *testing.T) {
	for _, text := range []string{
		"controller.quorum.voters=1@a:1,2@b:1,3@c:1", "controller.quorum.bootstrap.servers=a:1,b:1,c:1",
		"process.roles=broker\ncontroller.quorum.voters=9@c:1\noffsets.topic.replication.factor=3",
	} {
		_, err := apply(t, "k.properties", text, nil, result{})
		if quorum, ok := errors.AsType[*QuorumError](err); !ok || !strings.Contains(fmt.Sprint(quorum.Equivalent), "KAFSIM_BROKERS: 3") {
			t.Errorf("%s: got %v", text, err)
		}
		mustApply(t, "k.properties", text, nil, result{Flags: values{"brokers": "3"}})
	}
	r := mustApply(t, "k.properties", "process.roles=broker\ncontroller.quorum.voters=9@c:1", nil, result{})
	expect(t, strings.Contains(fmt.Sprint(r.Notices), "warn this broker is a whole cluster"), true)
}

func TestACommandForTheHostIsReportedAndNeverAdvertised(t *testing.T) {
	r := fromVariables(t, "KAFKA_LISTENERS=PLAINTEXT://:1", "KAFKA_ADVERTISED_LISTENERS=PLAINTEXT://_{HOSTNAME_COMMAND}.shop:2", "HOSTNAME_COMMAND=hostname")
	expect(t, r.Options.Listeners[0].Advertise, ":2")
	for _, want := range []string{"warn KAFKA_ADVERTISED_LISTENERS holds _{HOSTNAME_COMMAND}", "warn not run, since kafsim starts no shell: HOSTNAME_COMMAND}"} {
		expect(t, strings.Contains(fmt.Sprint(r.Notices), want), true)
	}
}

func TestThePortGoesWithTheAdvertisedHostName(t *testing.T) {
	const host = "KAFKA_ADVERTISED_HOST_NAME=h"
	expect(t, fromVariables(t, host, "KAFKA_PORT=9094").Flags, values{"advertise": "h", "port": "9094"})
	expect(t, fromVariables(t, host, "KAFKA_PORT=tcp://h:9094").Flags, values{"advertise": "h"})
}

func TestTheDefaultListenerGetsItsLogins(t *testing.T) {
	r := mustApply(t, "k.yaml", "", []string{"KAFKA_CFG_LISTENER_SECURITY_PROTOCOL_MAP=PLAINTEXT:SASL_PLAINTEXT", "KAFKA_CLIENT_USERS=a", "KAFKA_CLIENT_PASSWORDS=b"},
		result{Options: config.Options{Port: 9092}})
	expect(t, r.Options.Listeners, []config.ListenerSpec{{Name: "PLAINTEXT", Protocol: config.SASLPlaintext, Port: 9092, Users: []config.User{{Name: "a", Password: "b"}}}})
}

func TestAnEmptyFileOfPasswordsIsRefused(t *testing.T) {
	_, err := apply(t, "k.yaml", "\n", []string{"KAFKA_CFG_LISTENERS=SASL_PLAINTEXT://:1", "KAFKA_CLIENT_PASSWORDS_FILE=k.yaml"}, result{})
	expect(t, fmt.Sprint(err), "KAFKA_CLIENT_PASSWORDS_FILE: k.yaml is empty")
}
