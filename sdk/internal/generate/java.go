package generate

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

const javaFolder = "java/kafsim-junit/src/main/java/io/github/kafsim/"

func init() {
	languages = append(languages, language{
		name:        "java",
		emit:        javaFiles,
		sources:     []string{javaFolder + "Controls.java", javaFolder + "Kafsim.java"},
		declaration: func(op operation) string { return " " + camelCase(op.name) + "(" },
	})
}

// javaPaged names the generated methods that give one page. Their own names go to those of Kafsim that read on.
var javaPaged = map[string]string{"Consume": "consumePage", "WaitRecords": "waitRecordsPage"}

// javaName avoids a keyword, and a method of Object.
func javaName(name string) string {
	return cmp.Or(map[string]string{"for": "duration", "wait": "maxWait"}[name], camelCase(name))
}

func javaFiles(a api) map[string]string {
	files := map[string]string{}
	add := func(name, body string) { files[javaFolder+name+".java"] = javaFile(body) }
	var methods strings.Builder
	unwrapped := map[string]bool{}
	for _, op := range a.operations {
		if op.name == "Events" { // written by hand, but for the options that choose events
			op.params = slices.DeleteFunc(slices.Clone(op.params), func(f field) bool { return f.name == "follow" })
		} else if !op.plain() {
			continue
		}
		for _, p := range op.params {
			if len(p.typ.enum) > 0 {
				add(javaEnumName(op, p), javaEnum(op, p))
			}
		}
		if slices.ContainsFunc(op.params, javaOptional) {
			add(op.name+"Options", javaOptions(op))
		}
		if op.plain() {
			methods.WriteString(javaMethods(op))
			unwrapped[op.result.name] = op.unwrap != nil
		}
	}
	for _, o := range a.objects {
		if !unwrapped[o.name] {
			add(o.name, javaRecord(o))
		}
	}
	add("Controls", javaDoc("", "A method of {@link Kafsim} for each route of the control API. A refusal is a {@link KafsimException}.")+
		"public abstract class Controls {\n  Controls() {}\n\n  abstract Object call(Request request);\n"+methods.String()+"}\n")
	return files
}

func javaOptional(f field) bool { return !f.required }

// javaFile adds the imports that the code of body needs.
func javaFile(body string) string {
	code := regexp.MustCompile(`(?s)/\*\*.*?\*/`).ReplaceAllString(body, "")
	var imports string
	for _, class := range strings.Fields("time.Duration time.Instant util.List util.Map util.function.Consumer") {
		if regexp.MustCompile(`\b` + class[strings.LastIndex(class, ".")+1:] + `\b`).MatchString(code) {
			imports += "import java." + class + ";\n"
		}
	}
	if imports != "" {
		imports += "\n"
	}
	return "// " + notice + "\npackage io.github.kafsim;\n\n" + imports + body
}

