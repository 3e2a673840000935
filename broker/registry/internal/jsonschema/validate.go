package jsonschema

import (
	"maps"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// stepsPerByte adds to the budget of a validation for each byte of the value.
const stepsPerByte = 50

// validator checks a value against the schema as written, by the specification of its draft.
// Loading has checked the type of every keyword that applies.
type validator struct {
	*loaded
	budget, depth int
}

// evaluated holds the members or items of one value that some keyword has looked at.
// It is nil where no unevaluatedProperties or unevaluatedItems needs it.
type evaluated map[*jsontree.Value]bool

func (e evaluated) add(v *jsontree.Value) {
	if e != nil {
		e[v] = true
	}
}

func (l *loaded) validate(v *jsontree.Value, size int) error {
	c := validator{loaded: l, budget: schema.MaxSteps + stepsPerByte*size}
	err := c.check(l.rule, v, nil)
	if c.budget < 0 {
		return jsontree.Errorf("validation takes too many steps, or the schema refers to itself without end")
	} else if err != nil {
		return err
	}
	return nil
}

// keyword returns the value of a keyword that the draft has, or nil.
func (r rule) keyword(name string) *jsontree.Value {
	if v := r.Get(name); v != nil && r.knows(name) {
		return v
	}
	return nil
}

func (r rule) knows(keyword string) bool {
	if r.draft == draftModern {
		return isModernKeyword(keyword)
	}
	return keyword == "type" || keyword == "$ref" || r.draft.kindOfKeyword(keyword) != kindEmpty
}

func (r rule) to(v *jsontree.Value) rule { return rule{v, r.draft} }

// check adds to seen only if the value is valid. An absent schema takes any value.
func (c *validator) check(r rule, v *jsontree.Value, seen evaluated) *jsontree.FieldError {
	c.budget--
	if c.budget < 0 || c.depth > schema.MaxComparisonDepth {
		c.budget = -1
		return jsontree.Errorf("was not checked")
	}
	switch {
	case r.Value == nil || r.IsTrue():
		return nil
	case r.Kind != jsontree.Object:
		return jsontree.Errorf("is not allowed by the schema")
	}
	c.depth++
	defer func() { c.depth-- }()
	if ref := r.Get("$ref"); ref != nil && r.draft != draftModern {
		return c.check(c.targets[ref], v, seen)
	}
	var own evaluated
	if seen != nil || r.keyword("unevaluatedProperties") != nil || r.keyword("unevaluatedItems") != nil {
		own = evaluated{}
	}
	for _, step := range [...]func(*validator, rule, *jsontree.Value, evaluated) *jsontree.FieldError{
		(*validator).checkValue, (*validator).checkByType, (*validator).checkCombinations, (*validator).checkUnevaluated,
	} {
		if err := step(c, r, v, own); err != nil {
			return err
		}
	}
	if seen != nil {
		c.budget -= len(own)
		maps.Copy(seen, own)
	}
	return nil
}

func hasType(v *jsontree.Value, name string, d draft) bool {
	if name != "integer" || v.Kind != jsontree.Number {
		return name == v.Kind.String()
	}
	return v.IsInteger() || d != draft4 && decimal(v).Reduced().Exponent >= 0
}

func (c *validator) checkValue(r rule, v *jsontree.Value, _ evaluated) *jsontree.FieldError {
	if types := r.Get("type"); types != nil {
		names := []string{types.Text}
		if types.Kind == jsontree.Array {
			names = texts(types)
		}
		if !slices.ContainsFunc(names, func(name string) bool { return hasType(v, name, r.draft) }) {
			return jsontree.Errorf("expected %s, not %s", strings.Join(names, " or "), brief(v))
		}
	}
	equal := func(other *jsontree.Value) bool {
		c.budget--
		return jsontree.Equal(other, v, jsontree.SameNumber)
	}
	if want := r.keyword("const"); want != nil && !equal(want) {
		return jsontree.Errorf("expected %s, not %s", want.Brief(), brief(v))
	}
	if values := r.Get("enum"); values != nil && !slices.ContainsFunc(values.Items, equal) {
		return jsontree.Errorf("%s is not in the enum %s", brief(v), values.Brief())
	}
	return nil
}

func brief(v *jsontree.Value) string {
	if v.Kind == jsontree.Array || v.Kind == jsontree.Object {
		return "an " + v.Kind.String()
	}
	return v.Brief()
}

func texts(array *jsontree.Value) []string {
	var all []string
	for _, item := range itemsOf(array) {
		all = append(all, item.Text)
	}
	return all
}

func itemsOf(v *jsontree.Value) []*jsontree.Value {
	if v == nil {
		return nil
	}
	return v.Items
}

func membersOf(v *jsontree.Value) []jsontree.Member {
	if v == nil {
		return nil
	}
	return v.Members
}

func (c *validator) checkByType(r rule, v *jsontree.Value, seen evaluated) *jsontree.FieldError {
	switch v.Kind {
	case jsontree.Number:
		return checkNumber(r, v)
	case jsontree.String:
		return c.checkString(r, v)
	case jsontree.Array:
		return c.checkArray(r, v, seen)
	case jsontree.Object:
		return c.checkObject(r, v, seen)
	default:
		return nil
	}
}

func (c *validator) checkCombinations(r rule, v *jsontree.Value, seen evaluated) *jsontree.FieldError {
	all := []rule{c.targets[r.keyword("$ref")], c.targets[r.keyword("$dynamicRef")]}
	for _, part := range itemsOf(r.Get("allOf")) {
		all = append(all, r.to(part))
	}
	if condition := r.keyword("if"); condition != nil {
		branch := "else"
		if c.check(r.to(condition), v, seen) == nil {
			branch = "then"
		}
		all = append(all, r.to(r.Get(branch)))
	}
	for _, part := range all {
		if err := c.check(part, v, seen); err != nil {
			return err
		}
	}
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		if parts := r.Get(keyword); parts != nil {
			if err := c.checkAlternatives(r, keyword, parts.Items, v, seen); err != nil {
				return err
			}
		}
	}
	if not := r.Get("not"); not != nil && c.check(r.to(not), v, nil) == nil {
		return jsontree.Errorf("%s matches the schema under \"not\"", brief(v))
	}
	return nil
}

