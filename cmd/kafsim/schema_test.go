package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	moneyAvro  = `{"type":"record","name":"Money","namespace":"shop","fields":[{"name":"units","type":"int"}]}`
	orderAvro  = `{"type":"record","name":"Order","namespace":"shop","fields":[{"name":"id","type":"string"},{"name":"total","type":"Money"}]}`
	eventProto = "syntax = \"proto3\";\nmessage Paid { string id = 1; } /* first */\nmessage Refunded { int32 units = 1; }\n"
	noteJSON   = `{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`
)

// serveOrders starts a cluster with subjects for the keys and the values of orders.
func serveOrders(t *testing.T) {
	serve(t)
	kafsim(t, moneyAvro, "schema", "register", "money").prints(t, "money 1 1 AVRO -")
	kafsim(t, "", "schema", "register", "orders-value", writeFile(t, "order.json", orderAvro), "--reference", "shop.Money=money").
		prints(t, "orders-value 1 2 AVRO shop.Money=money@1")
	kafsim(t, `"string"`, "schema", "register", "orders-key").prints(t, "orders-key 1 3 AVRO")
}

func (r result) gives(t *testing.T, stdout string, notices ...string) {
	t.Helper()
	if r.status != 0 || r.stdout != stdout || strings.Count(r.stderr, "\n") != len(notices) {
		t.Errorf("got %+v, want %q and %d notices", r, stdout, len(notices))
	}
	for _, notice := range notices {
		if !strings.Contains(r.stderr, notice) {
			t.Errorf("standard error is %q, want %q", r.stderr, notice)
		}
	}
}

func TestSchemaCommands(t *testing.T) {
	serveOrders(t)
	kafsim(t, eventProto, "schema", "register", "a/b.proto").prints(t, "a/b.proto 1 4 PROTOBUF")
	kafsim(t, noteJSON, "schema", "register", ":.dev:notes").prints(t, ":.dev:notes 1 1 JSON")
	kafsim(t, "", "schema", "list").prints(t, "SUBJECT VERSION ID TYPE REFERENCES\n", ":.dev:notes 1 1 JSON -\n", "orders-value 1 2 AVRO shop.Money=money@1\n")
	kafsim(t, "", "schema", "list", "money", "--json").prints(t, `"subject": "money"`, `"schemaType": "AVRO"`)
	kafsim(t, "", "schema", "get", "orders-key").gives(t, "\"string\"\n", "orders-key version 1, id 3, AVRO")
	kafsim(t, "", "schema", "get", "--id", "4").prints(t, "message Paid {\n string id = 1;\n}\n")
	// What get prints is the same schema.
	kafsim(t, kafsim(t, "", "schema", "get", "money").stdout, "schema", "register", "money").prints(t, "money 1 1 AVRO")

	breaking := strings.Replace(moneyAvro, `}]`, `},{"name":"currency","type":"string"}]`, 1)
	for _, flags := range [][]string{nil, {"--dry-run"}} {
		kafsim(t, breaking, append([]string{"schema", "register", "money"}, flags...)...).
			refuses(t, "money cannot take stdin as AVRO: it is incompatible with version 1 under BACKWARD: The field 'currency' at path '/fields/1' in the new schema has no default value and is missing in the old schema\n")
		kafsim(t, "message M { optional X x = 1; }", append([]string{"schema", "register", "fresh"}, flags...)...).
			refuses(t, "fresh cannot take stdin as PROTOBUF: Could not resolve type: X\n")
	}
	kafsim(t, eventProto, "schema", "register", "money").refuses(t, "incompatible with an earlier version under BACKWARD: Incompatible because of different schema type\n")
	kafsim(t, `"long"`, "schema", "register", "fresh", "--dry-run").prints(t, "fresh would take stdin")
	kafsim(t, breaking, "schema", "register", "money", "--compatibility", "none").prints(t, "money 2 5 AVRO")

	kafsim(t, "", "schema", "delete", "money").refuses(t, "references exist")
	kafsim(t, "", "schema", "delete", "money", "--version", "2").prints(t, "1 version of money soft-deleted: 2")
	kafsim(t, "", "schema", "delete", "money", "--version", "2").refuses(t, "soft-deleted already; --permanent")
	kafsim(t, "", "schema", "list", "money", "--deleted").prints(t, "money 2 (deleted) 5")
	kafsim(t, "", "schema", "delete", "money", "--version", "2", "--permanent").prints(t, "deleted for good: 2")
	kafsim(t, "", "schema", "delete", "orders-key", "--version", "latest", "--permanent", "--json").prints(t, `"permanent": true`)
	kafsim(t, "", "schema", "get", "--id", "3").refuses(t, "not found")

	for cause, args := range map[string][]string{
		`no subject "mony"; the nearest is money`: {"get", "mony"},
		`no subject "mon"; the nearest is money`:  {"list", "mon"},
		`no subject "fresh"`:                      {"delete", "fresh"},
		`has no such version; it has 1`:           {"get", "money", "--version", "7"},
		"or else --id":                            {"get"},
		"cannot be empty":                         {"delete", "money", "--version="},
		"a reference is NAME=SUBJECT":             {"register", "s", "--reference", "money"},
		"--reference m=money@9: subject":          {"register", "s", "--reference", "m=money@9"},
		"type is AVRO, PROTOBUF or JSON":          {"register", "s", "--type", "xml"},
		"s cannot take stdin as AVRO: ":           {"register", "s"},
		"Invalid compatibility level":             {"register", "s", "--compatibility", "some"},
		"no such file":                            {"register", "s", "missing.avsc"},
	} {
		kafsim(t, `{"type":"recrd"}`, append([]string{"schema"}, args...)...).refuses(t, cause)
	}
}

