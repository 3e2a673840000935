package config

import (
	"fmt"
	"hash/maphash"
	"maps"
	"regexp"
	"sync"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

const (
	// A warning or error is logged warningBurst times, and then once a minute. Other
	// messages report changes of state, which come many at a time, and get ten times as much.
	warningBurst = 10
	infoBurst    = 100
	// burstPeriod is the quiet time after which a whole burst is allowed again.
	burstPeriod = 10 * time.Minute
	// maxLogPatterns bounds the patterns that are counted apart. Further ones share a count.
	maxLogPatterns = 1000
)

// variableText matches what differs between repeats of a message: quoted names, and words with a digit.
var variableText = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`"(\\.|[^"\\])*"|[\w.-]*\d[\w.-]*`) })

// LimitRepeats returns a logger that limits the rate of each repeated message, and says how many it left out.
// A cluster applies it to [Options.Logger]. Applying it twice changes nothing.
func LimitRepeats(logger *zap.Logger) *zap.Logger {
	if _, limited := logger.Core().(limitedCore); limited {
		return logger
	}
	limit := &logLimit{seed: maphash.MakeSeed(), patterns: map[uint64]*logPattern{}}
	return logger.WithOptions(zap.WrapCore(func(core zapcore.Core) zapcore.Core { return limitedCore{core, limit} }))
}

type limitedCore struct {
	zapcore.Core
	limit *logLimit
}

func (c limitedCore) With(fields []zapcore.Field) zapcore.Core {
	return limitedCore{c.Core.With(fields), c.limit}
}

func (c limitedCore) Check(entry zapcore.Entry, checked *zapcore.CheckedEntry) *zapcore.CheckedEntry {
	if !c.Enabled(entry.Level) {
		return checked
	}
	note, allowed := c.limit.take(entry)
	if !allowed {
		return checked
	}
	entry.Message += note
	return c.Core.Check(entry, checked)
}

type logLimit struct {
	seed maphash.Seed

	mu       sync.Mutex
	patterns map[uint64]*logPattern
	overflow [2]logPattern // below warnings, and from them up
}

// logPattern is a token bucket for the messages that differ only in variableText.
type logPattern struct {
	fullAt  time.Time // when the bucket is full again
	leftOut int
}

// take reports whether an entry may be logged, and what to add to its message.
func (l *logLimit) take(entry zapcore.Entry) (note string, allowed bool) {
	key := maphash.String(l.seed, entry.Level.String()+variableText().ReplaceAllLiteralString(entry.Message, ""))
	interval, overflow := burstPeriod/infoBurst, &l.overflow[0]
	if entry.Level >= zapcore.WarnLevel {
		interval, overflow = burstPeriod/warningBurst, &l.overflow[1]
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	p := l.pattern(key, entry.Time, overflow)
	used := max(p.fullAt.Sub(entry.Time), 0) + interval
	if used > burstPeriod {
		p.leftOut++
		return "", false
	}
	switch {
	case p.leftOut > 0:
		note = fmt.Sprintf(" (%d more like this were left out)", p.leftOut)
	case used+interval > burstPeriod:
		note = fmt.Sprintf(" (more like this are logged once in %.0f s)", interval.Seconds())
	}
	p.fullAt, p.leftOut = entry.Time.Add(used), 0
	return note, true
}

func (l *logLimit) pattern(key uint64, now time.Time, overflow *logPattern) *logPattern {
	if p := l.patterns[key]; p != nil {
		return p
	}
	if len(l.patterns) == maxLogPatterns {
		maps.DeleteFunc(l.patterns, func(_ uint64, p *logPattern) bool { return now.Sub(p.fullAt) > burstPeriod })
	}
	if len(l.patterns) == maxLogPatterns {
		return overflow
	}
	l.patterns[key] = &logPattern{}
	return l.patterns[key]
}
