package httpapi

import (
	"encoding"
	"encoding/json"
	"net/http"
	"path"
	"reflect"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// The parts of OpenAPI 3.1 that the API needs.
type (
	document struct {
		OpenAPI    string                           `json:"openapi"`
		Info       map[string]string                `json:"info"`
		Paths      map[string]map[string]*operation `json:"paths"`
		Components components                       `json:"components"`
		Security   []map[string][]string            `json:"security"`
	}
	components struct {
		Schemas         schemas                      `json:"schemas"`
		SecuritySchemes map[string]map[string]string `json:"securitySchemes"`
	}
	operation struct {
		ID          string             `json:"operationId"`
		Summary     string             `json:"summary"`
		Parameters  []parameter        `json:"parameters,omitempty"`
		RequestBody *payload           `json:"requestBody,omitempty"`
		Responses   map[string]payload `json:"responses"`
	}
	parameter struct {
		Name     string  `json:"name"`
		In       string  `json:"in"`
		Required bool    `json:"required"`
		Schema   *schema `json:"schema"`
	}
	payload struct {
		Description string           `json:"description,omitempty"`
		Required    bool             `json:"required,omitempty"`
		Content     map[string]media `json:"content"`
	}
	media struct {
		Schema *schema `json:"schema"`
	}
	schema struct {
		Ref        string             `json:"$ref,omitempty"`
		Type       string             `json:"type,omitempty"`
		Format     string             `json:"format,omitempty"`
		AnyOf      []*schema          `json:"anyOf,omitempty"`
		Items      *schema            `json:"items,omitempty"`
		Properties map[string]*schema `json:"properties,omitempty"`
		Values     *schema            `json:"additionalProperties,omitempty"`
		Required   []string           `json:"required,omitempty"`
		Enum       []string           `json:"enum,omitempty"`
		// Order is a property's place in its object, from 1.
		Order int `json:"x-order,omitempty"`
		// GoName is the Go type or field behind it, such as config.Fault.Action, whose comment describes it.
		GoName string `json:"x-go-name,omitempty"`
	}
	// schemas holds the exported Go types, by name.
	schemas map[string]*schema
)

const schemaPrefix = "#/components/schemas/"

// choices returns the values that a field of a request takes, if they are few.
func choices(goName string) []string {
	switch goName {
	case "broker.Outage.Action":
		return []string{"kill", "stop", "freeze"}
	case "httpapi.CertificateReplacement.Kind":
		return []string{"valid", "expired", "untrusted"}
	case "config.Fault.Action":
		return strings.Fields(`drop-request drop-response hang delay error error-after throttle
			late-markers late-metadata coordinator-loading evict-member short-fetch corrupt-batch`)
	}
	return nil
}

func goName(t reflect.Type) string { return path.Base(t.PkgPath()) + "." + t.Name() }

// property describes a field of the struct t.
func (s schemas) property(t reflect.Type, f field) *schema {
	out := s.of(f.Type)
	if f.quoted {
		out = &schema{Type: "string"}
	}
	eventBroker := t == reflect.TypeFor[broker.Event]() && f.Name == "Broker" // Event writes broker 0, and leaves out none
	if f.Type.Kind() == reflect.Pointer && f.place == inBody || eventBroker {
		out = &schema{AnyOf: []*schema{out, {Type: "null"}}}
	}
	if embedded := f.Index[:len(f.Index)-1]; len(embedded) > 0 {
		t = t.FieldByIndex(embedded).Type
	}
	out.GoName = goName(t) + "." + f.Name
	out.Enum = choices(out.GoName)
	return out
}

func openAPIRoutes(c *broker.Cluster) []route {
	r := stream("OpenAPI", "GET /openapi.json", "This API as an OpenAPI 3.1 document", jsonType, func(w http.ResponseWriter, _ *http.Request, _ none) error {
		writeJSON(w, http.StatusOK, describeAPI(routes(c, nil)))
		return nil
	})
	r.out = reflect.TypeFor[map[string]any]()
	return []route{r}
}

func describeAPI(table []route) document {
	doc := document{
		OpenAPI: "3.1.0",
		Info:    map[string]string{"title": "kafsim control API", "version": "1"},
		Paths:   map[string]map[string]*operation{},
		Components: components{
			Schemas:         schemas{},
			SecuritySchemes: map[string]map[string]string{"token": {"type": "http", "scheme": "bearer"}},
		},
		Security: []map[string][]string{{}, {"token": {}}},
	}
	for _, r := range table {
		if doc.Paths[r.path] == nil {
			doc.Paths[r.path] = map[string]*operation{}
		}
		doc.Paths[r.path][strings.ToLower(r.method)] = doc.Components.Schemas.operation(r)
	}
	return doc
}

func (s schemas) operation(r route) *operation {
	op := &operation{ID: r.name, Summary: r.summary, Responses: map[string]payload{
		"200": {Description: "Success", Content: map[string]media{r.contentType: {s.of(r.out)}}},
		"4XX": {Description: "Refused", Content: map[string]media{jsonType: {s.of(reflect.TypeFor[Error]())}}},
	}}
	for _, f := range fields(r.in) {
		if f.place != inBody {
			op.Parameters = append(op.Parameters, parameter{f.name, f.place, f.required, s.property(r.in, f)})
		}
	}
	if body := s.object(r.in); len(body.Properties) > 0 {
		op.RequestBody = &payload{Required: len(body.Required) > 0, Content: map[string]media{jsonType: {body}}}
	}
	binary := map[string]media{binaryType: {&schema{Type: "string", Format: "binary"}}}
	if r.bodyType == binaryType {
		op.RequestBody = &payload{Required: true, Content: binary}
	}
	if r.contentType == "text/event-stream" {
		event := s.of(reflect.TypeFor[broker.Event]())
		op.Responses["200"] = payload{Description: "Each data line is the JSON of " + event.Ref, Content: op.Responses["200"].Content}
	}
	if r.path == tokenPath {
		op.RequestBody = &payload{Required: true, Content: map[string]media{"application/x-www-form-urlencoded": {tokenFormSchema()}}}
	}
	if r.contentType == binaryType {
		op.Responses["200"] = payload{Description: "Success", Content: binary}
	}
	return op
}

func (s schemas) of(t reflect.Type) *schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	out := &schema{Type: jsonKind(t)}
	switch {
	case t == reflect.TypeFor[time.Time]():
		out.Format = "date-time"
	case t == reflect.TypeFor[config.Duration]():
		out.Format = "kafsim-duration" // "duration" would mean ISO 8601
	case t == reflect.TypeFor[[]byte]():
		out.Format = "byte"
	case t == reflect.TypeFor[json.RawMessage]():
		out.Type = ""
	case out.Type == "integer" && (t.Kind() == reflect.Int64 || t.Kind() == reflect.Uint64):
		out.Format = "int64"
	case t == reflect.TypeFor[broker.Record]():
		s[t.Name()] = recordSchema(s.of(reflect.TypeFor[broker.RecordSchema]()))
		return &schema{Ref: schemaPrefix + t.Name()}
	case out.Type == "array":
		out.Items = s.of(t.Elem())
	case out.Type == "object" && t.Kind() == reflect.Map:
		out.Values = s.of(t.Elem())
	case out.Type == "object" && t.Name() == strings.ToLower(t.Name()):
		return s.object(t)
	case out.Type == "object":
		if s[t.Name()] == nil {
			s[t.Name()] = out // ends the descent into a type that holds itself
			*out = *s.object(t)
			out.GoName = goName(t)
		}
		return &schema{Ref: schemaPrefix + t.Name()}
	}
	return out
}

