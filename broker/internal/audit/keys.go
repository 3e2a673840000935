package audit

import (
	"fmt"
	"hash/maphash"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/keyhash"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// maxKeys bounds the distinct keys that a scan remembers for one topic.
const maxKeys = 1 << 20

// partitioners are the default partitioners of the common clients.
var partitioners = []struct {
	name   string
	choose func(key []byte, partitions int32) int32
}{
	{"murmur2 (Java, franz-go, KafkaJS)", keyhash.Murmur2},
	{"CRC32 (librdkafka)", keyhash.CRC32},
	{"FNV-1a (Sarama, kafka-go)", keyhash.FNV1a},
}

// A KeyScan looks for keys that are in several partitions of a topic. It holds
// references to immutable batches, so Run needs no lock.
type KeyScan struct {
	topic   string
	at      time.Time
	sizes   []int
	batches [][]*log.Batch // by partition
	acked   [][]span
}

// place is where a key first appears in a partition.
type place struct {
	partition int32
	offset    int64
}

// PlanKeyScan takes what a scan of the topic needs. It calls pause, which may give up the lock, before each partition.
func (a *Auditor) PlanKeyScan(t *replication.Topic, pause func()) KeyScan {
	s := KeyScan{topic: t.Name, at: a.cluster.Wall(), sizes: slices.Clone(a.sizes[t])}
	if len(t.Partitions) < 2 {
		return s
	}
	s.batches, s.acked = make([][]*log.Batch, len(t.Partitions)), make([][]span, len(t.Partitions))
	for i, p := range t.Partitions {
		pause()
		if l := p.LeaderLog(); l != nil {
			s.batches[i], _ = l.CollectBatches(l.StartOffset(), l.HighWatermark()) // a part shows no false move
		}
		if state := a.partitions[p]; state != nil {
			s.acked[i] = slices.Clone(state.acked)
		}
	}
	return s
}

// Run returns one finding, which counts the keys that moved, or none.
func (s KeyScan) Run() []Finding {
	seed := maphash.MakeSeed()
	seen := map[uint64]place{}
	var moved []movedKey
	count := 0
	for partition, batches := range s.batches {
		for _, b := range batches {
			if b.Header().Control {
				continue
			}
			for r := range b.Records() {
				hash, here := maphash.Bytes(seed, r.Key), place{int32(partition), r.Offset}
				switch first, ok := seen[hash]; {
				case len(r.Key) == 0:
				case !ok && len(seen) < maxKeys:
					seen[hash] = here
				case ok && first.offset >= 0 && first.partition != here.partition:
					seen[hash] = place{offset: -1} // counted
					count++
					if len(moved) < maxRemembered {
						moved = append(moved, movedKey{slices.Clone(r.Key), first, here})
					}
				}
			}
		}
	}
	if count == 0 {
		return nil
	}
	return []Finding{s.finding(moved, count)}
}

type movedKey struct {
	key  []byte
	a, b place
}

func (s KeyScan) finding(moved []movedKey, count int) Finding {
	m := moved[0]
	why, fix := s.explain(moved)
	describe := func(p place) (Client, string) {
		text := fmt.Sprintf("partition %d at offset %d", p.partition, p.offset)
		client := soleWriter(s.acked[p.partition], func(s span) bool { return s.first <= p.offset && p.offset < s.end })
		if client != (Client{}) {
			text += fmt.Sprintf(" (from %s)", client)
		}
		return client, text
	}
	_, first := describe(m.a)
	client, second := describe(m.b)
	return Finding{
		Subject: Subject{Rule: keyMoved, Client: client, Topic: s.topic, Partition: m.b.partition}, Count: count, Time: s.at,
		Evidence: Evidence{
			Message: fmt.Sprintf("Key %.60q of %s is in %s and in %s, so its records have no order. %s", m.key, s.topic, first, second, why),
			Fix:     fix, Offsets: []int64{m.a.offset, m.b.offset},
		},
	}
}

// explain finds two ways of partitioning that account for every moved key. One key could fit by chance.
func (s KeyScan) explain(moved []movedKey) (why, fix string) {
	fits := func(x, xSize, y, ySize int) bool {
		return !slices.ContainsFunc(moved, func(m movedKey) bool {
			p, q := partitioners[x].choose(m.key, int32(xSize)), partitioners[y].choose(m.key, int32(ySize))
			return min(p, q) != m.a.partition || max(p, q) != m.b.partition
		})
	}
	for x, partitioner := range partitioners {
		for i, before := range s.sizes {
			for _, after := range s.sizes[i+1:] {
				if fits(x, before, x, after) {
					return fmt.Sprintf("Partitions were added: %s maps it differently over %d and %d.", partitioner.name, before, after),
						"Create the topic with all the partitions that it will need, or let consumers drain it before adding more."
				}
			}
		}
	}
	for x := range partitioners {
		for y := range x {
			if slices.ContainsFunc(s.sizes, func(size int) bool { return fits(x, size, y, size) }) {
				return fmt.Sprintf("Clients hash differently: one with %s, another with %s.", partitioners[y].name, partitioners[x].name),
					"Use murmur2 in every producer: partitioner=murmur2_random in librdkafka, Murmur2Balancer in kafka-go."
			}
		}
	}
	return "No single cause fits the default partitioners: a producer chooses partitions itself, ignores keys, or there are several causes.",
		"Use the same key-based partitioner in every producer."
}
