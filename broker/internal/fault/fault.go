// Package fault decides which requests a fault hits, and builds the error replies.
// It has no lock or clock: the core applies the actions and ends a fault whose time is up.
package fault

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// The actions.
const (
	DropRequest  = "drop-request"
	DropResponse = "drop-response"
	Hang         = "hang"
	Delay        = "delay"
	Error        = "error"
	ErrorAfter   = "error-after"
	Throttle     = "throttle"
)

var actions = []string{
	DropRequest, DropResponse, Hang, Delay, Error, ErrorAfter, Throttle,
	LateMarkers, LateMetadata, CoordinatorLoading, EvictMember, ShortFetch, CorruptBatch,
}

// timedActions take a delay.
var timedActions = []string{Delay, Throttle, LateMarkers, LateMetadata, CoordinatorLoading}

const (
	// maxDelay fits a reply's throttle time, which is 32 bits of milliseconds.
	maxDelay = config.Duration(24 * 24 * time.Hour)
	maxFor   = config.Duration(100 * 365 * 24 * time.Hour)
)

// Fault is a checked config.Fault, with its names as Kafka spells them.
type Fault struct {
	config.Fault
	ID   int
	Hits int
	// Ended says that the fault has used up its times or its duration.
	Ended bool
	// Until is when the duration ends, or zero.
	Until time.Time

	random *rand.Rand
	apis   []kmsg.Key // those that it can hit
	code   int16
	reason string // replaces the message of an injected error

	onRegistry bool
}

// New checks a fault for a cluster that serves these APIs.
func New(spec config.Fault, served []kmsg.Key) (*Fault, error) {
	f := &Fault{Fault: spec.Clone()}
	if !slices.Contains(actions, f.Action) {
		return nil, fmt.Errorf("%w, and all are %s", unknown("action", f.Action, actions), strings.Join(actions, ", "))
	}
	onRegistry, err := f.resolveRegistry()
	if err := cmp.Or(err, f.checkArguments(), f.checkBounds()); err != nil {
		return nil, err
	}
	if onRegistry {
		return f, nil
	}
	if err := f.resolveError(); err != nil {
		return nil, err
	}
	if err := f.resolveAPIs(served); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *Fault) checkArguments() error {
	timed := slices.Contains(timedActions, f.Action)
	failing := f.Action == Error || f.Action == ErrorAfter
	switch {
	case timed && (f.Delay <= 0 || f.Delay > maxDelay):
		return fmt.Errorf("the %s action needs a delay such as 250ms, of at most %s", f.Action, maxDelay)
	case !timed && f.Delay != 0:
		return fmt.Errorf("delay goes with the actions %s, not with %s", strings.Join(timedActions, ", "), f.Action)
	case failing && f.Error == "":
		return fmt.Errorf("the %s action needs an error such as NOT_ENOUGH_REPLICAS", f.Action)
	case !failing && f.Error != "":
		return fmt.Errorf("error goes with the error and error-after actions, not with %s", f.Action)
	}
	return nil
}

func (f *Fault) checkBounds() error {
	switch {
	case f.Times < 0:
		return fmt.Errorf("times must be positive, not %d", f.Times)
	case !(f.Probability >= 0 && f.Probability <= 1): // also refuses NaN
		return fmt.Errorf("probability goes from 0 to 1, and %v does not", f.Probability)
	case f.For < 0 || f.For > maxFor:
		return fmt.Errorf("for must be positive and at most %s, not %s", maxFor, f.For)
	case f.Partition != nil && *f.Partition < 0:
		return fmt.Errorf("partitions count from 0, so there is no partition %d", *f.Partition)
	case f.Offset != nil && *f.Offset < 0:
		return fmt.Errorf("offsets count from 0, so there is no offset %d", *f.Offset)
	case f.Offset != nil && (f.Topic == "" || f.Partition == nil):
		return errors.New("an offset needs its topic and partition")
	case f.Topic != "":
		return config.CheckTopicName(f.Topic)
	}
	return nil
}

