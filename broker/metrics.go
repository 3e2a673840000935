package broker

import (
	"maps"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/meter"
	"github.com/kafsim/kafsim/wire"
)

// Metrics counts what has happened since the start or the last reset, outside the
// internal topics. How things stand now is in [Status], [Topic] and [Group].
type Metrics struct {
	// APIs is keyed by Kafka's name for a request, such as Produce.
	APIs   map[string]APIMetrics
	Topics map[string]TopicMetrics
	// Elections counts new leaders by cause, the UncleanElections included.
	Elections        map[string]int64
	UncleanElections int64
	// Rebalances counts those that started, by group and then by cause.
	Rebalances map[string]map[string]int64
	// RebalanceDurations holds those that completed, by cause.
	RebalanceDurations map[string]Histogram
	// ShareRecords counts the deliveries that have ended, by share group and then by outcome: accepted,
	// rejected, released, gap, lock-expired, session-closed, or delivery-limit for one that archived its record.
	ShareRecords map[string]map[string]int64
}

// APIMetrics counts one kind of request.
type APIMetrics struct {
	Requests int64
	// Errors is keyed by Kafka's name for an error. A response has one for each part that failed.
	Errors map[string]int64
	// Durations runs from a request's arrival to its answer, waits included.
	Durations Histogram
}

// TopicMetrics counts a topic's traffic. Bytes are those of whole batches, as stored.
type TopicMetrics struct {
	ProducedRecords, ProducedBytes, FetchedBytes, DeduplicatedBatches int64
}

// Histogram describes some durations.
type Histogram struct {
	Count   uint64
	Seconds float64
	// AtMost counts the durations of up to so many seconds.
	AtMost map[float64]uint64
}

// Metrics returns the cluster's counters.
func (c *Cluster) Metrics() Metrics {
	m := Metrics{
		APIs: map[string]APIMetrics{}, Topics: map[string]TopicMetrics{}, ShareRecords: map[string]map[string]int64{},
		Rebalances: map[string]map[string]int64{}, RebalanceDurations: map[string]Histogram{},
	}
	var requests *meter.Requests
	c.runner.Run(func(state *core.Core) {
		counters := state.Counters()
		requests = &counters.Requests
		m.Elections = maps.Clone(counters.Elections)
		m.UncleanElections = counters.UncleanElections
		for t, traffic := range counters.Topics {
			state.Spend(core.ItemCost)
			if !core.IsInternal(t.Name) {
				m.Topics[t.Name] = TopicMetrics(*traffic)
			}
		}
		for id, causes := range counters.Rebalances {
			state.Spend(4 * core.ItemCost)
			m.Rebalances[id] = maps.Clone(causes)
		}
		for id, outcomes := range counters.ShareRecords {
			state.Spend(4 * core.ItemCost)
			m.ShareRecords[id] = maps.Clone(outcomes)
		}
		for cause, h := range counters.RebalanceTimes {
			m.RebalanceDurations[cause] = readHistogram(h)
		}
	})
	for key, api := range requests.Read() {
		byName := map[string]int64{}
		for code, count := range api.Errors {
			byName[wire.ErrorName(code)] += count
		}
		m.APIs[fault.APIName(key)] = APIMetrics{api.Requests, byName, readHistogram(&api.Duration)}
	}
	return m
}

func readHistogram(h *meter.Histogram) (out Histogram) {
	out.Count, out.Seconds, out.AtMost = h.Read()
	return out
}
