package view

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/config"
)

func (r rig) join(group, topic string, members int, opts ...kgo.Opt) {
	r.t.Helper()
	r.client(append(opts, kgo.ConsumerGroup(group), kgo.ConsumeTopics(topic), kgo.DisableAutoCommit())...)
	_, err := r.WaitGroup(r.t.Context(), group, broker.WaitOptions{Members: &members})
	r.must(err)
}

func TestTopicsAreFilteredAndPaged(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 2), brokertest.Topic("Orders.EU", 1), brokertest.Topic("payments", 1), brokertest.Topic("_schemas", 1))
	for q, want := range map[TopicsQuery]string{
		{}:               "{3 0} [Orders.EU orders payments]",
		{Internal: true}: "{4 0} [Orders.EU orders payments _schemas]",
		{ListQuery: ListQuery{Words: " eu  ORDERS "}}: "{1 0} [Orders.EU]",
		{ListQuery: ListQuery{Offset: 1, Limit: 1}}:   "{3 1} [orders]",
		{ListQuery: ListQuery{Offset: 40, Limit: 2}}:  "{3 2} [payments]",
		{Unhealthy: true}: "{0 0} []",
	} {
		list, err := r.views.Topics(q)
		r.must(err)
		r.expect(fmt.Sprintf("%+v", q), fmt.Sprint(list.Span, each(list.Topics, func(t TopicRow) string { return t.Name })), want)
	}
}

func TestSettingsHaveTheirDefaultsAndSources(t *testing.T) {
	r := newRig(t, brokertest.Set("log.retention.ms", "5000000"), brokertest.Set("message.max.bytes", "2000"),
		brokertest.TopicSpec(config.TopicSpec{Name: "orders", Configs: map[string]string{"retention.ms": "7000000"}}))
	topic, err := r.views.Topic(TopicQuery{"orders"})
	r.must(err)
	for name, want := range map[string]string{
		"retention.ms": "7000000 5000000 topic", "max.message.bytes": "2000 2000 start", "cleanup.policy": "delete delete default",
	} {
		s := topic.Settings[slices.IndexFunc(topic.Settings, func(s Setting) bool { return s.Name == name })]
		r.expect(name, *s.Value+" "+*s.Default+" "+s.Source, want)
	}
}

func TestAPausedFollowerIsUnhealthyOnceItIsBehind(t *testing.T) {
	r := newRig(t, brokertest.Brokers(3), brokertest.Topic("orders", 3), brokertest.Set("replica.lag.time.max.ms", "3600000"))
	unhealthy := func() string {
		list, err := r.views.Partitions(PartitionsQuery{TopicsQuery: TopicsQuery{Unhealthy: true}})
		r.must(err)
		r.expect("the overview's count", r.views.Overview().UnhealthyPartitions, list.Total)
		return fmt.Sprint(each(list.Partitions, func(p PartitionRow) string { return fmt.Sprint(p.Partition, p.Problems) }))
	}
	topic, err := r.Topic("orders")
	r.must(err)
	r.must(r.PauseReplication(topic.Partitions[1].Replicas[1].Broker))
	r.expect("paused", unhealthy(), "[]")
	r.produce(broker.Record{Partition: new(int32(1))})
	r.expect("behind", unhealthy(), "[1 [follower-behind]]")
}

func TestLagIsUnknownWithoutALeader(t *testing.T) {
	r := newRig(t, brokertest.Brokers(3), brokertest.TopicSpec(config.TopicSpec{Name: "orders", Partitions: 2, Replicas: 1}), brokertest.Topic("other", 1))
	r.produce(broker.Record{Partition: new(int32(0))}, broker.Record{Partition: new(int32(1))}, broker.Record{Partition: new(int32(1))})
	r.join("billing", "orders", 1)
	r.join("mail", "other", 1)
	lags := func() string {
		list, err := r.views.Groups(GroupsQuery{Topic: "orders"})
		r.must(err)
		g, err := r.views.Group(GroupQuery{Group: "billing"})
		r.must(err)
		text, err := json.Marshal([]any{list.Total, list.Groups[0].Lag, g.Members[0].Lag, g.Group.KnownLag, each(g.Partitions, func(p GroupPartition) *int64 { return p.Lag })})
		r.must(err)
		return string(text)
	}
	r.expect("with leaders", lags(), "[1,3,3,3,[1,2]]")
	topic, err := r.Topic("orders")
	r.must(err)
	r.must(r.KillBroker(topic.Partitions[1].Leader))
	r.expect("after the kill", lags(), "[1,null,null,1,[1,null]]")
}

