package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
)

func TestEachControlDoesWhatItSays(t *testing.T) {
	serve(t, "--brokers=3")
	for _, step := range [][2]string{
		{"topic create t:1 --replicas 2 --config retention.ms=5", "retention.ms=5"},
		{"partition reassign t 0 3,1,2", " 3,1,2 "},
		{"partition move-leader t 0 2", "\n0 2 "},
		{"partition elect-leader t 0", "\n0 3 "},
		{"broker kill 3", "killed,fenced"},
		{"status", "1 topic, 1 partition: 0 leaderless, 1 under-replicated"},
		{"topic list", "\nt 1 3 1 0B"},
		{"broker start 3 --empty-log", "running"},
		{"broker freeze 1", "frozen"},
		{"broker thaw 1", "running"},
		{"broker pause-replication 1", "paused"},
		{"broker slow-replication 1 2s", "2s behind"},
		{"broker resume-replication 1", "normal"},
		{"broker stop 2", "stopped"},
		{"topic describe t --json", `"name": "t"`},
		{"fault add error --api Produce --topic t --partition 0 --error NOT_ENOUGH_REPLICAS --times 2 --for 1d",
			"1 error error=NOT_ENOUGH_REPLICAS api=Produce topic=t partition=0 times=2 for=1d 0 true"},
		{`fault add {"action":"delay","delay":"2s","clientId":"c"}`, "2 delay delay=2s client-id=c - 0 true"},
		{"fault remove 1", "removed"},
		{"fault list", "ACTIVE\n2 delay"},
		{"fault clear", "no fault"},
		{"fault list --json", `"faults": []`},
		{"--json fault list", `"faults": []`},
		{"fault --json list", `"faults": []`},
		{"clock advance 46s", "46s ahead"},
		{"advertise 1=localhost:1", "localhost:1"},
		{"metrics", `kafsim_broker_up{broker="2"} 0`},
		{"topic create u --replication-factor 1 --json", `"name": "u"`},
		{"topic list", "\nu 1 1 0 0B"},
		{"topic alter t --partitions 2 --config segment.ms=9 --delete-config retention.ms", "\n segment.ms=9\n\n"},
		{"topic truncate t", "topic t, id"},
		{"broker start 2", "running"},
		{"group reset g --to 5 --topic t:1 --dry-run", "\nt 1 - 0 (the nearest in the log)\nthis was a dry run"},
		{"group reset g --to latest --topic t", "\nt 0 - 0\nt 1 - 0\n"},
		{"broker freeze --coordinator-of g --for 1h", "comes back in 1h"},
		{"clock advance 2h", "ahead"},
		{"group delete g", "group g is deleted"},
		{"broker stop 1 --for 1h", "broker 1 comes back"},
		{"broker kill --leader-of t:1", "killed"},
		{"topic delete t", "deleted"},
		{"reset --json", `"clockAhead": "0s"`},
		{"version", "kafsim "},
	} {
		kafsim(t, "", strings.Fields(step[0])...).prints(t, step[1])
	}
}

func TestABadCommandGetsOneLine(t *testing.T) {
	serve(t)
	other := httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	for args, cause := range map[string]string{
		"broker kil 1":                          "the nearest is kafsim broker kill",
		"broker list":                           "the commands are freeze, kill,",
		"consume t --from-beginning":            "--from-beginning; see kafsim consume --help",
		"produce t hello":                       "echo TEXT | kafsim produce TOPIC",
		"broker kill":                           "usage: kafsim broker kill ID",
		"broker kill 1 2":                       "usage: kafsim broker kill [ID]",
		"broker kill 1 --leader-of t":           "name one broker",
		"broker kill 1 --for 0s":                "above zero",
		"group reset g":                         "give --to",
		"group reset g --to start":              "earliest, latest, an offset",
		"group delete g":                        `group "g" not found`,
		"topic alter t":                         "nothing to alter",
		"broker kill one":                       `a broker is a number, not "one"`,
		"topic create":                          "usage: kafsim topic create NAME",
		"topic create t --partitions 0":         "at least one partition",
		"topic describe ..":                     `topic ".."`,
		"group describe a/b?c":                  `"a/b?c"`,
		"group wait g --timeout 1ms":            "still waiting for its first member",
		"clock advance soon":                    "not a duration",
		"fault add":                             "give the action once",
		"fault add hang --probability 0":        "probability cannot be zero",
		"--json broker":                         "unknown flag: --json",
		"fault add explode":                     "drop-request",
		`fault add {"action":"hang"} --times 1`: "not both",
		`fault add {"action":"hang","tims":1}`:  "times",
		"advertise localhost":                   "BROKER=HOST[:PORT]",
		"consume missing":                       `topic "missing"`,
		"produce t --format csv":                "auto, lines or json",
		"run":                                   "no command",
		"status --url localhost:9080":           "not a URL",
		"health --url " + other.URL:             "is not kafsim's control API",
	} {
		kafsim(t, "", strings.Fields(args)...).refuses(t, cause)
	}
	other.Close()
	kafsim(t, "", "health", "--url", other.URL).refuses(t, "no kafsim answers at "+other.URL)
}

