package main

import (
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
)

func TestAuditFailsOnErrorsAndWhenStrictOnWarnings(t *testing.T) {
	brokers := serve(t, "--topic=t:2")
	fails := func(evidence string, args ...string) {
		t.Helper()
		if r := kafsim(t, "", args...); r.status != 1 || !strings.Contains(r.stdout, evidence) || r.stderr != "" {
			t.Errorf("got %+v, want a failure with %q", r, evidence)
		}
	}
	kafsim(t, "", "audit", "--strict").prints(t, "audit passed: 0 errors, 0 warnings")
	kafsim(t, movedKey, "produce", "t", "--format=json").prints(t, "2 records")
	kafsim(t, "", "audit").prints(t, "warning: key-moved", `Key "\x1b[2J"`, "Fix: ", "audit passed: 0 errors, 1 warning")
	fails("audit failed", "audit", "--strict")

	client, err := kgo.NewClient(kgo.SeedBrokers(brokers...), kgo.DisableIdempotentWrite(), kgo.DefaultProduceTopic("t"), kgo.MetadataMinAge(10*time.Millisecond))
	must(t, err)
	defer client.Close()
	kafsim(t, "", "fault", "add", "drop-response", "--api=Produce", "--times=1").prints(t, "drop-response")
	must(t, client.ProduceSync(t.Context(), kgo.StringRecord("v")).FirstErr())
	fails(`"rule": "duplicate-write"`, "audit", "--json")
	kafsim(t, "", "audit", "--strict", "--ignore=duplicate-write", "--ignore=key-moved").prints(t, "audit passed")
	kafsim(t, "", "audit", "--ignore=duplicates").refuses(t, "the rules are acked-write-lost")
}

const movedKey = `{"key":"\u001b[2J","value":"a","partition":0}
{"key":"\u001b[2J","value":"b","partition":1}
`

func TestRunWithAuditIsAGate(t *testing.T) {
	mistake := []string{"--topic=t:2", "--", "sh", "-c", `"$KAFSIM" produce t --format=json <` + writeFile(t, "records", movedKey) + `; "$KAFSIM" reset; "$KAFSIM" audit --strict && exit $0`}
	for _, tc := range []struct {
		flags, exit string
		want        int
	}{{"--audit", "0", 0}, {"--audit --strict", "0", 1}, {"--audit --strict", "3", 3}, {"--audit --strict --ignore=key-moved", "0", 0}} {
		cmd, _ := spawn(t, append(append(strings.Fields("run "+tc.flags), mistake...), tc.exit)...)
		expectStatus(t, cmd, tc.want)
	}
	kafsim(t, "", "run", "--strict", "true").refuses(t, "need --audit")
	kafsim(t, "", "run", "--audit", "--ignore=x", "true").refuses(t, "there is no rule")
}

func TestEventsFollowsWhatIsAskedFor(t *testing.T) {
	serve(t, "--brokers=2", "--topic=t", "--topic=other")
	kafsim(t, "", "events", "--follow=false", "--topic=other", "--json").prints(t, `"kind":"topic-created","cause":"configured"`)
	next := background(t, "events", "--topic=t", "--kind=leader-changed")
	kafsim(t, "", "broker", "kill", "1").prints(t, "killed")
	if line := next(); !strings.HasSuffix(line, "t-0: broker 2 leads from offset 0 in epoch 1 (broker-killed)") {
		t.Errorf("got %q", line)
	}
	kafsim(t, "", "events", "--kind=leader").refuses(t, "leader-changed")
}

func TestARebalanceReadsAsATimeline(t *testing.T) {
	first, second := &broker.Member{ID: "m1", ClientID: "app\x1b", Host: "h"}, &broker.Member{ID: "m2", ClientID: "app\x1b", Host: "h"}
	names := memberNames{}
	names.of(*first)
	var got strings.Builder
	for _, step := range timeline(broker.Rebalance{
		Cause: "member-joined", Member: second, Reason: "new", Outcome: "completed", TookMs: 1500,
		Waits: []broker.RebalanceWait{{Member: *first, For: "revocation", AtMs: 100, TookMs: 1200}, {Member: *second, For: "sync", AtMs: 1300, TookMs: 2}},
		Moves: []broker.PartitionMove{
			{Topic: "t", Partition: 2, From: first, To: second, AtMs: 1500, UnownedMs: 200},
			{Topic: "t", Partition: 3, From: first, To: second, AtMs: 1500, UnownedMs: 200},
		},
	}, names) {
		got.WriteString(lasting(step.atMs) + " " + step.text + "\n")
	}
	want := `0ms "app\x1b"#2 joined, saying "new" (member m2 at h)
1.3s the group waited 1.2s for "app\x1b" to give up partitions
1.5s t-2, t-3: moved from "app\x1b" to "app\x1b"#2, after 200ms with no owner
1.5s done
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestGroupExplainTellsARealGroupsStory(t *testing.T) {
	client, err := kgo.NewClient(kgo.SeedBrokers(serve(t, "--topic=t:2")...), kgo.ClientID("worker"), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"))
	must(t, err)
	defer client.Close()
	kafsim(t, "", "group", "wait", "g", "--members=1").prints(t, "Stable")
	kafsim(t, "", "group", "explain", "g").prints(t, "rebalance 1: member-joined", `"worker" joined`, `t-0, t-1: assigned to "worker"`, "done")
	kafsim(t, "", "group", "explain", "other").refuses(t, "not found")
}

func TestAResetForgetsRebalancesAndEvents(t *testing.T) {
	client, err := kgo.NewClient(kgo.SeedBrokers(serve(t, "--topic=t")...), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("t"))
	must(t, err)
	kafsim(t, "", "group", "wait", "g").prints(t, "Stable")
	client.Close()
	kafsim(t, "", "events", "--group=g", "--follow=false").prints(t, "joined")
	kafsim(t, "", "reset").prints(t, "state at start")
	kafsim(t, "", "group", "explain", "g").refuses(t, "not found")
	if r := kafsim(t, "", "events", "--group=g", "--follow=false"); r != (result{}) {
		t.Errorf("got %+v", r)
	}
}

func TestDemo(t *testing.T) {
	kafsim(t, "", "demo").prints(t, "lost-ack", "add-partitions")
	kafsim(t, "", "demo", "nope").refuses(t, "the demos are explore, lost-ack")
	kafsim(t, "\n\n", "demo", "lost-ack", "--step").prints(t, "Follow along at http://127.0.0.1:", "[Enter]", "3. Ask the audit", "duplicate-write")
}