func (s schemas) object(t reflect.Type) *schema {
	out := &schema{Type: "object", Properties: map[string]*schema{}}
	for _, f := range fields(t) {
		if f.place != inBody {
			continue
		}
		property := s.property(t, f)
		property.Order = len(out.Properties) + 1
		out.Properties[f.name] = property
		if f.required {
			out.Required = append(out.Required, f.name)
		}
	}
	return out
}

// tokenFormSchema describes the form of a client_credentials grant. The client may be in basic authentication instead.
func tokenFormSchema() *schema {
	return &schema{Type: "object", Required: []string{"grant_type"}, Properties: map[string]*schema{
		"grant_type":    {Type: "string", Order: 1, Enum: []string{"client_credentials"}},
		"client_id":     {Type: "string", Order: 2},
		"client_secret": {Type: "string", Order: 3},
		"scope":         {Type: "string", Order: 4},
	}}
}

// recordSchema describes broker.Record, which writes its own JSON.
func recordSchema(named *schema) *schema {
	text, number := &schema{Type: "string"}, &schema{Type: "integer"}
	anything, base64 := &schema{}, &schema{Type: "string", Format: "byte"}
	header := &schema{Type: "object", Required: []string{"key"}, Properties: map[string]*schema{"key": text, "value": anything, "valueBase64": base64}}
	return &schema{Type: "object", Properties: map[string]*schema{
		"key": anything, "keyBase64": base64, "value": anything, "valueBase64": base64, "partition": number, "offset": number,
		"timestamp":  {AnyOf: []*schema{number, {Type: "string", Format: "date-time"}}},
		"headers":    {AnyOf: []*schema{{Type: "array", Items: header}, {Type: "object", Values: anything}}},
		"decodedKey": anything, "keySchema": named, "decodedValue": anything, "valueSchema": named,
	}}
}

// jsonKind returns JSON Schema's name for the way that a Go type is written, or "" for any.
func jsonKind(t reflect.Type) string {
	switch kind, zero := t.Kind(), reflect.Zero(t); {
	case kind == reflect.Pointer:
		return jsonKind(t.Elem())
	case kind == reflect.String, t.Implements(reflect.TypeFor[encoding.TextMarshaler]()), t == reflect.TypeFor[[]byte]():
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	case zero.CanInt() || zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	case kind == reflect.Slice || kind == reflect.Array:
		return "array"
	case kind == reflect.Struct || kind == reflect.Map:
		return "object"
	}
	return ""
}
