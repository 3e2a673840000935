package jsonschema

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// compareCombinations requires that the parts can be paired off, each with a compatible one of its own.
func (c *comparison) compareCombinations(original, update *shape) []change {
	wasSingle, isSingle := len(original.parts) == 1, len(update.parts) == 1
	widens := update.kind == kindAnyOf || wasSingle && (isSingle || update.kind == kindOneOf) || isSingle && original.kind == kindAllOf
	if original.kind != update.kind && !widens {
		return c.change("COMBINED_TYPE_CHANGED")
	}
	was, is := c.distinct(original.parts), c.distinct(update.parts)
	compatible := make([][]int, len(was))
	for i := 0; i < len(was) && c.failure == ""; i++ {
		for j, part := range is {
			if c.isCompatible(was[i], part) {
				compatible[i] = append(compatible[i], j)
			}
		}
	}
	return slices.Concat(
		c.changeIf(len(was) < len(is) && update.kind == kindAllOf, "PRODUCT_TYPE_EXTENDED"),
		c.changeIf(len(was) > len(is) && original.kind != kindAllOf, "SUM_TYPE_NARROWED"),
		c.changeIf(c.mostPairs(compatible, len(is)) < min(len(was), len(is)), "COMBINED_TYPE_SUBSCHEMAS_CHANGED"))
}

// mostPairs returns the size of a maximum matching, in which i may go with any of choices[i].
func (c *comparison) mostPairs(choices [][]int, others int) (pairs int) {
	partner := slices.Repeat([]int{-1}, others)
	var tried []bool
	var place func(i int) bool
	place = func(i int) bool {
		c.budget -= 1 + len(choices[i])/16
		if c.budget < 0 {
			c.stop(schema.TooComplex)
			return false
		}
		if free := slices.IndexFunc(choices[i], func(j int) bool { return partner[j] < 0 }); free >= 0 {
			partner[choices[i][free]] = i
			return true
		}
		for _, j := range choices[i] {
			if !tried[j] {
				tried[j] = true
				if place(partner[j]) {
					partner[j] = i
					return true
				}
			}
		}
		return false
	}
	for i := range choices {
		tried = make([]bool, others)
		if place(i) {
			pairs++
		}
	}
	return pairs
}

// distinct leaves out each part that Confluent prints the same as an earlier one.
func (c *comparison) distinct(parts []*shape) []*shape {
	c.budget -= len(parts)
	seen := make(map[int]bool, len(parts))
	return slices.DeleteFunc(slices.Clone(parts), func(part *shape) bool {
		form := c.form(part)
		repeated := seen[form]
		seen[form] = true
		return repeated
	})
}

// printedForms numbers shapes, so that those which print alike have one number.
type printedForms struct {
	byShape map[*shape]int
	byText  map[string]int
}

func (c *comparison) form(s *shape) int {
	if form, known := c.printed.byShape[s]; known || s == nil || c.failure != "" {
		return form
	}
	if c.printed.byShape == nil {
		c.printed = printedForms{map[*shape]int{}, map[string]int{}}
	}
	if clash := s.printingClash(); clash != "" {
		c.stop(confluentFails + "a schema inside allOf, anyOf, oneOf or a list of types has " + clash)
	}
	text := c.print(s)
	c.budget -= len(text) / 16
	if c.budget < 0 {
		c.stop(schema.TooComplex)
	}
	if c.printed.byText[text] == 0 {
		c.printed.byText[text] = len(c.printed.byText) + 1
	}
	c.printed.byShape[s] = c.printed.byText[text]
	return c.printed.byText[text]
}

// printingClash names two keywords of s that Confluent would print under one name, or returns "".
func (s *shape) printingClash() string {
	names, schemas := len(s.dependentNames.names) > 0, len(s.dependentSchemas.names) > 0
	switch {
	case names && schemas:
		return "dependencies on both properties and schemas"
	case (names || schemas) && s.note("dependencies") != nil:
		return "dependencies in both the old and the new form"
	case s.kind == kindArray && (s.closed || s.additional != nil) && s.note("additionalItems") != nil:
		return "both items and additionalItems"
	case s.note("id") != nil && s.note("$id") != nil && s.note("$schema") == nil && !s.inDraft4:
		return "both id and $id"
	}
	return ""
}

func (c *comparison) print(s *shape) string {
	var b strings.Builder
	values := &jsontree.Value{Kind: jsontree.Object, Members: slices.Concat(s.keywords.Members, s.notes)}
	fmt.Fprintf(&b, "%d %t %t %s %q %d %d %d", s.kind, s.closed, s.implied && s.kind == kindAllOf, printedValue(values, false),
		s.required.names, c.form(s.items), c.form(s.additional), c.form(s.unevaluated))
	for _, part := range s.parts {
		fmt.Fprintf(&b, ",%d", c.form(part))
	}
	for _, schemas := range []table[*shape]{s.properties, s.dependentSchemas, s.ignored} {
		b.WriteString(";")
		for _, name := range schemas.names {
			fmt.Fprintf(&b, "%q%d", name, c.form(schemas.byName[name]))
		}
	}
	for _, name := range s.patterns.names {
		fmt.Fprintf(&b, "/%q%d", name, c.form(s.patterns.byName[name].shape))
	}
	for _, name := range s.dependentNames.names {
		fmt.Fprintf(&b, "%q%q", name, slices.Sorted(slices.Values(s.dependentNames.byName[name])))
	}
	return b.String()
}

// printedValue ignores the order of members and of an enum's values, and the zeros that end a fraction.
func printedValue(v *jsontree.Value, isSet bool) string {
	var parts []string
	for _, item := range v.Items {
		parts = append(parts, printedValue(item, false))
	}
	for _, m := range v.Members {
		parts = append(parts, fmt.Sprintf("%q:%s", m.Name, printedValue(m.Value, m.Name == "enum")))
	}
	if isSet || v.Kind == jsontree.Object {
		slices.Sort(parts)
		parts = slices.Compact(parts)
	}
	switch {
	case v.Kind == jsontree.Array:
		return "[" + strings.Join(parts, ",") + "]"
	case v.Kind == jsontree.Object:
		return "{" + strings.Join(parts, ",") + "}"
	case v.Kind == jsontree.Number && strings.Contains(v.Text, ".") && !strings.Contains(v.Text, "E"):
		return strings.TrimSuffix(strings.TrimRight(v.Text, "0"), ".")
	}
	return v.String()
}
