package explore_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

// app is a program's cluster and clients.
type app struct {
	*broker.Cluster
	ctx     context.Context
	clients []*kgo.Client
}

func (a *app) client(opts ...kgo.Opt) *kgo.Client {
	client, err := kgo.NewClient(a.options(opts...)...)
	if err != nil {
		panic(err)
	}
	a.clients = append(a.clients, client)
	return client
}

func (a *app) options(opts ...kgo.Opt) []kgo.Opt {
	return append([]kgo.Opt{
		kgo.SeedBrokers(a.Addrs()...), kgo.AlwaysRetryEOF(), kgo.MetadataMinAge(10 * time.Millisecond), kgo.FetchMaxWait(20 * time.Millisecond),
		kgo.RetryBackoffFn(func(int) time.Duration { return 20 * time.Millisecond }), kgo.HeartbeatInterval(50 * time.Millisecond),
		kgo.UnknownTopicRetries(-1), kgo.RequestRetries(500), kgo.ProducerLinger(0),
	}, opts...)
}

func (a *app) send(client *kgo.Client, topic, value string) error {
	return client.ProduceSync(a.ctx, &kgo.Record{Topic: topic, Value: []byte(value)}).FirstErr()
}

// asTest gives a program a cluster with the topics in and out.
func asTest(program func(*app) error) explore.Test {
	return func(ctx context.Context, run *explore.Run) (int, error) {
		cluster, err := broker.Start(config.Options{Brokers: 3, Topics: []config.TopicSpec{
			{Name: "in"}, {Name: "out", Configs: map[string]string{"min.insync.replicas": "2"}},
		}})
		if err != nil {
			return 0, err
		}
		defer cluster.Close()
		detach, err := run.Attach(cluster)
		if err != nil {
			return 0, err
		}
		a := &app{Cluster: cluster, ctx: ctx}
		err = program(a)
		for _, client := range a.clients {
			client.Close()
		}
		detach()
		for _, b := range cluster.Status().Brokers {
			if b.State != "running" || b.ReplicationPaused {
				return 0, fmt.Errorf("the cluster is not healed: %+v", b)
			}
		}
		if err != nil {
			fmt.Fprintln(run.Output, err)
			return 1, nil
		}
		return 0, nil
	}
}

func replay(t *testing.T, steps string, program func(*app) error) explore.Replayed {
	t.Helper()
	path := filepath.Join(t.TempDir(), "plan.yaml")
	if err := os.WriteFile(path, []byte("version: 1\ntimeout: 2m\nsteps: ["+steps+"]"), 0o644); err != nil {
		t.Fatal(err)
	}
	plan, err := explore.ReadPlan(path)
	if err != nil {
		t.Fatal(err)
	}
	result, err := explore.Replay(t.Context(), plan, asTest(program))
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// exactlyOnce copies three records in transactions, as a correct application does.
func exactlyOnce(a *app) error {
	create := kmsg.NewPtrCreateTopicsRequest()
	create.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: "new", NumPartitions: 1, ReplicationFactor: 3}}
	if _, err := create.RequestWith(a.ctx, a.client()); err != nil {
		return err
	}
	seeder := a.client(kgo.ClientID("seeder"))
	for i := range 3 {
		if err := a.send(seeder, "in", fmt.Sprint("ord-", i)); err != nil {
			return err
		}
	}
	for !copyAll(a) && a.ctx.Err() == nil {
	}
	var got []string
	for opts := (broker.ConsumeOptions{ReadCommitted: true, Wait: time.Second}); len(got) < 3; {
		page, err := a.Consume(a.ctx, "out", opts)
		if err != nil {
			return err
		}
		for _, r := range page.Records {
			got = append(got, string(r.Value))
		}
		opts.Cursor = page.Cursor
	}
	if !slices.Equal(got, []string{"ord-0", "ord-1", "ord-2"}) {
		return fmt.Errorf("got %v", got)
	}
	return nil
}

