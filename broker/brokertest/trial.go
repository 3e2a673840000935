package brokertest

import (
	"context"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// trial is the testing.TB of one run of a search. It keeps its failure, log and clean-ups apart from the real test's.
type trial struct {
	testing.TB
	ctx             context.Context
	output          io.Writer
	failed, skipped atomic.Bool

	mu       sync.Mutex
	cleanups []func()
}

// abandonAfter is how long a test that has hung has to end, once its context has. Go cannot stop it.
const abandonAfter = 2 * time.Second

// runTrial reports whether a test has passed before the end of ctx.
func runTrial(ctx context.Context, parent testing.TB, output io.Writer, test func(testing.TB)) bool {
	inner, cancel := context.WithCancel(ctx)
	t := &trial{TB: parent, ctx: inner, output: output}
	done := make(chan struct{})
	go func() {
		defer close(done)
		t.protect(func() { test(t) })
		cancel()
		for f := t.lastCleanup(); f != nil; f = t.lastCleanup() {
			t.protect(f)
		}
	}()
	select {
	case <-done:
		return !t.Failed()
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(abandonAfter):
	}
	return false
}

// protect runs f on a goroutine of its own, which FailNow ends.
func (t *trial) protect(f func()) {
	var ended sync.WaitGroup
	ended.Go(func() {
		defer func() {
			if cause := recover(); cause != nil {
				t.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		f()
	})
	ended.Wait()
}

func (t *trial) lastCleanup() (f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if n := len(t.cleanups); n > 0 {
		f, t.cleanups = t.cleanups[n-1], t.cleanups[:n-1]
	}
	return f
}

func (t *trial) Cleanup(f func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cleanups = append(t.cleanups, f)
}

func (t *trial) Context() context.Context { return t.ctx }
func (t *trial) Output() io.Writer        { return t.output }
func (t *trial) Helper()                  {}

func (t *trial) Log(args ...any) { _, _ = fmt.Fprintln(t.output, args...) }

func (t *trial) Logf(format string, args ...any) {
	t.Log(strings.TrimSuffix(fmt.Sprintf(format, args...), "\n"))
}

func (t *trial) Fail()         { t.failed.Store(true) }
func (t *trial) Failed() bool  { return t.failed.Load() }
func (t *trial) Skipped() bool { return t.skipped.Load() }

func (t *trial) FailNow() {
	t.Fail()
	runtime.Goexit()
}

func (t *trial) SkipNow() {
	t.skipped.Store(true)
	runtime.Goexit()
}

func (t *trial) Error(args ...any) {
	t.Log(args...)
	t.Fail()
}

func (t *trial) Errorf(format string, args ...any) {
	t.Logf(format, args...)
	t.Fail()
}

func (t *trial) Fatal(args ...any) {
	t.Log(args...)
	t.FailNow()
}

func (t *trial) Fatalf(format string, args ...any) {
	t.Logf(format, args...)
	t.FailNow()
}

func (t *trial) Skip(args ...any) {
	t.Log(args...)
	t.SkipNow()
}

func (t *trial) Skipf(format string, args ...any) {
	t.Logf(format, args...)
	t.SkipNow()
}
