package group

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// tester is what both testing.T and rapid.T offer.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

// rig is a cluster around one coordinator, with a group "g", a manual clock and a log of offsets.
type rig struct {
	*Coordinator
	t        tester
	clock    wire.Now
	settings config.Broker
	group    config.Group
	clients  map[string]*client
	dead     map[int64]bool // connections
	ids      map[string][16]byte

	log     []Batch
	end     int64
	lagging int64       // how far the high watermark trails the end
	refusal *wire.Error // of every write of metadata
	events  []Event
	ticks   int
}

func newRig(t tester, options Options) *rig {
	r := &rig{
		t: t, clock: wire.Now{Time: time.UnixMilli(1_700_000_000_000)},
		settings: config.Broker{
			GroupConsumerAssignors: []string{"uniform", "range"}, GroupConsumerMaxSize: 1 << 30, GroupMaxSize: 1 << 30,
			GroupConsumerMigrationPolicy: "bidirectional", GroupConsumerRegexRefreshIntervalMs: 600_000,
			OffsetMetadataMaxBytes: 4096, OffsetsRetentionCheckIntervalMs: 600_000, OffsetsRetentionMinutes: 7 * 24 * 60,
		},
		group:   config.Group{ConsumerHeartbeatIntervalMs: 200, ConsumerSessionTimeoutMs: 45_000},
		clients: map[string]*client{}, dead: map[int64]bool{}, ids: map[string][16]byte{},
	}
	r.Coordinator = New(r.clock, r, options)
	r.topic("t", 4)
	return r
}

func (r *rig) Settings() *config.Broker                           { return &r.settings }
func (r *rig) GroupSettings(string) *config.Group                 { return &r.group }
func (r *rig) OffsetsPartition(string) int32                      { return 0 }
func (r *rig) Healthy(conn int64, _ string, _ time.Duration) bool { return !r.dead[conn] }

func (r *rig) topic(name string, partitions int32) {
	if r.topics.byName[name] == nil {
		var id [16]byte
		copy(id[:], fmt.Sprint(r.topics.created, name))
		r.ids[name] = id
	}
	r.SetTopic(name, r.ids[name], partitions)
}

func (r *rig) highWatermark() int64 { return r.end - r.lagging }

func (r *rig) append(batch Batch) {
	batch.Offset, batch.Skew = r.end, r.clock.Skew
	highWatermark := r.highWatermark()
	r.log = append(r.log, batch)
	r.end += int64(max(len(batch.Records), 1))
	r.Apply(r.clock, 0, batch, highWatermark)
}

// flush does what the core does after every call.
func (r *rig) flush() {
	for {
		metadata := r.DrainMetadata()
		events, writes := r.Drain()
		if len(metadata)+len(events)+len(writes) == 0 {
			return
		}
		r.events = append(r.events, events...)
		for _, w := range metadata {
			if r.refusal != nil {
				r.Refused(r.clock, w, r.refusal)
				continue
			}
			if len(w.Records) > 0 {
				r.append(Batch{Records: w.Records})
			}
			r.Replicated(0, r.highWatermark())
			r.Finished(r.clock, w, nil)
		}
		for _, w := range writes {
			r.append(Batch{Records: w.Records})
		}
	}
}

// pass lets time go by with every client silent.
func (r *rig) pass(d time.Duration) { r.runTo(r.clock.Add(d), false) }

// jump is "clock advance".
func (r *rig) jump(d time.Duration) {
	r.BeginJump(r.clock, r.clock.Add(d))
	r.runTo(r.clock.Add(d), true)
	r.EndJump()
}

func (r *rig) runTo(end time.Time, jump bool) {
	move := func(to time.Time) {
		if d := max(to.Sub(r.clock.Time), 0); jump {
			r.clock = wire.Now{Time: r.clock.Add(d), Skew: r.clock.Skew + d}
		} else {
			r.clock.Time = r.clock.Add(d)
		}
	}
	for at, ok := r.NextDeadline(); ok && !at.After(end); at, ok = r.NextDeadline() {
		move(at)
		r.ticks++
		r.Tick(r.clock)
		r.flush()
	}
	move(end)
}

func (r *rig) failOver() {
	r.Unload(r.clock, 0)
	r.Load(r.clock, 0, slices.Values(r.log), r.highWatermark())
	r.flush()
}

func (r *rig) view() View {
	v, _ := r.View("g", r.highWatermark())
	return v
}

func same[T any](t tester, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s (-want +got):\n%s", what, cmp.Diff(want, got))
	}
}

func partitionNames(partitions []TopicPartition) string {
	var names []string
	for _, tp := range partitions {
		names = append(names, fmt.Sprint(tp.Topic, tp.Partition))
	}
	return strings.Join(names, ",")
}

// owning checks the group's state and members, written as "Stable a:t0,t1 b:t2,t3".
func (r *rig) owning(want string) {
	r.t.Helper()
	v := r.view()
	parts := []string{string(v.State)}
	for _, m := range v.Members {
		parts = append(parts, m.ClientID+":"+partitionNames(m.Owned))
	}
	same(r.t, "group", strings.Join(parts, " "), want)
}

// told checks the events since the last check, of the given kinds or of all.
func (r *rig) told(kinds []EventKind, want ...string) {
	r.t.Helper()
	r.flush()
	var got []string
	for _, e := range r.events {
		if kinds == nil || slices.Contains(kinds, e.Kind) {
			fields := []string{string(e.Kind), string(e.Cause), e.Member.ClientID, string(e.Debt), partitionNames(e.Partitions), e.Other.ClientID, e.Reason}
			got = append(got, strings.Join(slices.DeleteFunc(fields, func(s string) bool { return s == "" }), " "))
		}
	}
	r.events = nil
	same(r.t, "events", got, want)
}

func (r *rig) forget() {
	r.flush()
	r.events = nil
}

func only(kinds ...EventKind) []EventKind { return kinds }