func (c *validator) checkAlternatives(r rule, keyword string, parts []*jsontree.Value, v *jsontree.Value, seen evaluated) *jsontree.FieldError {
	matches := 0
	// A fault from inside the value is likeliest to be about the alternative that was meant.
	best := jsontree.Errorf("%s matches no schema of %s", brief(v), keyword)
	for _, part := range parts {
		if err := c.check(r.to(part), v, seen); err == nil {
			matches++
			if keyword == "anyOf" && seen == nil {
				break
			}
		} else if err.Depth() > best.Depth() {
			best = err
		}
	}
	switch {
	case matches == 0:
		return best
	case matches > 1 && keyword == "oneOf":
		return jsontree.Errorf("%s matches %d schemas of oneOf, not one", brief(v), matches)
	}
	return nil
}

func (c *validator) checkUnevaluated(r rule, v *jsontree.Value, seen evaluated) *jsontree.FieldError {
	if rest := r.keyword("unevaluatedItems"); rest != nil {
		for i, item := range v.Items {
			if !seen[item] {
				if err := c.checkChild(r.to(rest), item, seen); err != nil {
					return err.At(i)
				}
			}
		}
	}
	if rest := r.keyword("unevaluatedProperties"); rest != nil {
		for _, m := range v.Members {
			if !seen[m.Value] {
				if err := c.checkChild(r.to(rest), m.Value, seen); err != nil {
					return err.In(m.Name)
				}
			}
		}
	}
	return nil
}

// checkChild checks a member or an item, which counts as evaluated if there is a schema and it passes.
func (c *validator) checkChild(r rule, child *jsontree.Value, seen evaluated) *jsontree.FieldError {
	err := c.check(r, child, nil)
	if err == nil && r.Value != nil {
		seen.add(child)
	}
	return err
}
