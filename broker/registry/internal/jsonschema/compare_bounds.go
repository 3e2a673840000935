package jsonschema

import (
	"slices"
	"strconv"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
)

func toFloat(v *jsontree.Value) float64 {
	f, _ := strconv.ParseFloat(v.Text, 64) // out of range gives an infinity
	return f
}

// toInt32 keeps the low 32 bits of a number's whole part, as Java's intValue does.
func toInt32(v *jsontree.Value) int32 {
	d, _ := jsontree.ParseDecimal(v.Text) // it was checked when the schema was parsed
	var n int32
	for _, digit := range d.Digits[:max(0, int64(len(d.Digits))+min(0, d.Exponent))] {
		n = 10*n + digit - '0'
	}
	for range min(d.Exponent, 32) {
		n *= 10
	}
	if d.Negative {
		return -n
	}
	return n
}

// compareMaximum allows an upper bound to go or rise. Name is the keyword in error types.
func (c *comparison) compareMaximum(original, update *shape, keyword, name string) []change {
	was, is := original.keywords.Get(keyword), update.keywords.Get(keyword)
	if was == nil || is == nil {
		return under(keyword, c.changeIf(is != nil, name+"_ADDED"))
	}
	return under(keyword, c.changeIf(toFloat(was) > toFloat(is), name+"_DECREASED"))
}

func (c *comparison) compareMinimum(original, update *shape, keyword, name string) []change {
	was, is := original.keywords.Get(keyword), update.keywords.Get(keyword)
	if was == nil || is == nil {
		return under(keyword, c.changeIf(is != nil, name+"_ADDED"))
	}
	return under(keyword, c.changeIf(toFloat(was) < toFloat(is), name+"_INCREASED"))
}

func (c *comparison) compareStrings(original, update *shape) []change {
	was, is := original.keywords.Get("pattern"), update.keywords.Get("pattern")
	return slices.Concat(
		c.compareMaximum(original, update, "maxLength", "MAX_LENGTH"),
		c.compareMinimum(original, update, "minLength", "MIN_LENGTH"),
		under("pattern", c.changeIf(was == nil && is != nil, "PATTERN_ADDED")),
		under("pattern", c.changeIf(was != nil && is != nil && was.Text != is.Text, "PATTERN_CHANGED")))
}

func (s *shape) isInteger() bool {
	name, _ := s.keywords.GetString("type")
	return name == "integer"
}

func (c *comparison) compareNumbers(original, update *shape) []change {
	return slices.Concat(
		c.compareMaximum(original, update, "maximum", "MAXIMUM"),
		c.compareMinimum(original, update, "minimum", "MINIMUM"),
		c.compareExclusiveMaximum(original, update),
		c.compareMinimum(original, update, "exclusiveMinimum", "EXCLUSIVE_MINIMUM"),
		under("multipleOf", c.compareMultiples(original.keywords.Get("multipleOf"), update.keywords.Get("multipleOf"))),
		c.changeIf(!original.isInteger() && update.isInteger(), "TYPE_NARROWED"))
}

// compareExclusiveMaximum has Confluent's slip: a bound that changed and did not rise is compared with the update's maximum.
func (c *comparison) compareExclusiveMaximum(original, update *shape) []change {
	const keyword = "exclusiveMaximum"
	was, is, maximum := original.keywords.Get(keyword), update.keywords.Get(keyword), update.keywords.Get("maximum")
	switch {
	case was == nil || is == nil || was.Text == is.Text || toFloat(was) < toFloat(is):
		return c.compareMaximum(original, update, keyword, "EXCLUSIVE_MAXIMUM")
	case maximum == nil:
		c.stop(confluentFails + "an exclusiveMaximum changes without rising, and has no maximum beside it")
		return nil
	}
	return under(keyword, c.changeIf(toFloat(was) > toFloat(maximum), "EXCLUSIVE_MAXIMUM_DECREASED"))
}

// compareMultiples drops the fractions, as Confluent does.
func (c *comparison) compareMultiples(original, update *jsontree.Value) []change {
	if original == nil || update == nil || original.Text == update.Text {
		return c.changeIf(original == nil && update != nil, "MULTIPLE_OF_ADDED")
	}
	was, is := toInt32(original), toInt32(update)
	switch {
	case was == 0:
		c.stop(confluentFails + "a multipleOf that is less than 1 changes")
		return nil
	case is%was == 0:
		return c.change("MULTIPLE_OF_EXPANDED")
	}
	return c.changeIf(was%is != 0, "MULTIPLE_OF_CHANGED")
}