func TestAReferenceIsInTheContextOfItsSchema(t *testing.T) {
	serveOrders(t)
	kafsim(t, orderAvro, "schema", "register", ":.dev:orders", "--reference", "shop.Money=money").refuses(t, `no subject ":.dev:money"`)
	kafsim(t, `"int"`, "schema", "register", ":.dev:money", "--compatibility", "none").prints(t, ":.dev:money 1")
	kafsim(t, moneyAvro, "schema", "register", ":.dev:money").prints(t, ":.dev:money 2")
	kafsim(t, orderAvro, "schema", "register", ":.dev:orders", "--reference", "shop.Money=money").prints(t, "shop.Money=money@2")
}

func TestSchemaGetSaysWhenItEscapes(t *testing.T) {
	serve(t)
	for _, name := range []string{"plain", "a\u202eb"} {
		kafsim(t, `option java_package = "`+name+`";`, "schema", "register", "s", "--type", "protobuf").prints(t, "PROTOBUF")
	}
	kafsim(t, "", "schema", "get", "s").gives(t, "\noption java_package = \"a\\u202eb\";\n", "s version 2", "--json gives it exactly")
	kafsim(t, "", "schema", "get", "s", "--version", "1").gives(t, "\noption java_package = \"plain\";\n", "s version 1")
}

const twoOrders = `{"key":"o-1","value":{"id":"é","total":{"units":12}}}
{"key":"42","value":{"id":"b","total":{"units":7}}}
{"key":"o-1","value":null}
`

func TestConsumeDecodes(t *testing.T) {
	serveOrders(t)
	kafsim(t, twoOrders, "produce", "orders", "--value-schema", "orders-value", "--key-schema", "orders-key@1").prints(t, "3 records stored")
	const first, second, named = `{"id":"é","total":{"units":12}}` + "\n", `{"id":"b","total":{"units":7}}` + "\n", "orders-value version 1 (id 2, AVRO)"
	kafsim(t, "", "consume", "orders", "--decode").gives(t, first+second+"null\n", named)
	kafsim(t, "", "consume", "orders", "--decode", "--key", "42").gives(t, second, named)
	kafsim(t, "", "consume", "orders", "--decode", "--key", `"o-1"`, "--count", "1").gives(t, first, named)
	kafsim(t, "", "consume", "orders", "--decode", "--grep", `"units":7`).gives(t, second, named)
	kafsim(t, "", "consume", "orders", "--raw", "--limit", "1").gives(t, "\x00\x00\x00\x00\x02\x04é\x18\n", "--decode prints")
	kafsim(t, "", "consume", "orders", "--grep", "units").gives(t, "", "--decode prints")

	// The decoded dump only gains fields, and gives the same bytes back.
	plain, decoded := kafsim(t, "", "consume", "orders", "--json").stdout, kafsim(t, "", "consume", "orders", "--json", "--decode")
	line, _, _ := strings.Cut(plain, "}\n")
	decoded.prints(t, line+`,"decodedKey":"o-1","keySchema":{"subject":"orders-key","version":1,"id":3,"type":"AVRO"},"decodedValue":{"id":"é"`)
	kafsim(t, decoded.stdout, "produce", "copy").gives(t, "3 records stored in copy\n")
	kafsim(t, "", "consume", "copy", "--json").gives(t, plain, "--decode prints")

	// With a schema, it is encoded anew.
	kafsim(t, `{"type":"record","name":"O","fields":[{"name":"id","type":"string"},{"name":"total","type":{"type":"map","values":"long"}}]}`, "schema", "register", "other").prints(t, "other 1 4")
	kafsim(t, decoded.stdout, "produce", "moved", "--value-schema", "other").prints(t, "3 records stored")
	kafsim(t, "", "consume", "moved", "--decode").gives(t, first+second+"null\n", "other version 1 (id 4")
	kafsim(t, plain, "produce", "moved", "--value-schema", "other").refuses(t, "stdin:1: the value is encoded already")
}

