package view

import (
	"math"

	"github.com/kafsim/kafsim/broker/internal/core"
)

// groupRows keeps the rows of the list of groups while nothing happens, since each costs a visit to all its partitions.
type groupRows struct {
	// One of these closes when a group may have changed. A reset shows only in the second.
	changed, emitted <-chan struct{}
	byID             map[string]GroupRow
}

func (r *groupRows) current() bool {
	select {
	case <-r.changed:
	case <-r.emitted:
	default:
		return r.changed != nil && len(r.byID) <= maxRows
	}
	return false
}

// rowsOf leaves out the groups that have been deleted.
func (v *Views) rowsOf(ids []string) []GroupRow {
	v.groupsMu.Lock()
	defer v.groupsMu.Unlock()
	if !v.groups.current() {
		v.groups.byID = map[string]GroupRow{}
		_, v.groups.emitted = v.runner.Journal().After(math.MaxUint64)
		v.runner.Step(func(state *core.Core) { v.groups.changed = state.GroupsChanged() })
	}
	rows := []GroupRow{}
	for _, id := range ids {
		row, kept := v.groups.byID[id]
		if !kept {
			g, err := v.cluster.Group(id)
			if err != nil {
				continue
			}
			row = groupRow(g)
			v.groups.byID[id] = row
		}
		rows = append(rows, row)
	}
	return rows
}
