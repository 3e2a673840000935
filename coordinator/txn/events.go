package txn

import "github.com/kafsim/kafsim/wire"

// EventKind says what happened to a transactional id, and why.
type EventKind int8

// The kinds of event.
const (
	Initialized EventKind = iota // a producer took the id or a new epoch
	Began                        // a first partition was added
	Committed                    // the producer asked to commit
	Aborted                      // the producer asked to abort
	Fenced                       // InitProducerId aborted an open transaction
	TimedOut                     // an open transaction outlived its timeout and was aborted
	Expired                      // an idle id was forgotten
)

// Event is a change to a transactional id, with the id's state just after it.
type Event struct {
	Kind EventKind
	Description
}

// Events returns the events since it was last called, oldest first.
func (c *Coordinator) Events() []Event {
	events := c.events
	c.events = nil
	return events
}

func (c *Coordinator) emit(now wire.Now, t *transaction, kind EventKind) {
	c.events = append(c.events, Event{Kind: kind, Description: t.describe(now)})
}
