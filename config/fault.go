package config

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Fault describes requests to interfere with, and how. An empty selector matches
// every request, and a fault with no bound lasts until it is removed.
type Fault struct {
	// Action is drop-request, drop-response, hang, delay, error, error-after or throttle.
	Action string `json:"action" yaml:"action"`

	// API is Kafka's name for a request, such as Produce.
	API       string `json:"api,omitempty" yaml:"api"`
	Broker    int32  `json:"broker,omitempty" yaml:"broker"`
	Topic     string `json:"topic,omitempty" yaml:"topic"`
	Partition *int32 `json:"partition,omitempty" yaml:"partition"`
	Group     string `json:"group,omitempty" yaml:"group"`
	ClientID  string `json:"clientId,omitempty" yaml:"clientId"`

	// Times is the number of requests to hit.
	Times int `json:"times,omitempty" yaml:"times"`
	// Probability is the chance of hitting a request that matches. Zero means always.
	Probability float64 `json:"probability,omitempty" yaml:"probability"`
	// For is how long the fault lasts.
	For Duration `json:"for,omitempty" yaml:"for"`

	// Delay is the wait of the delay and throttle actions.
	Delay Duration `json:"delay,omitempty" yaml:"delay"`
	// Error is Kafka's name for the answer of error and error-after, such as NOT_ENOUGH_REPLICAS.
	Error string `json:"error,omitempty" yaml:"error"`

	// Origin is the file and line that the fault was read from, for errors.
	Origin string `json:"-" yaml:"-"`
}

// CheckZeros refuses a zero that was written out, where given says which fields were, by
// their names in JSON. A zero reads as "not set", so probability 0 would hit every request.
func (f Fault) CheckZeros(given func(field string) bool) error {
	return checkZeros(given, map[string]bool{"broker": f.Broker == 0, "times": f.Times == 0, "probability": f.Probability == 0, "for": f.For == 0})
}

func checkZeros(given func(field string) bool, zero map[string]bool) error {
	for _, field := range slices.Sorted(maps.Keys(zero)) {
		if zero[field] && given(field) {
			return fmt.Errorf("%s cannot be zero: give a value above that, or leave it out", field)
		}
	}
	return nil
}

// Duration is a time.Duration that is written as text: "46s", "7d", "1d12h".
type Duration time.Duration

const day = 24 * time.Hour

// ParseDuration reads what time.ParseDuration does, after an optional number of days.
// It refuses a negative duration.
func ParseDuration(text string) (Duration, error) {
	invalid := fmt.Errorf("%q is not a duration such as 250ms, 46s, 2h or 7d", text)
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		count, rest = "0", text
	} else if rest == "" {
		rest = "0"
	}
	days, err := strconv.ParseFloat(count, 64)
	if err != nil {
		return 0, invalid
	}
	d, err := time.ParseDuration(rest)
	const mostDays = 100 * 365 // far below the overflow of time.Duration
	if inRange := days >= 0 && days <= mostDays && d >= 0 && d <= mostDays*day; err != nil || !inRange {
		return 0, invalid
	}
	return Duration(time.Duration(days*float64(day)) + d), nil
}

func (d Duration) String() string {
	if span := time.Duration(d); span > 0 && span%day == 0 {
		return fmt.Sprintf("%dd", span/day)
	}
	return time.Duration(d).String()
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	if err == nil {
		*d = parsed
	}
	return err
}
