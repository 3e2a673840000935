package jsonschema

import (
	"slices"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// confluentFails starts the one message for two schemas on which Confluent's comparison throws an exception.
const confluentFails = "Confluent's registry cannot compare these schemas, and answers with status 500: "

// comparison finds the changes that Confluent's SchemaDiff counts as incompatible. In its terms,
// the original is the writer's schema and the update is the reader's.
type comparison struct {
	lenient bool
	// inside holds the originals that are being compared. One that is met again is taken as compatible.
	inside map[*shape]bool
	// results holds those that do not depend on inside, because neither shape leads to a cycle.
	results   map[[2]*shape][]change
	recursive map[*shape]bool
	printed   printedForms
	budget    int
	depth     int
	failure   string // what ended the comparison early
}

func compare(original, update *shape, lenient bool) []string {
	c := &comparison{
		lenient: lenient, budget: schema.MaxSteps,
		inside: map[*shape]bool{}, results: map[[2]*shape][]change{}, recursive: map[*shape]bool{},
	}
	changes := c.compare(original, update)
	if c.failure != "" {
		return []string{c.failure}
	}
	return schema.Messages(changes, change.message)
}

func (c *comparison) stop(failure string) {
	if c.failure == "" {
		c.failure = failure
	}
}

// change returns a change at the shapes in hand, unless the policy allows it.
func (c *comparison) change(errorType string) []change {
	if c.lenient && allowedIfLenient(errorType) {
		return nil
	}
	return []change{{errorType: errorType}}
}

func (c *comparison) changeIf(condition bool, errorType string) []change {
	if !condition {
		return nil
	}
	return c.change(errorType)
}

func (c *comparison) isCompatible(original, update *shape) bool {
	return len(c.compare(original, update)) == 0
}

// compare takes nil for a schema that is absent.
func (c *comparison) compare(original, update *shape) []change {
	c.budget--
	if c.budget < 0 || c.depth > schema.MaxComparisonDepth {
		c.stop(schema.TooComplex)
	}
	if c.failure != "" || update == nil {
		return nil
	} else if original == nil {
		return c.change("SCHEMA_ADDED")
	}
	// Only one $ref is followed. Two that lead to further ones count as equal.
	shared := original.target != nil || update.target != nil
	if original.target != nil {
		original = original.target
	}
	if update.target != nil {
		update = update.target
	}
	pair := [2]*shape{original, update}
	changes, known := c.results[pair]
	if !known {
		c.depth++
		changes = c.compareResolved(original, update)
		c.depth--
		changes = slices.Clip(changes[:min(len(changes), schema.MaxMessages)])
		if shared && !c.leadsToCycle(original) && !c.leadsToCycle(update) {
			c.results[pair] = changes
		}
	}
	c.budget -= len(changes)
	return changes
}

func (c *comparison) leadsToCycle(s *shape) bool {
	recursive, known := c.recursive[s]
	if !known {
		c.recursive[s] = true
		recursive = s.target != nil && c.leadsToCycle(s.target) || slices.ContainsFunc(s.children(), c.leadsToCycle)
		c.recursive[s] = recursive
	}
	return recursive
}

func (c *comparison) compareResolved(original, update *shape) []change {
	c.budget -= (original.size() + update.size()) / 4
	if c.matchesOnePart(original, update) {
		return nil
	}
	if original.kind != update.kind && (!original.kind.isCombined() || !update.kind.isCombined()) {
		if original.kind == kindFalse || update.kind == kindEmpty {
			return nil
		}
		wasBytes, isBytes := c.isConnectBytes(original), c.isConnectBytes(update)
		return c.changeIf(!wasBytes || !isBytes, "TYPE_CHANGED")
	}
	if c.inside[original] {
		return nil
	}
	c.inside[original] = true
	defer delete(c.inside, original)
	switch original.kind {
	case kindString:
		return c.compareStrings(original, update)
	case kindNumber:
		return c.compareNumbers(original, update)
	case kindArray:
		return c.compareArrays(original, update)
	case kindObject:
		return c.compareObjects(original, update)
	case kindEnum:
		return c.compareEnums(original.keywords.Get("enum"), update.keywords.Get("enum"))
	case kindConst:
		was := original.keywords.Get("const")
		if was.Kind == jsontree.Null {
			c.stop(confluentFails + "the writer's schema has a const of null")
		}
		return under("const", c.changeIf(c.text(was) != c.text(update.keywords.Get("const")), "ENUM_ARRAY_CHANGED"))
	case kindNot:
		return under("not", c.changeIf(!c.isCompatible(update.parts[0], original.parts[0]), "NOT_TYPE_EXTENDED"))
	case kindAllOf, kindAnyOf, kindOneOf:
		return c.compareCombinations(original, update)
	default:
		return nil
	}
}

// matchesOnePart is for two shapes of which one is a combination: a type may gain alternatives, or lose further conditions.
func (c *comparison) matchesOnePart(original, update *shape) bool {
	switch {
	case original.kind.isCombined() == update.kind.isCombined():
		return false
	case update.kind.isCombined():
		return (len(update.parts) == 1 || update.kind != kindAllOf) &&
			slices.ContainsFunc(update.parts, func(part *shape) bool { return c.isCompatible(original, part) })
	}
	return (len(original.parts) == 1 || original.kind == kindAllOf) &&
		slices.ContainsFunc(original.parts, func(part *shape) bool { return c.isCompatible(part, update) })
}

// isConnectBytes reports whether Kafka Connect marked the shape as bytes. Two such may differ in type.
func (c *comparison) isConnectBytes(s *shape) bool {
	v := s.note("connect.type")
	if v != nil && v.Kind != jsontree.String {
		c.stop(confluentFails + "a connect.type is not a string")
	}
	return v != nil && v.Text == "bytes"
}

// compareSets returns the suffix of the error type for two sets: none if they are equal.
func compareSets(original, update []string) string {
	lost, gained := !containsAll(update, original), !containsAll(original, update)
	switch {
	case lost && gained:
		return "CHANGED"
	case lost:
		return "NARROWED"
	case gained:
		return "EXTENDED"
	}
	return ""
}

func containsAll(set, items []string) bool {
	has := make(map[string]bool, len(set))
	for _, item := range set {
		has[item] = true
	}
	return !slices.ContainsFunc(items, func(item string) bool { return !has[item] })
}

// text is the same for two values that Confluent takes as equal. To it, 1 is not 1.0.
func (c *comparison) text(v *jsontree.Value) string {
	text := v.Sorted().String()
	c.budget -= len(text) / 16
	return text
}

func (c *comparison) compareEnums(original, update *jsontree.Value) []change {
	var texts [2][]string
	for i, values := range [...]*jsontree.Value{original, update} {
		for _, v := range values.Items {
			texts[i] = append(texts[i], c.text(v))
		}
		c.budget -= len(values.Items) / 2
	}
	how := compareSets(texts[0], texts[1])
	return under("enum", c.changeIf(how == "CHANGED" || how == "NARROWED", "ENUM_ARRAY_"+how))
}