func TestConsumeShowsWhatItCannotDecode(t *testing.T) {
	serveOrders(t)
	kafsim(t, `{"value":"plain"}
{"valueBase64":"AAAAAGMCYQ=="}
{"valueBase64":"AAAAAAIQYQ=="}
{"valueBase64":"AAAAAAAAAAc="}
{"value":"\u0002a","headers":[{"key":"__value_schema_id","valueBase64":"AQldcc8SVWudXjMK1XWz310="}]}
{"value":"x","headers":{"__value_schema_id":"bad"}}`, "produce", "orders").prints(t, "6 records")
	kafsim(t, "", "consume", "orders", "--decode").gives(t, `plain
\x00\x00\x00\x00c\x02a
\x00\x00\x00\x00\x02\x10a
\x00\x00\x00\x00\x00\x00\x00\a
"a"
x
`, "offset 1 of partition 0 is shown as bytes: the registry has no schema with id 99", "offset 2 of partition 0 is shown as bytes, since it is not valid as orders-value version 1",
		"decoded as orders-key version 1", "holds no id or GUID")
	dump := kafsim(t, "", "consume", "orders", "--decode", "--json")
	dump.prints(t, `"valueSchema":{"id":99,"error":"the registry has no`, `"guid":"095d71cf-1255-6b9d-5e33-0ad575b3df5d"`)
	kafsim(t, dump.stdout, "produce", "copy").gives(t, "6 records stored in copy\n")
	kafsim(t, "", "audit", "--strict").prints(t, "unframed-record", "unknown-schema-id")

	// Bytes that only look like a frame get no hint.
	kafsim(t, `{"valueBase64":"AAAAAAAAAAc="}`, "produce", "counts").prints(t, "1 record")
	kafsim(t, "", "consume", "counts", "--raw").gives(t, "\x00\x00\x00\x00\x00\x00\x00\a\n")
	// An application's own field of that name is still its own.
	const own = `{"value":1,"valueSchema":{"id":7}}` + "\n"
	kafsim(t, own, "produce", "own").prints(t, "1 record")
	kafsim(t, "", "consume", "own").gives(t, own)
}

func TestProduceEncodesAllOrNothing(t *testing.T) {
	serveOrders(t)
	kafsim(t, eventProto, "schema", "register", "events").prints(t, "PROTOBUF")
	kafsim(t, noteJSON, "schema", "register", "notes").prints(t, "JSON")
	const good = `{"id":"a","total":{"units":1}}` + "\n\n"
	for cause, test := range map[string][]string{
		"stdin:3: the value does not fit orders-value version 1: field total.units": {good + `{"id":"b","total":{"units":"x"}}`, "--value-schema=orders-value"},
		"stdin:3: the value does not fit":                                           {good + "hello", "--value-schema=orders-value"},
		"stdin:1: the value does not fit notes version 1":                           {`{"text":1}`, "--value-schema=notes"},
		"stdin:1: the key does not fit money":                                       {`{"key":"k"}`, "--key-schema=money"},
		"the nearest is orders-value":                                               {good, "--value-schema=order-value"},
		"the latest is 1":                                                           {good, "--value-schema=orders-value@2"},
		"Refunded":                                                                  {`{}`, "--value-schema=events", "--value-message=Refund"},
		"only Protobuf has messages":                                                {good, "--value-schema=orders-value", "--value-message=Order"},
		"--value-schema needs a subject":                                            {good, "--value-schema="},
		"--key-schema needs a subject":                                              {good, "--key-schema="},
		"needs a schema":                                                            {good, "--value-message=Paid"},
	} {
		kafsim(t, test[0], append([]string{"produce", "t"}, test[1:]...)...).refuses(t, cause)
	}
	kafsim(t, "", "consume", "t").refuses(t, "not found")

	kafsim(t, `{"units":3}`, "produce", "t", "--value-schema", "events", "--value-message", "Refunded").prints(t, "1 record")
	kafsim(t, `{"text": "h\u0069"}`+"\nnull", "produce", "t", "--value-schema", "notes@latest").prints(t, "2 records")
	kafsim(t, "", "consume", "t", "--decode").gives(t, "{\"units\":3}\n{\"text\":\"hi\"}\nnull\n", "Refunded of events version 1", "notes version 1 (id 5, JSON)")
	kafsim(t, "", "consume", "t", "--decode", "--grep", `"text":"hi"`).gives(t, "{\"text\":\"hi\"}\n", "notes version 1")
}

