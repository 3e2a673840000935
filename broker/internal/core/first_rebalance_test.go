package core

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
)

// clockedCluster is one broker with the topic orders, on a clock that the test moves.
type clockedCluster struct {
	*Runner
	t   *testing.T
	now time.Time
	// software, if set, is what each connection names in ApiVersions.
	software string
}

func newClockedCluster(t *testing.T, opts config.Options) *clockedCluster {
	opts, settings, err := opts.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	c := &clockedCluster{t: t, now: fuzzTime}
	c.Runner = NewRunner(opts, settings, []int{9092, 9093}[:opts.Brokers], func() time.Time { return c.now })
	t.Cleanup(c.Close)
	c.create("orders")
	return c
}

func (c *clockedCluster) create(topic string) {
	c.Step(func(core *Core) { _, _ = core.CreateTopic(config.TopicSpec{Name: topic}, "configured") })
}

func (c *clockedCluster) pass(d time.Duration) {
	c.now = c.now.Add(d)
	c.Step(func(*Core) {})
}

func (c *clockedCluster) send(client string, req kmsg.Request) <-chan Outcome {
	conn, err := c.Connect(1, Peer{Disconnect: func() {}, Wake: func() {}})
	if err != nil {
		c.t.Fatal(err)
	}
	handle := func(req kmsg.Request) {
		if err := conn.Handle(Frame{Bytes: kmsg.NewRequestFormatter(kmsg.FormatterClientID(client)).AppendRequest(nil, req, 0)[4:]}); err != nil {
			c.t.Fatal(err)
		}
	}
	if c.software != "" {
		handle(&kmsg.ApiVersionsRequest{Version: 4, ClientSoftwareName: c.software, ClientSoftwareVersion: "1"})
		<-conn.Outcomes()
	}
	handle(req)
	return conn.Outcomes()
}

func (c *clockedCluster) join(client, topic string) <-chan Outcome {
	subscription := kmsg.ConsumerMemberMetadata{Topics: []string{topic}}
	return c.send(client, &kmsg.JoinGroupRequest{
		Version: 2, Group: "g", ProtocolType: "consumer", SessionTimeoutMillis: 30_000, RebalanceTimeoutMillis: 30_000,
		Protocols: []kmsg.JoinGroupRequestProtocol{{Name: "range", Metadata: subscription.AppendTo(nil)}},
	})
}

func (c *clockedCluster) metadata(client string, topics ...string) {
	req := &kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{}}
	for _, topic := range topics {
		req.Topics = append(req.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	c.send(client, req)
}

func TestHowLongAFirstRebalanceWaits(t *testing.T) {
	type script map[int]func(*clockedCluster) // by the milliseconds since the join, with -1 for before it
	const python = "kafka-python"
	createLate := func(c *clockedCluster) { c.create("late") }
	ask := func(client string, topics ...string) func(*clockedCluster) {
		return func(c *clockedCluster) { c.metadata(client, topics...) }
	}
	delay := func(ms string) config.Options {
		return config.Options{Settings: map[string]string{"group.initial.rebalance.delay.ms": ms}}
	}
	for name, tc := range map[string]struct {
		opts       config.Options
		topic      string
		software   string
		script     script
		ms, others int
	}{
		"a lone consumer":               {topic: "orders", script: script{-1: ask("app", "orders")}, ms: 40},
		"members that come in turn":     {topic: "orders", script: script{30: func(c *clockedCluster) { c.join("b", "orders") }, 70: func(c *clockedCluster) { c.join("c", "orders") }}, ms: 120, others: 2},
		"a topic that never comes":      {topic: "late", ms: 3000},
		"a topic that comes late":       {topic: "late", script: script{1990: createLate}, ms: 2000},
		"a leader that was refused":     {topic: "late", script: script{-1: ask("app", "late"), 100: createLate, 510: ask("app", "late")}, ms: 520},
		"and does not ask again":        {topic: "late", script: script{-1: ask("app", "late"), 100: createLate}, ms: 1280},
		"another client's refusal":      {topic: "late", script: script{-1: ask("other", "late"), 100: createLate}, ms: 120},
		"another topic's refusal":       {topic: "orders", script: script{-1: ask("app", "late")}, ms: 40},
		"metadata for no topic":         {topic: "orders", script: script{-1: ask("app")}, ms: 120},
		"metadata that is barely ahead": {topic: "orders", script: script{-1: ask("app"), 78: ask("app", "orders")}, ms: 120},
		"kafka-python":                  {topic: "orders", software: python, script: script{-1: ask("app"), 100: ask("app", "orders")}, ms: 120},
		"kafka-python after a pause":    {topic: "orders", software: python, script: script{-1: ask("app"), 700: ask("app", "orders")}, ms: 720},
		"kafka-python that never asks":  {topic: "orders", software: python, script: script{-1: ask("app")}, ms: 1280},
		"two kafka-pythons with one id": {topic: "orders", software: python, script: script{-1: ask("app"), 20: ask("app", "orders"), 100: ask("app", "orders")}, ms: 120},
		"metadata on its way": {topic: "orders", ms: 640, script: script{10: func(c *clockedCluster) {
			c.Step(func(core *Core) {
				_, _ = core.AddFault(config.Fault{Action: "delay", API: "Metadata", Delay: config.Duration(600 * time.Millisecond)})
			})
			c.metadata("app", "orders")
		}}},
		"a delay of 0":   {opts: delay("0"), topic: "late", ms: 0},
		"a delay of 100": {opts: delay("100"), topic: "late", ms: 100},
	} {
		t.Run(name, func(t *testing.T) {
			c := newClockedCluster(t, tc.opts)
			c.software = tc.software
			var joined <-chan Outcome
			ms := -1
			for ; ms < 5000; ms++ {
				c.pass(time.Millisecond)
				if ms == 0 {
					joined = c.join("app", tc.topic)
				}
				if step := tc.script[ms]; step != nil {
					step(c)
				}
				if len(joined) > 0 {
					break
				}
			}
			if ms != tc.ms {
				t.Fatalf("it waits %d ms, want %d", ms, tc.ms)
			}
			if resp := (<-joined).Response.(*kmsg.JoinGroupResponse); resp.Generation != 1 || len(resp.Members) != 1+tc.others {
				t.Errorf("got %+v", resp)
			}
		})
	}
}

func TestWithKafkasDefaultsEveryCallerWaitsForTheCoordinatorsTopic(t *testing.T) {
	c := newClockedCluster(t, config.Options{KafkaDefaults: true, Settings: map[string]string{
		"offsets.topic.replication.factor": "1", "transaction.state.log.replication.factor": "1", "transaction.state.log.min.isr": "1",
	}})
	for keyType := range int8(2) {
		for i, want := range []int16{kerr.CoordinatorNotAvailable.Code, kerr.CoordinatorNotAvailable.Code, kerr.CoordinatorNotAvailable.Code, 0} {
			answer := <-c.send("app", &kmsg.FindCoordinatorRequest{Version: 3, CoordinatorType: keyType, CoordinatorKey: "k"})
			if got := answer.Response.(*kmsg.FindCoordinatorResponse).ErrorCode; got != want {
				t.Errorf("caller %d for type %d got error %d, want %d", i, keyType, got, want)
			}
			c.pass(70 * time.Millisecond)
		}
	}
}
