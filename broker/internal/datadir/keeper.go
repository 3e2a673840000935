package datadir

import (
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/journal"
)

const (
	// interval is the least time between two saves. It leaves each most of the 2 s that a crash may lose.
	interval = 500 * time.Millisecond
	// retryInterval follows a failure. Each try writes all that is unsaved.
	retryInterval = 2 * time.Second
	// maxUnsaved is how far producers may get ahead of the disk, beyond the save in progress.
	maxUnsaved = 16 << 20
	// leastCleaning is what one round may copy to free space, even if it saved nothing.
	leastCleaning = 16 << 20
)

// A Keeper saves a running cluster in a Dir soon after each change. It is safe for concurrent use.
type Keeper struct {
	runner     *core.Runner
	hurry      chan struct{}
	stop, done chan struct{}

	saving  sync.Mutex
	dir     *Dir
	capture *core.Capture

	mu      sync.Mutex
	room    sync.Cond
	unsaved int
	status  Status
	stopped bool
}

// Status is how saving goes.
type Status struct {
	Bytes, Written int64
	// Err is why the last save failed.
	Err error
}

// Keep saves the cluster once, and then goes on until Close. It takes dir over.
func Keep(dir *Dir, runner *core.Runner) *Keeper {
	k := &Keeper{
		runner: runner, dir: dir, capture: runner.NewCapture(dir.ChangedFrom),
		hurry: make(chan struct{}, 1), stop: make(chan struct{}), done: make(chan struct{}),
	}
	k.room.L = &k.mu
	due := k.save(false)
	if k.Status().Err != nil {
		runner.Step((*core.Core).ScatterProducerIDs) // the next start may find no sign of this one
	}
	go k.run(due)
	return k
}

// run saves after each step of the cluster, but not too often. With no step it does nothing.
func (k *Keeper) run(due <-chan struct{}) {
	defer close(k.done)
	for began := time.Now(); k.await(due, began); {
		began = time.Now()
		due = k.save(false)
	}
}

// await waits until it is time for the save after the one that began, and returns false at Close.
func (k *Keeper) await(due <-chan struct{}, began time.Time) bool {
	var paused <-chan time.Time
	for {
		select {
		case <-due:
			due, paused = nil, time.After(time.Until(began.Add(interval)))
			if k.Status().Err != nil {
				paused = time.After(retryInterval)
			}
		case <-paused:
			return true
		case <-k.hurry:
			return true
		case <-k.stop:
			return false
		}
	}
}

// save returns a channel that is closed when there may be more to do.
func (k *Keeper) save(closing bool) (due <-chan struct{}) {
	k.saving.Lock()
	defer k.saving.Unlock()
	if k.dir == nil {
		return nil
	}
	k.mu.Lock()
	k.unsaved = 0
	k.room.Broadcast()
	k.mu.Unlock()

	before := k.dir.Written()
	err := k.dir.Save(k.capture.Run(), closing)
	if err != nil {
		k.capture.Forget()
	}
	more := true
	if err == nil {
		// Cleaning copies at most three bytes for each that it frees, so this keeps up.
		more, err = k.dir.Clean(leastCleaning + 4*(k.dir.Written()-before))
	}
	k.report(Status{Bytes: k.dir.Bytes(), Written: k.dir.Written(), Err: err})
	if !more {
		return k.capture.Stepped()
	}
	now := make(chan struct{})
	close(now)
	return now
}

func (k *Keeper) report(now Status) {
	k.mu.Lock()
	failed := k.status.Err != nil
	k.status = now
	k.room.Broadcast()
	k.mu.Unlock()
	if failed == (now.Err != nil) {
		return
	}
	e := journal.Event{Kind: "save-resumed", Cause: "data-dir", Message: "the data directory is up to date again"}
	if now.Err != nil {
		e = journal.Event{
			Level: zapcore.ErrorLevel, Kind: "save-failed", Cause: "data-dir",
			Message: fmt.Sprintf("the state cannot be saved: %v. The cluster goes on in memory only; a snapshot can save it elsewhere", now.Err),
		}
	}
	k.runner.Step(func(c *core.Core) { c.Report(e) })
}

// Status returns the outcome of the last save.
func (k *Keeper) Status() Status {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.status
}

// Flush saves now.
func (k *Keeper) Flush() { k.save(false) }

// Admit waits until the disk is near enough for so many more bytes of records. Without
// it, producers that are faster than the disk would put ever more seconds at risk.
func (k *Keeper) Admit(bytes int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for k.unsaved >= maxUnsaved && k.status.Err == nil && !k.stopped {
		select {
		case k.hurry <- struct{}{}:
		default:
		}
		k.room.Wait()
	}
	k.unsaved += bytes
}

// Close saves a cluster that takes no more requests, and unlocks the directory.
func (k *Keeper) Close() {
	close(k.stop)
	<-k.done
	k.mu.Lock()
	k.stopped = true
	k.mu.Unlock()
	k.save(true)
	k.saving.Lock()
	defer k.saving.Unlock()
	k.dir.Close()
	k.dir = nil
}
