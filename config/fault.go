package config

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// Fault describes requests to interfere with, and how. An empty selector matches
// every request, and a fault with no bound lasts until it is removed.
type Fault struct {
	// Action is drop-request, drop-response, hang, delay, error, error-after, throttle,
	// late-markers, late-metadata, coordinator-loading, evict-member, short-fetch or corrupt-batch.
	Action string `json:"action"`

	// API is Kafka's name for a request, such as Produce.
	API       string `json:"api,omitempty"`
	Broker    int32  `json:"broker,omitempty"`
	Topic     string `json:"topic,omitempty"`
	Partition *int32 `json:"partition,omitempty"`
	Group     string `json:"group,omitempty"`
	ClientID  string `json:"clientId,omitempty"`

	// Times is the number of requests to hit.
	Times int `json:"times,omitempty"`
	// Probability is the chance of hitting a request that matches. Zero means always.
	Probability float64 `json:"probability,omitempty"`
	// For is how long the fault lasts.
	For Duration `json:"for,omitempty"`

	// Delay is the wait of the delay, throttle, late-markers, late-metadata and coordinator-loading actions.
	Delay Duration `json:"delay,omitempty"`
	// Error is Kafka's name for the answer of error and error-after, such as NOT_ENOUGH_REPLICAS.
	Error string `json:"error,omitempty"`

	// BrokerZero selects the broker whose id is 0, since a Broker of 0 selects every broker.
	BrokerZero bool `json:"brokerZero,omitempty"`

	// Offset selects, in Topic and Partition, the Produce that would store a record
	// there, a Fetch that would return that record, or a commit that passes it.
	Offset *int64 `json:"offset,omitempty"`

	// Subject selects the schema registry's requests that name it. API is then SchemaRegistry, or one of its
	// requests such as RegisterSchema, and Error is an HTTP status or an error_code, such as 50001.
	Subject string `json:"subject,omitempty"`

	// Origin is the file and line that the fault was read from, for errors.
	Origin string `json:"-"`
}

// CheckZeros refuses a zero that was written out, where given says which fields were, by
// their names in JSON. A zero reads as "not set", so probability 0 would hit every request.
func (f Fault) CheckZeros(given func(field string) bool) error {
	return checkZeros(given, map[string]bool{"broker": !f.SelectsBroker(), "times": f.Times == 0, "probability": f.Probability == 0, "for": f.For == 0})
}

// SelectsBroker reports whether the fault applies only to the broker with the id Broker.
func (f Fault) SelectsBroker() bool { return f.Broker != 0 || f.BrokerZero }

// Describe returns the fault as the JSON that adds it.
func (f Fault) Describe() string {
	text, _ := json.Marshal(f) // fails only for a probability of NaN
	return string(text)
}

// Clone returns a copy that shares nothing with f.
func (f Fault) Clone() Fault {
	if f.Partition != nil {
		f.Partition = new(*f.Partition)
	}
	if f.Offset != nil {
		f.Offset = new(*f.Offset)
	}
	return f
}

func checkZeros(given func(field string) bool, zero map[string]bool) error {
	for _, field := range slices.Sorted(maps.Keys(zero)) {
		if zero[field] && given(field) {
			return fmt.Errorf("%s cannot be zero: give a value above that, or leave it out", field)
		}
	}
	return nil
}
