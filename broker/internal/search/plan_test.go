package search

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kafsim/kafsim/config"
)

var testKinds = Kinds{
	{Name: "give-up", Effect: "REQUEST is refused", On: map[string]int{Produce: 100}, Final: true, PerRecord: true, TakesError: true},
	{Name: "lost-response", Effect: "the answer to REQUEST is lost", On: map[string]int{Produce: 90, "OffsetCommit": 60}, PerRecord: true},
	{Name: "leader-moves", Effect: "the leader moves before REQUEST", On: map[string]int{Produce: 70}},
	{Name: plainDelay, Effect: "REQUEST takes FOR", On: map[string]int{Produce: 50, "OffsetCommit": 30}, For: time.Second, Delay: true},
	{Name: "unclean-election", Harsh: map[string]int{Produce: 80}},
}

func TestAPlanReadsBackAsItWasWritten(t *testing.T) {
	want := Plan{
		Version: 1, Summary: "a: b", Brokers: 3, Seed: 7, Env: []string{"B"}, Timeout: config.Duration(time.Minute), Audit: &Audit{},
		Calm:  Calm{Records: 2, Topics: []string{"*"}},
		Steps: []Step{{Do: plainDelay, API: Produce, Client: "*", Topic: "123", Order: 2, Contains: "true", For: config.Duration(time.Second)}},
	}
	text := string(want.YAML())
	for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), "---\n" + text + "---\n"} {
		got, err := ParsePlan([]byte(saved), testKinds)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%q: %v\n%s", saved, err, diff)
		}
	}
}

