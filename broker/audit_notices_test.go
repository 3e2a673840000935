package broker_test

import (
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// expectNotice checks for one notice of a rule, or for none, and that only FailOn makes it fail the audit.
func expectNotice(t *testing.T, c *broker.Cluster, rule, evidence string) {
	t.Helper()
	strict, err := c.Audit(broker.AuditOptions{Strict: true})
	must(t, err)
	if !strict.Passed || len(strict.Findings) > 0 || (len(strict.Notices) == 1) != (evidence != "") {
		t.Fatalf("a strict audit gives %+v, want only the notice %q", strict, evidence)
	}
	if evidence != "" && (strict.Notices[0].Rule != rule || !strings.Contains(strict.Notices[0].Message, evidence)) {
		t.Errorf("the notice is %+v, want %s with %q", strict.Notices[0], rule, evidence)
	}
	asked, err := c.Audit(broker.AuditOptions{FailOn: []string{rule}})
	must(t, err)
	if asked.Passed != (evidence == "") || len(asked.Findings) != len(strict.Notices) {
		t.Errorf("an audit that fails on %s gives %+v", rule, asked)
	}
}

func TestAuditWriteNeverStored(t *testing.T) {
	for evidence, f := range map[string]config.Fault{
		`value "lost" to a-0 and got MESSAGE_TOO_LARGE`: {Action: "error", Error: "MESSAGE_TOO_LARGE"},
		`value "lost" to a-0 and got no answer`:         {Action: "drop-request"},
		``:                                              {Action: "drop-response"},
	} {
		f.API, f.Times = "Produce", 1
		c := twoTopics(t, f)
		conn := dialBroker(t, c, 1)
		if f.Error != "" {
			conn.ask(produceOne("a", -1, -1, "lost"))
		} else {
			conn.send(produceOne("a", -1, -1, "lost"))
			conn.expectHangUp()
		}
		dialBroker(t, c, 1).ask(produceOne("a", -1, -1, "other"))
		expectNotice(t, c, "write-never-stored", evidence)
		if evidence != "" {
			dialBroker(t, c, 1).ask(produceOne("a", -1, 7, "lost")) // by a new producer, so in other bytes
			expectNotice(t, c, "write-never-stored", "")
		}
	}
}

func TestAuditWriteThatItsTopicRefuses(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "a", Configs: map[string]string{"max.message.bytes": "100"}}}})
	conn := dialBroker(t, c, 1)
	conn.send(produceOne("a", 0, -1, strings.Repeat("x", 50)))
	conn.expectHangUp()
	expectNotice(t, c, "write-never-stored", "with acks=0 was not told")
}

func TestAuditProducerPerRecord(t *testing.T) {
	for recordsEach, evidence := range map[int]string{1: "each came on a new connection", 2: ""} {
		c := twoTopics(t)
		for range 25 {
			conn := dialBroker(t, c, 1)
			for range recordsEach {
				conn.ask(produceOne("a", -1, -1, "x"))
			}
		}
		expectNotice(t, c, "producer-per-record", evidence)
	}
}
