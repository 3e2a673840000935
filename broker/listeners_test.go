package broker_test

import (
	"encoding/json"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func dialAddress(t *testing.T, address string) rawConn {
	t.Helper()
	conn, err := net.Dial("tcp", address)
	must(t, err)
	must(t, conn.SetDeadline(time.Now().Add(patience)))
	t.Cleanup(func() { _ = conn.Close() })
	return rawConn{conn, t}
}

func twoListeners() config.Options {
	return config.Options{
		Brokers: 2, Topics: []config.TopicSpec{{Name: "t"}},
		Listeners: []config.ListenerSpec{{Name: "outside", Advertise: "out.test:100"}, {Name: "inside", Advertise: "one.test:200,two.test:200"}},
	}
}

func TestRepliesNameBrokersForTheListenerThatWasReached(t *testing.T) {
	c := startCluster(t, twoListeners())
	leader := partitionOf(t, c, "t", 0).Leader
	for i, told := range [][]string{{"out.test:100", "out.test:101"}, {"one.test:200", "two.test:200"}} {
		listener := c.Status().Listeners[i]
		conn := dialAddress(t, listener.Addresses[2-leader]) // the follower
		named := map[string]int{}
		expect := func(reply string, id int32, host string, port int32) {
			named[reply]++
			if got := fmt.Sprint(host, ":", port); got != told[id-1] {
				t.Errorf("%s on %s names broker %d as %s", reply, listener.Name, id, got)
			}
		}
		for _, b := range conn.ask(&kmsg.MetadataRequest{Version: 4}).(*kmsg.MetadataResponse).Brokers {
			expect("Metadata", b.NodeID, b.Host, b.Port)
		}
		for _, b := range conn.ask(&kmsg.DescribeClusterRequest{EndpointType: 1}).(*kmsg.DescribeClusterResponse).Brokers {
			expect("DescribeCluster", b.NodeID, b.Host, b.Port)
		}
		found := conn.ask(&kmsg.FindCoordinatorRequest{CoordinatorKey: "g"}).(*kmsg.FindCoordinatorResponse)
		expect("FindCoordinator", found.NodeID, found.Host, found.Port)
		produce := produceOne("t", 1, -1, "v")
		produce.Version = 10
		for _, b := range conn.ask(produce).(*kmsg.ProduceResponse).Brokers {
			expect("Produce", b.NodeID, b.Host, b.Port)
		}
		if len(named) != 4 || !slices.Equal(listener.Advertised, told) {
			t.Errorf("%+v: brokers were named in %v", listener, named)
		}
	}
}

func TestKillAndFreezeCoverEveryListener(t *testing.T) {
	c := startCluster(t, twoListeners())
	var conns []rawConn
	for _, l := range c.Status().Listeners {
		conns = append(conns, dialAddress(t, l.Addresses[1]))
	}
	must(t, c.FreezeBroker(2))
	before := c.Status().Requests
	for _, conn := range conns {
		conn.send(&kmsg.MetadataRequest{Version: 4})
	}
	eventually(t, "both requests have arrived", func() bool { return c.Status().Requests == before+2 })
	must(t, c.KillBroker(2))
	for i, l := range c.Status().Listeners {
		conns[i].expectHangUp() // with no answer before it
		if conn, err := net.Dial("tcp", l.Addresses[1]); err == nil {
			t.Errorf("%s takes connections: %v", l.Name, conn.Close())
		}
	}
	must(t, c.StartBroker(2, broker.StartOptions{}))
	for _, l := range c.Status().Listeners {
		dialAddress(t, l.Addresses[1]).ask(&kmsg.MetadataRequest{Version: 4})
	}
}

func TestEachListenerHasItsOwnLoginsAndLimits(t *testing.T) {
	const module = "org.apache.kafka.common.security.plain.PlainLoginModule required "
	c := startCluster(t, config.Options{
		Listeners: []config.ListenerSpec{
			{Name: "OPEN"}, {Name: "JAAS", Protocol: config.SASLPlaintext},
			{Name: "SASL_PLAINTEXT", Users: []config.User{{Name: "bob", Password: secretWord}}}, {Name: "SHUT"},
		},
		Settings: map[string]string{
			"listener.name.jaas.sasl.enabled.mechanisms": "PLAIN",
			"listener.name.jaas.plain.sasl.jaas.config":  module + `user_alice="` + secretWord + `";`,
			"listener.name.shut.max.connections":         "0",
		},
	})
	alice, bob := loginsOf("alice", secretWord), loginsOf("bob", secretWord)
	logins := []kgo.Opt{kgo.SASL(), kgo.SASL(alice[0]), kgo.SASL(bob[0]), kgo.SASL(bob[2])}
	for i, want := range []string{"+---", "-+--", "--++", "----"} {
		listener := c.Status().Listeners[i]
		for j, login := range logins {
			client, err := kgo.NewClient(login, kgo.SeedBrokers(listener.Addresses...), kgo.RequestRetries(0))
			must(t, err)
			if err := client.Ping(t.Context()); (err == nil) != (want[j] == '+') {
				t.Errorf("login %d on %s: %v", j, listener.Name, err)
			}
			client.Close()
		}
	}
	described, err := kadm.NewClient(securedClient(t, c)).DescribeBrokerConfigs(t.Context(), 1)
	must(t, err)
	var text strings.Builder
	for _, entry := range described[0].Configs {
		fmt.Fprintln(&text, entry.Key, entry.MaybeValue())
	}
	if all := text.String() + fmt.Sprint(eventsOf(t, c, broker.EventOptions{})); strings.Contains(all, secretWord) || !strings.Contains(all, ",JAAS://127.0.0.1:") {
		t.Errorf("the settings and events are %s", all)
	}
}

func TestUsersAndTLSSecureAListenerThatIsDeclaredPlaintext(t *testing.T) {
	opts := securedOptions(map[string]string{"listeners": "PLAINTEXT://127.0.0.1:0,OTHER://127.0.0.1:0"})
	opts.TLS.Dir = t.TempDir()
	c := startCluster(t, opts)
	overTLS, login := kgo.DialTLSConfig(trusting(t, opts.TLS.Dir, false)), kgo.SASL(loginsOf("alice", secretWord)[0])
	for _, l := range c.Status().Listeners {
		for i, given := range [][]kgo.Opt{{overTLS, login}, {overTLS}, {login}} {
			client, err := kgo.NewClient(append(given, kgo.SeedBrokers(l.Addresses...), kgo.RequestRetries(0))...)
			must(t, err)
			if err := client.Ping(t.Context()); (err == nil) != (i == 0) {
				t.Errorf("client %d on %s: %v", i, l.Name, err)
			}
			client.Close()
		}
	}
}

func TestBrokersAreNumberedFromNodeID(t *testing.T) {
	for _, first := range []int32{0, 1001} {
		c := startCluster(t, config.Options{
			Brokers: 3, ClusterID: "mine", Settings: map[string]string{"node.id": fmt.Sprint(first)},
			Topics: []config.TopicSpec{{Name: "t", Partitions: 3}},
		})
		var leaders []int32
		for i, b := range c.Status().Brokers {
			leaders = append(leaders, partitionOf(t, c, "t", i).Leader)
			if b.ID != first+int32(i) || b.Leaders != 1 || c.Status().ClusterID != "mine" {
				t.Errorf("got %+v", c.Status())
			}
		}
		if slices.Min(leaders) != first || c.KillBroker(first+3) == nil || c.KillBroker(first-1) == nil {
			t.Errorf("the leaders are %v, or a broker that does not exist was killed", leaders)
		}

		_, err := c.AddFault(config.Fault{Action: "drop-request", API: "Metadata", Broker: first, BrokerZero: first == 0})
		must(t, err)
		dialAddress(t, c.Addrs()[1]).ask(&kmsg.MetadataRequest{Version: 4})
		hit := dialAddress(t, c.Addrs()[0])
		hit.send(&kmsg.MetadataRequest{Version: 4})
		hit.expectHangUp()

		must(t, c.KillBroker(first))
		if p := partitionOf(t, c, "t", slices.Index(leaders, first)); p.Leader <= first || slices.Contains(p.ISR, first) {
			t.Errorf("after the kill: %+v", p)
		}
		must(t, c.Reset())
		must(t, tryWrite(t, securedClient(t, c)))
	}
}

func TestEventsTellBrokerZeroFromNone(t *testing.T) {
	c := startCluster(t, config.Options{Settings: map[string]string{"node.id": "0"}, Topics: []config.TopicSpec{{Name: "t"}}})
	for _, zero := range []bool{true, false} {
		_, err := c.AddFault(config.Fault{Action: "hang", BrokerZero: zero})
		must(t, err)
	}
	must(t, c.KillBroker(0))
	must(t, c.StartBroker(0, broker.StartOptions{}))

	events, err := c.Events(t.Context(), broker.EventOptions{Kinds: []string{"fault-added", "broker-killed", "leader-changed"}})
	must(t, err)
	var got []string
	for e := range events {
		text, err := json.Marshal(e)
		must(t, err)
		var read broker.Event
		must(t, json.Unmarshal(text, &read))
		if read.BrokerZero != e.BrokerZero || read.Message != e.Message {
			t.Errorf("%+v was read as %+v", e, read)
		}
		got = append(got, fmt.Sprint(e.Kind, " ", strings.Contains(string(text), `"broker":0`)))
	}
	want := []string{"fault-added true", "fault-added false", "broker-killed true", "leader-changed false", "leader-changed true"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
