package explore

import (
	"fmt"
	"sync"
)

// maxOutput bounds what is kept of a run's output.
const maxOutput = 4 << 20

// tail keeps the end of what is written to it.
type tail struct {
	mu      sync.Mutex
	kept    []byte
	dropped int
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.kept = append(t.kept, p...)
	if extra := len(t.kept) - maxOutput; extra > maxOutput {
		t.kept, t.dropped = append(t.kept[:0], t.kept[extra:]...), t.dropped+extra
	}
	return len(p), nil
}

func (t *tail) bytes() (out []byte) {
	t.mu.Lock()
	defer t.mu.Unlock()
	extra := max(len(t.kept)-maxOutput, 0)
	if t.dropped+extra > 0 {
		out = fmt.Appendf(nil, "[the first %d bytes are left out]\n", t.dropped+extra)
	}
	return append(out, t.kept[extra:]...)
}
