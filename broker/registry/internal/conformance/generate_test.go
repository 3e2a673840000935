package conformance

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// generator writes requests about few subjects and few schemas, so that they meet each other's effects.
type generator struct {
	*rand.Rand
	// era renames the subjects now and then, since their numbers only grow and the random ones would miss.
	era int
}

func generate(seed uint64, requests int) string {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	var script strings.Builder
	for i := range requests {
		g.era = i / 300
		script.WriteString(g.request() + "\n")
	}
	return script.String()
}

func (g *generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }

// maybe returns text one time in n.
func (g *generator) maybe(n int, text string) string {
	if g.IntN(n) == 0 {
		return text
	}
	return ""
}

func (g *generator) context() string { return fmt.Sprintf(".c%d", g.era) }

func (g *generator) name() string { return fmt.Sprint(g.pick("a", "a", "a", "b", "b", "ab"), g.era) }

func (g *generator) subject() string { return g.maybe(3, ":"+g.context()+":") + g.name() }

func (g *generator) scope() string {
	return g.pick("", "/:"+g.context()+":", "/:.__GLOBAL:", "/"+g.subject(), "/"+g.subject(), "/"+g.subject())
}

func (g *generator) version() string {
	return g.pick("1", "1", "1", "2", "2", "3", "4", "6", "latest", "latest", "-1")
}

func (g *generator) id() int { return 1 + g.IntN(8) + g.IntN(1+20*g.era)*g.IntN(2) }

func (g *generator) query(params ...string) string {
	var chosen []string
	for _, p := range params {
		if g.IntN(3) == 0 {
			chosen = append(chosen, p+map[bool]string{false: "=true"}[strings.Contains(p, "=")])
		}
	}
	return "?" + strings.Join(chosen, "&")
}

func (g *generator) metadata() string {
	return g.pick(`{}`, `{"properties":{"k":"1"}}`, `{"properties":{"k":"2","o":"1"}}`, `{"tags":{"p":["B","A"]},"sensitive":["k"]}`,
		`{"properties":{"confluent:version":"2"}}`, `{"properties":{"confluent:reserved":"y, z"}}`)
}

func (g *generator) schema() string {
	reference := func(name string) string {
		return fmt.Sprintf(`{"name":%q,"subject":%q,"version":%s}`, name, g.pick(g.name(), g.name(), g.subject()), g.pick("1", "1", "2", "-1"))
	}
	record := func(name, fields string) string {
		return `"schema":` + "`" + `{"type":"record","name":"` + name + `","fields":[{"name":"x","type":"int"` + g.maybe(4, g.pick(`,"q":1,"p":2`, `,"p":2,"q":1`)) + `}` + fields + "]}`"
	}
	switch g.IntN(20) {
	case 0:
		return `"schemaType":"PROTOBUF","schema":` + "`syntax = \"proto3\"; message M { " + g.pick("int32 a = 1;", "int32 b = 2; int32 a = 1;", "string a = 1;") + " }`"
	case 1:
		return `"schemaType":"JSON","schema":` + "`" + g.pick(`{"type":"string","title":"t"}`, `{"title":"t","type":"string"}`, `{"type":"number"}`) + "`"
	case 2:
		return g.pick(`"schema":""`, `"schema":null`, `"schema":"{"`, record("R", `,{"name":"y","type":"int","default":"bad"}`))
	case 3, 4, 5, 6:
		return record("Outer", `,{"name":"r","type":["null","R"],"default":null}`) + `,"references":[` + reference("R") + g.maybe(5, ","+reference("Other")) + "]"
	}
	return record("R", g.pick("", "", `,{"name":"y","type":"int","default":0}`, `,{"name":"y","type":"long","default":0}`, `,{"name":"z","type":"int","default":1}`, `,{"name":"y","type":"string"}`))
}

