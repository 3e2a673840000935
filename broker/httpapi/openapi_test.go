package httpapi_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
)

type schema struct {
	Ref                  string `json:"$ref"`
	Type                 string
	AnyOf                []schema
	Items                *schema
	Properties           map[string]schema
	AdditionalProperties *schema
	Required, Enum       []string
}

type payload struct {
	Content map[string]struct{ Schema schema }
}

type operation struct {
	OperationID, Summary string
	Parameters           []struct{ Name, In string }
	RequestBody          payload
	Responses            map[string]payload
}

type document struct {
	Paths      map[string]map[string]operation
	Components struct{ Schemas map[string]schema }
}

func readDocument(a api) (doc document) {
	must(a.t, json.Unmarshal(a.send("GET /openapi.json").Body.Bytes(), &doc))
	return doc
}

// tour calls every operation, in an order in which each succeeds, and gives some of each answer.
var tour = [][2]string{
	{"GET /healthz", `"ok"`},
	{"GET /openapi.json", `"3.1.0"`},
	{`POST /v1/topics/orders/records {"records":[{"key":"k","valueBase64":"/w==","partition":1,"headers":{"h":"v"}}]}`, `[{"partition":1,"offset":0}]`},
	{"GET /v1/topics/orders/records?partition=1", `"key":"k","valueBase64":"/w==","headers":[{"key":"h","value":"v"}]`},
	{`POST /v1/groups/g/wait {"members":1,"timeout":"1m"}`, `"state":"Stable"`},
	{"GET /v1/groups", `"id":"g"`},
	{"GET /v1/groups/g", `"assignment":{"orders":[0,1]}`},
	{"GET /v1/groups/g/rebalances", `"cause":"member-joined"`},
	{"GET /v1/audit", `"findings":[`},
	{`POST /v1/groups/g/evict {"member":"worker"}`, `"id":"g"`},
	{`POST /v1/topics/orders/wait {"count":1,"key":"k","header":["h=v"],"since":"1h","timeout":"1m"}`, `"key":"k"`},
	{"GET /v1/topics/orders/records?key=k&header=h=other", `"records":[]`},
	{`POST /v1/groups/idle/reset {"to":"latest","topic":"orders:1"}`, `"partition":1,"from":-1,"to":1}`},
	{"DELETE /v1/groups/idle", "{}"},
	{"POST /v1/topics/orders/truncate", `"logStartOffset":1`},
	{`POST /v1/topics/orders/alter {"partitions":3,"configs":{"retention.ms":"-1"}}`, `"partition":2`},
	{`POST /v1/topics {"name":"t","partitions":1,"replicas":2,"configs":{"retention.ms":"5"}}`, `"retention.ms":"5"`},
	{"GET /v1/topics", `"name":"t"`},
	{`POST /v1/topics/t/partitions/0/reassign {"replicas":[3,1,2]}`, `"replicas":[{"broker":3,`},
	{`POST /v1/topics/t/partitions/0/move-leader {"broker":2}`, `"leader":2`},
	{`POST /v1/topics/t/partitions/0/elect-leader {"unclean":false}`, `"leader":3`},
	{"GET /v1/topics/t", `"leader":3`},
	{"DELETE /v1/topics/t", "{}"},
	{"POST /v1/brokers/1/kill", `"state":"killed"`},
	{`POST /v1/brokers/1/start {"emptyLog":true}`, `"state":"running"`},
	{`POST /v1/outages {"action":"freeze","broker":2,"for":"1h"}`, `"state":"frozen"`},
	{"POST /v1/brokers/2/freeze", `"state":"frozen"`},
	{"POST /v1/brokers/2/thaw", `"state":"running"`},
	{"POST /v1/brokers/2/pause-replication", `"replicationPaused":true`},
	{`POST /v1/brokers/2/slow-replication {"lag":"2s"}`, `"replicationLag":"2s"`},
	{"POST /v1/brokers/2/resume-replication", `"replicationLag":"0s"`},
	{"POST /v1/brokers/3/stop", `"state":"stopped"`},
	{`POST /v1/faults {"action":"drop-response","api":"Produce","times":1}`, `"id":1`},
	{"GET /v1/faults", `"action":"drop-response"`},
	{"DELETE /v1/faults/1", "{}"},
	{"DELETE /v1/faults", "{}"},
	{"GET /v1/unused-faults", `"action":"drop-response"`},
	{`POST /v1/clock/advance {"by":"46s"}`, `"clockAhead":"46s"`},
	{"GET /v1/cluster", `"state":"stopped"`},
	{"GET /metrics", `kafsim_broker_up{broker="3"} 0`},
	{`PUT /v1/advertise {"brokers":{"2":"localhost:1"}}`, `"advertised":"localhost:1"`},
	{"GET /v1/snapshot", "kafsim snapshot"},
	{"PUT /v1/snapshot", `"clockAhead":"46s"`}, // its body is the answer before
	{"POST /v1/reset", `"clockAhead":"0s"`},
}

