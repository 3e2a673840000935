package httpapi

import (
	"encoding"
	"net/http"
	"reflect"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker"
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
	}
	// schemas holds the exported Go types, by name.
	schemas map[string]*schema
)

const schemaPrefix = "#/components/schemas/"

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
			op.Parameters = append(op.Parameters, parameter{f.name, f.place, f.required, s.of(f.Type)})
		}
	}
	if body := s.object(r.in); len(body.Properties) > 0 {
		op.RequestBody = &payload{Required: len(body.Required) > 0, Content: map[string]media{jsonType: {body}}}
	}
	binary := map[string]media{binaryType: {&schema{Type: "string", Format: "binary"}}}
	if r.bodyType == binaryType {
		op.RequestBody = &payload{Required: true, Content: binary}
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
		property := s.of(f.Type)
		if f.quoted {
			property = &schema{Type: "string"}
		}
		if f.Type.Kind() == reflect.Pointer {
			property = &schema{AnyOf: []*schema{property, {Type: "null"}}}
		}
		out.Properties[f.name] = property
		if f.required {
			out.Required = append(out.Required, f.name)
		}
	}
	return out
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
