package core

import (
	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/config"
)

// faultUses remembers, across removals and resets, whether each distinct fault has ever hit.
// So a configured fault that hits in one test of many counts as used.
type faultUses struct {
	bySpec map[string]*faultUse
	all    []*faultUse
	bytes  int
}

type faultUse struct {
	spec config.Fault
	hit  bool
}

// maxFaultUseBytes bounds the remembered faults as JSON. Later ones are not reported.
const maxFaultUseBytes = 1 << 20

func (u *faultUses) note(f *fault.Fault) {
	key := f.Describe()
	use := u.bySpec[key]
	if use == nil {
		if u.bytes+len(key) > maxFaultUseBytes {
			return
		}
		if u.bySpec == nil {
			u.bySpec = map[string]*faultUse{}
		}
		use = &faultUse{spec: f.Fault}
		u.bySpec[key], u.all, u.bytes = use, append(u.all, use), u.bytes+len(key)
	}
	use.hit = use.hit || f.Hits > 0
}

// UnusedFaults returns the faults that have been in force since the start and have never hit, oldest first.
func (c *Core) UnusedFaults() (unused []config.Fault) {
	for _, use := range c.runner.faultUses.all {
		if !use.hit {
			unused = append(unused, use.spec)
		}
	}
	return unused
}
