// Package panics decides what a panic on one of kafsim's goroutines does. A user's
// cluster logs it and goes on. A test must not pass over it: unless the test has
// asked to be told, the process crashes, as it would with no recover at all.
package panics

import (
	"fmt"
	"net/http"
	"os"
	"runtime/debug"
	"testing"

	"go.uber.org/zap"
)

// crashVariable makes a kafsim binary that a test has started crash as a test binary does.
const crashVariable = "KAFSIM_CRASH_ON_PANIC"

// Reporter receives the panics of one cluster.
type Reporter struct {
	Log *zap.Logger
	// OnPanic, if set, takes the place of the crash.
	OnPanic func(error)
}

// Recover ends a panic and reports it. It works only when it is deferred directly.
func (r Reporter) Recover(where string) {
	value := recover()
	if value == nil {
		return
	}
	err := fmt.Errorf("%s exposed a bug in kafsim: %v\n%s", where, value, debug.Stack())
	r.Log.Error(err.Error())
	if r.OnPanic != nil {
		r.OnPanic(err)
	} else if underTest() {
		crash(err)
	}
}

// CrashInTests is deferred in a function whose caller recovers and reports by itself, as net/http does.
func CrashInTests() {
	if !underTest() {
		return
	}
	if value := recover(); value == http.ErrAbortHandler { // how a handler drops its connection
		panic(value)
	} else if value != nil {
		crash(fmt.Errorf("%v\n%s", value, debug.Stack()))
	}
}

func underTest() bool { return testing.Testing() || os.Getenv(crashVariable) != "" }

// crash panics on a new goroutine, where no caller can recover.
func crash(err error) {
	go panic(err)
	select {}
}
