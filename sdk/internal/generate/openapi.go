package generate

import (
	"cmp"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"
)

// The parts of the OpenAPI document that the model is read from.
type (
	apiDocument struct {
		Paths      map[string]map[string]apiOperation
		Components struct{ Schemas map[string]apiSchema }
	}
	apiOperation struct {
		OperationID, Summary string
		Parameters           []struct {
			Name     string
			In       place
			Required bool
			Schema   apiSchema
		}
		RequestBody apiPayload
		Responses   map[string]apiPayload
	}
	apiPayload struct {
		Content map[encoding]struct{ Schema apiSchema }
	}
	apiSchema struct {
		Ref                         string `json:"$ref"`
		Type, Format                string
		AnyOf                       []apiSchema
		Items, AdditionalProperties *apiSchema
		Properties                  map[string]apiSchema
		Required, Enum              []string
		Order                       int    `json:"x-order"`
		GoName                      string `json:"x-go-name"`
	}
)

// only returns the payload's one content type, without its parameters, and its schema.
func (p apiPayload) only() (encoding, apiSchema) {
	for contentType, media := range p.Content {
		name, _, _ := strings.Cut(string(contentType), ";")
		return encoding(name), media.Schema
	}
	return encodingNone, apiSchema{}
}

type apiReader struct {
	api
	comments map[string]string
}

// readAPI makes the model from an OpenAPI document and the comments of the Go names in it.
func readAPI(document []byte, comments map[string]string) (api, error) {
	var doc apiDocument
	if err := json.Unmarshal(document, &doc); err != nil {
		return api{}, err
	}
	r := apiReader{comments: comments}
	for name, s := range doc.Components.Schemas {
		if name != "Record" && name != "Error" {
			r.addObject(pascalName(name), s)
		}
	}
	for route, methods := range doc.Paths {
		for method, op := range methods {
			r.addOperation(strings.ToUpper(method), route, op)
		}
	}
	slices.SortFunc(r.objects, func(a, b object) int { return cmp.Compare(a.name, b.name) })
	slices.SortFunc(r.operations, func(a, b operation) int { return cmp.Compare(a.name, b.name) })
	return r.api, nil
}

// pascalName is the name of a Go type, which may be unexported.
func pascalName(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

func (r *apiReader) addOperation(method, route string, from apiOperation) {
	op := operation{name: from.OperationID, summary: from.Summary, method: method, path: route}
	for _, where := range []place{inPath, inQuery} {
		for _, p := range from.Parameters {
			if p.In == where {
				op.params = append(op.params, r.field(op.name, p.Name, p.Schema, where, p.Required))
			}
		}
	}
	var body, answer apiSchema
	op.sends, body = from.RequestBody.only()
	op.params = append(op.params, r.fields(op.name, body)...)
	op.answers, answer = from.Responses["200"].only()
	if op.answers == encodingJSON {
		op.result = r.typ(op.name+"Result", answer)
	}
	if op.result.kind == kindObject {
		if fields := r.object(op.result.name).fields; len(fields) == 1 && fields[0].typ.kind == kindList {
			op.unwrap = &fields[0]
		}
	}
	r.operations = append(r.operations, op)
}

func (r *apiReader) addObject(name string, s apiSchema) {
	fields := r.fields(name, s) // may add objects
	r.objects = append(r.objects, object{name, r.comments[s.GoName], fields})
}

func (r *apiReader) fields(owner string, s apiSchema) []field {
	byOrder := func(a, b string) int { return cmp.Compare(s.Properties[a].Order, s.Properties[b].Order) }
	var list []field
	for _, name := range slices.SortedFunc(maps.Keys(s.Properties), byOrder) {
		list = append(list, r.field(owner, name, s.Properties[name], inBody, slices.Contains(s.Required, name)))
	}
	return list
}

func (r *apiReader) field(owner, name string, s apiSchema, where place, required bool) field {
	f := field{name: name, doc: r.comments[s.GoName], place: where, required: required}
	if len(s.AnyOf) == 2 && s.AnyOf[1].Type == "null" {
		f.nullable, s = true, s.AnyOf[0]
	}
	f.typ = r.typ(owner+pascalCase(name), s)
	return f
}

// typ reads a schema. An object that has no name in the document takes the one given.
func (r *apiReader) typ(name string, s apiSchema) typ {
	formats := map[string]kind{"date-time": kindTime, "kafsim-duration": kindDuration, "byte": kindBytes, "int64": kindLong}
	types := map[string]kind{"string": kindString, "boolean": kindBool, "integer": kindInt, "number": kindFloat, "object": kindVoid}
	switch {
	case path.Base(s.Ref) == "Record":
		return typ{kind: kindRecord}
	case s.Ref != "":
		return typ{kind: kindObject, name: pascalName(path.Base(s.Ref))}
	case s.Items != nil:
		return typ{kind: kindList, elem: new(r.typ(name, *s.Items))}
	case s.AdditionalProperties != nil:
		return typ{kind: kindMap, elem: new(r.typ(name, *s.AdditionalProperties))}
	case len(s.Properties) > 0:
		r.addObject(name, s)
		return typ{kind: kindObject, name: name}
	}
	return typ{kind: cmp.Or(formats[s.Format], types[s.Type]), enum: s.Enum}
}
