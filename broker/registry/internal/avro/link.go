package avro

import (
	"fmt"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// linker replaces each name that was used before the end of its definition by the type.
type linker struct {
	*parser
	begun  map[*node]bool
	linked map[**node]bool // the places that held such a name
}

func (p *parser) link(root *node) (*node, error) {
	if root.kind == kindForward {
		return nil, undefined(root)
	}
	// Defaults are checked again, now against the real types.
	p.defaults = defaultChecker{unfinished: map[*node]bool{}}
	l := linker{p, map[*node]bool{}, map[**node]bool{}}
	for _, n := range append(p.defined, root) {
		if err := l.visit(&n, 0); err != nil {
			return nil, err
		}
	}
	return root, nil
}

func undefined(n *node) error { return fmt.Errorf("the type %q is not defined", n.name.full) }

// visit walks in Avro's order, which decides the defaults that are refused: a record that is begun
// is entered again, and finished, if it is met other than through such a name.
func (l linker) visit(place **node, depth int) error {
	n := *place
	if n.kind == kindForward {
		n = l.named[n.name.full]
		if n == nil {
			return undefined(*place)
		}
		*place, l.linked[place] = n, true
	}
	if n.kind.isPrimitive() || l.begun[n] && (l.linked[place] || !l.defaults.unfinished[n]) {
		return nil
	}
	if depth > schema.MaxDepth {
		return jsontree.ErrTooDeep
	}
	l.begun[n], l.defaults.unfinished[n] = true, true
	defer delete(l.defaults.unfinished, n)
	if n.child != nil {
		return l.visit(&n.child, depth+1)
	}
	for i := range n.branches {
		if err := l.visit(&n.branches[i], depth+1); err != nil {
			return err
		}
	}
	for _, f := range n.fields {
		if err := l.visit(&f.node, depth+1); err != nil {
			return err
		}
	}
	for _, f := range n.fields {
		if l.strict && l.defaults.unfinished[n] {
			if err := l.defaults.check(f); err != nil {
				return err
			}
		}
	}
	return checkBranches(n)
}
