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
		name: "python",
		emit: func(a api) map[string]string {
			return map[string]string{"python/src/kafsim/models.py": pyModels(a), "python/src/kafsim/_controls.py": pyControls(a)}
		},
		sources:     []string{"python/src/kafsim/_controls.py", "python/src/kafsim/_client.py"},
		declaration: func(op operation) string { return "    def " + pyName(op.name) + "(" },
	})
}

// pyWrapped names the generated methods whose own names go to hand-written ones, which call them.
var pyWrapped = map[string]string{"Consume": "consume_page", "WaitRecords": "_wait_records", "Produce": "_produce"}

func pyName(name string) string {
	name = snakeCase(name)
	if slices.Contains(strings.Fields("and as async class for from global import in is lambda not or pass return with"), name) {
		return name + "_"
	}
	return name
}

// pyDoc writes a docstring. Each paragraph's later lines are indented by hang.
func pyDoc(indent, hang string, paragraphs ...string) string {
	var lines []string
	for _, text := range paragraphs {
		text = strings.NewReplacer(`\`, `\\`, `"`, `'`).Replace(text)
		lines = append(lines, strings.Join(wrap(text, 100), "\n"+indent+hang))
	}
	text := strings.ReplaceAll(strings.Join(lines, "\n"+indent), indent+"\n", "\n")
	if strings.Contains(text, "\n") {
		text += "\n" + indent
	}
	return indent + `"""` + text + `"""` + "\n"
}

func pyModels(a api) string {
	var out strings.Builder
	out.WriteString("# " + notice + `
"""What a cluster's controls answer with."""

from __future__ import annotations

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from . import _json
from ._record import Record as Record
`)
	for _, o := range a.objects {
		fmt.Fprintf(&out, "\n\n@dataclass(kw_only=True)\nclass %s:\n", o.name)
		if o.doc != "" {
			out.WriteString(pyDoc("    ", "", o.doc) + "\n")
		}
		var reads strings.Builder
		for _, f := range o.fields {
			annotation, read := pyField(f, "")
			fmt.Fprintf(&out, "    %s: %s\n", pyName(f.name), annotation)
			if f.doc != "" {
				out.WriteString(pyDoc("    ", "", f.doc))
			}
			fmt.Fprintf(&reads, "            %s=%s,\n", pyName(f.name), read)
		}
		fmt.Fprintf(&out, "\n    @classmethod\n    def from_json(cls, data: Any) -> %s:\n        return cls(\n%s        )\n", o.name, &reads)
	}
	return out.String()
}

// pyField returns the annotation of an answer's field, and the expression that reads it from data.
func pyField(f field, module string) (annotation, read string) {
	annotation = pyAnswerType(f.typ, module)
	value, lookup := fmt.Sprintf("data[%q]", f.name), fmt.Sprintf("data.get(%q)", f.name)
	switch kind := f.typ.kind; {
	case kind == kindList:
		return annotation, pyRead(f.typ, module, lookup+" or []")
	case kind == kindMap:
		return annotation, pyRead(f.typ, module, "("+lookup+" or {})")
	case f.required && !f.nullable:
		return annotation, pyRead(f.typ, module, value)
	case kind == kindAny:
		return annotation, lookup
	case kind == kindBool && !f.nullable:
		return annotation, fmt.Sprintf("data.get(%q, False)", f.name)
	case (kind == kindInt || kind == kindLong || kind == kindFloat) && !f.nullable:
		return annotation, fmt.Sprintf("data.get(%q, 0)", f.name)
	}
	read = pyRead(f.typ, module, value)
	if read == value {
		return annotation + " | None", lookup
	}
	return annotation + " | None", fmt.Sprintf("None if %s is None else %s", lookup, read)
}

func pyAnswerType(t typ, module string) string {
	switch t.kind {
	case kindList:
		return "list[" + pyAnswerType(*t.elem, module) + "]"
	case kindMap:
		return "dict[str, " + pyAnswerType(*t.elem, module) + "]"
	case kindObject:
		return module + t.name
	case kindRecord:
		return module + "Record"
	}
	return map[kind]string{
		kindAny: "Any", kindVoid: "None", kindString: "str", kindBool: "bool", kindInt: "int", kindLong: "int",
		kindFloat: "float", kindBytes: "bytes", kindTime: "datetime", kindDuration: "timedelta",
	}[t.kind]
}

// pyRead returns the expression that makes a Python value of the JSON in value.
func pyRead(t typ, module, value string) string {
	switch t.kind {
	case kindObject, kindRecord:
		return pyAnswerType(t, module) + ".from_json(" + value + ")"
	case kindTime:
		return "_json.read_time(" + value + ")"
	case kindDuration:
		return "_json.read_duration(" + value + ")"
	case kindBytes:
		return "_json.read_bytes(" + value + ")"
	case kindList:
		if item := pyRead(*t.elem, module, "item"); item != "item" {
			return fmt.Sprintf("[%s for item in %s]", item, value)
		}
	case kindMap:
		if item := pyRead(*t.elem, module, "item"); item != "item" {
			return fmt.Sprintf("{key: %s for key, item in %s.items()}", item, value)
		}
	}
	return value
}

// pyParam returns the annotation of a parameter, and the expression that makes JSON of it.
func pyParam(op operation, f field) (annotation, write string) {
	name := pyName(f.name)
	switch t := f.typ; {
	case t.enum != nil:
		return pyEnum(op, f), name
	case t.kind == kindDuration:
		return "Duration", "_json.duration(" + name + ")"
	case t.kind == kindString && (f.name == "since" || f.name == "until"):
		return "str | datetime", name
	case op.name == "ResetGroup" && f.name == "to":
		return "str | int | datetime", "_json.text(to)"
	case op.name == "Advertise" && t.kind == kindMap:
		return "Mapping[int, str]", name
	case f.name == "configs" && t.kind == kindMap:
		return "Mapping[str, str | float]", "_json.settings(" + name + ")"
	case t.kind == kindMap:
		return "Mapping[str, " + pyAnswerType(*t.elem, "models.") + "]", name
	case t.kind == kindList && t.elem.kind == kindString:
		return "str | Sequence[str]", "_json.texts(" + name + ")"
	case t.kind == kindList:
		return "Sequence[" + pyAnswerType(*t.elem, "models.") + "]", name
	}
	return pyAnswerType(f.typ, "models."), name
}

// pyEnum names the type of a parameter with few values, such as FaultAction.
func pyEnum(op operation, f field) string {
	return pascalCase(words(op.name)[len(words(op.name))-1]) + pascalCase(f.name)
}

func pyControls(a api) string {
	var enums, methods strings.Builder
	for _, op := range a.operations {
		if !op.plain() {
			continue
		}
		for _, f := range op.params {
			if f.typ.enum != nil {
				fmt.Fprintf(&enums, "%s = Literal[\n    \"%s\",\n]\n", pyEnum(op, f), strings.Join(f.typ.enum, "\",\n    \""))
			}
		}
		methods.WriteString("\n" + pyMethod(op))
	}
	return "# " + notice + `
from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Literal

from . import _json, models
from ._http import Transport, segment
from ._json import Duration

__tracebackhide__ = True  # pytest then shows the caller's line

` + enums.String() + `

class Controls(Transport):
    """A method for each route that takes and gives JSON."""
` + methods.String()
}

func pyMethod(op operation) string {
	var required, optional []string
	doc := []string{op.summary + ".", ""}
	path, entries := strconv.Quote(op.path), map[place]string{}
	for _, f := range op.params {
		name := pyName(f.name)
		annotation, write := pyParam(op, f)
		if f.required {
			required = append(required, name+": "+annotation)
		} else {
			optional = append(optional, name+": "+annotation+" | None = None")
		}
		if f.doc != "" {
			doc = append(doc, ":param "+name+": "+f.doc)
		}
		if f.place == inPath {
			path = "f" + strings.Replace(strings.TrimPrefix(path, "f"), "{"+f.name+"}", "{segment("+name+")}", 1)
		} else {
			entries[f.place] += fmt.Sprintf("                %q: %s,\n", f.name, write)
		}
	}
	if len(doc) == 2 {
		doc = doc[:1]
	}
	params := "self, " + strings.Join(required, ", ")
	if optional != nil {
		params = "\n        " + strings.Join(slices.Concat([]string{"self"}, required, []string{"*"}, optional), ",\n        ") + ",\n    "
	}
	call := fmt.Sprintf("self._call(%q, %s)", op.method, path)
	if len(entries) > 0 {
		call = fmt.Sprintf("self._call(\n            %q,\n            %s,\n", op.method, path)
		for _, where := range []place{inQuery, inBody} {
			if entries[where] != "" {
				call += fmt.Sprintf("            %s={\n%s            },\n", where, entries[where])
			}
		}
		call += "        )"
	}
	result, read := pyAnswerType(op.result, "models."), pyRead(op.result, "models.", "data")
	if op.unwrap != nil {
		result, read = pyField(*op.unwrap, "models.")
	}
	body := "data = " + call + "\n        return " + read
	if op.result.kind == kindVoid {
		body = call
	} else if !strings.Contains(read, "from_json") {
		body = fmt.Sprintf("data = %s\n        result: %s = %s\n        return result", call, result, read)
	}
	name := cmp.Or(pyWrapped[op.name], pyName(op.name))
	return fmt.Sprintf("    def %s(%s) -> %s:\n%s        %s\n", name, strings.TrimSuffix(params, ", "), result, pyDoc("        ", "    ", doc...), body)
}
