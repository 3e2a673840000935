package simulation

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kbin"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/log"
)

// After every election and restart, what a coordinator has loaded must equal what the coordinator before
// it had in memory at the same offset of the log. Both are read by reflection, and no record's value is decoded.

// heldState is what a coordinator had in memory for one group or transactional id, when its log ended at end.
type heldState struct {
	id, state string
	end       int64
	epoch     int32 // of the log's last record, which tells this log from one that diverged
}

func (h heldState) isIn(l *log.Log) bool {
	return h.end <= l.EndOffset() && l.EpochAt(h.end-1) == h.epoch
}

// stateWatcher is told of a topic's partitions after their coordinator is.
type stateWatcher struct {
	w     *world
	core  *core.Core
	topic string
	held  map[topicPartition][]heldState
}

// watchCoordinators starts from what the running process has noted, and keeps that as it is: not every rebuilt one goes on.
func (w *world) watchCoordinators(r *core.Runner, c *core.Core) {
	if w.held == nil {
		return // this world has not watched its coordinators from their start
	}
	held := map[topicPartition][]heldState{}
	for tp, states := range w.held[w.runner] {
		held[tp] = slices.Clone(states)
	}
	w.held[r] = held
	for _, topic := range []string{offsetsPartition.topic, "__transaction_state"} {
		c.WatchStateLog(topic, stateWatcher{w, c, topic, held})
	}
	c.WatchStateLog("__share_group_state", shareStateWatcher{stateWatcher{w: w, core: c}})
}

func (stateWatcher) Unload(int32) {}
func (stateWatcher) Pause(int32)  {}
func (stateWatcher) Resume(int32) {}

// Follow notes the state of what has just been written. A KIP-848 group is noted
// at every call, so that a change which is never written shows as well.
func (s stateWatcher) Follow(partition int32, l *log.Log, from int64) {
	ids := s.idsFrom(l, from)
	if s.topic == offsetsPartition.topic {
		for _, id := range s.w.mix.groups {
			if !slices.Contains(ids, id) && s.isWrittenConsumerGroup(s.find(partition, id)) {
				ids = append(ids, id)
			}
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		s.hold(topicPartition{s.topic, partition}, id, s.describe(s.find(partition, id), true), l)
	}
}

// idsFrom lists whose state the records from an offset on hold.
func (s stateWatcher) idsFrom(l *log.Log, from int64) []string {
	ids := make([]string, 0, 4)
	for b := range l.Batches(from, l.EndOffset()) {
		for r := range b.Records() {
			key := kbin.Reader{Src: r.Key}
			if recordType := key.Int16(); !b.Header().Control && (recordType > 1 || s.topic != offsetsPartition.topic) {
				ids = append(ids, key.String())
			}
		}
	}
	return ids
}

// holdUnfollowed takes the loaded state for that of the last record, if no Follow showed it. An append can complete
// a reassignment, whose new epoch unloads the transaction coordinator before its memory can be read.
func (s stateWatcher) holdUnfollowed(tp topicPartition, l *log.Log) {
	end := l.EndOffset()
	if end == 0 || slices.ContainsFunc(s.held[tp], func(h heldState) bool { return h.end == end && h.isIn(l) }) {
		return
	}
	for _, id := range s.idsFrom(l, end-1) {
		s.w.note("unfollowed record")
		s.hold(tp, id, s.describe(s.find(tp.index, id), false), l)
	}
}

func (s stateWatcher) isWrittenConsumerGroup(g reflect.Value) bool {
	d := &s.w.describer
	return g.IsValid() && d.at(g, "kind").String() == "consumer" && !d.at(g, "unwritten.marked").Bool()
}

func (s stateWatcher) hold(tp topicPartition, id string, state []byte, l *log.Log) {
	var last heldState
	for _, h := range slices.Backward(s.held[tp]) {
		if h.id == id {
			last = h
			break
		}
	}
	held := heldState{id, last.state, l.EndOffset(), l.EpochAt(l.EndOffset() - 1)}
	if held.state != string(state) {
		held.state = string(state)
	}
	if held == last {
		return
	}
	s.held[tp] = append(s.held[tp], held)
	if *trace {
		s.w.tracef("# %s holds %q at offset %d in epoch %d: %.30q", tp, id, held.end, held.epoch, held.state)
	}
}

func (s stateWatcher) Load(partition int32, l *log.Log) {
	s.w.note("coordinator load")
	tp, want := topicPartition{s.topic, partition}, map[string]heldState{}
	if s.topic != offsetsPartition.topic {
		s.holdUnfollowed(tp, l)
		if l.EndOffset() == 0 && s.w.seen["disk lost"] > 0 {
			s.w.check.transactionsWiped(s.held[tp])
		}
	}
	for _, h := range s.held[tp] {
		if h.isIn(l) && h.end >= want[h.id].end { // a shorter log may have led in between
			want[h.id] = h
		}
	}
	s.w.check.loaded(tp, l, want)
	ids := slices.Collect(maps.Keys(want))
	if all := s.inMemory(partition); all.IsValid() {
		for _, id := range all.MapKeys() {
			ids = append(ids, id.String())
		}
	}
	slices.Sort(ids)
	for _, id := range slices.Compact(ids) {
		got := string(s.describe(s.find(partition, id), false))
		if got != want[id].state {
			violated("loaded state", "%s-%d at offset %d has for %q\n%q\nand the coordinator before had\n%q\n-trace names the fields", s.topic, partition, l.EndOffset(), id, got, want[id].state)
		}
		if kind, _, _ := strings.Cut(got, " "); got != "" {
			s.w.note("loaded " + kind)
		}
	}
}

// inMemory returns a map by id, or the zero Value for none.
func (s stateWatcher) inMemory(partition int32) reflect.Value {
	if s.topic == offsetsPartition.topic {
		return s.w.describer.at(reflect.ValueOf(s.core), "groups.Coordinator.groups")
	}
	return s.w.describer.at(reflect.ValueOf(s.core), "txns.Coordinator.byPartition").MapIndex(reflect.ValueOf(partition))
}

func (s stateWatcher) find(partition int32, id string) reflect.Value {
	all := s.inMemory(partition)
	if !all.IsValid() {
		return all
	}
	return all.MapIndex(reflect.ValueOf(id))
}

// describe returns nothing for what does not exist, or is a classic group that has had no generation.
// The text lasts until the next call.
func (s stateWatcher) describe(v reflect.Value, writing bool) []byte {
	d := &s.w.describer
	d.text = d.text[:0]
	switch {
	case !v.IsValid():
	case s.topic != offsetsPartition.topic:
		d.transaction(v, writing, s.w.kafka43)
	case d.at(v, "kind").String() == "consumer":
		d.consumerGroup(v)
	case d.at(v, "epoch").Int() != 0:
		d.classicGroup(v)
	}
	return d.text
}
