package engine

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestABrokenReplyShowsEvenWhenNoFieldIsCompared(t *testing.T) {
	fetched := func(records []byte) []byte {
		reply := kmsg.FetchResponse{Version: 4, Topics: []kmsg.FetchResponseTopic{{Partitions: []kmsg.FetchResponseTopicPartition{{RecordBatches: records}}}}}
		return reply.AppendTo(make([]byte, 4))
	}
	sound := fetched([]byte{})
	only := &value{kind: object, items: []*value{(&value{kind: list}).named("only")}}
	outcome := func(frame []byte) string {
		return trimmed((&run{names: newNames("run")}).replyTree(&kmsg.FetchRequest{Version: 4}, frame), only).inner()
	}
	for sign, frame := range map[string][]byte{
		"Undecodable":    sound[:len(sound)-1],
		"IrregularBytes": append(fetched([]byte{}), 0),
		"BadCRC":         fetched((&kmsg.RecordBatch{Length: 49, Magic: 2}).AppendTo(nil)),
	} {
		if got := outcome(frame); !strings.Contains(got, sign) || strings.Contains(outcome(sound), sign) {
			t.Errorf("only the broken reply should show %s: it gives %q, and a sound one %q", sign, got, outcome(sound))
		}
	}
	if (Exchange{Outcome: outcome(sound[:len(sound)-1])}).Answered() {
		t.Error("an undecodable reply would count towards coverage")
	}
}
