package avro

import (
	"slices"
	"strconv"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

// choice is a way to take a value as one of a union, or the reason why there is none.
type choice struct {
	branch int
	value  *jsontree.Value // without the wrapper, if it had one
	err    *jsontree.FieldError
}

func (e *encoder) union(n *node, v *jsontree.Value) *jsontree.FieldError {
	c := e.choose(n, v)
	if c.err != nil {
		return c.err
	}
	e.long(int64(c.branch))
	return e.value(n.branches[c.branch], c.value)
}

// candidates lists the ways to take v, best first: as Avro's wrapper {"type": value}, then as each branch in turn,
// then as an integer if it is written as a fraction, and last as a double or a float that would round it.
func (e *encoder) candidates(n *node, v *jsontree.Value) []choice {
	e.cost += len(n.branches)
	var all []choice
	if len(v.Members) == 1 && !e.inDefault {
		m := v.Members[0]
		i := slices.IndexFunc(n.branches, func(branch *node) bool { return branch.label() == m.Name })
		if i < 0 {
			i = slices.IndexFunc(n.branches, func(branch *node) bool { return branch.kind.isNamed() && branch.name.short == m.Name })
		}
		if i >= 0 {
			all = append(all, choice{branch: i, value: m.Value})
		}
	}
	var whole, rounding []choice
	for i, branch := range n.branches {
		switch c := (choice{branch: i, value: v}); {
		case !branch.takes(v):
		case (branch.kind == kindInt || branch.kind == kindLong) && v.Kind == jsontree.Number && !v.IsInteger():
			whole = append(whole, c)
		case !branch.rounds(v):
			all = append(all, c)
		case branch.kind == kindDouble:
			rounding = slices.Insert(rounding, 0, c)
		default:
			rounding = append(rounding, c)
		}
	}
	return slices.Concat(all, whole, rounding)
}

// rounds reports whether n is a float or a double from which the number would read back as another.
func (n *node) rounds(v *jsontree.Value) bool {
	if v.Kind != jsontree.Number || n.kind != kindFloat && n.kind != kindDouble {
		return false
	}
	f, err := strconv.ParseFloat(v.Text, n.kind.bits())
	return err != nil || !jsontree.SameNumber(v.Text, jsontree.JavaFloat(f, n.kind.bits()))
}

// choose returns the first candidate that encodes. A lone one is returned untried.
func (e *encoder) choose(n *node, v *jsontree.Value) choice {
	if c, ok := e.choices[typedValue{n, v}]; ok {
		return c
	}
	candidates := e.candidates(n, v)
	switch len(candidates) {
	case 0:
		return choice{err: mismatch(n, v)}
	case 1:
		return candidates[0]
	}
	var best choice
	for i, c := range candidates {
		length := len(e.out)
		c.err = e.value(n.branches[c.branch], c.value)
		e.out = e.out[:length]
		// The error from furthest inside the value is likeliest to be about the branch that was meant.
		if i == 0 || c.err == nil || c.err.Depth() > best.err.Depth() {
			best = c
		}
		if c.err == nil {
			break
		}
	}
	if e.choices == nil {
		e.choices = map[typedValue]choice{}
	}
	e.choices[typedValue{n, v}] = best
	return best
}
