package simulation

import (
	"bytes"
	"math"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/config"
)

var restoredEvent = journal.Event{Kind: "state-restored", Message: "a new process goes on"}

// startProcess returns a cluster with no topics.
func (w *world) startProcess(opts config.Options) *core.Runner {
	opts, settings, err := opts.Resolve()
	must(err)
	return core.NewRunner(opts, settings, []int{1, 2, 3, 4}[:w.brokers], func() time.Time { return w.now })
}

// saveAndRestart takes a short step of saving the cluster, so that a save spans many changes.
// When the save is whole, a new process goes on from it.
func (w *world) saveAndRestart() (restarted bool) {
	if w.saving == nil {
		w.saving = w.runner.NewCapture(nil)
	}
	var before []byte
	w.runner.Step(func(c *core.Core) {
		if w.saving.Step(c, 1+w.rand.IntN(pick(w, 2000, 2000, 20_000))) {
			before = dumpState(w.runner, w.usedFields)
		}
	})
	if before == nil {
		w.note("save continued")
		return false
	}
	var file bytes.Buffer
	must(snapshot.Write(&file, w.saving.Take()))
	image, err := snapshot.Read(&file, math.MaxInt64)
	must(err)
	next := w.rebuild(image, before)
	w.runner.Close()
	w.runner, w.saving = next, nil
	w.note("restarted")
	return true
}

// rebuild starts a process from an image, which must give it the state that another had.
func (w *world) rebuild(image *snapshot.Image, want []byte) *core.Runner {
	opts := w.opts
	opts.Seed = 1 + w.rand.Int64N(math.MaxInt32) // so that nothing is equal by coming from the same seed
	next := w.startProcess(opts)
	if opts.Seed%2 == 0 {
		must(image.MakeFixture())
	}
	restored, err := next.Restore(image)
	must(err)
	next.Step(func(c *core.Core) {
		w.watchCoordinators(next, c.Replace(restored, core.AfterStop, restoredEvent))
		if difference := firstDifference(want, dumpState(next, w.usedFields)); difference != "" {
			violated("durable state", "%s", difference)
		}
	})
	return next
}
