package avro

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// Incompatibilities follows Avro's SchemaCompatibility. The lenient policy changes nothing for Avro.
func (s *parsed) Incompatibilities(writer schema.Schema, _ bool) []string {
	c := comparison{results: map[[2]*node][]problem{}}
	problems := c.compare(s.root, writer.(*parsed).root, nil)
	if c.failure != "" {
		return []string{c.failure}
	}
	return schema.Messages(problems, problem.message)
}

// comparison keeps the result for each pair of types. A pair that is met again repeats the paths of its
// first meeting, and one that is met inside itself counts as compatible.
type comparison struct {
	results      map[[2]*node][]problem
	steps, depth int
	failure      string // what ended the comparison early
}

// stepsPerResult makes the limit on steps also one on the memory of results.
const stepsPerResult = 4

type problem struct {
	errorType string
	at        *schema.Path
	detail    string
}

func (p problem) message() string {
	path := "/" + strings.Join(p.at.Steps(), "/")
	var description string
	switch p.errorType {
	case "FIXED_SIZE_MISMATCH":
		description = "The size of FIXED type field at path '" + path + "' in the %s schema does not match with the %s schema"
	case "TYPE_MISMATCH":
		description = "The type (path '" + path + "') of a field in the %s schema does not match with the %s schema"
	case "NAME_MISMATCH":
		description = "The name of the schema has changed (path '" + path + "')"
	case "MISSING_ENUM_SYMBOLS":
		description = "The %s schema is missing enum symbols '" + p.detail + "' at path '" + path + "' in the %s schema"
	case "MISSING_UNION_BRANCH":
		description = "The %s schema is missing a type inside a union field at path '" + path + "' in the %s schema"
	default:
		description = "The field '" + p.detail + "' at path '" + path + "' in the %s schema has no default value and is missing in the %s schema"
	}
	return "{errorType:'" + p.errorType + "', description:'" + description + "', additionalInfo:'" + p.detail + "'}"
}

func promotes(writer, reader kind) bool {
	switch writer {
	case kindInt:
		return reader == kindLong || reader == kindFloat || reader == kindDouble
	case kindLong:
		return reader == kindFloat || reader == kindDouble
	case kindFloat:
		return reader == kindDouble
	default:
		return writer == kindString && reader == kindBytes || writer == kindBytes && reader == kindString
	}
}

func (c *comparison) compare(reader, writer *node, at *schema.Path) []problem {
	c.steps += 1 + len(reader.aliases)
	if c.steps > schema.MaxSteps || c.depth > schema.MaxComparisonDepth {
		c.failure = schema.TooComplex
	}
	if c.failure != "" || reader.kind == writer.kind && reader.kind.isPrimitive() || promotes(writer.kind, reader.kind) {
		return nil
	}
	pair := [2]*node{reader, writer}
	problems, known := c.results[pair]
	if !known {
		c.results[pair] = nil
		c.steps += stepsPerResult
		c.depth++
		problems = c.compareOnce(reader, writer, at)
		c.depth--
		problems = slices.Clip(problems[:min(len(problems), schema.MaxMessages)])
		c.results[pair] = problems
	}
	c.steps += len(problems)
	return problems
}

func missingBranch(writer *node, at *schema.Path) problem {
	return problem{"MISSING_UNION_BRANCH", at, "reader union lacking writer type: " + writer.kind.upper()}
}

func (c *comparison) compareOnce(reader, writer *node, at *schema.Path) []problem {
	var problems []problem
	switch {
	case writer.kind == kindUnion:
		for i, branch := range writer.branches {
			if at := at.To(strconv.Itoa(i)); reader.kind != kindUnion {
				problems = append(problems, c.compare(reader, branch, at)...)
			} else if len(c.compare(reader, branch, nil)) > 0 {
				problems = append(problems, missingBranch(branch, at))
			}
		}
		return problems
	case reader.kind == kindUnion:
		if slices.ContainsFunc(reader.branches, func(branch *node) bool { return len(c.compare(branch, writer, nil)) == 0 }) {
			return nil
		}
		return []problem{missingBranch(writer, at)}
	case reader.kind != writer.kind:
		return []problem{{"TYPE_MISMATCH", at, "reader type: " + reader.kind.upper() + " not compatible with writer type: " + writer.kind.upper()}}
	case reader.child != nil:
		return c.compare(reader.child, writer.child, at.To(reader.kind.childKey()))
	}
	if reader.name.short != writer.name.short && !slices.Contains(reader.fullAliases(), writer.name.full) {
		problems = append(problems, problem{"NAME_MISMATCH", at.To("name"), "expected: " + writer.name.full})
	}
	if reader.size != writer.size {
		problems = append(problems, problem{"FIXED_SIZE_MISMATCH", at.To("size"), fmt.Sprintf("expected: %d, found: %d", writer.size, reader.size)})
	}
	if missing := c.missingSymbols(reader, writer); len(missing) > 0 {
		problems = append(problems, problem{"MISSING_ENUM_SYMBOLS", at.To("symbols"), "[" + strings.Join(missing, ", ") + "]"})
	}
	at = at.To("fields")
	for i, f := range reader.fields {
		problems = append(problems, c.compareField(f, i, writer, at)...)
	}
	return problems
}

func (c *comparison) missingSymbols(reader, writer *node) []string {
	c.steps += len(writer.symbols)
	var missing []string
	for _, symbol := range writer.symbols {
		if _, ok := reader.position[symbol]; !ok && reader.fallback == nil {
			missing = append(missing, symbol)
		}
	}
	slices.SortFunc(missing, jsontree.CompareUTF16)
	return missing
}

func (c *comparison) compareField(f *field, position int, writer *node, fields *schema.Path) []problem {
	c.steps += 1 + len(f.aliases)
	written := writer.field(f.name)
	for _, alias := range f.aliases {
		other := writer.field(alias)
		if written == nil {
			written = other
		} else if other != nil && c.failure == "" {
			text, _ := printStored(writer, nil, 0)
			c.failure = fmt.Sprintf("Unexpected exception during compatibility check: Reader record field %s type:%s pos:%d "+
				"matches multiple fields in writer record schema %s", f.name, f.node.kind.upper(), position, text)
		}
	}
	at := fields.To(strconv.Itoa(position))
	switch {
	case written != nil:
		return c.compare(f.node, written.node, at.To("type"))
	case f.fallback != nil:
		return nil
	case f.node.fallback != nil: // Avro compares an enum that has a default with the writer's record, which fails
		return c.compare(f.node, writer, at.To("type"))
	}
	return []problem{{"READER_FIELD_MISSING_DEFAULT_VALUE", at, f.name}}
}