func (g *generator) body() string {
	schema, id := g.schema(), g.maybe(8, fmt.Sprint(`,"id":`, g.id()))
	if !strings.Contains(schema, "`") {
		id = "" // Confluent imports a version with no text, which is a listed difference
	}
	return " {" + schema + g.maybe(7, `,"metadata":`+g.metadata()) + g.maybe(10, `,"version":`+g.pick("-1", "-1", "0", "1", "2", "3", "5")) + id + "}"
}

func (g *generator) setting() string {
	return g.pick(`"compatibility":"NONE"`, `"compatibility":"NONE"`,
		`"compatibility":`+g.pick(`"forward"`, `"FULL"`, `"BACKWARD_TRANSITIVE"`, `"FORWARD_TRANSITIVE"`, `"FULL_TRANSITIVE"`, "null"),
		`"normalize":`+g.pick("true", "false"), `"validateFields":`+g.pick("true", "null"), `"validateNewSchemas":`+g.pick("false", "true"),
		`"alias":`+g.pick(`"`+g.subject()+`"`, `""`, "null"), `"compatibilityGroup":`+g.pick(`"k"`, "null"),
		`"`+g.pick("default", "override")+`Metadata":`+g.pick(g.metadata(), "null"))
}

func (g *generator) request() string {
	method, path, _ := strings.Cut(g.unprefixed(), " ")
	return method + " " + g.maybe(15, "/contexts/"+g.context()) + path
}

func (g *generator) unprefixed() string {
	subject := "/subjects/" + g.subject()
	prefix := "subjectPrefix=" + g.pick("", g.name(), ":"+g.context()+":", ":"+g.context(), ":*:"+g.name(), ":*:ab")
	switch n := g.IntN(100); {
	case n < 28:
		return "POST " + subject + "/versions" + g.maybe(5, "?normalize=true") + g.body()
	case n < 36:
		return "POST " + subject + g.query("normalize", "deleted") + g.body()
	case n < 41:
		return "POST /compatibility" + subject + "/versions" + g.maybe(2, "/"+g.version()) + g.query("verbose", "normalize") + g.body()
	case n < 51:
		return "DELETE " + subject + "/versions/" + g.version() + g.maybe(2, "?permanent=true")
	case n < 58:
		return "DELETE " + subject + g.maybe(2, "?permanent=true")
	case n < 62:
		return "PUT /config" + g.scope() + " {" + g.setting() + g.maybe(3, ","+g.setting()) + "}"
	case n < 65:
		return "PUT /mode" + g.scope() + g.maybe(2, "?force=true") + ` {"mode":"` + g.pick("IMPORT", "IMPORT", "READONLY", "READWRITE", "READWRITE", "READWRITE") + `"}`
	case n < 73:
		return "DELETE " + g.pick("/config", "/mode", "/mode") + g.scope() + g.maybe(4, "?recursive=true")
	case n < 76:
		return "GET " + g.pick("/config", "/mode") + g.scope() + g.query("defaultToGlobal")
	case n < 83:
		return "GET " + subject + "/versions/" + g.version() + g.pick("", "", "/schema", "/referencedby") + g.query("deleted", "format=resolved", "referenceFormat=qualified")
	case n < 86:
		return "GET " + subject + g.pick("/versions"+g.query("deleted", "deletedOnly", "deletedAsNegative", "offset=1"), "/metadata"+g.query("deleted", "key=k&value=1"))
	case n < 95:
		return fmt.Sprint("GET /schemas/ids/", g.id(), g.pick("", "", "/schema", "/subjects", "/versions"), g.query("deleted", "fetchMaxId", "subject="+g.pick(g.subject(), ":"+g.context()+":")))
	case n < 97:
		return "GET /subjects" + g.query("deleted", "deletedOnly", prefix)
	case n < 99:
		return "GET /schemas" + g.query("deleted", "latestOnly", "aliases", prefix, prefix) + "&limit=3"
	}
	return g.pick("GET /contexts", "DELETE /contexts/"+g.context())
}
