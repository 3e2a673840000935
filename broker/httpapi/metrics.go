package httpapi

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/panics"
)

// maxSeries bounds each metric, since clients choose how many topics, partitions and groups there are.
const maxSeries = 10_000

func metricsRoutes(c *broker.Cluster) []route {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collector{c}, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	handler := promhttp.HandlerFor(registry, promhttp.HandlerOpts{})
	return []route{stream("Metrics", "GET /metrics", "Prometheus metrics", "text/plain", func(w http.ResponseWriter, r *http.Request, _ none) error {
		handler.ServeHTTP(w, r)
		return nil
	})}
}

// collector reads the cluster anew for each scrape, so a series goes when its topic or group does.
type collector struct{ cluster *broker.Cluster }

func (collector) Describe(chan<- *prometheus.Desc) {}

func (c collector) Collect(out chan<- prometheus.Metric) {
	defer panics.CrashInTests() // the registry recovers
	s := &scrape{out: out}
	counters := c.cluster.Metrics()
	s.status(c.cluster.Status())
	s.requests(counters)
	s.elections(counters)
	s.topics(c.cluster.Topics(), counters)
	s.groups(c.cluster.Groups(), counters)
	s.metric("metrics_omitted_series", "Series left out because their metric has too many.")(s.omitted)
}

type scrape struct {
	out     chan<- prometheus.Metric
	omitted int64
}

// metric returns the function that adds a series to a metric: a counter if its name ends in _total, or else a gauge.
func (s *scrape) metric(name, help string, labels ...string) func(value int64, labels ...string) {
	desc := prometheus.NewDesc("kafsim_"+name, help, labels, nil)
	kind := prometheus.GaugeValue
	if strings.HasSuffix(name, "_total") {
		kind = prometheus.CounterValue
	}
	series := 0
	return func(value int64, labels ...string) {
		series++
		if series > maxSeries {
			s.omitted++
			return
		}
		s.out <- prometheus.MustNewConstMetric(desc, kind, float64(value), labels...)
	}
}

func (s *scrape) histogram(name, help, label string) func(broker.Histogram, string) {
	desc := prometheus.NewDesc("kafsim_"+name, help, []string{label}, nil)
	return func(h broker.Histogram, value string) {
		s.out <- prometheus.MustNewConstHistogram(desc, h.Count, h.Seconds, h.AtMost, value)
	}
}

func oneIf(condition bool) int64 {
	if condition {
		return 1
	}
	return 0
}

func (s *scrape) status(status broker.Status) {
	up := s.metric("broker_up", "1 while the broker runs, 0 while it is frozen, killed or stopped.", "broker")
	connections := s.metric("broker_connections", "Open client connections.", "broker")
	for _, b := range status.Brokers {
		up(oneIf(b.State == "running"), fmt.Sprint(b.ID))
		connections(int64(b.Connections), fmt.Sprint(b.ID))
	}
	s.metric("partitions", "Partitions, internal ones too.")(int64(status.Partitions))
	s.metric("leaderless_partitions", "Partitions with no leader.")(int64(status.LeaderlessPartitions))
	s.metric("under_replicated_partitions", "Partitions with a replica outside the ISR.")(int64(status.UnderReplicatedPartitions))
	s.metric("under_min_isr_partitions", "Partitions whose ISR is below min.insync.replicas.")(int64(status.UnderMinISRPartitions))
	s.metric("memory_bytes", "Memory that stored data keeps alive.")(status.MemoryBytes)
	s.metric("memory_limit_bytes", "The bound on stored data.")(status.MemoryLimitBytes)
	s.metric("memory_full", "1 while writes are refused at the memory limit.")(oneIf(status.MemoryFull))
	s.metric("memory_refused_writes_total", "Writes refused at the memory limit.")(status.RefusedWrites)
	s.metric("memory_evicted_records_total", "Records evicted at the memory limit.")(status.EvictedRecords)
}

func (s *scrape) requests(m broker.Metrics) {
	requests := s.metric("requests_total", "Requests that arrived.", "api")
	failures := s.metric("request_errors_total", "Errors in responses, one for each part that failed.", "api", "error")
	durations := s.histogram("request_duration_seconds", "Time from a request's arrival to its answer, waits included.", "api")
	for name, api := range m.APIs {
		requests(api.Requests, name)
		durations(api.Durations, name)
		for failure, count := range api.Errors {
			failures(count, name, failure)
		}
	}
}

func (s *scrape) elections(m broker.Metrics) {
	elections := s.metric("elections_total", "Partitions given a new leader.", "cause")
	for cause, count := range m.Elections {
		elections(count, cause)
	}
	s.metric("unclean_elections_total", "Elections of a leader that may lack committed records.")(m.UncleanElections)
}

func (s *scrape) topics(topics []broker.Topic, m broker.Metrics) {
	records := s.metric("produced_records_total", "Records stored.", "topic")
	bytesIn := s.metric("produced_bytes_total", "Bytes of the batches stored.", "topic")
	bytesOut := s.metric("fetched_bytes_total", "Bytes of the batches sent to consumers.", "topic")
	retries := s.metric("deduplicated_batches_total", "Retried batches that were not stored again.", "topic")
	start := s.metric("partition_log_start_offset", "The leader's first offset.", "topic", "partition")
	end := s.metric("partition_log_end_offset", "The leader's next offset.", "topic", "partition")
	watermark := s.metric("partition_high_watermark", "The offset below which records are committed.", "topic", "partition")
	isr := s.metric("partition_isr_size", "Replicas in sync.", "topic", "partition")
	for _, t := range topics {
		if t.Internal {
			continue
		}
		traffic := m.Topics[t.Name]
		records(traffic.ProducedRecords, t.Name)
		bytesIn(traffic.ProducedBytes, t.Name)
		bytesOut(traffic.FetchedBytes, t.Name)
		retries(traffic.DeduplicatedBatches, t.Name)
		for _, p := range t.Partitions {
			index := fmt.Sprint(p.Partition)
			isr(int64(len(p.ISR)), t.Name, index)
			if p.Leader >= 0 {
				start(p.LogStartOffset, t.Name, index)
				end(p.LogEndOffset, t.Name, index)
				watermark(p.HighWatermark, t.Name, index)
			}
		}
	}
}

func (s *scrape) groups(groups []broker.Group, m broker.Metrics) {
	members := s.metric("group_members", "Members of the group.", "group")
	lag := s.metric("group_lag_records", "Records between the committed offset and the high watermark.", "group", "topic", "partition")
	rebalances := s.metric("rebalances_total", "Rebalances that started.", "group", "cause")
	acquired := s.metric("share_acquired_records", "Records on which members of the share group hold locks.", "group", "topic", "partition")
	ended := s.metric("share_records_total", "Deliveries to the share group that have ended.", "group", "outcome")
	for _, g := range groups {
		id := label(g.ID)
		for outcome, count := range m.ShareRecords[g.ID] {
			ended(count, id, outcome)
		}
		members(int64(len(g.Members)), id)
		for _, p := range g.Partitions {
			if g.Type == "share" {
				acquired(p.Acquired, id, p.Topic, fmt.Sprint(p.Partition))
			}
			if p.Lag >= 0 {
				lag(p.Lag, id, p.Topic, fmt.Sprint(p.Partition))
			}
		}
		for cause, count := range m.Rebalances[g.ID] {
			rebalances(count, id, cause)
		}
	}
	durations := s.histogram("rebalance_duration_seconds", "Time from a rebalance's start to a stable group, on the cluster's clock.", "cause")
	for cause, h := range m.RebalanceDurations {
		durations(h, cause)
	}
}
