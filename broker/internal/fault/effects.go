package fault

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// The actions that change the cluster or a Fetch's records, and leave the rest of the answer to the handler.
const (
	LateMarkers        = "late-markers"
	LateMetadata       = "late-metadata"
	CoordinatorLoading = "coordinator-loading"
	EvictMember        = "evict-member"
	ShortFetch         = "short-fetch"
	CorruptBatch       = "corrupt-batch"
)

// effectAPIs are the requests that each of those actions can hit. LateMetadata hits the creation of a topic, however that comes.
var effectAPIs = map[string][]kmsg.Key{
	LateMarkers:  {kmsg.EndTxn},
	LateMetadata: {},
	CoordinatorLoading: {
		kmsg.JoinGroup, kmsg.SyncGroup, kmsg.Heartbeat, kmsg.LeaveGroup, kmsg.ConsumerGroupHeartbeat, kmsg.OffsetCommit, kmsg.OffsetFetch,
		kmsg.TxnOffsetCommit, kmsg.InitProducerID, kmsg.AddPartitionsToTxn, kmsg.AddOffsetsToTxn, kmsg.EndTxn, kmsg.StreamsGroupHeartbeat,
		kmsg.ShareGroupHeartbeat,
	},
	EvictMember:  {kmsg.OffsetCommit, kmsg.TxnOffsetCommit, kmsg.SyncGroup, kmsg.Heartbeat, kmsg.ConsumerGroupHeartbeat, kmsg.StreamsGroupHeartbeat, kmsg.ShareGroupHeartbeat},
	ShortFetch:   {kmsg.Fetch},
	CorruptBatch: {kmsg.Fetch},
}

// offsetAPIKeys are the requests that an offset can select.
var offsetAPIKeys = []kmsg.Key{kmsg.Produce, kmsg.Fetch, kmsg.OffsetCommit, kmsg.TxnOffsetCommit}

func apiNames(keys []kmsg.Key) string {
	names := make([]string, len(keys))
	for i, key := range keys {
		names[i] = APIName(key)
	}
	return strings.Join(names, ", ")
}

// checkEffect says why the fault's action or offset could never hit an API.
func (f *Fault) checkEffect(key kmsg.Key) error {
	if keys, isEffect := effectAPIs[f.Action]; isEffect && !slices.Contains(keys, key) {
		return fmt.Errorf("the %s action does not hit %s, but %s", f.Action, APIName(key), apiNames(keys))
	}
	if f.Offset != nil && !slices.Contains(offsetAPIKeys, key) {
		return fmt.Errorf("%s has no offset to select by; these have: %s", APIName(key), apiNames(offsetAPIKeys))
	}
	return nil
}

func (f *Fault) checkLateMetadata() error {
	if f.API != "" || f.ClientID != "" || f.Group != "" || f.Partition != nil {
		return errors.New("the late-metadata action hits the creation of a topic, so its only selectors are topic and broker")
	}
	return nil
}

// HitCreation returns the fault that makes brokers learn of a new topic late, or nil.
func (s *Set) HitCreation(topic string) *Fault {
	for _, f := range s.faults {
		if f.Action == LateMetadata && !f.Ended && f.Covers(topic, 0) && f.countHit() {
			return f
		}
	}
	return nil
}

// dependsOnRecords reports whether the fault hits a Fetch only once its records are known, which may be after a wait.
func (f *Fault) dependsOnRecords(key kmsg.Key) bool {
	return key == kmsg.Fetch && (f.Offset != nil || f.Action == ShortFetch || f.Action == CorruptBatch)
}

// Read is what a Fetch is about to return from one partition.
type Read struct {
	Topic     string
	Partition int32
	// From is the offset asked for, and Next the one after the last whole batch.
	From, Next int64
	Batches    int
}

// WatchesReads reports whether HitReads might find a fault. It is cheap.
func (s *Set) WatchesReads(from Origin) bool {
	return slices.ContainsFunc(s.faults, func(f *Fault) bool { return f.dependsOnRecords(kmsg.Fetch) && f.watches(kmsg.Fetch, from) })
}

// HitReads adds to hits the faults that depend on a Fetch's records, and returns those.
func (s *Set) HitReads(hits *Hits, reads []Read, from Origin) (added []*Fault) {
	for _, f := range s.faults {
		slot := hits.slot(f)
		if *slot == nil && f.dependsOnRecords(kmsg.Fetch) && f.watches(kmsg.Fetch, from) && f.selectsRecords(reads) && f.countHit() {
			*slot, added = f, append(added, f)
		}
	}
	return added
}

func (f *Fault) selectsRecords(reads []Read) bool {
	batches := 0
	for _, r := range reads {
		if f.Covers(r.Topic, r.Partition) && (f.Offset == nil || r.From <= *f.Offset && *f.Offset < r.Next) {
			batches += r.Batches
		}
	}
	// A reply of one batch cannot be shortened, and must not use up a hit.
	return batches > 1 || batches == 1 && f.Action != ShortFetch
}