func TestGroupCommandsShowAClientsNamesAsText(t *testing.T) {
	const id, shown = "team/\x1b[2J\u009b", `team/\x1b[2J\u009b`
	client, err := kgo.NewClient(kgo.SeedBrokers(serve(t, "--topic=t:2")...), kgo.ClientID("work\ter"), kgo.ConsumerGroup(id), kgo.ConsumeTopics("t"))
	must(t, err)
	defer client.Close()
	kafsim(t, "", "group", "wait", id, "--members=1", "--lag=0").prints(t, shown+" classic Stable 1")
	kafsim(t, "a\nb\n", "produce", "t").prints(t, "2 records")
	kafsim(t, "", "group", "describe", id).prints(t, ` work\ter `, " t:0,1 ", "\nt 0 - 2 2 ")
	kafsim(t, "", "group", "list").prints(t, shown)
	kafsim(t, "", "group", "list", "--json").prints(t, `"team/\u001b[2J\u009b"`)
	kafsim(t, "", "__complete", "group", "describe", "").prints(t, shown+"\n")
	if r := kafsim(t, "", "group", "evict", id, "work\ter"); r.status != 0 || strings.Contains(r.stdout, "Stable") {
		t.Errorf("got %+v", r)
	}
}

func TestLagIsUnknownWhileAPartitionHasNoLeader(t *testing.T) {
	serve(t, "--brokers=3", "--topic=t:1:1")
	kafsim(t, "a\nb\n", "produce", "t").prints(t, "2 records")
	kafsim(t, "", "group", "reset", "g", "--to=earliest", "--topic=t").prints(t, "t 0")
	kafsim(t, "", "broker", "kill", "--leader-of=t:0").prints(t, "killed")
	kafsim(t, "", "group", "describe", "g").prints(t, " unknown\n", "\nt 0 0 - - ")
	kafsim(t, "", "group", "list", "--json").prints(t, `"lagUnknown"`)
	kafsim(t, "", "group", "wait", "g", "--lag=0", "--timeout=1ms").refuses(t, "a leader for t-0")
}

func TestConsumedJSONCanBeProducedAgain(t *testing.T) {
	serve(t, "--topic=a:2,b:2")
	input := `{"key":"k","value":"\u001b[2J<b>","headers":{"h":"v"},"partition":1}` + "\n" + `{"valueBase64":"/w==","partition":1}` + "\n" +
		`{"value":null,"partition":1}` + "\n" + strings.Repeat(`{"value":"x","partition":1}`+"\n", 2500)
	kafsim(t, "", "produce", "a", writeFile(t, "in.jsonl", input)).prints(t, "2503 records stored in a")
	kafsim(t, "", "consume", "a", "--limit=3").prints(t, `\x1b[2J<b>`+"\n"+`\xff`+"\nnull\n")
	kafsim(t, "", "consume", "a", "--limit=2", "--raw").prints(t, "\x1b[2J<b>\n\xff\n")
	first := kafsim(t, "", "consume", "a", "--json").stdout
	kafsim(t, first, "produce", "b").prints(t, "2503 records")
	if second := kafsim(t, "", "consume", "b", "--json").stdout; second != first {
		t.Errorf("got %.300s, want %.300s", second, first)
	}
	kafsim(t, "{\"value\":\"ok\"}\n\n{\"value\":\"x\",\"partition\":2}", "produce", "b").refuses(t, "stdin:3: the topic has partitions 0 to 1")
	kafsim(t, "{\"value\":\"ok\"}\n{\"value\":", "produce", "b").refuses(t, "stdin:2: not valid JSON")
	var last broker.Record
	must(t, json.Unmarshal([]byte(kafsim(t, "", "consume", "b", "--json", "--offset=-1").stdout), &last))
	if last.Offset != 2502 {
		t.Errorf("a refused file left %+v", last)
	}
}

func TestFollowGoesOnThroughAReset(t *testing.T) {
	serve(t, "--topic=t")
	next := background(t, "consume", "t", "--follow")
	for _, value := range []string{"one", "two", "after the reset"} {
		if value == "after the reset" {
			kafsim(t, "", "reset").prints(t, "state at start")
		}
		kafsim(t, value, "produce", "t").prints(t, "1 record ")
		if got := next(); got != value {
			t.Errorf("got %q, want %q", got, value)
		}
	}
}
