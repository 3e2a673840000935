package main

import (
	"fmt"
	"io"
	"os"
	"time"

	"github.com/kafsim/kafsim/broker/explore"
)

// progressLine is one line that is rewritten on a terminal, and a line for each run elsewhere.
type progressLine struct {
	w         io.Writer
	terminal  bool
	estimated bool
	failures  int
}

func newProgressLine(w io.Writer) *progressLine {
	line := &progressLine{w: w}
	if file, ok := w.(*os.File); ok {
		info, err := file.Stat()
		line.terminal = err == nil && info.Mode()&os.ModeCharDevice != 0
	}
	return line
}

func (l *progressLine) clear() {
	if l.terminal {
		_, _ = fmt.Fprint(l.w, "\r\x1b[K")
	}
}

func (l *progressLine) say(format string, args ...any) {
	l.clear()
	_, _ = fmt.Fprintln(l.w, escape(fmt.Sprintf(format, args...)))
}

func (l *progressLine) show(p explore.Progress) {
	if p.Warning != "" {
		l.say("%s", p.Warning)
		return
	}
	if p.Planned > 0 && !l.estimated {
		l.estimated = true
		l.say("A calm run passes in %s, with %s from %s. A run counts as hung after %s.", roughly(p.Calm), plural(p.Requests, "request"), plural(p.Clients, "client id"), p.Timeout)
		if p.Runs > 0 {
			l.say("Going on from %s of an earlier search; --resume=false starts afresh.", plural(p.Runs, "run"))
		}
		l.say("Trying up to %d of %s, in about %s.", p.Planned, plural(p.Plans, "plan"), roughly(p.Estimate))
	}
	if p.Failures > l.failures {
		l.failures = p.Failures
		l.say("Found: %s", p.Found)
	}
	if p.Doing == "" {
		return
	}
	text := p.Doing
	if p.Planned > 0 {
		text = fmt.Sprintf("[%d/%d, %s, %s left] %s", p.Runs, p.Planned, plural(p.Failures, "failure"), roughly(p.Estimate), p.Doing)
	}
	if l.terminal {
		// Wrapping is off meanwhile, so that a long line is cut and can be rewritten.
		_, _ = fmt.Fprintf(l.w, "\r\x1b[K\x1b[?7l%s\x1b[?7h", escape(text))
	} else {
		l.say("%s", text)
	}
}

func roughly(d time.Duration) time.Duration {
	if d < 10*time.Second {
		return d.Round(10 * time.Millisecond)
	}
	return d.Round(time.Second)
}
