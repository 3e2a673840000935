package main

import (
	"sync"

	"go.uber.org/zap/zapcore"

	"github.com/kafsim/kafsim/config"
)

// maxStartWarnings bounds the warnings in a ready line.
const maxStartWarnings = 20

// startWarnings keeps what is logged before the first ready line, since a library shows the log only of a test that fails.
type startWarnings struct {
	mu       sync.Mutex
	messages []string
	taken    bool
}

// keep is a hook of the logger.
func (w *startWarnings) keep(entry zapcore.Entry) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	if entry.Level >= zapcore.WarnLevel && !w.taken && len(w.messages) < maxStartWarnings {
		w.messages = append(w.messages, escape(entry.Message))
	}
	return nil
}

// take returns the warnings once. The later clusters of a search would only repeat them.
func (w *startWarnings) take(started config.Options) (messages []string) {
	if !w.taken && len(started.Settings) > 0 {
		warnOfSettings(started)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	messages, w.messages, w.taken = w.messages, nil, true
	return messages
}

// warnOfSettings raises what a cluster says of its settings, which it logs as information: a server's
// settings file has many that do nothing here, but a test gives only those that it relies on.
func warnOfSettings(started config.Options) {
	if _, settings, err := started.Resolve(); err == nil {
		for _, notice := range settings.Notices() {
			started.Logger.Warn(notice)
		}
	}
}
