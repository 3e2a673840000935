package replication

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// Replication throttles (KIP-73), as ReplicationQuotaManager applies them. A broker meters the bytes that
// it sends, and those that it receives, for the replicas that their topics list. While either rate is
// exceeded, a follower outside the ISR gets nothing; otherwise it gets one whole fetch.

// replicaSet holds the PARTITION:BROKER pairs of a topic's setting, or everyReplica.
type replicaSet map[[2]int32]bool

var everyReplica = [2]int32{-1, -1}

func newReplicaSet(pairs []string) replicaSet {
	if len(pairs) == 0 {
		return nil
	}
	set := replicaSet{}
	for _, pair := range pairs {
		partition, broker, _ := strings.Cut(pair, ":")
		index, badIndex := strconv.ParseInt(partition, 10, 32)
		id, badID := strconv.ParseInt(broker, 10, 32)
		if pair == "*" {
			set[everyReplica] = true
		} else if badIndex == nil && badID == nil {
			set[[2]int32{int32(index), int32(id)}] = true
		}
	}
	return set
}

func (s replicaSet) has(partition, broker int32) bool {
	return s[everyReplica] || s[[2]int32{partition, broker}]
}

// A meter holds one broker's recent throttled bytes in one direction.
type meter struct {
	samples []sample
	// The latest instant at which the rate allowed a fetch, and the bytes since. They stand for one fetch of several partitions.
	openedAt time.Time
	atOnce   int64
}

type sample struct {
	start, last time.Time
	bytes       int64
}

// A throttle is a meter with the settings of its broker.
type throttle struct {
	*meter
	rate         int64 // bytes a second
	window, kept time.Duration
}

func newThrottle(m *meter, rate int64, settings *config.Broker) throttle {
	windowMs := int64(settings.ReplicationQuotaWindowSizeSeconds) * 1000
	return throttle{m, rate, millis(windowMs), millis(windowMs * int64(min(settings.ReplicationQuotaWindowNum, 1<<20)))}
}

func (t throttle) record(bytes int, now time.Time) {
	for len(t.samples) > 0 && now.Sub(t.samples[0].last) >= t.kept {
		t.samples = t.samples[1:]
	}
	if n := len(t.samples); n == 0 || now.Sub(t.samples[n-1].start) >= t.window {
		t.samples = append(t.samples, sample{start: now})
	}
	newest := &t.samples[len(t.samples)-1]
	newest.last = now
	newest.bytes += int64(bytes)
	t.atOnce += int64(bytes)
}

// readyAt returns the first time, from now on, at which the rate is not exceeded. As in
// SimpleRate, that is measured from the oldest sample that is kept, and over at least one window.
func (t throttle) readyAt(now time.Time) time.Time {
	var total int64
	for _, s := range t.samples {
		total += s.bytes
	}
	at := now
	for _, oldest := range t.samples {
		if forgotten := oldest.last.Add(t.kept); forgotten.After(at) {
			needed := time.Duration(min(math.Ceil(float64(total)/float64(t.rate)*1e9), float64(t.kept+t.window)))
			if needed <= max(t.window, at.Sub(oldest.start)) {
				return at
			} else if paid := oldest.start.Add(needed); paid.Before(forgotten) {
				return paid
			}
			at = forgotten
		}
		total -= oldest.bytes
	}
	return at
}

// throttles returns those that apply to the follower r.
func (p *Partition) throttles(r *Replica) (list []throttle) {
	t, c := p.Topic, p.Topic.cluster
	if settings := c.settingsOn(p.Leader); t.throttledLeaders.has(p.Index, p.Leader) && settings.LeaderReplicationThrottledRate < math.MaxInt64 {
		list = append(list, newThrottle(&c.Broker(p.Leader).sent, settings.LeaderReplicationThrottledRate, settings))
	}
	if settings := c.settingsOn(r.Broker.ID); t.throttledFollowers.has(p.Index, r.Broker.ID) && settings.FollowerReplicationThrottledRate < math.MaxInt64 {
		list = append(list, newThrottle(&r.Broker.received, settings.FollowerReplicationThrottledRate, settings))
	}
	return list
}

// throttled returns how far towards upTo the follower r may copy now, and notes when it can go on.
func (p *Partition) throttled(r *Replica, leader *log.Log, upTo int64, now wire.Now) int64 {
	r.throttledUntil = time.Time{}
	if p.Topic.throttledLeaders == nil && p.Topic.throttledFollowers == nil {
		return upTo
	}
	throttles, settings := p.throttles(r), p.Topic.cluster.settingsOn(r.Broker.ID)
	for end := max(r.Log.EndOffset(), leader.StartOffset()); len(throttles) > 0 && leader.BytesBetween(end, upTo) > 0; {
		next := upTo
		if !p.followsInSync(r) {
			if ready := r.nextFetch(throttles, settings, now.Time); ready.After(now.Time) {
				r.throttledUntil, r.keepsPace = ready, false
				return end
			}
			_, _, next = leader.Read(nil, end, upTo, int(settings.ReplicaFetchMaxBytes), true)
		}
		for _, t := range throttles {
			t.record(leader.BytesBetween(end, next), now.Time)
		}
		end, r.lastThrottledFetch = next, now.Time
	}
	return upTo
}

// nextFetch returns when r may fetch. It joins a fetch that other partitions have made at this instant, while that has room.
func (r *Replica) nextFetch(throttles []throttle, settings *config.Broker, now time.Time) time.Time {
	at := now
	for _, t := range throttles {
		joins := t.openedAt.Equal(now) && !r.lastThrottledFetch.Equal(now) && t.atOnce < int64(settings.ReplicaFetchResponseMaxBytes)
		if ready := t.readyAt(now); !joins && ready.After(at) {
			at = ready
		}
	}
	for _, t := range throttles {
		if at.Equal(now) && !t.openedAt.Equal(now) {
			t.openedAt, t.atOnce = now, 0
		}
	}
	return at
}