func TestAPlanThatCouldNotRunIsRefused(t *testing.T) {
	step := func(text string) string { return "version: 1\nsteps:\n- {" + text + "}" }
	for text, want := range map[string]string{
		"":                                                     `needs the line "version: 1"`,
		"version: 2\nnew: 1":                                   "use a newer kafsim",
		"version: 1\n---\nversion: 1":                          "a file holds one plan",
		step("do: lost-responce"):                              "the nearest is lost-response",
		step("do: give-up, api: Fetch"):                        "needs an api out of Produce",
		step("do: give-up, clientId: a"):                       "line 3: a plan has no key clientId",
		step("do: slow-request, for: abc"):                     "not a duration",
		step("do: give-up, api: produce, nth: -1"):             "count from 1",
		step("do: give-up, api: Produce, nth: 1, record: 2"):   "cannot go with record",
		step("do: give-up, api: Produce, for: 1s"):             "takes no for",
		step("do: give-up, api: Produce, group: g"):            "cannot select a group",
		step("do: lost-response, api: OffsetCommit, topic: t"): "cannot select a topic",
		step("do: lost-response, api: Produce, error: X"):      "takes no error",
	} {
		if _, err := ParsePlan([]byte(text), testKinds); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func TestRandomNamesBecomePatternsThatFitLaterRuns(t *testing.T) {
	for _, test := range []struct{ first, second, want, later string }{
		{"orders", "orders", "orders", "orders"},
		{"orders-4f2a9c1b", "orders-77aa01fe", "orders-*", "orders-deadbeef"},
		{"t-1735000001-in", "t-1735000002-in", "t-*-in", "t-1799999999-in"},
		{"t-1735000001", "t-1735000001", "t-*", "t-1799999999"},
		{"orders1735", "orders1736", "orders*", "orders9"},
		{"run-42-xkqz", "run-42-pmwe", "run-*", "run-43-aaaa"},
		{"consumer-g-1b4e28ba-2fa1-1", "consumer-g-9c0d77aa-41b2-1", "consumer-g-*", "consumer-g-0-0-1"},
		{"1b4e28ba-2fa1", "cc0d77aa-41b2", "*", "anything"},
	} {
		got := newRoles([]string{"other", test.first}, []string{"other", "unlike-x1", test.second}).pattern(test.first)
		if got != test.want || !matches(got, test.first) || !matches(got, test.later) {
			t.Errorf("%+v: got %q", test, got)
		}
	}
	for _, miss := range [][2]string{{"a-*", "b-1"}, {"a*a", "a"}, {"a*b*c", "acb"}, {"a", "ab"}} {
		if matches(miss[0], miss[1]) {
			t.Errorf("%q matches %q", miss[0], miss[1])
		}
	}
}

func TestAStepFiresOnceAtItsRequest(t *testing.T) {
	var requests []*Request
	var records [][][]Record
	for _, w := range []string{"t-1 a b", "other a", "t-2 a refund", "t-1 a", "t-2 refund"} {
		fields := strings.Fields(w)
		requests = append(requests, &Request{API: Produce, Client: "c", Parts: []Part{{Topic: fields[0], Records: len(fields) - 1}}})
		records = append(records, [][]Record{textRecords(fields[1:]...)})
	}
	for _, test := range []struct {
		steps []Step
		want  []int
	}{
		{[]Step{{}}, []int{0}},
		{[]Step{{Topic: "t-*", Nth: 3}}, []int{3}},
		{[]Step{{Topic: "t-*", Order: 2, Nth: 2}}, []int{4}},
		{[]Step{{Topic: "t-1", Record: 2}}, []int{0}},
		{[]Step{{Topic: "t-1", Record: 3}}, []int{3}},
		{[]Step{{Contains: "refund", Record: 2}}, []int{4}},
		{[]Step{{Topic: "t-1"}, {Topic: "t-1"}}, []int{0, 3}},
		{[]Step{{Client: "d"}, {Cluster: "TestOther"}}, nil},
	} {
		for i := range test.steps {
			test.steps[i].Do, test.steps[i].API = "lost-response", Produce
		}
		m := NewMatcher(test.steps, testKinds, "TestThis")
		var got []int
		for i, r := range requests {
			if _, _, fires := m.Next(r, records[i]); fires {
				got = append(got, i)
			}
		}
		if !cmp.Equal(got, test.want) {
			t.Errorf("%+v fires at %v, want %v", test.steps, got, test.want)
		}
	}
}

func textRecords(values ...string) (records []Record) {
	for _, value := range values {
		records = append(records, NewRecord(nil, []byte(value), nil))
	}
	return records
}

func TestFailedTestsAreNamed(t *testing.T) {
	for output, want := range map[string]string{
		"\x1b[31mFAILED\x1b[0m tests/test_a.py::test_b[1] - assert 1 == 2\r\n":           "tests/test_a.py::test_b[1]",
		"FAIL: test_b (tests.A.test_b)\n":                                                "test_b (tests.A.test_b)",
		"--- FAIL: TestOrders (0.01s)\nFAIL\n":                                           "TestOrders",
		"[ERROR] shop.OrdersTest.stores -- Time elapsed: 1.2 s <<< FAILURE!\n":           "shop.OrdersTest.stores",
		"OrdersTest > stores() FAILED\n> Task :test FAILED\n":                            "OrdersTest > stores()",
		"Failures (1):\n  JUnit Jupiter:OrdersTest:stores()\n":                           "OrdersTest:stores()",
		"  ● orders › are stored\n  ● Console\n  ● orders › are stored\n":                "orders › are stored",
		"ok 1 - a\nnot ok 2 - orders are stored\nnot ok 3 - b # TODO\n":                  "orders are stored",
		"✖ orders are stored (12.5ms)\n✖ failing tests:\n✖ orders are stored (12.5ms)\n": "orders are stored",
		"Traceback (most recent call last):\nRuntimeError: no\n":                         "",
	} {
		if got := strings.Join(failedTests([]byte(output)), "|"); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestTheComplaintIsTheLineThatSaysWhy(t *testing.T) {
	const log = "org.apache.kafka.common.errors.NetworkException: Disconnected\n"
	for output, want := range map[string]string{
		"    assert total == 1\nE   assert 2 == 1\nFAILED a.py::b\n":                                                  "assert 2 == 1",
		"--- FAIL: TestA (0s)\n    a_test.go:9: \n    \tError Trace:\ta_test.go:9\n    \tError:   \tShould be true\n": "Error: Should be true",
		log + "1) settles(shop.ATest)\nshop.CommitFailedException: too late\n\tat A.b\nTests run: 1\n":                "shop.CommitFailedException: too late",
		"  ● orders › are stored\n\n    expect(received).toBe(expected)\n\nRan all test suites.\n":                    "expect(received).toBe(expected)",
		"not ok 1 - a\n  error: |-\n    Expected equal:\n    \n    2 !== 1\n    \n  name: 'AssertionError'\n":         "Expected equal: 2 !== 1",
		log + "it broke\n": "it broke",
	} {
		if got := firstComplaint([]byte(output)); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestAPlanForOneTestDropsWhatIsOfTheWholeSuite(t *testing.T) {
	suite := Plan{Steps: []Step{{Do: "lost-response", Cluster: "test_a"}}, Calm: Calm{Records: 40}}
	if one := suite.OnAnyCluster(); one.Steps[0].Cluster != "" || one.Calm.Records != 0 || suite.Steps[0].Cluster != "test_a" {
		t.Errorf("got %+v from %+v", one, suite)
	}
	own := Plan{Steps: []Step{{Do: "lost-response"}}, Calm: Calm{Records: 2}}
	if got := own.OnAnyCluster().Calm.Records; got != 2 {
		t.Errorf("a test's own count became %d", got)
	}
}
