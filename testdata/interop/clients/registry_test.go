package clients

import (
	"bufio"
	"encoding/base64"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/types/descriptorpb"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/goclients"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

var withConfluentGo = flag.Bool("confluent-go", false, "test confluent-kafka-go's serializers too")

// schemaFamily is an order's schema of one type, and the money that it refers to.
type schemaFamily struct {
	kind, moneyName, money string
	// order has a place for further fields. A compatible one is note, and a breaking change replaces old with new.
	order, note, old, new string
}

var schemaFamilies = []schemaFamily{{
	kind: "AVRO", moneyName: "shop.Money",
	money: `{"type":"record","name":"Money","namespace":"shop","fields":[{"name":"units","type":"int"},{"name":"currency","type":"string"}]}`,
	order: `{"type":"record","name":"Order","namespace":"shop","fields":[{"name":"id","type":"string"},{"name":"total","type":"shop.Money"}%s]}`,
	note:  `,{"name":"note","type":"string","default":""}`, old: `"Order"`, new: `"Purchase"`,
}, {
	kind: "PROTOBUF", moneyName: "money.proto",
	money: `syntax = "proto3"; package shop; message Money { int32 units = 1; string currency = 2; }`,
	order: `syntax = "proto3"; package shop; import "money.proto"; message Order { string id = 1; Money total = 2; %s} message Refund { string id = 1; }`,
	note:  `string note = 3; `, old: `message Refund { string id`, new: `message Refund { double id`,
}, {
	kind: "JSON", moneyName: "money.json",
	money: `{"$id":"money.json","type":"object","properties":{"units":{"type":"integer"},"currency":{"type":"string"}}}`,
	order: `{"title":"Order","type":"object","additionalProperties":false,"properties":{"id":{"type":"string"},"total":{"$ref":"money.json"}%s}}`,
	note:  `,"note":{"type":"string"}`, old: `"id":{"type":"string"`, new: `"id":{"type":"string","maxLength":9`,
}}

const (
	registryToken = "s3cret"
	firstOrder    = `{"id":"o-1","total":{"units":12,"currency":"€"}}`
	secondOrder   = `{"id":"o-2","total":{"units":-3,"currency":"$"},"note":"gift"}`
)

// registryTest is one client with one type of schema, on a kafsim process.
type registryTest struct {
	*testing.T
	schemaFamily
	client      *driver.Client
	binary, url string
}

func TestSerializers(t *testing.T) {
	t.Parallel()
	binary := filepath.Join(t.TempDir(), "kafsim")
	build := exec.CommandContext(t.Context(), "go", "build", "-o", binary, "./cmd/kafsim")
	build.Dir = repository
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	for _, client := range driver.Serializers {
		t.Run(strings.ReplaceAll(client.Name, "/", "-"), func(t *testing.T) {
			if client == driver.GoRegistry && !*withConfluentGo {
				t.Skip("it takes a minute to build: give -confluent-go")
			}
			t.Parallel()
			for _, family := range schemaFamilies {
				t.Run(family.kind, func(t *testing.T) {
					r := registryTest{t, family, client, binary, startWithToken(t, binary)}
					r.kafsim(r.money, "schema", "register", r.moneyName, "--type", r.kind)
					r.roundTripsAndEvolves()
					r.namesSchemaInHeader()
					r.namesMessage()
					r.needsToken()
					r.kafsim("", "audit", "--strict", "--fail-on", "unframed-record", "--fail-on", "unknown-schema-id")
				})
			}
		})
	}
}

func startWithToken(t *testing.T, binary string) (url string) {
	cmd := exec.Command(binary, "--port=0", "--http-port=0", "--http-token", registryToken)
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		must(t, cmd.Process.Signal(os.Interrupt))
		must(t, cmd.Wait())
	})
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		if _, address, found := strings.Cut(lines.Text(), "http://"); found {
			return "http://" + address
		}
	}
	t.Fatal("kafsim printed no URL")
	return ""
}

func (r registryTest) roundTripsAndEvolves() {
	first, second := fmt.Sprintf(r.order, ""), fmt.Sprintf(r.order, r.note)
	r.store(r.serialize(r.serde(first, firstOrder)))
	r.store(r.serialize(r.serde(first, firstOrder))) // by a new client, which must find the same version
	r.store(r.serialize(r.serde(second, secondOrder)))
	r.kafsim(secondOrder, "produce", "orders", "--value-schema", "orders-value")

	records := r.consume()
	equal(r.T, "records", len(records), 4)
	for i, record := range records {
		want := []string{firstOrder, secondOrder}[i/2]
		r.checkDecoded(record, 1+i/2, want)
		r.sameJSON(r.deserialize(r.serde(second, ""), record), want)
	}

	_, err := r.client.Serde(r, job.Serialize, "orders", r.serde(strings.Replace(second, r.old, r.new, 1), secondOrder))
	contains(r.T, fmt.Sprint(err), "incompatible with an earlier schema")
}