func TestEveryOperationAnswersAsTheDocumentSays(t *testing.T) {
	a := newAPI(t, httpapi.Options{})
	member, err := kgo.NewClient(kgo.SeedBrokers(a.Addrs()...), kgo.ClientID("worker"), kgo.ConsumerGroup("g"), kgo.ConsumeTopics("orders"))
	must(t, err)
	defer member.Close()
	doc, called := readDocument(a), map[string]bool{}
	var previous string
	for _, stop := range tour {
		parts := append(strings.SplitN(stop[0], " ", 3), "")
		op, request := doc.find(t, parts[0], parts[1]), stop[0]
		if _, binary := op.RequestBody.Content["application/octet-stream"]; binary {
			request += " " + previous
		}
		w := a.send(request)
		previous = w.Body.String()
		called[op.OperationID] = true
		if op.OperationID == "EvictMember" {
			member.Close()
		}
		contentType, _, _ := strings.Cut(w.Header().Get("Content-Type"), ";")
		answer, documented := op.Responses[fmt.Sprint(w.Code)].Content[contentType]
		if !documented || !strings.Contains(w.Body.String(), stop[1]) {
			t.Fatalf("%s: got %d %s %s, want %s", stop[0], w.Code, contentType, w.Body, stop[1])
		}
		if contentType == "application/json" {
			doc.hold(t, stop[0], w.Body.String(), answer.Schema)
		}
		if parts[2] != "" {
			doc.hold(t, stop[0], parts[2], op.RequestBody.Content["application/json"].Schema)
		}
	}
	secured := newSecuredAPI(t, httpapi.Options{})
	for _, request := range []string{grant + "&client_id=app&client_secret=a%2Bb", "GET /oauth/jwks", `POST /v1/certificate/replace {"kind":"valid"}`} {
		parts := strings.Fields(request)
		op := doc.find(t, parts[0], parts[1])
		called[op.OperationID] = true
		doc.hold(t, request, secured.send(request, formType).Body.String(), op.Responses["200"].Content["application/json"].Schema)
	}
	for path, methods := range doc.Paths {
		for method, op := range methods {
			if _, answersJSON := op.Responses["200"].Content["application/json"]; answersJSON && !called[op.OperationID] {
				t.Errorf("the tour leaves out %s %s", method, path)
			}
			for _, p := range op.Parameters {
				if p.In == "path" {
					path = strings.Replace(path, "{"+p.Name+"}", p.Name, 1)
				}
			}
			if strings.Contains(path, "{") {
				t.Errorf("%s %s has a parameter that is not described", method, path)
			}
		}
	}
}

func TestEveryMethodOfTheClusterHasARoute(t *testing.T) {
	served := []string{"Addrs", "AuditAcrossResets", "Close", "MemoryFreed"} // these concern the process that holds the cluster
	served = append(served, "ProduceWithNotices")                            // is the route Produce
	for _, methods := range readDocument(newAPI(t, httpapi.Options{})).Paths {
		for _, op := range methods {
			served = append(served, op.OperationID)
		}
	}
	for method := range reflect.TypeFor[*broker.Cluster]().Methods() {
		if !slices.Contains(served, method.Name) {
			t.Errorf("no route is named %s", method.Name)
		}
	}
}

func (d document) find(t *testing.T, method, target string) operation {
	path, _, _ := strings.Cut(target, "?")
	for template, methods := range d.Paths {
		pattern := regexp.MustCompile(`\{\w+\}`).ReplaceAllString(template, "[^/]+")
		if op, ok := methods[strings.ToLower(method)]; ok && regexp.MustCompile("^"+pattern+"$").MatchString(path) {
			return op
		}
	}
	t.Fatalf("%s %s is not in the document", method, path)
	return operation{}
}

func (d document) hold(t *testing.T, request, text string, s schema) {
	var value any
	must(t, json.Unmarshal([]byte(text), &value))
	if err := d.validate(value, s); err != nil {
		t.Errorf("%s: %v", request, err)
	}
}

func (d document) validate(value any, s schema) error {
	if s.Ref != "" {
		named, ok := d.Components.Schemas[strings.TrimPrefix(s.Ref, "#/components/schemas/")]
		if !ok {
			return fmt.Errorf("%s does not exist", s.Ref)
		}
		return d.validate(value, named)
	}
	if s.AnyOf != nil && !slices.ContainsFunc(s.AnyOf, func(one schema) bool { return d.validate(value, one) == nil }) {
		return fmt.Errorf("%v fits no choice", value)
	}
	goType := map[string]string{
		"null": "<nil>", "string": "string", "boolean": "bool", "integer": "float64", "number": "float64",
		"array": "[]interface {}", "object": "map[string]interface {}",
	}
	if s.Type == "" {
		return nil
	} else if fmt.Sprintf("%T", value) != goType[s.Type] {
		return fmt.Errorf("%v is no %s", value, s.Type)
	}
	items, _ := value.([]any)
	for _, item := range items {
		if err := d.validate(item, *s.Items); err != nil {
			return err
		}
	}
	object, _ := value.(map[string]any)
	return d.validateFields(object, s)
}

func (d document) validateFields(object map[string]any, s schema) error {
	for _, name := range s.Required {
		if _, ok := object[name]; !ok {
			return fmt.Errorf("%s is missing", name)
		}
	}
	for name, value := range object {
		property, ok := s.Properties[name]
		if s.AdditionalProperties != nil {
			property, ok = *s.AdditionalProperties, true
		}
		if !ok {
			return fmt.Errorf("%s is not described", name)
		}
		if err := d.validate(value, property); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}