// schemaSettings writes a settings file, with the files that it names as Windows saves them.
func schemaSettings(t *testing.T, yaml string) string {
	dir := t.TempDir()
	for name, text := range map[string]string{
		"kafsim.yaml": yaml, "money.avsc": moneyAvro, "order.avsc": orderAvro, "event.proto": eventProto, "note.json": noteJSON, "key.avsc": `"string"`,
		"orders.jsonl": twoOrders, "refunds.jsonl": `{"units":3}`,
	} {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte("\uFEFF"+strings.ReplaceAll(text+"\n", "\n", "\r\n")), 0o600))
	}
	return filepath.Join(dir, "kafsim.yaml")
}

const seededSchemas = `
schemas:
  - {subject: money, file: money.avsc, compatibility: full}
  - {subject: orders-value, file: order.avsc, references: [shop.Money=money]}
  - {subject: orders-key, file: key.avsc}
  - {subject: events, file: event.proto}
  - {subject: notes, file: note.json}
topics:
  - {name: orders, seed: orders.jsonl}
  - {name: refunds, seed: refunds.jsonl, valueSchema: events, valueMessage: Refunded}`

func checkSeededSchemas(t *testing.T, versions int) {
	t.Helper()
	var listed struct{ Schemas []schemaVersion }
	must(t, json.Unmarshal([]byte(kafsim(t, "", "schema", "list", "--json").stdout), &listed))
	if len(listed.Schemas) != versions {
		t.Errorf("the schemas are %+v, want %d", listed.Schemas, versions)
	}
	kafsim(t, "", "consume", "orders", "--decode", "--key", "42").gives(t, `{"id":"b","total":{"units":7}}`+"\n", "orders-value version 1")
	kafsim(t, "", "consume", "refunds", "--decode").gives(t, `{"units":3}`+"\n", "Refunded of events")
	kafsim(t, `{"type":"record","name":"Money","fields":[]}`, "schema", "register", "money").refuses(t, "under FULL")
	kafsim(t, "", "audit", "--fail-on", "unframed-record", "--fail-on", "unknown-schema-id").prints(t, "")
}

func TestSchemasOfASettingsFile(t *testing.T) {
	serve(t, "--config", schemaSettings(t, seededSchemas), "--brokers", "3")
	checkSeededSchemas(t, 5)
	kafsim(t, `"int"`, "schema", "register", "later").prints(t, "later 1 6")
	kafsim(t, "", "schema", "delete", "events", "--permanent").prints(t, "for good")
	kafsim(t, "", "reset").prints(t, "")
	checkSeededSchemas(t, 5)
}

func TestSchemasOfASettingsFileInADeclaredTopic(t *testing.T) {
	serve(t, "--config", schemaSettings(t, seededSchemas+"\n  - {name: _schemas, partitions: 1}"), "--set", "num.partitions=3")
	checkSeededSchemas(t, 5)
}

// The saved state has given id 1 to another schema, so the seeds need other ids than on an empty cluster.
func TestSchemasOfASettingsFileJoinASavedState(t *testing.T) {
	dir, settings := t.TempDir(), schemaSettings(t, seededSchemas)
	t.Run("first start", func(t *testing.T) {
		serve(t, "--data-dir", dir)
		kafsim(t, `"int"`, "schema", "register", "earlier").prints(t, "earlier 1 1")
	})
	for _, name := range []string{"with the settings", "again"} {
		t.Run(name, func(t *testing.T) {
			serve(t, "--data-dir", dir, "--config", settings)
			checkSeededSchemas(t, 6)
			kafsim(t, "", "consume", "_schemas", "--offset", "7").gives(t, "")
		})
	}
}

func TestBadSchemasOfASettingsFile(t *testing.T) {
	for cause, yaml := range map[string]string{
		"kafsim.yaml:1: a schema needs a subject and a file": "schemas: [{subject: s}]",
		"kafsim.yaml:1: open ":                               "schemas: [{subject: s, file: missing.avsc}]",
		"order.avsc as AVRO: ":                               "schemas: [{subject: s, file: order.avsc}]",
		"the reference shop.Money must be listed before it":  "schemas: [{subject: s, file: order.avsc, references: [{name: shop.Money, subject: money}]}]",
		"kafsim.yaml:3: s cannot take":                       "schemas:\n- {subject: s, file: key.avsc}\n- {subject: s, file: money.avsc}",
		"orders.jsonl:1: the value does not fit t-value":     "schemas: [{subject: t-value, file: money.avsc}]\ntopics: [{name: t, seed: orders.jsonl}]",
		`topic "t": subject "s" not found`:                   "topics: [{name: t, seed: orders.jsonl, valueSchema: s}]",
		"must have 1 partition, not 3":                       "schemas: [{subject: s, file: key.avsc}]\ntopics: [{name: _schemas, partitions: 3}]",
		"has no seed for its schemas":                        "topics: [{name: t, valueSchema: s}]",
	} {
		kafsim(t, "", "--port=0", "--http-port=0", "--config", schemaSettings(t, yaml)).refuses(t, cause)
	}
}
