package jsonschema

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

func decimal(v *jsontree.Value) jsontree.Decimal {
	d, _ := jsontree.ParseDecimal(v.Text) // it was checked when the JSON was parsed
	return d
}

func checkNumber(r rule, v *jsontree.Value) *jsontree.FieldError {
	n := decimal(v)
	for _, side := range [...]struct {
		inclusive, exclusive, beyond string
		outside                      int
	}{{"minimum", "exclusiveMinimum", "less", -1}, {"maximum", "exclusiveMaximum", "more", 1}} {
		inclusive, exclusive := r.Get(side.inclusive), r.Get(side.exclusive)
		if exclusive.IsTrue() { // as in draft 4
			exclusive = inclusive
		}
		if exclusive.Is(jsontree.Number) && n.Compare(decimal(exclusive)) != -side.outside {
			return jsontree.Errorf("%s is at or beyond the %s of %s", v.Brief(), side.exclusive, exclusive.Brief())
		}
		if inclusive != nil && n.Compare(decimal(inclusive)) == side.outside {
			return jsontree.Errorf("%s is %s than the %s of %s", v.Brief(), side.beyond, side.inclusive, inclusive.Brief())
		}
	}
	if factor := r.Get("multipleOf"); factor != nil && !n.IsMultipleOf(decimal(factor)) {
		return jsontree.Errorf("%s is not a multiple of %s", v.Brief(), factor.Brief())
	}
	return nil
}

// checkCount checks the keywords min<Suffix> and max<Suffix>.
func checkCount(r rule, suffix string, count int, of string) *jsontree.FieldError {
	if least := r.keyword("min" + suffix); least.Is(jsontree.Number) && float64(count) < toFloat(least) {
		return jsontree.Errorf("has %d %s, and min%s is %s", count, of, suffix, least.Brief())
	}
	if most := r.keyword("max" + suffix); most.Is(jsontree.Number) && float64(count) > toFloat(most) {
		return jsontree.Errorf("has %d %s, and max%s is %s", count, of, suffix, most.Brief())
	}
	return nil
}

// matches leaves a search that takes too long to show in the budget.
func (c *validator) matches(pattern, text string) bool {
	found, _ := c.patterns[pattern].Find(text, &c.budget)
	return found
}

func (c *validator) checkString(r rule, v *jsontree.Value) *jsontree.FieldError {
	c.budget -= len(v.Text) / 16
	if err := checkCount(r, "Length", utf8.RuneCountInString(v.Text), "characters"); err != nil {
		return err
	}
	if pattern := r.Get("pattern"); pattern != nil && !c.matches(pattern.Text, v.Text) {
		return jsontree.Errorf("%s does not match the pattern %s", v.Brief(), pattern.Brief())
	}
	format, _ := r.GetString("format")
	if check := formatCheck(format, r.draft); check != nil && !check(v.Text) {
		return jsontree.Errorf("%s is not in the format %s", v.Brief(), format)
	}
	return nil
}

func (c *validator) checkArray(r rule, v *jsontree.Value, seen evaluated) *jsontree.FieldError {
	if err := checkCount(r, "Items", len(v.Items), "items"); err != nil {
		return err
	}
	tuple, rest := itemsOf(r.keyword("prefixItems")), r.Get("items")
	if rest.Is(jsontree.Array) {
		tuple, rest = rest.Items, r.Get("additionalItems")
	}
	for i, item := range v.Items {
		applies := rest
		if i < len(tuple) {
			applies = tuple[i]
		}
		if err := c.checkChild(r.to(applies), item, seen); err != nil {
			return err.At(i)
		}
	}
	if r.Get("uniqueItems").IsTrue() {
		first := map[string]int{}
		for i, item := range v.Items {
			key := valueKey(item)
			c.budget -= len(key) / 4
			if earlier, ok := first[key]; ok {
				return jsontree.Errorf("repeats item %d, and uniqueItems is true", earlier).At(i)
			}
			first[key] = i
		}
	}
	return c.checkContains(r, v, seen)
}

// valueKey is the same for equal values.
func valueKey(v *jsontree.Value) string {
	var parts []string
	for _, m := range v.Members {
		parts = append(parts, fmt.Sprintf("%q%s", m.Name, valueKey(m.Value)))
	}
	slices.Sort(parts)
	for _, item := range v.Items {
		parts = append(parts, valueKey(item))
	}
	if v.Kind == jsontree.Number {
		return decimal(v).Reduced().String()
	}
	return fmt.Sprintf("%s%q(%s)", v.Kind, v.Text, strings.Join(parts, ","))
}

func (c *validator) checkContains(r rule, v *jsontree.Value, seen evaluated) *jsontree.FieldError {
	contains := r.keyword("contains")
	if contains == nil {
		return nil
	}
	count := 0
	for _, item := range v.Items {
		if c.checkChild(r.to(contains), item, seen) == nil {
			count++
		}
	}
	if count == 0 && !r.keyword("minContains").Is(jsontree.Number) {
		return jsontree.Errorf(`has no item that matches the schema under "contains"`)
	}
	return checkCount(r, "Contains", count, "matching items")
}

func (c *validator) checkObject(r rule, v *jsontree.Value, seen evaluated) *jsontree.FieldError {
	if err := checkCount(r, "Properties", len(v.Members), "properties"); err != nil {
		return err
	}
	for _, m := range v.Members {
		if err := c.checkMember(r, m, seen); err != nil {
			return err.In(m.Name)
		}
	}
	if name, missing := c.firstMissing(v, r.Get("required")); missing {
		return jsontree.Errorf("is missing, and is required").In(name)
	}
	for _, keyword := range [...]string{"dependencies", "dependentRequired", "dependentSchemas"} {
		for _, dependency := range membersOf(r.keyword(keyword)) {
			c.budget--
			if v.Get(dependency.Name) == nil {
				continue
			}
			if name, missing := c.firstMissing(v, dependency.Value); missing {
				return jsontree.Errorf("is missing, and is required with %q", dependency.Name).In(name)
			}
			if dependency.Value.Kind != jsontree.Array {
				if err := c.check(r.to(dependency.Value), v, seen); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (c *validator) firstMissing(object, names *jsontree.Value) (string, bool) {
	for _, name := range itemsOf(names) {
		c.budget--
		if object.Get(name.Text) == nil {
			return name.Text, true
		}
	}
	return "", false
}

func (c *validator) checkMember(r rule, m jsontree.Member, seen evaluated) *jsontree.FieldError {
	if names := r.keyword("propertyNames"); names != nil {
		if err := c.check(r.to(names), jsontree.NewString(m.Name), nil); err != nil {
			return jsontree.Errorf("its name breaks propertyNames: %v", err)
		}
	}
	var applying []*jsontree.Value
	if property := r.Get("properties").Get(m.Name); property.Is(jsontree.Object) || property.Is(jsontree.Bool) {
		applying = append(applying, property)
	}
	for _, p := range membersOf(r.Get("patternProperties")) {
		if c.matches(p.Name, m.Name) {
			applying = append(applying, p.Value)
		}
	}
	if applying == nil {
		applying = append(applying, r.Get("additionalProperties"))
	}
	for _, applies := range applying {
		if err := c.checkChild(r.to(applies), m.Value, seen); err != nil {
			return err
		}
	}
	return nil
}
