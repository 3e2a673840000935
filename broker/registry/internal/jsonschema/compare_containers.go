package jsonschema

import (
	"slices"
	"strconv"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// isOpen reports whether an object or array takes anything beyond what it lists.
func (s *shape) isOpen() bool {
	return !s.closed && s.additional == nil && len(s.patterns.names) == 0 && (s.unevaluated == nil || s.unevaluated.kind == kindEmpty)
}

// beyondListed returns the schema for what s does not list and no pattern matches, or nil.
func (s *shape) beyondListed() *shape {
	if s.additional != nil || s.closed || s.unevaluated == nil || s.unevaluated.kind == kindEmpty || s.unevaluated.kind == kindFalse {
		return s.additional
	}
	return s.unevaluated
}

// covering returns the schemas that a property which s does not list would have to meet.
func (c *comparison) covering(s *shape, name string) []*shape {
	var matching []*shape
	for _, text := range s.patterns.names {
		p := s.patterns.byName[text]
		found, err := p.pattern.Find(name, &c.budget)
		if err != nil {
			c.stop(schema.TooComplex)
			break
		} else if found {
			matching = append(matching, p.shape)
		}
	}
	if other := s.beyondListed(); matching == nil && other != nil {
		return []*shape{other}
	}
	return matching
}

// compareCovered compares an added or removed member with the schemas that cover it on the other side.
// Of several patterns Confluent takes one by chance, so here all must pass.
func (c *comparison) compareCovered(originals, updates []*shape, what string) []change {
	for _, original := range originals {
		for _, update := range updates {
			if changes := c.compare(original, update); len(changes) > 0 {
				return slices.Concat(changes, c.change(what+"_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL"))
			}
		}
	}
	return nil
}

// namesOfBoth lists the names in either table, in the order of Confluent's messages.
func namesOfBoth[T any](original, update table[T]) []string {
	names := slices.Clone(original.names)
	for _, name := range update.names {
		if _, ok := original.byName[name]; !ok {
			names = append(names, name)
		}
	}
	return inJavaOrder(names, func(name string) string { return name })
}

func (c *comparison) compareObjects(original, update *shape) []change {
	var required, properties []change
	for _, name := range original.properties.names {
		if is := update.properties.byName[name]; is != nil && !is.hasDefault && update.required.byName[name] && !original.required.byName[name] {
			required = append(required, under(name, c.change("REQUIRED_ATTRIBUTE_ADDED"))...)
		}
	}
	for _, name := range namesOfBoth(original.properties, update.properties) {
		properties = append(properties, under(name, c.compareProperty(original, update, name))...)
	}
	return slices.Concat(
		under("required", required),
		under("properties", properties),
		under("dependencies", c.compareDependencies(original, update)),
		under("additionalProperties", c.compareAdditional(original, update, "ADDITIONAL_PROPERTIES")),
		under("unevaluatedProperties", c.compareUnevaluated(original.unevaluated, update.unevaluated, "UNEVALUATED_PROPERTIES")),
		c.compareMaximum(original, update, "maxProperties", "MAX_PROPERTIES"),
		c.compareMinimum(original, update, "minProperties", "MIN_PROPERTIES"))
}

func (c *comparison) compareProperty(original, update *shape, name string) []change {
	was, is, required := original.properties.byName[name], update.properties.byName[name], update.required.byName[name]
	switch {
	case was != nil && is != nil:
		return c.compare(was, is)
	case is == nil:
		return c.compareRemoved(was, update, c.covering(update, name), "PROPERTY")
	case !original.isOpen():
		return slices.Concat(
			c.compareCovered(c.covering(original, name), []*shape{is}, "PROPERTY_ADDED"),
			c.changeIf(required && !is.hasDefault, "REQUIRED_PROPERTY_ADDED_TO_UNOPEN_CONTENT_MODEL"))
	case is.kind == kindEmpty:
		return nil
	case !required:
		return c.change("OPTIONAL_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL")
	case is.hasDefault:
		return c.change("REQUIRED_PROPERTY_WITH_DEFAULT_ADDED_TO_OPEN_CONTENT_MODEL")
	}
	return c.change("REQUIRED_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL")
}

func (c *comparison) compareRemoved(was, update *shape, covering []*shape, what string) []change {
	if covering == nil {
		return c.changeIf(!update.isOpen() && was.kind != kindFalse, what+"_REMOVED_FROM_CLOSED_CONTENT_MODEL")
	}
	return c.compareCovered([]*shape{was}, covering, what+"_REMOVED")
}

func (c *comparison) compareDependencies(original, update *shape) []change {
	var changes []change
	for _, name := range namesOfBoth(original.dependentNames, update.dependentNames) {
		was, is := original.dependentNames.byName[name], update.dependentNames.byName[name]
		c.budget -= len(was) + len(is)
		how := compareSets(was, is)
		if was == nil {
			how = "ADDED"
		}
		changes = append(changes, under(name, c.changeIf(how != "" && how != "NARROWED", "DEPENDENCY_ARRAY_"+how))...)
	}
	for _, name := range namesOfBoth(original.dependentSchemas, update.dependentSchemas) {
		if was := original.dependentSchemas.byName[name]; was == nil {
			changes = append(changes, under(name, c.change("DEPENDENCY_SCHEMA_ADDED"))...)
		} else {
			changes = append(changes, under(name, c.compare(was, update.dependentSchemas.byName[name]))...)
		}
	}
	return changes
}

func (c *comparison) compareAdditional(original, update *shape, name string) []change {
	switch {
	case original.closed != update.closed:
		return c.changeIf(update.closed, name+"_REMOVED")
	case original.additional == nil:
		return c.changeIf(update.additional != nil, name+"_NARROWED")
	}
	return c.compare(original.additional, update.additional)
}

func (c *comparison) compareUnevaluated(was, is *shape, name string) []change {
	switch {
	case is == nil, was != nil && was.kind == kindFalse:
		return nil
	case is.kind == kindFalse:
		return c.change(name + "_REMOVED")
	case was == nil, was.kind == kindEmpty && is.kind != kindEmpty:
		return c.change(name + "_NARROWED")
	case is.kind == kindEmpty:
		return nil
	}
	return c.compare(was, is)
}

func (c *comparison) compareArrays(original, update *shape) []change {
	changes := under("items", c.compare(original.items, update.items))
	for i := range max(len(original.parts), len(update.parts)) {
		changes = append(changes, under("items/"+strconv.Itoa(i), c.compareItem(original, update, i))...)
	}
	return slices.Concat(changes,
		under("additionalItems", c.compareAdditional(original, update, "ADDITIONAL_ITEMS")),
		under("unevaluatedItems", c.compareUnevaluated(original.unevaluated, update.unevaluated, "UNEVALUATED_ITEMS")),
		c.compareMaximum(original, update, "maxItems", "MAX_ITEMS"),
		c.compareMinimum(original, update, "minItems", "MIN_ITEMS"),
		under("uniqueItems", c.changeIf(original.keywords.Get("uniqueItems") == nil && update.keywords.Get("uniqueItems") != nil, "UNIQUE_ITEMS_ADDED")),
		c.compareMaximum(original, update, "maxContains", "MAX_CONTAINS"),
		c.compareMinimum(original, update, "minContains", "MIN_CONTAINS"))
}

func (c *comparison) compareItem(original, update *shape, i int) []change {
	switch {
	case i >= len(update.parts):
		return c.compareRemoved(original.parts[i], update, c.covering(update, ""), "ITEM")
	case i < len(original.parts):
		return c.compare(original.parts[i], update.parts[i])
	case original.isOpen():
		return c.changeIf(update.parts[i].kind != kindEmpty, "ITEM_ADDED_TO_OPEN_CONTENT_MODEL")
	}
	return c.compareCovered(c.covering(original, ""), update.parts[i:i+1], "ITEM_ADDED")
}
