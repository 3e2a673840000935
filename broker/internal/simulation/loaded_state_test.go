package simulation

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
	"unsafe"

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
}

func (stateWatcher) Unload(int32) {}
func (stateWatcher) Pause(int32)  {}
func (stateWatcher) Resume(int32) {}

// Follow notes the state of what has just been written. A KIP-848 group is noted
// at every call, so that a change which is never written shows as well.
func (s stateWatcher) Follow(partition int32, l *log.Log, from int64) {
	ids := map[string]bool{}
	for b := range l.Batches(from, l.EndOffset()) {
		for r := range b.Records() {
			key := kbin.Reader{Src: r.Key}
			if recordType := key.Int16(); !b.Header().Control && (recordType > 1 || s.topic != offsetsPartition.topic) {
				ids[key.String()] = true
			}
		}
	}
	tp := topicPartition{s.topic, partition}
	for id, v := range s.inMemory(partition) {
		if s.topic == offsetsPartition.topic && at(v, "kind").String() == "consumer" && !at(v, "unwritten.marked").Bool() {
			ids[id] = true
		}
	}
	for id := range ids {
		held := heldState{id, s.describe(s.inMemory(partition)[id], true), l.EndOffset(), l.EpochAt(l.EndOffset() - 1)}
		s.held[tp] = append(s.held[tp], held)
		s.w.tracef("# %s holds %q at offset %d in epoch %d: %.30q", tp, id, held.end, held.epoch, held.state)
	}
}

func (s stateWatcher) Load(partition int32, l *log.Log) {
	want := map[string]string{}
	for _, h := range s.held[topicPartition{s.topic, partition}] {
		if h.end <= l.EndOffset() && l.EpochAt(h.end-1) == h.epoch {
			want[h.id] = h.state
		}
	}
	loaded := s.inMemory(partition)
	for id := range loaded {
		want[id] += ""
	}
	for _, id := range slices.Sorted(maps.Keys(want)) {
		got := s.describe(loaded[id], false)
		if got != want[id] {
			violated("loaded state", "%s-%d at offset %d has for %q\n%s\nand the coordinator before had\n%s", s.topic, partition, l.EndOffset(), id, got, want[id])
		}
		if kind, _, _ := strings.Cut(got, " "); got != "" {
			s.w.note("loaded " + kind)
		}
	}
}

func (s stateWatcher) inMemory(partition int32) map[string]reflect.Value {
	all := at(reflect.ValueOf(s.core), "groups.Coordinator.groups")
	if s.topic != offsetsPartition.topic {
		all = at(reflect.ValueOf(s.core), "txns.Coordinator.byPartition").MapIndex(reflect.ValueOf(partition))
	}
	byID := map[string]reflect.Value{}
	if all.IsValid() {
		for id, v := range all.Seq2() {
			byID[id.String()] = v
		}
	}
	return byID
}

// describe returns nothing for what does not exist, or is a classic group that has had no generation.
func (s stateWatcher) describe(v reflect.Value, writing bool) string {
	switch {
	case !v.IsValid():
		return ""
	case s.topic != offsetsPartition.topic:
		return s.describeTransaction(v, writing)
	case at(v, "kind").String() == "consumer":
		return describeConsumerGroup(v)
	case at(v, "epoch").Int() == 0:
		return ""
	}
	return describeClassicGroup(v)
}

// describeTransaction shows an old coordinator's id by the transition that it is writing.
func (s stateWatcher) describeTransaction(t reflect.Value, writing bool) string {
	m := at(t, "metadata")
	if writing {
		m = at(t, "pending.next")
	}
	when := func(name string) int64 { return at(m, name+".Time").Interface().(time.Time).UnixMilli() }
	fields := "producer state style timeout partitions"
	if s.w.kafka43 {
		fields += " previousID nextID" // version 0 of the record has neither
	}
	return fmt.Sprint("transaction ", show(m, fields), when("started"), when("updated"))
}

func describeClassicGroup(g reflect.Value) string {
	text := fmt.Sprintf("classic %d %s", at(g, "epoch").Int(), show(g, "protocolType protocol"))
	if leader := at(g, "leader"); !leader.IsNil() {
		text += show(leader, "id")
	}
	for _, m := range at(g, "members").Seq2() {
		text += "\n" + show(m, "id instanceID sessionTimeout rebalanceTimeout classic.listed.ClientID classic.listed.Host")
		for _, protocol := range at(m, "classic.protocols").Seq2() {
			if at(protocol, "Name").String() == at(g, "protocol").String() {
				text += show(protocol, "Metadata")
			}
		}
	}
	return text
}

func describeConsumerGroup(g reflect.Value) string {
	var members []string
	for _, m := range at(g, "members").Seq2() {
		text := show(m, "id instanceID rack clientID host rebalanceTimeout assignor subscription.names subscription.regex consumerMember.epoch previousEpoch hasTarget")
		if !at(m, "classic").IsNil() {
			text += show(m, "sessionTimeout classic.protocols")
		}
		if at(m, "revoking").Len() == 0 {
			text += show(m, "unreleased")
		}
		for _, list := range []string{"target", "assigned", "revoking"} {
			for _, p := range at(m, list).Seq2() {
				text += list + ":" + show(p, "topic.name index")
				if list != "target" {
					text += show(at(g, "owners").MapIndex(p), "epoch")
				}
			}
		}
		members = append(members, text)
	}
	slices.Sort(members)
	return "consumer " + show(g, "epoch targetEpoch targetMs metadataHash") + "\n" + strings.Join(members, "\n")
}

// at follows a path of private fields.
func at(v reflect.Value, path string) reflect.Value {
	for name := range strings.SplitSeq(path, ".") {
		v = reflect.Indirect(v)
		if !v.CanAddr() {
			copied := reflect.New(v.Type()).Elem()
			copied.Set(v)
			v = copied
		}
		v = v.FieldByName(name)
		v = reflect.NewAt(v.Type(), unsafe.Pointer(v.UnsafeAddr())).Elem()
	}
	return v
}

func show(v reflect.Value, paths string) (text string) {
	for path := range strings.FieldsSeq(paths) {
		text += fmt.Sprintf("%s=%v ", path, reflect.Indirect(at(v, path)))
	}
	return text
}
