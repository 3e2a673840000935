package agent

import (
	"context"
	"slices"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore/internal/disturb"
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/wire"
)

// exchange is a request between its arrival and its outcome.
type exchange struct {
	request *search.Request
	topics  []core.InterceptedTopic // without their batches
	records [][]search.Record       // by part
	// disturbed says that a disturbance was in force at its arrival.
	disturbed bool

	// The rest is set if it fired a step.
	span               *span
	step, part, firing int
	answered           chan struct{}
	inputs             []search.Input
}

// unremarkable are the requests that every connection begins with.
var unremarkable = []kmsg.Key{kmsg.ApiVersions, kmsg.SASLHandshake, kmsg.SASLAuthenticate}

func (a *Agent) intercept(seen *core.Intercepted) {
	if slices.Contains(unremarkable, kmsg.Key(seen.Body.Key())) {
		return
	}
	x := a.describe(seen)
	ranges := a.arrived(seen, x)
	seen.Answered = func(answer core.Answer) { a.answered(x, answer) }
	if x.span != nil {
		x.inputs = a.read(ranges)
		a.fire(seen, x, x.request.PartsOrEmpty()[x.part])
	}
}

// arrived traces a request, and finds the step that it fires. For one that makes a producer give up, it returns the possible inputs.
func (a *Agent) arrived(seen *core.Intercepted, x *exchange) []search.Range {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := x.request
	r.At = time.Now()
	if seen.Core != nil && a.core != seen.Core { // a request to the registry has none
		a.core = seen.Core
		a.ledger.Reset()
		clear(a.members)
	}
	if a.traced >= maxRequests {
		a.trace.Dropped++
	} else {
		a.trace.Requests, a.traced = append(a.trace.Requests, r), a.traced+len(r.PartsOrEmpty())
		if len(a.plan.Steps) == 0 {
			a.shapes.add(r, x.records)
		}
	}
	if r.API == search.Produce {
		a.writing++
	}
	if a.finished {
		return nil
	}
	a.noteMember(seen.Conn, r)
	x.disturbed = a.spanAt(r.At) != nil
	step, part, fires := a.matcher.Next(r, x.records)
	if !fires {
		return nil
	}
	x.span = &span{Disturbance: disturb.Named(a.plan.Steps[step].Do), from: r.At}
	x.step, x.part, x.firing, x.answered, x.disturbed = step, part, len(a.trace.Firings), make(chan struct{}), true
	a.spans = append(a.spans, x.span)
	a.trace.Firings = append(a.trace.Firings, search.Firing{Step: step, At: r.At, Request: r, Part: r.PartsOrEmpty()[part]})
	a.background.Add(1)
	if x.span.Final {
		return a.ledger.Ranges(r.Parts[part].Topic)
	}
	return nil
}

// read returns the records in some ranges. If there are too many it returns none, and no input is then held to be committed.
func (a *Agent) read(ranges []search.Range) (inputs []search.Input) {
	const most = 50_000
	for _, r := range ranges {
		opts := broker.ConsumeOptions{Partition: &r.Partition, Offset: r.From, Limit: int(max(r.UpTo-r.From, 1))}
		page, err := a.cluster.Consume(context.Background(), r.Topic, opts)
		if err != nil {
			continue // the topic is deleted
		}
		cut := page.More && len(page.Records) < opts.Limit
		if cut || len(inputs) > most {
			return nil
		}
		for _, record := range page.Records {
			if record.Offset < r.UpTo {
				inputs = append(inputs, search.Input{Record: search.NewRecord(record.Key, record.Value, nil), Topic: r.Topic, Partition: r.Partition, Offset: record.Offset})
			}
		}
	}
	return inputs
}

// answered runs under the cluster's lock.
func (a *Agent) answered(x *exchange, answer core.Answer) {
	a.mu.Lock()
	defer a.mu.Unlock()
	r := x.request
	r.Took, r.Answer = time.Since(r.At), search.OK
	if answer.Closed {
		r.Answer = search.Closed
	} else if len(answer.Errors) > 0 {
		r.Answer = wire.ErrorName(answer.Errors[0])
	}
	if x.span != nil {
		close(x.answered)
		if answer.FaultMissed != "" {
			a.trace.Firings[x.firing].Failure = answer.FaultMissed
		}
	}
	switch r.API {
	case search.Produce:
		a.writing--
		a.written(x, answer)
	case search.Fetch:
		for _, f := range answer.Fetched {
			a.ledger.Fetched(search.Range{Topic: f.Topic, Partition: f.Partition, From: f.From, UpTo: f.HighWatermark})
		}
	case "OffsetFetch":
		for _, t := range x.topics {
			if a.members[member{group: r.Group}].conn != nil { // not a test that only looks at the group's offsets
				a.ledger.Reads(r.Group, t.Name)
			}
		}
	case "OffsetCommit", "TxnOffsetCommit":
		for _, t := range x.topics {
			if r.Answer == search.OK {
				a.ledger.Committed(search.Commit{Group: r.Group, Topic: t.Name, Partition: t.Partition, Offset: t.Offset}, r.Transaction)
			}
		}
	case "EndTxn", "InitProducerId":
		// A commit whose answer is lost may have taken effect. Counting it can only hide a loss, never invent one.
		if r.Transaction != "" && (r.Answer == search.OK || r.Answer == search.Closed && r.Commit) {
			a.ledger.Ended(r.Transaction, r.Commit)
		}
	}
}

// passing are the answers that a disturbance gives to writes other than the one that fired it.
var passing = []string{search.Closed, "NOT_LEADER_OR_FOLLOWER", "NOT_ENOUGH_REPLICAS", "UNKNOWN_TOPIC_OR_PARTITION", "UNKNOWN_TOPIC_ID"}

func (a *Agent) written(x *exchange, answer core.Answer) {
	r := x.request
	for i, p := range r.Parts {
		w := search.Write{Client: r.Client, Topic: p.Topic, Transaction: r.Transaction, Records: x.records[i]}
		final := x.span != nil && x.span.Final && i == x.part
		// A client finds out that a leader has moved when it next writes, which may be long afterwards.
		ours := x.disturbed && slices.Contains(passing, r.Answer) || len(a.spans) > 0 && r.Answer == "NOT_LEADER_OR_FOLLOWER"
		switch {
		case answer.Stored[i] && !answer.Duplicate[i]:
			a.ledger.Stored(w)
		case !answer.Stored[i] && (ours || x.span != nil && i == x.part):
			a.refused = true
			a.ledger.Refused(w, r.Answer, final, x.inputs)
		}
	}
}