func TestAGroupsRowIsKeptOnlyWhileNothingHappens(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 1))
	lag := func() int64 {
		list, err := r.views.Groups(GroupsQuery{})
		r.must(err)
		return *list.Groups[0].Lag
	}
	rewind := func(to string) {
		_, err := r.ResetGroup("billing", broker.ResetOptions{To: to, Topic: "orders"})
		r.must(err)
	}
	rewind("earliest")
	r.expect("at first", lag(), 0)
	r.views.Overview()
	r.expect("kept", r.views.groups.current(), true)
	r.produce(broker.Record{}, broker.Record{})
	r.expect("after a write", lag(), 2)
	rewind("1")
	r.expect("after a commit", lag(), 1)
	r.must(r.Reset())
	rewind("earliest")
	r.expect("after a reset", lag(), 0)
}

func TestMembersWithOneClientIDAreToldApart(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 2))
	r.join("billing", "orders", 1, kgo.ClientID("same"), kgo.ServerSideBalancer())
	r.join("billing", "orders", 2, kgo.ClientID("same"), kgo.ServerSideBalancer())
	g, err := r.views.Group(GroupQuery{Group: "billing"})
	r.must(err)
	owners := slices.Sorted(slices.Values(slices.Concat(g.Partitions[0].Owners, g.Partitions[1].Owners)))
	r.expect("the owners", owners, slices.Sorted(slices.Values(each(g.Members, func(m Member) string { return m.ID }))))
	r.expect("a member's partitions", len(g.Members[0].Assignment["orders"]), 1)
	newest, err := r.views.Rebalances(RebalancesQuery{ListQuery{Limit: 1}, "billing"})
	r.must(err)
	r.expect("the newest rebalance's epoch", newest.Rebalances[0].Epoch, g.Group.Epoch)
	clients, err := r.views.Clients(ListQuery{Words: "SAME"})
	r.must(err)
	c := clients.Clients[0]
	r.expect("the clients", []any{clients.Total, c.Host, c.Brokers, c.Connections > 1}, "[1 127.0.0.1 [1] true]")
}

func TestAScanIsKeptUntilAReset(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 2))
	state := func() string {
		list := r.views.Findings()
		r.expect("the overview's count", r.views.Overview().Findings, list.Total)
		return fmt.Sprint(each(list.Findings, func(f broker.Finding) string { return f.Rule }), list.Scan != nil, list.Scan != nil && list.Scan.Stale)
	}
	r.produce(broker.Record{Key: []byte("k"), Partition: new(int32(0))}, broker.Record{Key: []byte("k"), Partition: new(int32(1))})
	r.expect("before the scan", state(), "[] false false")
	r.views.Scan()
	r.expect("after it", state(), "[key-moved] true false")
	r.produce(broker.Record{})
	r.expect("after a write", state(), "[key-moved] true true")
	run := r.views.Overview().Run
	r.must(r.Reset())
	r.expect("after a reset", state(), "[] false false")
	r.expect("the same run", r.views.Overview().Run == run, false)
}

func TestConnectNamesUsersAndNoPassword(t *testing.T) {
	dir := t.TempDir()
	r := newRig(t, brokertest.Brokers(2), func(o *config.Options) {
		o.Users, o.TLS = []config.User{{Name: "app", Password: "hidden"}}, config.TLS{Dir: dir}
	})
	r.must(r.Advertise(map[int32]string{1: "kafka.test"}))
	c := r.views.Connect()
	_, port, _ := strings.Cut(r.Addrs()[0], ":")
	r.expect("the listener", []any{c.Listeners[0].Protocol, c.Listeners[0].Bootstrap}, []any{"SASL_SSL", "kafka.test:" + port + "," + r.Addrs()[1]})
	r.expect("the rest", []any{c.Users, c.CAFile, strings.Contains(fmt.Sprint(c), "hidden")}, []any{"[app]", filepath.Join(dir, "ca.pem"), false})
}

func TestChoicesAreThoseOfTheAPI(t *testing.T) {
	r := newRig(t)
	has := func(api string) bool {
		return slices.Contains(r.views.Choices(ChoicesQuery{api}).Errors, "NOT_ENOUGH_REPLICAS")
	}
	r.expect("the error", []bool{has(""), has("produce"), has("Heartbeat"), has("RegisterSchema")}, "[true true false false]")
}