func javaText(text string) string {
	return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "&#64;", "*/", "*&#47;", `\`, "&#92;").Replace(text)
}

// javaDoc writes a comment in which each part that is not empty begins a line.
func javaDoc(indent string, parts ...string) string {
	var lines []string
	for _, part := range parts {
		lines = append(lines, wrap(part, 120)...)
	}
	switch len(lines) {
	case 0:
		return ""
	case 1:
		return indent + "/** " + lines[0] + " */\n"
	}
	return indent + "/**\n" + indent + " * " + strings.Join(lines, "\n"+indent+" * ") + "\n" + indent + " */\n"
}

func javaParamDoc(f field) string {
	doc := javaText(f.doc)
	if f.nullable {
		doc += " It may be null."
	}
	if doc == "" {
		return ""
	}
	return "@param " + javaName(f.name) + " " + doc
}

// javaScalars has a kind's type, its boxed type, and the method of Wire that reads it.
var javaScalars = map[kind][3]string{
	kindAny:      {"Object", "Object", "asAny"},
	kindVoid:     {"void", "Void", "asAny"},
	kindString:   {"String", "String", "asString"},
	kindBool:     {"boolean", "Boolean", "asBoolean"},
	kindInt:      {"int", "Integer", "asInt"},
	kindLong:     {"long", "Long", "asLong"},
	kindFloat:    {"double", "Double", "asDouble"},
	kindBytes:    {"byte[]", "byte[]", "asBytes"},
	kindTime:     {"Instant", "Instant", "asInstant"},
	kindDuration: {"Duration", "Duration", "asDuration"},
}

func javaType(t typ, boxed bool) string {
	switch {
	case t.kind == kindList:
		return "List<" + javaType(*t.elem, true) + ">"
	case t.kind == kindMap:
		return "Map<String, " + javaType(*t.elem, true) + ">"
	case t.kind == kindObject:
		return t.name
	case t.kind == kindRecord:
		return "KafsimRecord"
	case boxed:
		return javaScalars[t.kind][1]
	}
	return javaScalars[t.kind][0]
}

// javaRead returns the expression that converts the parsed JSON in from. Depth keeps the names of nested lambdas apart.
func javaRead(t typ, from string, depth int) string {
	item := fmt.Sprint("item", depth)
	switch t.kind {
	case kindList:
		return fmt.Sprintf("Wire.asList(%s, %s -> %s)", from, item, javaRead(*t.elem, item, depth+1))
	case kindMap:
		return fmt.Sprintf("Wire.asMap(%s, %s -> %s)", from, item, javaRead(*t.elem, item, depth+1))
	case kindObject, kindRecord:
		return javaType(t, true) + ".read(" + from + ")"
	default:
		return "Wire." + javaScalars[t.kind][2] + "(" + from + ")"
	}
}

func javaRecord(o object) string {
	docs := []string{cmp.Or(javaText(o.doc), "Part of an answer of the control API.")}
	var components, values []string
	for _, f := range o.fields {
		from := fmt.Sprintf("fields.get(%q)", f.name)
		value := javaRead(f.typ, from, 1)
		if f.nullable {
			value = from + " == null ? null : " + value
		}
		docs = append(docs, javaParamDoc(f))
		components = append(components, javaType(f.typ, f.nullable)+" "+javaName(f.name))
		values = append(values, value)
	}
	return javaDoc("", docs...) + fmt.Sprintf(`public record %[1]s(
    %[2]s) {

  static %[1]s read(Object json) {
    Map<?, ?> fields = (Map<?, ?>) json;
    return new %[1]s(
        %[3]s);
  }
}
`, o.name, strings.Join(components, ",\n    "), strings.Join(values, ",\n        "))
}

// javaEnumName gives FaultAction for the action of AddFault.
func javaEnumName(op operation, p field) string {
	name := words(op.name)
	return pascalCase(name[len(name)-1]) + pascalCase(p.name)
}

// javaEnum relies on Wire, which writes DROP_RESPONSE as drop-response.
func javaEnum(op operation, p field) string {
	values := strings.ToUpper(strings.ReplaceAll(strings.Join(p.typ.enum, ",\n  "), "-", "_"))
	return javaDoc("", fmt.Sprintf("The %s of {@link Controls#%s}.", p.name, camelCase(op.name))) +
		"public enum " + javaEnumName(op, p) + " {\n  " + values + "\n}\n"
}

func javaParamType(op operation, p field) string {
	if len(p.typ.enum) > 0 {
		return javaEnumName(op, p)
	}
	return javaType(p.typ, false)
}

// javaPut returns the call of a Request that gives it a parameter.
func javaPut(p field) string {
	return fmt.Sprintf(".%s(%q, %s)", p.place, p.name, javaName(p.name))
}

func javaOptions(op operation) string {
	var out strings.Builder
	name := op.name + "Options"
	out.WriteString(javaDoc("", fmt.Sprintf("The options of {@link Kafsim#%s}.", camelCase(op.name))))
	fmt.Fprintf(&out, "public final class %[1]s {\n  final Request request;\n\n  %[1]s(Request request) {\n    this.request = request;\n  }\n", name)
	for _, p := range op.params {
		if p.required {
			continue
		}
		declared := javaParamType(op, p)
		if declared == "List<String>" {
			declared = "String..."
		}
		fmt.Fprintf(&out, "\n%s  public %s %s(%s %[3]s) {\n    request%[5]s;\n    return this;\n  }\n",
			javaDoc("  ", javaText(p.doc)), name, javaName(p.name), declared, javaPut(p))
	}
	return out.String() + "}\n"
}

// javaMethods takes the required parameters in order. If there are others, a second method takes a lambda that sets them.
func javaMethods(op operation) string {
	name := cmp.Or(javaPaged[op.name], camelCase(op.name))
	result, answer := op.result, "call(request)"
	if op.unwrap != nil {
		result, answer = op.unwrap.typ, fmt.Sprintf("((Map<?, ?>) call(request)).get(%q)", op.unwrap.name)
	}
	returns, last := "", answer
	if result.kind != kindVoid {
		returns, last = "return ", javaRead(result, answer, 1)
	}
	docs := []string{javaText(op.summary) + "."}
	request := fmt.Sprintf("new Request(%q, %q)", op.method, op.path)
	var declared, passed []string
	for _, p := range op.params {
		if p.required {
			p.nullable = false
			docs = append(docs, javaParamDoc(p))
			declared = append(declared, javaParamType(op, p)+" "+javaName(p.name))
			passed = append(passed, javaName(p.name))
			request += "\n        " + javaPut(p)
		}
	}
	method := func(statements ...string) string {
		return fmt.Sprintf("\n%s  public %s %s(%s) {\n    %s;\n  }\n",
			javaDoc("  ", docs...), javaType(result, false), name, strings.Join(declared, ", "), strings.Join(statements, ";\n    "))
	}
	if !slices.ContainsFunc(op.params, javaOptional) {
		return method("Request request = "+request, returns+last)
	}
	short := method(returns + name + "(" + strings.Join(append(passed, "options -> {}"), ", ") + ")")
	declared = append(declared, "Consumer<"+op.name+"Options> options")
	return short + method("Request request = "+request, "options.accept(new "+op.name+"Options(request))", returns+last)
}
