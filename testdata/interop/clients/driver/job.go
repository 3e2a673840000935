package driver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// Patience bounds every wait. It is long because a JVM starts slowly on a starved machine.
const Patience = 3 * time.Minute

var eventOrder atomic.Int64

// Job is a running client and all that it has reported.
// Methods that wait fail the test when the job ends first or Patience runs out.
type Job struct {
	t       testing.TB
	client  *Client
	spec    job.Spec
	command func(job.Command)

	mu      sync.Mutex
	events  []job.Event
	changed chan struct{} // closed and replaced at each event
}

// Start begins a job of any kind.
func (c *Client) Start(t testing.TB, kind job.Kind, spec job.Spec) *Job {
	t.Helper()
	spec.Kind, spec.Library = kind, c.Name
	spec.ClientID = cmp.Or(spec.ClientID, string(kind))
	spec.Codec = cmp.Or(spec.Codec, "none")
	spec.Protocol = cmp.Or(spec.Protocol, job.Eager)
	j := &Job{t: t, client: c, spec: spec, changed: make(chan struct{})}
	var err error
	j.command, err = c.program.start(spec, j.add)
	if err != nil {
		t.Fatalf("start %s: %v", c, err)
	}
	t.Cleanup(func() {
		if t.Failed() && !j.succeeded() {
			t.Log(j.report())
		}
		j.command(job.Command{Op: job.Stop})
		j.Done()
	})
	return j
}

func (j *Job) String() string { return fmt.Sprintf("%s (%s)", j.spec.ClientID, j.client) }

func (j *Job) add(event job.Event) {
	j.mu.Lock()
	defer j.mu.Unlock()
	event.Order = eventOrder.Add(1)
	j.events = append(j.events, event)
	close(j.changed)
	j.changed = make(chan struct{})
}

func (j *Job) snapshot() ([]job.Event, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.events, j.changed
}

// Events returns the events of those types so far, oldest first.
func (j *Job) Events(types ...job.Type) []job.Event {
	all, _ := j.snapshot()
	var found []job.Event
	for _, event := range all {
		if slices.Contains(types, event.Type) {
			found = append(found, event)
		}
	}
	return found
}

// Until passes each event of the job, from its first, to satisfied, until that returns true.
func (j *Job) Until(what string, satisfied func(job.Event) bool) {
	j.t.Helper()
	timeout := time.After(Patience)
	for next := 0; ; {
		events, changed := j.snapshot()
		for ; next < len(events); next++ {
			if satisfied(events[next]) {
				return
			}
			if events[next].Type == job.Done {
				j.t.Fatalf("%s ended before %s: %s", j, what, events[next].Error)
			}
		}
		select {
		case <-changed:
		case <-timeout:
			j.t.Fatalf("%s: waited %v for %s", j, Patience, what)
		}
	}
}

// Await waits for n events of a type, counted from the job's start, and returns all of that type.
func (j *Job) Await(eventType job.Type, n int) []job.Event {
	j.t.Helper()
	j.Until(fmt.Sprintf("%d %s events", n, eventType), func(event job.Event) bool {
		if event.Type == eventType {
			n--
		}
		return n <= 0
	})
	return j.Events(eventType)
}

// Done waits for the job to end by itself and returns its last event.
func (j *Job) Done() job.Event {
	j.t.Helper()
	return j.Await(job.Done, 1)[0]
}

// Stop closes the client, and fails the test if the job ends in an error.
func (j *Job) Stop() {
	j.t.Helper()
	j.command(job.Command{Op: job.Stop})
	if done := j.Done(); done.Error != "" {
		j.t.Fatalf("%s failed: %s", j, done.Error)
	}
}

// succeeded is true of a call or a tool that has ended well, and so has nothing to add to a failure.
func (j *Job) succeeded() bool {
	events, _ := j.snapshot()
	return len(events) == 1 && events[0].Type == job.Done && events[0].Error == ""
}

// report sums up the job for a failed test.
func (j *Job) report() string {
	events, _ := j.snapshot()
	var notable []string
	for _, e := range events {
		if e.Error != "" || e.Type != job.Delivered && e.Type != job.Received {
			notable = append(notable, fmt.Sprintf("%s %v %s", e.Type, e.Partitions, e.Error))
		}
	}
	return fmt.Sprintf("%s: %d records; last events: %s\n%s", j, len(events)-len(notable),
		strings.Join(notable[max(0, len(notable)-12):], "; "), j.client.program.logTail())
}
