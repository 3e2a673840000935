package core

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kbin"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/coordinator/group"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// namesOnly is a kind of group that has nothing but an id, in a record type of its own.
type namesOnly struct {
	groupKind // for the methods that the test does not reach
	ids       map[string]bool
	deadline  time.Time
}

const namesOnlyRecord = 99

func namesOnlyKey(id string) []byte {
	return kbin.AppendString(kbin.AppendInt16(nil, namesOnlyRecord), id)
}

func (k *namesOnly) Follow(_ int32, l *log.Log, from int64) {
	for b := range l.Batches(from, l.EndOffset()) {
		for r := range b.Records() {
			if key := (kbin.Reader{Src: r.Key}); key.Int16() == namesOnlyRecord {
				k.ids[key.String()] = r.Value != nil
			}
		}
	}
	maps.DeleteFunc(k.ids, func(_ string, exists bool) bool { return !exists })
}

func (k *namesOnly) Load(partition int32, l *log.Log) { k.Follow(partition, l, l.StartOffset()) }
func (k *namesOnly) Unload(int32)                     { clear(k.ids) }
func (k *namesOnly) Pause(int32)                      {}
func (k *namesOnly) Resume(int32)                     {}
func (k *namesOnly) nextDeadline() time.Time          { return k.deadline }
func (k *namesOnly) tick()                            { k.deadline = time.Time{} }
func (k *namesOnly) drain() bool                      { return false }
func (k *namesOnly) Has(id string) bool               { return k.ids[id] }

func (k *namesOnly) Bytes(func()) int64 { return 0 }

func (k *namesOnly) List(*kmsg.ListGroupsRequest, func(int32) bool) (listed []kmsg.ListGroupsResponseGroup) {
	for id := range k.ids {
		listed = append(listed, kmsg.ListGroupsResponseGroup{Group: id, GroupType: "names-only"})
	}
	return listed
}

func (k *namesOnly) DeleteGroup(id string) ([]group.Record, *wire.Error) {
	return []group.Record{{Key: namesOnlyKey(id)}}, nil
}

func TestANewKindOfGroupSharesIDsTheLogAndTheAdminAPIs(t *testing.T) {
	c := newClockedCluster(t, config.Options{Settings: map[string]string{"group.initial.rebalance.delay.ms": "0"}})
	kind := &namesOnly{ids: map[string]bool{}, deadline: c.now.Add(time.Second)}
	c.Step(func(core *Core) {
		core.addGroupKind(kind)
		record := group.Record{Key: namesOnlyKey("g"), Value: []byte{0}}
		core.writeGroupChange(core.coordinatorPartition(offsetsTopic, "g"), []group.Record{record}, log.NoProducer(), func(*wire.Error) {})
	})
	c.pass(time.Second)
	if !kind.deadline.IsZero() {
		t.Error("the kind was not woken at its deadline")
	}
	_ = c.Control(func(core *Core) error { return core.KillBroker(1) })
	forgotten := !kind.Has("g")
	_ = c.Control(func(core *Core) error { return core.StartBroker(1, false) })
	if !forgotten || !kind.Has("g") {
		t.Errorf("the group is forgotten without a leader: %t, and loaded again: %t", forgotten, kind.Has("g"))
	}

	join := func() int16 { return (<-c.join("a", "orders")).Response.(*kmsg.JoinGroupResponse).ErrorCode }
	types := func() (types []string) {
		for _, g := range (<-c.send("a", &kmsg.ListGroupsRequest{Version: 5})).Response.(*kmsg.ListGroupsResponse).Groups {
			types = append(types, g.GroupType)
		}
		return types
	}
	if code := join(); code != kerr.InconsistentGroupProtocol.Code || !slices.Equal(types(), []string{"names-only"}) {
		t.Errorf("a classic join got %s, and the groups are %v", wire.ErrorName(code), types())
	}
	<-c.send("a", &kmsg.DeleteGroupsRequest{Groups: []string{"g"}})
	if code := join(); code != 0 || !slices.Equal(types(), []string{"classic"}) {
		t.Errorf("after DeleteGroups a classic join got %s, and the groups are %v", wire.ErrorName(code), types())
	}
}

// panicsOnce is a kind of group whose first drain panics.
type panicsOnce struct {
	namesOnly
	drains int
}

func (k *panicsOnce) drain() bool {
	k.drains++
	if k.drains == 1 {
		panic("a bug")
	}
	return false
}

func TestACoordinatorGoesOnAfterAPanic(t *testing.T) {
	c := newClockedCluster(t, config.Options{})
	kind := &panicsOnce{namesOnly: namesOnly{deadline: c.now.Add(time.Second)}}
	c.Step(func(core *Core) {
		defer func() { _ = recover() }()
		core.addGroupKind(kind)
		core.flushGroups()
	})
	c.pass(time.Second)
	if !kind.deadline.IsZero() || kind.drains < 2 {
		t.Errorf("after the panic the deadline is %v, and there were %d drains in all", kind.deadline, kind.drains)
	}
}
