package avro

import (
	"testing"

	"github.com/kafsim/kafsim/broker/registry/internal/pairs"
)

func TestAgainstConfluent(t *testing.T) {
	pairs.Suite{Type: "AVRO", Parse: Parse, Cases: cases(), Generate: generatePair, Formats: []string{"resolved"}, Lookup: true}.Run(t)
}

func record(fields string) string { return `{"type":"record","name":"R","fields":[` + fields + `]}` }

// cases are what the generator does not reach. Each is paired with the next.
func cases() []pairs.Pair {
	const enum = `{"type":"enum","name":"E","symbols":["A"]}`
	texts := []string{
		`"string"`, ` {"type": "string"} `, "/* a */ [\"int\", // b\n\"null\"]", `"int" // b`, `"int" x`, `"int",`, "\ufeff\"int\"", `string`, `'int'`,
		`["int",]`, `[]`, `[[]]`, `{}`, `null`, `1`, `"R"`, `{"type":"R"}`, `{"type":{"type":"int"}}`, `{"type":["int"]}`, `{"type":"int","type":"long"}`,
		`{"type":"int","p":1,"q":2,"p":3}`, `{"type":"int","p":NaN}`, `{"type":"int","p":01}`, `{"type":"int","p":1.}`, `{"type":"int","p":"\x"}`,
		"{\"type\":\"int\",\"p\":\"\t\"}", `{"type":"int","a\"b":1}`, `{"type":"int","a\\tb":1}`, `{"type":"int","name":"n","size":1,"default":1}`,
		`{"type":"int","p":[2e23,1e-5,123456789.125,1e7,0.001,-0,-0.0,1e999]}`,
		`{"type":"array","items":"int","p":[1e999]}`, `{"type":"array","items":"int","p":99999999999999999999}`,
		`{"type":"fixed","name":"F","size":-1}`, `{"type":"fixed","name":"F","size":2147483647}`, `{"type":"fixed","name":"F","size":2147483639}`,
		`{"type":"fixed","name":"F","size":"1"}`, `{"type":"fixed","name":"int","size":1}`, `{"type":"fixed","name":"a.int","size":1}`,
		`{"type":"fixed","name":"é","size":1}`, `{"type":"fixed","name":".F","size":1}`, `{"type":"fixed","name":"a..F","size":1}`,
		`{"type":"fixed","name":"F","namespace":"a.","size":1}`, `{"type":"fixed","name":"a.F","namespace":"-","size":1}`,
		`{"type":"fixed","name":"F","size":1,"aliases":["a-b"]}`, `{"type":"fixed","name":"F","size":1,"aliases":["a-b.c"]}`,
		`{"type":"enum","name":"E","symbols":[]}`, `{"type":"enum","name":"E","symbols":["A"],"default":"B"}`, `{"type":"enum","name":"E","symbols":["A"],"default":1}`,
		`[{"type":"fixed","name":"map","size":1},{"type":"map","values":"int"}]`,
		`{"type":"record","name":"a.record","fields":[{"name":"a","type":["null","record"]}]}`,
		`["E",` + enum + `]`, `[{"type":"array","items":"E"},` + enum + `]`,
		record(`{"name":"a","type":"E"},{"name":"b","type":` + enum + `}`),
		record(`{"name":"a","type":"E","default":"A"},{"name":"b","type":` + enum + `}`),
		record(`{"name":"a","type":"E","default":{}},{"name":"b","type":` + enum + `}`),
		record(`{"name":"a","type":` + enum + `},{"name":"b","type":` + enum + `}`),
		record(`{"name":"a","type":` + enum + `},{"name":"b","type":{"type":"enum","name":"E","symbols":["A"],"doc":"x","default":"A"}}`),
		record(`{"name":"a","type":` + enum + `},{"name":"b","type":{"type":"enum","name":"E","symbols":["B"]}}`),
		record(`{"name":"a","type":` + enum + `,"default":"Z"},{"name":"b","type":{"type":"E","p":1}}`),
		record(`{"name":"a","type":` + record("") + `}`),
		record(`{"name":"a","type":"R"}`), record(`{"name":"a","type":["null","R"],"default":{}}`), record(`{"name":"a","type":["R","null"],"default":null}`),
		record(`{"name":"a","type":{"type":"array","items":"R"},"default":[{"a":[]}]}`), record(`{"name":"a","type":["R","R"]}`),
		record(`{"name":"a","type":"int"},{"name":"a","type":"int"}`), record(`{"name":"a","type":"int","order":"up"}`), record(`{"name":"a","type":"int","order":null}`),
		record(`{"name":"a","type":"int","default":2147483648}`), record(`{"name":"a","type":"int","default":1.0}`), record(`{"name":"a","type":[],"default":1}`),
		record(`{"name":"a","type":"int","aliases":["a"]}`), record(`{"name":"a","type":"int","aliases":["a-b"]}`),
		record(`{"name":"a","type":["int","long"],"default":5000000000}`), record(`{"name":"a","type":["null","double"],"default":"NaN"}`),
		record(`{"name":"a","type":{"type":"record","name":"S","fields":[]},"default":{"extra":1}}`),
		`{"type":"record","name":"a.R","fields":[{"name":"a","type":{"type":"fixed","name":"F","namespace":"","size":1}},{"name":"b","type":"F"}]}`,
	}
	for _, fallback := range []string{`"NaN"`, `"-Infinity"`, `"inf"`, `" 1.5f "`, `"0x1p3"`, `"1_0"`, `".5"`, `"1e"`, `""`, "1e39", "1e999", "99999999999999999999", "1e-46", "1.4e-45"} {
		texts = append(texts, record(`{"name":"a","type":"float","default":`+fallback+`}`))
	}
	var all []pairs.Pair
	for i, text := range texts {
		all = append(all, pairs.Pair{Old: pairs.Schema{Text: texts[(i+1)%len(texts)]}, New: pairs.Schema{Text: text}})
	}
	for _, library := range []string{enum, "[" + enum + "]", `"int"`, `{"type":"record","name":"L","fields":[{"name":"e","type":` + enum + `}]}`} {
		for _, text := range []string{`"E"`, enum, `["null","E"]`, `{"type":"enum","name":"E","symbols":["B"]}`, record(`{"name":"a","type":"E","default":"A"}`)} {
			s := pairs.Schema{Text: text, References: []pairs.Reference{{Name: "any", Schema: pairs.Schema{Text: library}}}}
			all = append(all, pairs.Pair{Old: pairs.Schema{Text: enum}, New: s})
		}
	}
	for _, alike := range [][2]string{
		{`{"type":"int","a":1,"b":{"x":1,"y":2}}`, `{"type":"int","b":{"y":2,"x":1},"a":1}`},
		{`{"type":"int","a":1}`, `{"type":"int","a":1.0}`},
		{`{"type":"error","name":"R","fields":[]}`, record("")},
		{`{"type":"record","name":"R","doc":"","fields":[]}`, record("")},
		{`{"type":"fixed","name":"F","size":1,"aliases":["A","B"]}`, `{"type":"fixed","name":"F","size":1,"aliases":["B","A"]}`},
		{record(`{"name":"a","type":"int","aliases":["x","y"]}`), record(`{"name":"a","type":"int","aliases":["y","x"]}`)},
		{record(`{"name":"a","type":"double","default":1}`), record(`{"name":"a","type":"double","default":1.0}`)},
		{record(`{"name":"a","type":["null","int"],"default":1}`), record(`{"name":"a","type":["null","int"],"default":2}`)},
		{record(`{"name":"a","type":{"type":"map","values":"int"},"default":{"x":1,"y":2}}`), record(`{"name":"a","type":{"type":"map","values":"int"},"default":{"y":2,"x":1}}`)},
	} {
		all = append(all, pairs.Pair{Old: pairs.Schema{Text: alike[0]}, New: pairs.Schema{Text: alike[1]}})
	}
	return all
}