// copyAll reports whether it has committed the last record. After a failure the next call starts from the committed offset.
func copyAll(a *app) bool {
	session, err := kgo.NewGroupTransactSession(a.options(kgo.ClientID("copier"), kgo.TransactionalID("tx"), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("in"))...)
	if err != nil {
		panic(err)
	}
	defer session.Close()
	for last := int64(0); last < 2; {
		fetches := session.PollFetches(a.ctx)
		if fetches.Err() != nil || session.Begin() != nil {
			return false
		}
		for _, r := range fetches.Records() {
			err, last = errors.Join(err, a.send(session.Client(), "out", string(r.Value))), r.Offset
		}
		if committed, failure := session.End(a.ctx, err == nil); !committed || failure != nil {
			return false
		}
	}
	return true
}

func TestEachDisturbanceHasItsEffectAndHealsAndACorrectApplicationSurvives(t *testing.T) {
	// Each has a step, and the text of an event that shows its effect. One that only holds a request has none.
	const out, brief = "api: Produce, topic: out", ", for: 200ms"
	cases := map[string][2]string{
		"give-up":             {out, "error INVALID_RECORD on Produce) hits"},
		"lost-request":        {"api: EndTxn", "drop-request on EndTxn) hits"},
		"lost-response":       {out, "drop-response on Produce) hits"},
		"retriable-error":     {out + ", nth: 2", "(error NOT_LEADER_OR_FOLLOWER on Produce) hits"},
		"error-after-write":   {out, "error-after REQUEST_TIMED_OUT on Produce) hits"},
		"slow-request":        {out + brief, ""},
		"slow-response":       {out + brief, "delay 200ms on Produce) hits"},
		"throttle":            {out + brief, "throttle 200ms on Produce) hits"},
		"leader-moves":        {out, "leads from offset 0 in epoch 1"},
		"leader-dies":         {out + brief, "was killed"},
		"below-min-isr":       {out + brief, "is shutting down"},
		"rolling-restart":     {out + brief, "is shutting down"},
		"coordinator-moves":   {"api: TxnOffsetCommit", "leads from offset"},
		"coordinator-loading": {"api: JoinGroup" + brief, "coordinator-loading 200ms on JoinGroup) hits"},
		"evict-member":        {"api: TxnOffsetCommit", "evicted"},
		"slow-join":           {"api: JoinGroup" + brief, ""},
		"transaction-expires": {"api: EndTxn", "aborted"},
		"late-markers":        {"api: EndTxn" + brief, "late-markers 200ms) hits"},
		"late-metadata":       {"api: CreateTopics" + brief, "hits the creation of topic new"},
		"short-fetch":         {"api: Fetch", "short-fetch) hits"},
		"unclean-election":    {out + brief, "was killed"},
		"corrupt-batch":       {"api: Fetch", "corrupt-batch) hits"},
		"week-later":          {"api: Produce", "the clock jumps ahead by 169h"},
		"added-partitions":    {"api: Produce, topic: out, nth: 3", "grows to 2 partitions"},
	}
	// These need another kind of application, so they are tried in the files named here.
	elsewhere := map[string]string{
		"registry-error": "../registry/explore_test.go", "registry-disconnects": "../registry/explore_test.go",
		"expired-lock": "share_test.go", "lost-acknowledgement": "share_test.go",
	}
	manual, _ := os.ReadFile("../../docs/reference/explore.md")
	for _, name := range explore.Disturbances() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if !strings.Contains(string(manual), "`"+name+"`") {
				t.Error("docs/reference/explore.md does not list it")
			}
			if file := elsewhere[name]; file != "" {
				if tests, _ := os.ReadFile(file); !strings.Contains(string(tests), name) {
					t.Errorf("%s does not try it", file)
				}
				return
			}
			var events strings.Builder
			result := replay(t, fmt.Sprintf("{do: %s, %s}", name, cases[name][0]), func(a *app) error {
				err := exactlyOnce(a)
				all, _ := a.Events(a.ctx, broker.EventOptions{})
				for e := range all {
					fmt.Fprintln(&events, e.Kind, e.Cause, e.Message)
				}
				return err
			})
			if result.Status != 0 || result.Failure != nil || result.Unfired != nil || !strings.Contains(events.String(), cases[name][1]) {
				t.Errorf("got %+v %q, %+v, after\n%s", result.Unfired, result.Output, result.Failure, &events)
			}
		})
	}
}