func (f *Fault) resolveError() error {
	if f.Error == "" {
		return nil
	}
	code, known := errorByName(f.Error)
	if !known {
		return unknown("error", f.Error, errorNames(func(int16) bool { return true }))
	}
	f.code, f.Error = code, wire.ErrorName(code)
	return nil
}

// resolveAPIs finds the APIs that the fault can hit: the one it names, or all that fit it.
func (f *Fault) resolveAPIs(served []kmsg.Key) error {
	if f.Action == LateMetadata {
		return f.checkLateMetadata()
	}
	for _, key := range served {
		if strings.EqualFold(f.API, APIName(key)) || strings.EqualFold(f.API, key.Name()) {
			f.API, f.apis = APIName(key), []kmsg.Key{key}
			return f.checkAPI(key)
		}
		if f.API == "" && (f.Error == "" || carries(key, f.code)) && f.checkAPI(key) == nil {
			f.apis = append(f.apis, key)
		}
	}
	if f.API != "" {
		return unknown("API", f.API, APINames(served))
	}
	if len(f.apis) == 0 {
		return errors.New("no API has all of this fault's selectors and can carry its effect: name an api to see why")
	}
	return nil
}

// checkAPI says why the fault could never hit an API.
func (f *Fault) checkAPI(key kmsg.Key) error {
	if err := f.checkEffect(key); err != nil {
		return err
	}
	name, has := APIName(key), selectorsOf(key)
	for _, selector := range f.bodySelectors() {
		if !slices.Contains(has, selector) {
			return fmt.Errorf("%s has no %s to select by; its selectors are %s", name, selector, strings.Join(has, ", "))
		}
	}
	_, throttles := key.Response().(kmsg.SetThrottleResponse)
	switch {
	case f.Action == Throttle && !throttles:
		return fmt.Errorf("the reply to %s has no throttle time: use the delay action", name)
	case f.Error == "":
		return nil
	case !carries(key, f.code):
		choices := errorNames(func(code int16) bool { return carries(key, code) })
		return fmt.Errorf("the reply to %s cannot carry %s; its errors are %s", name, f.Error, strings.Join(choices, ", "))
	case (f.Topic != "" || f.Partition != nil) && (!failsByTopic(key) || failsWholeRequest(f.code)):
		return fmt.Errorf("the reply to %s cannot carry %s for one topic or partition: leave that selector out", name, f.Error)
	}
	return nil
}

// bodySelectors returns the fault's selectors that look into a request's body.
func (f *Fault) bodySelectors() (selectors []string) {
	if f.Topic != "" {
		selectors = append(selectors, "topic")
	}
	if f.Partition != nil {
		selectors = append(selectors, "partition")
	}
	if f.Group != "" {
		selectors = append(selectors, "group")
	}
	return selectors
}

// APIName returns Kafka's name for an API, where kmsg has one of its own.
func APIName(key kmsg.Key) string {
	if key == kmsg.AlterPartitionAssignments {
		return "AlterPartitionReassignments"
	}
	return kafkaSpelling.Replace(key.Name())
}

var kafkaSpelling = strings.NewReplacer("ID", "Id", "SASL", "Sasl", "ACL", "Acl", "SCRAM", "Scram")

// Outlasts reports whether the fault's duration, if it has one, reaches a time.
func (f *Fault) Outlasts(t time.Time) bool { return f.Until.IsZero() || !f.Until.Before(t) }

// String says what the fault does, as in "error NOT_COORDINATOR on Heartbeat".
func (f *Fault) String() string {
	what := f.Action
	if f.Error != "" {
		what += " " + f.Error
	} else if f.Delay > 0 {
		what += " " + f.Delay.String()
	}
	if f.API != "" {
		what += " on " + f.API
	}
	return what
}
