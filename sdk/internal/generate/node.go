package generate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

func init() {
	languages = append(languages, language{
		name: "node",
		emit: func(a api) map[string]string {
			return map[string]string{"node/src/generated/models.ts": tsModels(a), "node/src/generated/controls.ts": tsControls(a)}
		},
		sources:     []string{"node/src/generated/controls.ts", "node/src/client.ts"},
		declaration: func(op operation) string { return "\n  async " + camelCase(op.name) + "(" },
	})
}

// tsByHand names the JSON operations that carry records. Only the types of their options are generated.
var tsByHand = []string{"Consume", "Produce", "WaitRecords"}

// tsDoc writes a comment. Go's begin with the name of what they describe, which is put in TypeScript's form.
func tsDoc(indent, name, text string) string {
	if text == "" {
		return ""
	}
	if first, rest, _ := strings.Cut(text, " "); strings.EqualFold(first, name) {
		text = "`" + name + "` " + rest
	}
	lines := wrap(strings.NewReplacer("*/", `*\/`, " nil", " absent").Replace(text), 110)
	if len(lines) == 1 {
		return indent + "/** " + lines[0] + " */\n"
	}
	return indent + "/**\n" + indent + " * " + strings.Join(lines, "\n"+indent+" * ") + "\n" + indent + " */\n"
}

func tsModels(a api) string {
	var out strings.Builder
	out.WriteString("// " + notice + `
import type { StoredRecord } from "../records.js";
import type { Duration, Settings } from "../values.js";
`)
	for _, o := range a.objects {
		if tsIsWrapper(a, o) {
			continue
		}
		fmt.Fprintf(&out, "\n%sexport interface %s {\n", tsDoc("", o.name, o.doc), o.name)
		for _, f := range o.fields {
			fmt.Fprintf(&out, "%s  %s: %s;\n", tsDoc("  ", f.name, f.doc), tsMember(f), tsType(f.typ, ""))
		}
		out.WriteString("}\n")
	}
	for _, op := range a.operations {
		if _, options := tsParams(op); options != nil && op.sends != encodingForm {
			fmt.Fprintf(&out, "\nexport interface %sOptions {\n", op.name)
			for _, f := range options {
				annotation, _ := tsParam(op, f)
				if !f.required {
					annotation += " | undefined"
				}
				fmt.Fprintf(&out, "%s  %s: %s;\n", tsDoc("  ", f.name, f.doc), tsMember(f), annotation)
			}
			out.WriteString("}\n")
		}
	}
	return out.String()
}

// tsIsWrapper reports whether users see only the list inside an object.
func tsIsWrapper(a api, o object) bool {
	return slices.ContainsFunc(a.operations, func(op operation) bool { return op.unwrap != nil && op.result.name == o.name })
}

func tsMember(f field) string {
	if f.required {
		return f.name
	}
	return f.name + "?"
}

// tsType is the type of JSON as it comes.
func tsType(t typ, module string) string {
	switch t.kind {
	case kindList:
		item := tsType(*t.elem, module)
		if t.elem.enum != nil {
			item = "(" + item + ")"
		}
		return item + "[]"
	case kindMap:
		return "Record<string, " + tsType(*t.elem, module) + ">"
	case kindObject:
		return module + t.name
	case kindString, kindBytes, kindTime, kindDuration:
		if t.enum != nil {
			return `"` + strings.Join(t.enum, `" | "`) + `"`
		}
		return "string"
	}
	return map[kind]string{
		kindAny: "unknown", kindVoid: "void", kindBool: "boolean", kindInt: "number", kindLong: "number",
		kindFloat: "number", kindRecord: "StoredRecord",
	}[t.kind]
}

// tsParams splits parameters into a method's own and those of its options. An action reads best beside its options.
func tsParams(op operation) (positional, options []field) {
	for _, f := range op.params {
		if f.required && f.name != "action" {
			positional = append(positional, f)
		} else {
			options = append(options, f)
		}
	}
	return positional, options
}

// tsParam returns the type of a parameter, and the function of values.ts that makes JSON of it, if it needs one.
func tsParam(op operation, f field) (annotation, write string) {
	switch t := f.typ; {
	case t.kind == kindDuration:
		return "Duration", "duration"
	case t.kind == kindString && (f.name == "since" || f.name == "until"):
		return "Date | string", ""
	case op.name == "ResetGroup" && f.name == "to":
		return `"earliest" | "latest" | number | Date`, "text"
	case t.kind == kindMap && f.name == "configs":
		return "Settings", "settings"
	case t.kind == kindList:
		return "readonly " + tsType(t, ""), ""
	}
	return tsType(f.typ, ""), ""
}

func tsControls(a api) string {
	var out strings.Builder
	out.WriteString("// " + notice + `
import { Transport } from "../transport.js";
import { type Duration, duration, segment, settings, text } from "../values.js";
import type * as models from "./models.js";

/** A method for each route that takes and gives plain JSON. */
export class Controls extends Transport {`)
	for _, op := range a.operations {
		if op.plain() && !slices.Contains(tsByHand, op.name) {
			out.WriteString("\n" + tsMethod(op))
		}
	}
	return out.String() + "}\n"
}

func tsMethod(op operation) string {
	positional, options := tsParams(op)
	var params, entries []string
	path, where := strconv.Quote(op.path), inBody
	if len(op.in(inQuery)) > 0 {
		where = inQuery
	}
	doc := op.summary + "."
	if options != nil {
		// Unknown options are sent too, so that kafsim refuses them and names the valid ones.
		entries = append(entries, "...options")
	}
	for _, f := range positional {
		annotation, write := tsParam(op, f)
		params = append(params, f.name+": "+annotation)
		switch {
		case f.place == inPath:
			path = "`" + strings.Replace(path[1:len(path)-1], "{"+f.name+"}", "${segment("+f.name+")}", 1) + "`"
		case write != "":
			entries = append(entries, fmt.Sprintf("%s: %s(%[1]s)", f.name, write))
		default:
			entries = append(entries, f.name)
		}
		if f.doc != "" {
			doc += " " + f.doc
		}
	}
	preset := " = {}"
	for _, f := range options {
		if _, write := tsParam(op, f); write != "" {
			entries = append(entries, fmt.Sprintf("%s: %s(options.%[1]s)", f.name, write))
		}
		if f.required {
			preset = ""
		}
	}
	if options != nil {
		params = append(params, "options: models."+op.name+"Options"+preset)
	}
	args := fmt.Sprintf("%q, %s", op.method, path)
	if entries != nil {
		args += fmt.Sprintf(", { %s: { %s } }", where, strings.Join(entries, ", "))
	}
	result, body := tsType(op.result, "models."), ""
	if op.unwrap != nil {
		result = tsType(op.unwrap.typ, "models.")
		body = fmt.Sprintf("return (await this.call<{ %s: %s }>(%s)).%[1]s;", op.unwrap.name, result, args)
	} else if op.result.kind == kindVoid {
		body = "await this.call(" + args + ");"
	}
	body = cmp.Or(body, "return await this.call("+args+");")
	return fmt.Sprintf("%s  async %s(%s): Promise<%s> {\n    %s\n  }\n", tsDoc("  ", "", doc), camelCase(op.name), strings.Join(params, ", "), result, body)
}
