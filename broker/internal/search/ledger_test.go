package search

import (
	"fmt"
	"testing"
)

func TestASilentLossNeedsEvidenceWithNoInnocentReading(t *testing.T) {
	write := func(topic string, values ...string) Write {
		return Write{Client: "c", Topic: topic, Records: textRecords(values...)}
	}
	// The service has fetched three orders and billed the first, and its second bill is refused.
	refuse := func(l *Ledger, bill, transaction string) {
		l.Reads("billing", "in")
		l.Fetched(Range{Topic: "in", UpTo: 3})
		l.Stored(write("out", "bill ord-0"))
		var inputs []Input
		for _, r := range l.Ranges("out") {
			for i := range r.UpTo {
				inputs = append(inputs, Input{Record: textRecords(fmt.Sprint("order ord-", i))[0], Topic: r.Topic, Offset: i})
			}
		}
		w := write("out", bill)
		w.Transaction = transaction
		l.Refused(w, "INVALID_RECORD", true, inputs)
	}
	commit := func(group string, offset int64) func(*Ledger) {
		return func(l *Ledger) { l.Committed(Commit{Group: group, Topic: "in", Offset: offset}, "") }
	}
	store := func(topic, value string) func(*Ledger) { return func(l *Ledger) { l.Stored(write(topic, value)) } }
	inTransaction := func(committed bool) func(*Ledger) {
		return func(l *Ledger) {
			l.Committed(Commit{Group: "billing", Topic: "in", Offset: 3}, "tx")
			l.Ended("tx", committed)
		}
	}
	type then = []func(*Ledger)
	for name, test := range map[string]struct {
		bill, transaction string
		then              then
		status, calm      int
		lost              bool
	}{
		"the command passes":                       {calm: 2, lost: true},
		"the command passes, with unsteady counts": {lost: true},
		"the command fails":                        {calm: 2, status: 1},
		"it is sent again":                         {calm: 3, then: then{store("out", "bill ord-1")}},
		"it is sent again in another form":         {calm: 2, then: then{store("out", "2nd try")}},
		"it goes to a new topic":                   {calm: 5, then: then{store("aside", "x")}},
		"it goes to a known dead-letter topic":     {calm: 5, then: then{store("out.DLT", `{"was":"bill ord-1"}`)}},
		"another record goes to that topic":        {calm: 5, then: then{store("out.DLT", "bill ord-9")}, lost: true},
		"a copy goes to another usual topic":       {calm: 5, then: then{store("audit", "bill ord-1")}, lost: true},
		"its transaction was meant to abort":       {calm: 1, transaction: "tx"},
		"its transaction is dropped":               {calm: 2, transaction: "tx", lost: true},
		"earlier inputs are committed":             {calm: 3, status: 1, then: then{commit("billing", 1)}},
		"its input is committed":                   {calm: 3, status: 1, then: then{commit("billing", 2)}, lost: true},
		"its input is committed before a reset":    {calm: 3, status: 1, then: then{commit("billing", 2), (*Ledger).Reset}, lost: true},
		"another group commits its input":          {calm: 3, status: 1, then: then{commit("mailing", 3)}},
		"its input is committed and aborted":       {calm: 3, status: 1, then: then{inTransaction(false)}},
		"its input is committed in a transaction":  {calm: 3, status: 1, then: then{inTransaction(true)}, lost: true},
		"an unknown input may be uncommitted":      {bill: "?", calm: 3, status: 1, then: then{commit("billing", 2)}},
		"every possible input is committed":        {bill: "?", calm: 3, status: 1, then: then{commit("billing", 3)}, lost: true},
	} {
		var l Ledger
		if test.bill == "" {
			test.bill = "bill ord-1"
		}
		refuse(&l, test.bill, test.transaction)
		for _, f := range test.then {
			f(&l)
		}
		trace := Trace{Firings: []Firing{{}}}
		l.Close(&trace)
		run := Run{Status: test.status, Traces: []Trace{trace}, Plan: Plan{
			Steps: []Step{{Do: "give-up"}}, Calm: Calm{Records: test.calm, Topics: []string{"in", "out", "audit", "*.DLT"}},
		}}
		if v := run.Judge(testKinds); (v.How == Lost) != test.lost || v.How != Lost && v.How != "" {
			t.Errorf("%s: the verdict is %q, with %+v", name, v.How, trace.Losses)
		}
	}
}

func TestAnOutputIsNoInputOfTheTopicThatItCameFrom(t *testing.T) {
	var l Ledger
	l.Stored(Write{Topic: "requests", Records: textRecords("ord-1")})
	l.Reads("test", "replies")
	l.Fetched(Range{Topic: "replies", UpTo: 1})
	if got := l.Ranges("requests"); got != nil {
		t.Errorf("got %+v", got)
	}
}
