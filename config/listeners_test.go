package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const plainModule = "org.apache.kafka.common.security.plain.PlainLoginModule required "

func withSettings(pairs ...string) Options {
	o := Options{Settings: map[string]string{}}
	for i := 0; i < len(pairs); i += 2 {
		o.Settings[pairs[i]] = pairs[i+1]
	}
	return o
}

func TestListenersArePlaced(t *testing.T) {
	declared := withSettings(Listeners, "INSIDE://kafka:9092,CONTROLLER://:9099,outside://:9093",
		AdvertisedListeners, "OUTSIDE://localhost:29093", "inter.broker.listener.name", "INSIDE")
	three, moved := declared, declared
	three.Brokers = 3
	moved.Host, moved.Port, moved.Advertise = "::1", 1000, "moved"
	for want, o := range map[string]Options{
		"PLAINTEXT 127.0.0.1 [{0  0}] false;":                                                 {},
		"PLAINTEXT 127.0.0.1 [{0 localhost 0}] true;":                                         {Container: true},
		"PLAINTEXT 127.0.0.1 [{5 a 0} {6 b 9}] false;":                                        {Brokers: 2, Port: 5, Advertise: "a,b:9"},
		"PLAINTEXT 127.0.0.1 [{0 mapped 19092}] false;":                                       withSettings(AdvertisedListeners, "PLAINTEXT://mapped:19092"),
		"OUTSIDE 0.0.0.0 [{9093 localhost 29093}] false;INSIDE kafka [{9092 kafka 0}] false;": declared,
		"A 0.0.0.0 [{0  0}] false;B 127.0.0.1 [{0  0}] false;":                                {Listeners: []ListenerSpec{{Name: "a", Host: "0.0.0.0"}, {Name: "b"}}},
		"OUTSIDE ::1 [{1000 moved 0}] false;INSIDE ::1 [{9092 kafka 0}] false;":               moved,
		"A 127.0.0.1 [{1 localhost 7}] true;B 127.0.0.1 [{2 b 0}] false;":                     {Container: true, Listeners: []ListenerSpec{{Name: "a", Port: 1, Advertise: ":7"}, {Name: "b", Port: 2, Advertise: "b"}}},
		"OUTSIDE 0.0.0.0 [{9093 localhost 29093} {9095 localhost 29095} {9097 localhost 29097}] false;INSIDE kafka [{9092 kafka 0} {9094 kafka 0} {9096 kafka 0}] false;": three,
	} {
		for range 2 { // resolved options resolve to the same
			resolved, store, err := o.Resolve()
			if err != nil {
				t.Fatal(err)
			}
			got := ""
			for _, l := range store.Listeners() {
				got += fmt.Sprint(l.Name, " ", l.Host, " ", l.Brokers, " ", l.Guess, ";")
			}
			if got != want {
				t.Errorf("got %s, want %s", got, want)
			}
			o = resolved
		}
	}
}

