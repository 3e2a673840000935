package cleaner

import (
	"time"

	"github.com/kafsim/kafsim/replication"
)

// retain applies retention to each replica on its own, as each of Kafka's brokers does.
func (c *Cleaner) retain(s *schedule) {
	p := s.partition
	for _, l := range runningLogs(p) {
		from := l.StartOffset()
		if bySize, byTime := l.Retain(p.Config(), c.opts.Now()); bySize || byTime {
			setting := "retention.bytes"
			if byTime {
				setting = "retention.ms"
			}
			if l == p.LeaderLog() {
				c.opts.Deleted(p, from, setting)
			}
			c.LogCleaned(p)
		}
		if at, ok := l.NextRetention(p.Config()); ok {
			c.checkBy(s, checkRetention, at)
		}
	}
}

// LogCleaned follows a removal from one of a partition's logs.
func (c *Cleaner) LogCleaned(p *replication.Partition) {
	p.Sync(c.opts.Now())
	c.Reclaim()
}

func (c *Cleaner) expireProducers(s *schedule) {
	ttl := time.Duration(c.opts.Settings.Broker().ProducerIDExpirationMs) * time.Millisecond
	for _, l := range runningLogs(s.partition) {
		if at, ok := l.ExpireProducers(ttl, c.opts.Now()); ok {
			c.checkBy(s, checkProducers, at)
		}
	}
}
