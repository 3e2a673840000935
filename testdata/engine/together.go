package engine

import (
	"errors"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// Result is how one scenario's run ended. After an error the transcript is that of the steps before it.
type Result struct {
	Transcript Transcript
	Err        error
}

// RunTogether plays scenarios of one shape at the same time on a target that Prepare has seen. They must have the
// same actions and "coordinators" statements, in the same order: each of those is done once, when every run has come
// to it. An error means that the target is fit for no more runs.
func RunTogether(scenarios []*Scenario, target Target) ([]Result, error) {
	party := &party{present: len(scenarios)}
	party.changed = sync.NewCond(&party.mu)
	results, prefixes := make([]Result, len(scenarios)), make([]string, len(scenarios))
	var wg sync.WaitGroup
	for i, s := range scenarios {
		r := newRun(s, target)
		r.party, prefixes[i] = party, r.prefix
		wg.Go(func() {
			defer party.leave()
			defer r.disconnect()
			err := r.playAll(s)
			results[i] = Result{r.transcript, err}
		})
	}
	wg.Wait()
	if party.err != nil || !target.Asynchronous() {
		return results, party.err
	}
	c := newCluster(scenarios[0].Shape, target)
	defer c.disconnect()
	maps.Copy(c.down, party.down)
	c.disrupted = party.meetings > 0
	return results, attempt(func() { c.restore(prefixes...) })
}

// party is what the runs of RunTogether share. A run that is alone has a nil one.
type party struct {
	mu               sync.Mutex
	changed          *sync.Cond
	present, arrived int
	meetings         int    // how many have ended
	topic            string // of the meeting that is gathering
	down             map[int32]Action
	err              error

	settling     sync.Mutex
	settlesBegun atomic.Int64
	lastSettle   int64 // the number of the last that succeeded

	verifying sync.RWMutex
}

func (p *party) leave() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.present--
	p.changed.Broadcast()
}

// once waits until every run has come to the same statement, and has one of them do it.
func (c *cluster) once(statement string, do func()) {
	p := c.party
	if p == nil {
		do()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.arrived > 0 && p.topic != statement {
		p.err = errors.Join(p.err, fmt.Errorf("one run came to %q and another to %q", p.topic, statement))
	}
	p.topic = statement
	p.arrived++
	for meeting := p.meetings; meeting == p.meetings; {
		if p.arrived < p.present {
			p.changed.Wait()
			continue
		}
		if p.err == nil {
			p.err, p.down = attempt(do), maps.Clone(c.down)
		}
		p.arrived = 0
		p.meetings++
		p.changed.Broadcast()
	}
	check(p.err)
}

// shareSettle calls settle, unless another run's call began after this one was asked for and has succeeded.
func (p *party) shareSettle(settle func()) {
	if p == nil {
		settle()
		return
	}
	before := p.settlesBegun.Load()
	p.settling.Lock()
	defer p.settling.Unlock()
	if p.lastSettle <= before {
		number := p.settlesBegun.Add(1)
		settle()
		p.lastSettle = number
	}
}

// takeTurn keeps a transactional write of an old version apart from other runs' writes, since Kafka may answer it by
// their version: the known difference abortable-by-neighbour.
func (p *party) takeTurn(request kmsg.Request) (release func()) {
	var transactional, old bool
	switch m := request.(type) {
	case *kmsg.ProduceRequest:
		transactional, old = m.TransactionID != nil, m.Version < 11
	case *kmsg.TxnOffsetCommitRequest:
		transactional, old = true, m.Version < 4
	}
	switch {
	case p == nil || !transactional:
		return func() {}
	case old:
		p.verifying.Lock()
		return p.verifying.Unlock
	}
	p.verifying.RLock()
	return p.verifying.RUnlock
}
