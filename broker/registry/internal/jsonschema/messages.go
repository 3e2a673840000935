package jsonschema

import (
	"slices"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// change is an incompatible difference, under Confluent's name for it.
type change struct {
	errorType string
	outward   *schema.Path // from the change to the shapes in hand
}

// under places changes one step further in.
func under(step string, changes []change) []change {
	if len(changes) == 0 {
		return nil
	}
	placed := make([]change, len(changes))
	for i, c := range changes {
		placed[i] = change{c.errorType, c.outward.To(step)}
	}
	return placed
}

func allowedIfLenient(errorType string) bool {
	switch errorType {
	case "ADDITIONAL_PROPERTIES_NARROWED", "ADDITIONAL_PROPERTIES_REMOVED", "UNEVALUATED_PROPERTIES_NARROWED", "UNEVALUATED_PROPERTIES_REMOVED",
		"REQUIRED_PROPERTY_WITH_DEFAULT_ADDED_TO_OPEN_CONTENT_MODEL", "OPTIONAL_PROPERTY_ADDED_TO_OPEN_CONTENT_MODEL",
		"PROPERTY_REMOVED_FROM_CLOSED_CONTENT_MODEL", "PROPERTY_ADDED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL",
		"PROPERTY_REMOVED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL":
		return true
	}
	return false
}

// message has Confluent's words, and its unmatched quotes.
func (c change) message() string {
	steps := c.outward.Steps()
	slices.Reverse(steps)
	return `{errorType:"` + c.errorType + `", description:"` + describe(c.errorType, "path '#/"+strings.Join(steps, "/")+"'") + "'}"
}

func describe(errorType, path string) string {
	endsWith := func(suffixes ...string) bool {
		return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(errorType, suffix) })
	}
	switch {
	case errorType == "SCHEMA_ADDED":
		return ""
	case endsWith("_ADDED", "_REMOVED"):
		return "The keyword at " + path + " in the %s schema is not present in the %s schema"
	case endsWith("_INCREASED", "_EXPANDED"):
		return "The value at " + path + " in the %s schema is more than its value in the %s schema"
	case endsWith("_DECREASED"):
		return "The value at " + path + " in the %s schema is less than its value in the %s schema"
	case endsWith("PATTERN_CHANGED", "MULTIPLE_OF_CHANGED", "DEPENDENCY_ARRAY_CHANGED"):
		return "The value at " + path + " is different between the %s and %s schema"
	case endsWith("_CHANGED"), errorType == "TYPE_NARROWED":
		return "A type at " + path + " is different between the %s schema and the %s schema"
	case endsWith("_NARROWED"):
		return "An array or combined type at " + path + " has fewer elements in the %s schema than the %s schema"
	case endsWith("_EXTENDED"):
		return "An array or combined type at " + path + " has more elements in the %s schema than the %s schema"
	case endsWith("_ADDED_TO_OPEN_CONTENT_MODEL"):
		return "The %s schema has an open content model and has a property or item at " + path + " which is missing in the %s schema"
	case endsWith("_ADDED_TO_UNOPEN_CONTENT_MODEL"):
		return "The %s schema has an unopen content model and has a required property at " + path + " which is missing in the %s schema"
	case endsWith("_REMOVED_FROM_CLOSED_CONTENT_MODEL"):
		return "The %s has a closed content model and is missing a property or item present at " + path + " in the %s schema"
	case endsWith("_REMOVED_NOT_COVERED_BY_PARTIALLY_OPEN_CONTENT_MODEL"):
		return "A property or item is missing in the %s schema but present at " + path + " in the %s schema and is not covered by its partially open content model"
	}
	return "The %s schema has a property or item at " + path + " which is missing in the %s schema and is not covered by its partially open content model"
}
