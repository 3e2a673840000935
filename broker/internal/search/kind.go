package search

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kafsim/kafsim/config"
)

// Kind describes a disturbance to the search.
type Kind struct {
	Name string
	// Effect completes the sentence "The test fails when ...". REQUEST stands for the step's request, and FOR for its length.
	Effect string
	// Cure is the setting or pattern that usually helps: by API, or under "" for any.
	Cure map[string]string
	// On lists the APIs at which a search tries it, each with how likely it is to hurt there, from 1 to 100.
	// Harsh lists those that only a harsh search tries.
	On, Harsh map[string]int
	// HarshIf, if set, leaves a request to a harsh search. next is its client's next one in a calm run, or empty.
	HarshIf func(r, next *Request) bool
	// Fits narrows the requests that count towards a step's position. Nil takes them all.
	Fits func(*Request, Part) bool
	// Odds, if set, scales the likelihood by what a request shows of its client's settings.
	Odds func(*Request, Part) float64
	// For is how long it lasts unless its step says so. Zero is for one that is over at once.
	For time.Duration
	// TakesError says that a step may name the error.
	TakesError bool
	// PerRecord is for one whose outcome depends on the code that wrote the very record that it hits.
	PerRecord bool
	// LastWrite is for one that shows whether a program waits for its last write before it ends.
	LastWrite bool
	// SecondToo is for one that sends a client back to what it has committed, which at its first commit is nothing.
	SecondToo bool
	// ThenDelay is for one that leaves work to the client's next request, so that it is also tried with that one held up.
	ThenDelay bool
	// Delay is for one that only makes the client wait.
	Delay bool
	// Final is for one that a correct application may fail on, so that only a silent loss is a finding.
	Final bool
}

// Length returns how long the disturbance lasts in a step.
func (k *Kind) Length(s Step) time.Duration { return cmp.Or(time.Duration(s.For), k.For) }

// plainDelay is the kind that a failure is compared with, to tell whether it is one of timing.
const plainDelay = "slow-request"

// Kinds is the disturbances that plans can name.
type Kinds []*Kind

// Named returns a kind, or nil.
func (ks Kinds) Named(name string) *Kind {
	if i := slices.IndexFunc(ks, func(k *Kind) bool { return k.Name == name }); i >= 0 {
		return ks[i]
	}
	return nil
}

// Names returns the kinds' names.
func (ks Kinds) Names() (names []string) {
	for _, k := range ks {
		names = append(names, k.Name)
	}
	return names
}

func (ks Kinds) check(name string) error {
	if ks.Named(name) != nil {
		return nil
	}
	return fmt.Errorf("there is no disturbance %q; the nearest is %s, and all are %s", name, config.Nearest(name, ks.Names()), strings.Join(ks.Names(), ", "))
}

func (k *Kind) apis() (apis []string) {
	for _, weights := range []map[string]int{k.On, k.Harsh} {
		for api := range weights {
			apis = append(apis, api)
		}
	}
	slices.Sort(apis)
	return apis
}

func (k *Kind) odds(u use) float64 {
	if k.Odds == nil {
		return 1
	}
	return k.Odds(u.Request, u.Part)
}

func (k *Kind) fits(r *Request, p Part) bool { return k.Fits == nil || k.Fits(r, p) }