func TestTheOnlyBrokerThatACommandKnowsIsNotKeptDown(t *testing.T) {
	for _, name := range []string{"leader-dies", "rolling-restart"} {
		plan := explore.Plan{Version: 1, OneAddress: true, Steps: []search.Step{{Do: name, API: "Produce", For: config.Duration(time.Hour)}}}
		result, err := explore.Replay(t.Context(), plan, asTest(func(a *app) error {
			// The write goes to broker 1, and is answered only once that has been taken down.
			if err := errors.Join(a.MoveLeader("out", 0, 1), a.send(a.client(), "out", "a")); err != nil {
				return err
			}
			ctx, cancel := context.WithTimeout(a.ctx, time.Minute)
			defer cancel()
			events, _ := a.Events(ctx, broker.EventOptions{Follow: true})
			for range events {
				if a.Status().Brokers[0].State == "running" {
					break
				}
			}
			return ctx.Err()
		}))
		if err != nil || result.Failure != nil || result.Unfired != nil {
			t.Errorf("%s: got %v, %+v, %s", name, err, result, result.Output)
		}
	}
}

func TestSilentLosses(t *testing.T) {
	bill := func(commitAnyway bool) func(*app) error {
		return func(a *app) error {
			if _, err := a.Produce("in", broker.Record{Value: []byte("ord-0")}, broker.Record{Value: []byte("ord-1")}); err != nil {
				return err
			}
			client := a.client(kgo.ConsumerGroup("g"), kgo.ConsumeTopics("in"), kgo.DisableAutoCommit())
			for _, r := range client.PollFetches(a.ctx).Records() {
				err := a.send(client, "out", "bill "+string(r.Value))
				if err == nil || commitAnyway {
					err = errors.Join(err, client.CommitRecords(a.ctx, r))
				}
				if err != nil {
					return err
				}
			}
			return nil
		}
	}
	for name, test := range map[string]struct {
		step    string
		program func(*app) error
		want    string
	}{
		"a result that is ignored": {"give-up", func(a *app) error { _ = a.send(a.client(), "out", "a"); return nil }, "the command still passes"},
		"a step after a reset": {"give-up, nth: 2", func(a *app) error {
			err := errors.Join(a.send(a.client(), "out", "a"), a.Reset())
			_ = a.send(a.client(), "out", "b")
			return err
		}, "the command still passes"},
		"acks=1": {"leader-dies, for: 10ms", func(a *app) error {
			client := a.client(kgo.DisableIdempotentWrite(), kgo.RequiredAcks(kgo.LeaderAck()))
			return a.send(client, "out", "a")
		}, "the command still passes"},
		"an input that is committed": {"give-up, nth: 2", bill(true), "group g commits the offset of its input"},
		"an input that is not":       {"give-up, nth: 2", bill(false), ""},
	} {
		t.Run(name, func(t *testing.T) {
			result := replay(t, "{api: Produce, do: "+test.step+"}", test.program)
			if f := result.Failure; result.Unfired != nil || (f == nil) != (test.want == "") || f != nil && !strings.Contains(f.Summary, test.want) {
				t.Errorf("got %+v, %+v", result, f)
			}
		})
	}
}

func TestAMemberThatCouldNotLeaveDoesNotHoldUpTheNext(t *testing.T) {
	t.Parallel()
	result := replay(t, "{do: coordinator-moves, api: OffsetCommit}", func(a *app) error {
		_, produced := a.Produce("in", broker.Record{}, broker.Record{})
		_, added := a.AddFault(config.Fault{Action: "error", API: "LeaveGroup", Error: "UNKNOWN_SERVER_ERROR", Times: 1})
		err := errors.Join(produced, added)
		for range 2 { // the second would wait for longer than the plan's timeout
			client := a.client(kgo.ConsumerGroup("g"), kgo.ConsumeTopics("in"), kgo.DisableAutoCommit(), kgo.SessionTimeout(10*time.Minute), kgo.RebalanceTimeout(10*time.Minute))
			err = errors.Join(err, client.CommitRecords(a.ctx, client.PollRecords(a.ctx, 1).Records()...))
			client.Close()
		}
		return err
	})
	if result.Failure != nil || result.Unfired != nil {
		t.Errorf("got %+v, %+v", result, result.Failure)
	}
}