func TestBadListenersAreRefusedWithTheirSetting(t *testing.T) {
	const setting = "listener.name.sasl_plaintext.plain.sasl.jaas.config"
	sasl := func(pairs ...string) Options {
		return withSettings(append([]string{Listeners, "SASL_PLAINTEXT://:1", enabledMechanisms, Plain}, pairs...)...)
	}
	noFile := sasl()
	noFile.JAASFile = filepath.Join(t.TempDir(), "missing")
	for want, o := range map[string]Options{
		"listeners names the listener A twice":                       withSettings(Listeners, "A://:1,a://:2"),
		"listeners: the listeners A and B both have port 1":          withSettings(Listeners, "A://:1,B://:1"),
		"advertised.listeners names the listener B, which is not in": withSettings(Listeners, "A://:1", AdvertisedListeners, "B://b:1"),
		`advertised.listeners: cannot advertise "0.0.0.0:1"`:         withSettings(AdvertisedListeners, "A://0.0.0.0:1"),
		"map gives no protocol for the listener B":                   withSettings(Listeners, "A://:1,B://:2", protocolMap, "A:SSL"),
		"map gives no protocol for the listener SASL_HOST":           withSettings(Listeners, "SASL_HOST://:1"),
		`map cannot hold "A:TLS"`:                                    withSettings(Listeners, "A://:1", protocolMap, "A:TLS"),
		"listeners has SSL as SSL, but no key store":                 withSettings(Listeners, "SSL://:1"),
		`mechanisms is "GSSAPI" for the listener SASL_PLAINTEXT`:     withSettings(Listeners, "SASL_PLAINTEXT://:1"),
		"no JAAS configuration: give " + setting:                     sasl(),
		"sasl.jaas.config is not read by a broker unless":            sasl(jaasConfig, plainModule+`user_a="hunter2";`),
		setting + ": expected NAME":                                  sasl(setting, plainModule+`user_a="hunter2"`),
		setting + ": a quoted value has no closing quote":            sasl(setting, plainModule+`user_a="hunter2;`),
		setting + ": expected required":                              sasl(setting, `hunter2 user_a="hunter2";`),
		setting + ": it must hold one login module, not 2":           sasl(setting, plainModule+";"+plainModule+";"),
		setting + ": its login module must be":                       sasl(setting, "hunter2 required;"),
		"cannot run the Java class":                                  sasl("listener.name.sasl_plaintext.plain.sasl.server.callback.handler.class", "my.Handler"),
		"java.security.auth.login.config: open ":                     noFile,
		"one for each of the 3 brokers":                              {Brokers: 3, Advertise: "a,b"},
		"has users, so its protocol":                                 {Listeners: []ListenerSpec{{Name: "A", Users: []User{{"a", "hunter2"}}}}},
		"at most 32 listeners":                                       {Listeners: make([]ListenerSpec, maxListeners+1)},
	} {
		_, _, err := o.Resolve()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestAJAASFileAsPeopleSaveIt(t *testing.T) {
	const clean = "/* users */ KafkaServer {\n  " + plainModule + "// of the shop\n  user_zoë=\"a\\\"b//c\"\n  user_b-2=pw.1;\n};\nClient { x.Y optional; };\n"
	o := withSettings(Listeners, "SASL_PLAINTEXT://:1", enabledMechanisms, Plain)
	o.JAASFile = filepath.Join(t.TempDir(), "jaas.conf")
	read := func(text string) (*Store, error) {
		if err := os.WriteFile(o.JAASFile, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, store, err := o.Resolve()
		return store, err
	}
	for _, text := range []string{clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), strings.ReplaceAll(clean, "\n", "\r"), strings.TrimSpace(clean)} {
		store, err := read(text)
		if err != nil || !reflect.DeepEqual(store.Listeners()[0].PlainUsers, []User{{"b-2", "pw.1"}, {"zoë", `a"b//c`}}) {
			t.Errorf("%q: %v", text, err)
		}
	}
	for text, want := range map[string]string{
		strings.Replace(clean, "pw.1;", "pw.1", 1):         "jaas.conf:5: expected NAME",
		strings.Replace(clean, "pw.1", "'pw'", 1):          "jaas.conf:4: expected the value of an option, in double quotes",
		strings.Replace(clean, "KafkaServer", "S", 1):      "has no section KafkaServer",
		strings.Replace(clean, "Client", "KafkaServer", 1): "jaas.conf:6: a section of this name came before",
	} {
		_, err := read(text)
		wantError(t, err, want)
	}
}

func TestOnlyItsOwnClientAuthCountsOnADeclaredSASLSSLListener(t *testing.T) {
	o := withSettings(Listeners, "SSL://:1,SASL_SSL://:2,OWN://:3,PLAINTEXT://:4", protocolMap, "OWN:SASL_SSL",
		clientAuth, "required", "listener.name.own.ssl.client.auth", "requested", "listener.name.gone.ssl.client.auth", "none")
	o.Users, o.TLS.Enabled = []User{{"a", "b"}}, true
	store := mustStore(t, o)
	for i, want := range []string{"required", "none", "requested", "required"} {
		if l := store.Listeners()[i]; l.ClientAuth != want || l.Protocol != SASLSSL {
			t.Errorf("%s is %s with %s", l.Name, l.Protocol, l.ClientAuth)
		}
	}
	if got := strings.Join(store.Notices(), "\n"); !strings.Contains(got, `no effect: "listener.name.gone.ssl.client.auth"`) ||
		!strings.Contains(got, "does not apply to the SASL_SSL listener SASL_SSL") {
		t.Errorf("the notices are %s", got)
	}
}

func TestTheProtocolMapSecuresTheDefaultListener(t *testing.T) {
	o := withSettings(protocolMap, "CONTROLLER:PLAINTEXT, plaintext:sasl_plaintext", enabledMechanisms, Plain,
		"listener.name.plaintext.plain.sasl.jaas.config", plainModule+`user_a="b";`)
	o.Port = 5
	_, store, err := o.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	if l := store.Listeners()[0]; l.Protocol != SASLPlaintext || l.Brokers[0].Port != 5 || !o.Authenticates() {
		t.Errorf("got %+v", l)
	}
	for text, refused := range map[string]bool{"PLAINTEXT:SSL": true, "PLAINTEXT:TLS": true, "PLAINTEXT:PLAINTEXT,SSL:SSL": false} {
		if resolved, _, err := withSettings(protocolMap, text).Resolve(); (err != nil) != refused || len(resolved.Listeners) > 0 {
			t.Errorf("%s: got %v and %v", text, resolved.Listeners, err)
		}
	}
}

func TestAListOfListenersMayEndInAComma(t *testing.T) {
	specs, err := ParseListeners(withSettings(Listeners, "A://:1,\n", AdvertisedListeners, "A://a:2,", protocolMap, "A:SSL,").Settings)
	if want := []ListenerSpec{{Name: "A", Protocol: SSL, Host: "0.0.0.0", Port: 1, Advertise: "a:2"}}; err != nil || !reflect.DeepEqual(specs, want) {
		t.Errorf("got %v and %v", specs, err)
	}
}

func TestClientAuthCountsOnlyOnAListenerWithTLS(t *testing.T) {
	for want, cases := range map[bool][][2]string{false: {{"PLAINTEXT", "required"}, {"SSL", "none "}}, true: {{"SSL", "required "}}} {
		for _, c := range cases {
			if withSettings(Listeners, c[0]+"://:1", clientAuth, c[1], "ssl.keystore.location", "k").Authenticates() != want {
				t.Errorf("%q: want %t", c, want)
			}
		}
	}
}

func TestABrokerIDThatDiffersFromTheNodeIDIsReported(t *testing.T) {
	for id, want := range map[string]bool{"2": true, "0": false, "-1": false} {
		_, store, err := withSettings("node.id", "0", "broker.id", id).Resolve()
		if err != nil || store.FirstBroker() != 0 || strings.Contains(fmt.Sprint(store.notices), "broker.id is not used") != want {
			t.Errorf("broker.id %s: got %v", id, err)
		}
	}
}

func TestPortsGiveEachBrokerItsOwn(t *testing.T) {
	_, store, err := Options{Brokers: 3, Port: 1000, Ports: []int{19092, 0, 9092}}.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	if got, want := store.Listeners()[0].Brokers, []ListenerAddress{{Port: 19092}, {}, {Port: 9092}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	for want, ports := range map[string][]int{"each of the 2 brokers, not 1": {1}, "not 65536": {1, 65536}, "two brokers have port 7": {7, 7}} {
		if _, _, err := (Options{Brokers: 2, Ports: ports}).Resolve(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %s", ports, err, want)
		}
	}
}
