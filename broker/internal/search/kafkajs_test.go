package search

import (
	"testing"
	"time"
)

func TestAHangIsNoFindingOnlyWhereKafkaJSHasFinished(t *testing.T) {
	for name, test := range map[string]struct {
		metadata int16
		last     string
		stored   int
		output   string
		want     string
		lastAt   int64
	}{
		"silent after a commit": {6, "OffsetCommit", 2, "", "", 5},
		"busy after a commit":   {6, "OffsetCommit", 2, "", Hung, 50},
		"finished":              {6, "LeaveGroup", 2, "ok 1 - a", "", 5},
		"another client":        {12, "LeaveGroup", 2, "", Hung, 5},
		"still a member":        {6, "Heartbeat", 2, "", Hung, 5},
		"a write is missing":    {6, "LeaveGroup", 1, "", Hung, 5},
		"a test has failed":     {6, "LeaveGroup", 2, "not ok 1 - a", Hung, 5},
	} {
		run := Run{Hung: true, Took: time.Minute, Output: []byte(test.output), Plan: Plan{Steps: []Step{{Do: "lost-response"}}, Calm: Calm{Records: 2}}, Traces: []Trace{{
			Firings: []Firing{{}}, Stored: test.stored,
			Requests: []*Request{
				{API: "Metadata", Version: test.metadata, At: time.Unix(0, 0)}, {Joins: true, Group: "g"}, {API: Fetch, Version: 11},
				{API: test.last, Group: "g", Answer: OK, At: time.Unix(test.lastAt, 0)},
			},
		}}}
		if v := run.Judge(testKinds); v.How != test.want || (v.ClientFault == DidNotExit) != (test.want == "") {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}

func TestAFailureIsNoFindingOnlyWhereKafkaJSHasDroppedACommitAndGoneOn(t *testing.T) {
	fetch := &Request{API: Fetch, Version: 11, At: time.Unix(10, 0)}
	for name, test := range map[string]struct {
		then []*Request
		want string
	}{
		"it goes on fetching": {[]*Request{fetch}, ""},
		"it stops":            {nil, Failed},
		"it commits again":    {[]*Request{{API: "OffsetCommit", Group: "g", Answer: OK}, fetch}, Failed},
		"it joins again":      {[]*Request{{Joins: true, Group: "g", Answer: OK}, fetch}, Failed},
		"it fails to join":    {[]*Request{{Joins: true, Group: "g", Answer: "COORDINATOR_LOAD_IN_PROGRESS"}, fetch}, ""},
	} {
		run := Run{Status: 1, Plan: Plan{Steps: []Step{{Do: "lost-response"}}}, Traces: []Trace{{Firings: []Firing{{}}, Requests: append([]*Request{
			{API: "Metadata", Version: 6}, {API: Fetch, Version: 11, At: time.Unix(0, 0)}, {API: "OffsetCommit", Group: "g", Answer: Closed, At: time.Unix(1, 0)},
		}, test.then...)}}}
		if v := run.Judge(testKinds); v.How != test.want || (v.ClientFault == CommitDropped) != (test.want == "") {
			t.Errorf("%s: got %+v", name, v)
		}
	}
}
