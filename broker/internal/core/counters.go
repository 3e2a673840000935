package core

import (
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/meter"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// Counters is what has happened since the start or the last reset. An entry goes with its topic or group.
type Counters struct {
	Requests         meter.Requests // the one part that is used outside the lock
	Topics           map[*replication.Topic]*TopicCounters
	Elections        map[string]int64 // by cause
	UncleanElections int64
	Rebalances       map[string]map[string]int64 // by group, then cause
	RebalanceTimes   map[string]*meter.Histogram // by cause
	ShareRecords     map[string]map[string]int64 // by share group, then how the delivery ended
}

// TopicCounters is one topic's traffic.
type TopicCounters struct {
	ProducedRecords, ProducedBytes, FetchedBytes, DeduplicatedBatches int64
}

func newCounters() *Counters {
	return &Counters{
		Topics: map[*replication.Topic]*TopicCounters{}, Elections: map[string]int64{},
		Rebalances: map[string]map[string]int64{}, RebalanceTimes: map[string]*meter.Histogram{},
		ShareRecords: map[string]map[string]int64{},
	}
}

// Counters returns the counters, for reading.
func (c *Core) Counters() *Counters { return c.counters }

func (c *Counters) topic(t *replication.Topic) *TopicCounters {
	counters := c.Topics[t]
	if counters == nil {
		counters = &TopicCounters{}
		c.Topics[t] = counters
	}
	return counters
}

func (c *Counters) appended(t *replication.Topic, batch *log.Batch, a log.Appended) {
	counters := c.topic(t)
	if a.Duplicate {
		counters.DeduplicatedBatches++
		return
	}
	counters.ProducedRecords += a.LastOffset + 1 - a.BaseOffset
	counters.ProducedBytes += int64(len(batch.Bytes()))
}

func (c *Counters) elected(e replication.LeaderChanged) {
	if e.To != replication.NoLeader && !IsInternal(e.Partition.Topic.Name) {
		c.Elections[string(e.Cause)]++
		if e.Unclean {
			c.UncleanElections++
		}
	}
}

func (c *Counters) groupEvent(e group.Event) {
	switch cause := string(e.Cause); e.Kind {
	case group.RebalanceStarted:
		if c.Rebalances[e.Group] == nil {
			c.Rebalances[e.Group] = map[string]int64{}
		}
		c.Rebalances[e.Group][cause]++
	case group.RebalanceCompleted:
		if c.RebalanceTimes[cause] == nil {
			c.RebalanceTimes[cause] = &meter.Histogram{}
		}
		c.RebalanceTimes[cause].Observe(e.Took)
	case group.GroupDeleted:
		delete(c.Rebalances, e.Group)
		delete(c.ShareRecords, e.Group)
	}
}

// countFetched adds the records in a response, if it is a Fetch's, to their topics.
func (c *Core) countFetched(resp kmsg.Response) {
	fetch, ok := resp.(*wire.FetchResponse)
	if !ok {
		return
	}
	records := fetch.Records
	for i := range fetch.Topics {
		t, size := &fetch.Topics[i], 0
		n := min(len(t.Partitions), len(records))
		for _, chunks := range records[:n] {
			for _, chunk := range chunks {
				size += len(chunk)
			}
		}
		records = records[n:]
		if size == 0 {
			continue
		}
		if topic, _, _ := c.namedTopic(fetch.Version >= 13, t.TopicID, t.Topic); topic != nil {
			c.counters.topic(topic).FetchedBytes += int64(size)
		}
	}
}

// Measure counts the outcome of a request that took this long. It takes no lock of the core's.
func (conn *Conn) Measure(o Outcome, took time.Duration) {
	if o.Response != nil {
		conn.core.counters.Requests.Answered(o.Response, took)
	}
}
