package fetchsession

import (
	"bytes"
	"cmp"
	"iter"
	"maps"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/replication"
	"github.com/kafsim/kafsim/wire"
)

// Key names a partition as a Fetch request does: by its topic's name or by its id.
type Key struct {
	Topic   string
	TopicID [16]byte
	Index   int32
}

// PartitionData is what is asked of a partition. It keeps no reference to the request, which a session outlives.
type PartitionData struct {
	FetchOffset                                             int64
	CurrentLeaderEpoch, LastFetchedEpoch, PartitionMaxBytes int32
}

// Read is one partition's part of a Fetch request, with or without a session.
type Read struct {
	Key
	PartitionData
	// The caller sets these when it resolves Key. Err says why the partition is not read.
	Partition *replication.Partition
	Err       *wire.Error
	// Name is the topic's, if it is known. A session keeps it after the topic is deleted, as CachedPartition does.
	Name string
}

// UsesTopicIDs reports whether a request names its topics by id (KIP-516).
func UsesTopicIDs(req *kmsg.FetchRequest) bool { return req.Version >= 13 }

// Reads yields the partitions that a request lists, unresolved.
func Reads(req *kmsg.FetchRequest) iter.Seq[Read] {
	return func(yield func(Read) bool) {
		for _, t := range req.Topics {
			for _, p := range t.Partitions {
				data := PartitionData{p.FetchOffset, p.CurrentLeaderEpoch, p.LastFetchedEpoch, p.PartitionMaxBytes}
				if !yield(Read{Key: Key{t.Topic, t.TopicID, p.Partition}, PartitionData: data}) {
					return
				}
			}
		}
	}
}

func forgotten(req *kmsg.FetchRequest) iter.Seq[Key] {
	return func(yield func(Key) bool) {
		for _, t := range req.ForgottenTopics {
			for _, index := range t.Partitions {
				if !yield(Key{t.Topic, t.TopicID, index}) {
					return
				}
			}
		}
	}
}

// Expand returns a request that lists every partition which req's session will have
// after Update, or req itself if it is not incremental. It changes nothing.
func (c *Cache) Expand(broker int32, req *kmsg.FetchRequest) *kmsg.FetchRequest {
	s := c.byBroker[broker][req.SessionID]
	if s == nil || req.SessionEpoch <= InitialEpoch {
		return req
	}
	keys := map[Key]bool{}
	for key := range s.partitions {
		keys[key] = true
	}
	for r := range Reads(req) {
		keys[r.Key] = true
	}
	for key := range forgotten(req) {
		delete(keys, key)
	}
	full := *req
	full.Topics = nil
	for _, key := range sorting.Sorted(maps.Keys(keys), compareKeys) {
		if n := len(full.Topics); n == 0 || full.Topics[n-1].Topic != key.Topic || full.Topics[n-1].TopicID != key.TopicID {
			full.Topics = append(full.Topics, kmsg.FetchRequestTopic{Topic: key.Topic, TopicID: key.TopicID})
		}
		t := &full.Topics[len(full.Topics)-1]
		t.Partitions = append(t.Partitions, kmsg.FetchRequestTopicPartition{Partition: key.Index})
	}
	return &full
}

func compareKeys(a, b Key) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), bytes.Compare(a.TopicID[:], b.TopicID[:]), cmp.Compare(a.Index, b.Index))
}
