package replication

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// world is four brokers and one partition on brokers 1, 2 and 3, with a clock that the test moves.
type world struct {
	t        *testing.T
	settings *config.Store
	cluster  *Cluster
	p        *Partition
	now      wire.Now
}

func newWorld(t *testing.T, configs map[string]string) *world {
	t.Helper()
	_, settings, err := config.Options{Brokers: 4}.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	w := &world{t: t, settings: settings, now: wire.Now{Time: time.Unix(1_700_000_000, 0)}}
	w.cluster = New(Options{Brokers: 4, Settings: settings, Arena: log.NewArena(), Rand: rand.New(rand.NewPCG(1, 2)), FenceOnKill: true}, w.now.Time)
	if err := settings.SetTopic("t", configs); err != nil {
		t.Fatal(err)
	}
	w.p = w.cluster.CreateTopic("t", [][]int32{{1, 2, 3}}, w.now).Partitions[0]
	return w
}

var minISR2 = map[string]string{"min.insync.replicas": "2"}

// write appends one batch for each letter.
func (w *world) write(letters string) {
	w.t.Helper()
	for _, letter := range letters {
		if _, err := w.p.Append(log.Build([]log.Record{{Value: []byte{byte(letter)}}}, log.NoProducer(), w.now), w.now); err != nil {
			w.t.Fatal(err)
		}
	}
}

func (w *world) each(ids []int32, f func(*Broker)) {
	for _, id := range ids {
		f(w.cluster.Broker(id))
	}
}

func (w *world) kill(ids ...int32) { w.each(ids, func(b *Broker) { w.cluster.Kill(b, w.now) }) }
func (w *world) stop(ids ...int32) { w.each(ids, func(b *Broker) { w.cluster.Stop(b, w.now) }) }
func (w *world) start(ids ...int32) {
	w.each(ids, func(b *Broker) { w.cluster.Start(b, false, w.now) })
}

func (w *world) pause(ids ...int32) {
	w.each(ids, func(b *Broker) { w.cluster.HoldBack(b, true, 0, w.now) })
}

func (w *world) resume(ids ...int32) {
	w.each(ids, func(b *Broker) { w.cluster.HoldBack(b, false, 0, w.now) })
}

// pass lets time go by, firing deadlines in order as the core does.
func (w *world) pass(d time.Duration) {
	end := w.now.Add(d)
	for {
		next := w.p.Deadline()
		for _, b := range w.cluster.Brokers() {
			next = earliest(next, b.FenceAt)
		}
		if next.IsZero() || next.After(end) {
			w.now.Time = end
			return
		}
		if next.After(w.now.Time) {
			w.now.Time = next
		}
		for _, b := range w.cluster.Brokers() {
			w.cluster.ExpireSession(b, w.now)
		}
		w.p.Expire(w.now)
	}
}

// expect compares the partition with a line such as
// "leader 1/0 isr [1 2] elr [] | 1:ab|c 2:ab| 3:|", where a bar in a log is its high watermark.
func (w *world) expect(want string) {
	w.t.Helper()
	var got strings.Builder
	fmt.Fprintf(&got, "leader %d/%d isr %v elr %v |", w.p.Leader, w.p.LeaderEpoch, w.p.ISR, w.p.ELR)
	for _, r := range w.p.Replicas() {
		letters := ""
		for batch := range r.Log.Batches(0, r.Log.EndOffset()) {
			for record := range batch.Records() {
				letters += string(record.Value)
			}
		}
		fmt.Fprintf(&got, " %d:%s|%s", r.Broker.ID, letters[:r.Log.HighWatermark()], letters[r.Log.HighWatermark():])
	}
	if got.String() != want {
		w.t.Fatalf("\n got %s\nwant %s", &got, want)
	}
}

func (w *world) expectError(err *wire.Error, want string) {
	w.t.Helper()
	if got := wire.ErrorName(err.Code()); got != want {
		w.t.Fatalf("got %s, want %s", got, want)
	}
}
