package avro

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// typedValue is a value taken as one type, and the key under which a verdict on that is kept.
type typedValue struct {
	node  *node
	value *jsontree.Value
}

// defaultChecker checks defaults as loosely as Avro does: any string suits an enum or a fixed.
type defaultChecker struct {
	verdicts map[typedValue]bool
	// unfinished are the records that enclose the field. Avro refuses a default that holds one of them.
	unfinished map[*node]bool
	recursive  bool
	steps      int
}

func invalidDefault(f *field) error {
	return fmt.Errorf("the default of field %s, %s, is not of the field's type", f.name, f.fallback.Brief())
}

func (c *defaultChecker) check(f *field) error {
	switch {
	case f.fallback == nil || c.suits(f.node, f.fallback) && !c.recursive:
		return nil
	case c.steps > schema.MaxSteps:
		return fmt.Errorf("the default of field %s takes too many steps to check", f.name)
	}
	return invalidDefault(f)
}

func (c *defaultChecker) suits(n *node, v *jsontree.Value) bool {
	c.steps += 1 + len(n.fields)
	if c.steps > schema.MaxSteps {
		return false
	}
	switch n.kind {
	case kindNull:
		return v.Kind == jsontree.Null
	case kindBoolean:
		return v.Kind == jsontree.Bool
	case kindInt, kindLong:
		_, ok := integer(v, n.kind.bits())
		return ok
	case kindFloat, kindDouble:
		return v.Kind == jsontree.Number
	case kindArray:
		return v.Kind == jsontree.Array && !slices.ContainsFunc(v.Items, func(item *jsontree.Value) bool { return !c.suits(n.child, item) })
	case kindMap:
		return v.Kind == jsontree.Object && !slices.ContainsFunc(v.Members, func(m jsontree.Member) bool { return !c.suits(n.child, m.Value) })
	case kindUnion:
		return slices.ContainsFunc(n.branches, func(branch *node) bool { return c.suits(branch, v) })
	case kindRecord:
		return v.Kind == jsontree.Object && c.suitsRecord(n, v)
	case kindForward: // Avro takes it for a record without fields
		return v.Kind == jsontree.Object
	default:
		return v.Kind == jsontree.String
	}
}

func (c *defaultChecker) suitsRecord(n *node, v *jsontree.Value) bool {
	if c.unfinished[n] {
		c.recursive = true
		return false
	}
	verdict, known := c.verdicts[typedValue{n, v}]
	if known {
		return verdict
	}
	verdict = !slices.ContainsFunc(n.fields, func(f *field) bool {
		if given := v.Get(f.name); given != nil {
			return !c.suits(f.node, given)
		}
		return f.fallback == nil // one that is there has been checked
	})
	if c.verdicts == nil {
		c.verdicts = map[typedValue]bool{}
	}
	c.verdicts[typedValue{n, v}] = verdict
	return verdict
}

// bits is the width of a numeric type.
func (k kind) bits() int {
	if k == kindInt || k == kindFloat {
		return 32
	}
	return 64
}

// parseJavaDouble reads what Java's Double.parseDouble does.
func parseJavaDouble(text string) (float64, bool) {
	text = strings.TrimFunc(text, func(r rune) bool { return r <= ' ' })
	switch text {
	case "NaN", "+NaN", "-NaN":
		return math.NaN(), true
	case "Infinity", "+Infinity":
		return math.Inf(1), true
	case "-Infinity":
		return math.Inf(-1), true
	}
	if text == "" || strings.ContainsAny(text, "_nN") {
		return 0, false
	}
	if last := len(text) - 1; strings.ContainsAny(text[last:], "fFdD") {
		text = text[:last]
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil || errors.Is(err, strconv.ErrRange)
}
