package broker

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/internal/journal"
)

// Event is one change of state, with its cause.
type Event struct {
	// Seq rises by one with each event of the cluster.
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
	// Level is "debug", "info" or "warn".
	Level   string `json:"level"`
	Kind    string `json:"kind"`
	Cause   string `json:"cause,omitempty"`
	Message string `json:"message"`

	Broker          int32  `json:"broker,omitempty"`
	Topic           string `json:"topic,omitempty"`
	Partition       *int32 `json:"partition,omitempty"`
	Group           string `json:"group,omitempty"`
	Member          string `json:"member,omitempty"`
	TransactionalID string `json:"transactionalId,omitempty"`
	ClientID        string `json:"clientId,omitempty"`

	// BrokerZero says that a Broker of 0 is the broker with that id. JSON then has "broker":0.
	BrokerZero bool `json:"-"`
}

// eventJSON tells broker 0 from no broker.
type eventJSON struct {
	plainEvent
	Broker *int32 `json:"broker,omitempty"`
}

type plainEvent Event

// MarshalJSON implements json.Marshaler.
func (e Event) MarshalJSON() ([]byte, error) {
	out := eventJSON{plainEvent: plainEvent(e)}
	if e.Broker != 0 || e.BrokerZero {
		out.Broker = &e.Broker
	}
	return plainJSON(out), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (e *Event) UnmarshalJSON(data []byte) error {
	in := eventJSON{plainEvent: plainEvent(*e)}
	if err := json.Unmarshal(data, &in); err != nil {
		return err
	}
	*e = Event(in.plainEvent)
	e.setBroker(in.Broker)
	return nil
}

func (e *Event) setBroker(id *int32) {
	if id != nil {
		e.Broker, e.BrokerZero = *id, *id == 0
	}
}

// EventOptions chooses events. The zero value gives all that are kept.
type EventOptions struct {
	Topic, Group string
	// Kinds, if any, are the only kinds wanted.
	Kinds []string
	// After skips the events up to this Seq.
	After uint64
	// Follow waits for new events, until the context ends or the cluster closes.
	Follow bool
}

// eventPage is how many events a reader takes from the journal at a time.
const eventPage = 32

// EventKinds returns every kind of event.
func EventKinds() []string { return strings.Fields(journal.Kinds) }

// Events yields events in order. The last 10,000 are kept, so a reader that falls
// further behind misses some, and never holds the cluster up.
func (c *Cluster) Events(ctx context.Context, opts EventOptions) (iter.Seq[Event], error) {
	for _, kind := range opts.Kinds {
		if !slices.Contains(EventKinds(), kind) {
			return nil, fmt.Errorf("there is no kind of event %q; the kinds are %s", kind, strings.Join(EventKinds(), ", "))
		}
	}
	opts.Kinds = slices.Clone(opts.Kinds)
	return func(yield func(Event) bool) {
		after, end := opts.After, uint64(math.MaxUint64)
		for after < end {
			// Asked before the journal is, so that the events up to a Close are not missed.
			last := !opts.Follow || c.isClosed()
			// A reader that stalls keeps only a few events alive.
			page, newest, more := c.runner.Journal().Page(after, eventPage)
			if last && len(page) == 0 {
				return
			} else if last {
				end = min(end, newest)
			}
			for _, e := range page {
				after = e.Seq
				if opts.wants(e) && !yield(describeEvent(e)) {
					return
				}
			}
			if last || len(page) == eventPage {
				continue
			}
			select {
			case <-more:
			case <-c.closed:
			case <-ctx.Done():
				return
			}
		}
	}, nil
}

func (opts EventOptions) wants(e journal.Event) bool {
	return (opts.Topic == "" || opts.Topic == e.Topic) && (opts.Group == "" || opts.Group == e.Group) &&
		(len(opts.Kinds) == 0 || slices.Contains(opts.Kinds, e.Kind))
}

func describeEvent(e journal.Event) Event {
	out := Event{
		Seq: e.Seq, Time: e.Time, Level: e.Level.String(), Kind: e.Kind, Cause: e.Cause, Message: e.Message,
		Topic: e.Topic, Group: e.Group, Member: e.Member, TransactionalID: e.Transaction, ClientID: e.Client,
	}
	out.setBroker(e.Broker)
	if e.Partition != nil {
		out.Partition = new(*e.Partition)
	}
	return out
}