func (r registryTest) namesSchemaInHeader() {
	if r.client == driver.KafkaJSRegistry { // it has no such setting
		return
	}
	serde := r.serde(fmt.Sprintf(r.order, r.note), secondOrder)
	serde.InHeader = true
	record := r.store(r.serialize(serde))
	if len(record.Headers) != 1 || record.Decoded == nil || record.Decoded.ValueSchema.GUID == "" {
		r.Fatalf("the record names no GUID in a header: %+v", record)
	}
	r.checkDecoded(record, 2, secondOrder)
	r.sameJSON(r.deserialize(serde, record), secondOrder)
}

// namesMessage uses a Protobuf message that is not its file's first.
func (r registryTest) namesMessage() {
	if r.kind != "PROTOBUF" || r.client == driver.KafkaJSRegistry { // it neither writes nor reads a message's index
		return
	}
	const refund = `{"id":"r-1"}`
	serde := r.serde(fmt.Sprintf(r.order, r.note), refund)
	serde.Message = "shop.Refund"
	record := r.store(r.serialize(serde))
	r.checkDecoded(record, 2, refund)
	equal(r.T, "the message", record.Decoded.ValueSchema.Message, serde.Message)

	r.kafsim(refund, "produce", "orders", "--value-schema", "orders-value", "--value-message", serde.Message)
	produced := r.consume("--offset=-1")[0]
	equal(r.T, "the bytes of kafsim produce", produced.Value, record.Value)
	r.sameJSON(r.deserialize(serde, produced), refund)
}

func (r registryTest) needsToken() {
	serde := r.serde(fmt.Sprintf(r.order, ""), firstOrder)
	serde.Password = "wrong"
	_, err := r.client.Serde(r, job.Serialize, "orders", serde)
	contains(r.T, fmt.Sprint(err), "the token is missing or wrong")
}

func (r registryTest) serde(schema, value string) job.Serde {
	serde := job.Serde{
		URL: r.url, Password: registryToken, Type: r.kind, Schema: schema, Value: value, Message: "shop.Order",
		References: []job.Reference{{Name: r.moneyName, Subject: r.moneyName, Version: 1}},
	}
	if r.kind == "PROTOBUF" {
		file, err := goclients.CompileProto(r.Context(), map[string]string{"order.proto": schema, r.moneyName: r.money}, "order.proto")
		must(r.T, err)
		serde.Descriptors, err = proto.Marshal(&descriptorpb.FileDescriptorSet{File: []*descriptorpb.FileDescriptorProto{
			protodesc.ToFileDescriptorProto(file.Imports().Get(0).FileDescriptor), protodesc.ToFileDescriptorProto(file),
		}})
		must(r.T, err)
	}
	return serde
}

func (r registryTest) serialize(serde job.Serde) (record broker.Record) {
	r.Helper()
	values, err := r.client.Serde(r, job.Serialize, "orders", serde)
	must(r.T, err)
	record.Value, err = base64.StdEncoding.DecodeString(values["payload"])
	must(r.T, err)
	if values["header"] != "" {
		header, err := base64.StdEncoding.DecodeString(values["header"])
		must(r.T, err)
		record.Headers = []broker.Header{{Key: "__value_schema_id", Value: header}}
	}
	return record
}

func (r registryTest) deserialize(serde job.Serde, record broker.Record) string {
	r.Helper()
	serde.Payload = record.Value
	if len(record.Headers) > 0 {
		serde.Header = record.Headers[0].Value
	}
	values, err := r.client.Serde(r, job.Deserialize, "orders", serde)
	must(r.T, err)
	return values["value"]
}

func (r registryTest) kafsim(stdin string, args ...string) string {
	r.Helper()
	cmd := exec.CommandContext(r.Context(), r.binary, append(args, "--url", r.url, "--http-token", registryToken)...)
	var stderr strings.Builder
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		r.Fatalf("kafsim %s: %v\n%s%s", args, err, out, &stderr)
	}
	return string(out)
}

// store produces a record's bytes, and returns it as it is then consumed.
func (r registryTest) store(record broker.Record) broker.Record {
	r.Helper()
	line, err := record.MarshalJSON()
	must(r.T, err)
	r.kafsim(string(line), "produce", "orders")
	return r.consume("--offset=-1")[0]
}

func (r registryTest) consume(flags ...string) []broker.Record {
	r.Helper()
	out := r.kafsim("", append([]string{"consume", "orders", "--decode", "--json"}, flags...)...)
	file, err := broker.ReadRecords("consume", strings.NewReader(out), broker.FormatJSON)
	must(r.T, err)
	return file.Records
}

func (r registryTest) checkDecoded(record broker.Record, version int, want string) {
	r.Helper()
	if record.Decoded == nil {
		r.Fatalf("%q is not decoded", record.Value)
	}
	schema := record.Decoded.ValueSchema
	equal(r.T, "the schema", fmt.Sprintln(schema.Subject, schema.Version, schema.Type, schema.Error), fmt.Sprintln("orders-value", version, r.kind, ""))
	r.sameJSON(string(record.Decoded.Value), want)
}

func (r registryTest) sameJSON(got, want string) {
	r.Helper()
	var values [2]any
	must(r.T, json.Unmarshal([]byte(got), &values[0]))
	must(r.T, json.Unmarshal([]byte(want), &values[1]))
	equal(r.T, "the value", values[0], values[1])
}
