package main

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/broker/httpapi"
)

// Programs depend on every line of testdata/names.txt, so -update adds lines and never removes one.
func TestNoPublishedNameGoesOrChanges(t *testing.T) {
	const path = "../../testdata/names.txt"
	text, err := os.ReadFile(path)
	must(t, err)
	listed := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' || r == '\r' })
	offered := slices.Concat(goNames(t), exploreNames(), commandNames(), routeNames(t), metricNames(t))
	for _, kind := range broker.EventKinds() {
		offered = append(offered, "event "+kind)
	}
	for _, rule := range broker.AuditRules() {
		offered = append(offered, "rule "+rule)
	}
	if *update {
		listed = slices.Compact(slices.Sorted(slices.Values(slices.Concat(listed, offered))))
		must(t, os.WriteFile(path, []byte(strings.Join(listed, "\n")+"\n"), 0o644))
	}
	kept := slices.Clone(offered)
	for _, name := range commandNames() { // an argument may become optional
		kept = append(kept, regexp.MustCompile(` \[(\w+)\]$`).ReplaceAllString(name, " $1"))
	}
	for _, name := range listed {
		if !slices.Contains(kept, name) {
			t.Errorf("gone or changed: %s", name)
		}
	}
	for _, name := range offered {
		if !slices.Contains(listed, name) {
			t.Errorf("new; list it with go test ./cmd/kafsim -run PublishedName -update: %s", name)
		}
	}
}

// goNames lists what the importable packages export.
func goNames(t *testing.T) (names []string) {
	must(t, fs.WalkDir(os.DirFS("../.."), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() && slices.Contains([]string{"internal", "testdata", "cmd", ".git"}, entry.Name()) {
			return fs.SkipDir
		}
		if !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return nil
		}
		for _, decl := range parseFile(t, "../../"+path).Decls {
			for _, name := range exported(decl) {
				names = append(names, fmt.Sprintf("go %s: %s", filepath.ToSlash(filepath.Dir(path)), name))
			}
		}
		return nil
	}))
	return names
}

// exploreNames lists what package explore offers through aliases of internal types. Their
// tags are the keys of a plan's file and of explore --json.
func exploreNames() (names []string) {
	queue := []reflect.Type{reflect.TypeFor[explore.Report](), reflect.TypeFor[explore.Plan](), reflect.TypeFor[explore.Progress]()}
	for i := 0; i < len(queue); i++ {
		owner := queue[i]
		for method := range reflect.PointerTo(owner).Methods() {
			names = append(names, fmt.Sprintf("go broker/explore: method %s.%s %s", owner.Name(), method.Name, method.Type))
		}
		for f := range owner.Fields() {
			if !f.IsExported() {
				continue
			}
			line := fmt.Sprintf("go broker/explore: field %s.%s %s `%s`", owner.Name(), f.Name, f.Type, f.Tag)
			names = append(names, strings.TrimSuffix(line, " ``"))
			inner := f.Type
			for inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Slice {
				inner = inner.Elem()
			}
			if inner.PkgPath() == owner.PkgPath() && !slices.Contains(queue, inner) {
				queue = append(queue, inner)
			}
		}
	}
	return names
}

func parseFile(t *testing.T, path string) *ast.File {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	must(t, err)
	// A parameter's name is no part of a signature.
	for node := range ast.Preorder(file) {
		if f, ok := node.(*ast.FuncType); ok {
			f.Params, f.Results = unnamed(f.Params), unnamed(f.Results)
		}
	}
	return file
}

func unnamed(fields *ast.FieldList) *ast.FieldList {
	if fields == nil {
		return nil
	}
	bare := &ast.FieldList{}
	for _, f := range fields.List {
		bare.List = append(bare.List, slices.Repeat([]*ast.Field{{Type: f.Type}}, max(len(f.Names), 1))...)
	}
	return bare
}

func exported(decl ast.Decl) (names []string) {
	switch decl := decl.(type) {
	case *ast.FuncDecl:
		name := decl.Name.Name + strings.TrimPrefix(types.ExprString(decl.Type), "func")
		if decl.Recv == nil && decl.Name.IsExported() {
			return []string{"func " + name}
		} else if decl.Name.IsExported() {
			if receiver := types.ExprString(decl.Recv.List[0].Type); ast.IsExported(strings.TrimPrefix(receiver, "*")) {
				return []string{fmt.Sprintf("method (%s) %s", receiver, name)}
			}
		}
	case *ast.GenDecl:
		for i, spec := range decl.Specs {
			switch spec := spec.(type) {
			case *ast.TypeSpec:
				names = append(names, exportedType(spec)...)
			case *ast.ValueSpec:
				names = append(names, exportedValues(decl.Tok, i, spec)...)
			}
		}
	}
	return names
}

func exportedValues(kind token.Token, iota int, spec *ast.ValueSpec) (names []string) {
	for i, name := range spec.Names {
		line := kind.String() + " " + name.Name
		if spec.Type != nil {
			line += " " + types.ExprString(spec.Type)
		}
		if kind == token.CONST && spec.Values == nil {
			line += fmt.Sprintf(" at iota %d", iota)
		} else if kind == token.CONST {
			line += " = " + types.ExprString(spec.Values[i])
		}
		if name.IsExported() {
			names = append(names, line)
		}
	}
	return names
}

// exportedType gives a struct a line for each field, so that it can grow. An interface cannot.
func exportedType(spec *ast.TypeSpec) []string {
	if !spec.Name.IsExported() {
		return nil
	}
	fields, ok := spec.Type.(*ast.StructType)
	if !ok {
		return []string{"type " + spec.Name.Name + " " + types.ExprString(spec.Type)}
	}
	names := []string{"type " + spec.Name.Name + " struct"}
	for _, f := range fields.Fields.List {
		typ := types.ExprString(f.Type)
		if f.Tag != nil {
			typ += " " + f.Tag.Value
		}
		if f.Names == nil {
			names = append(names, fmt.Sprintf("field %s embeds %s", spec.Name, typ))
		}
		for _, name := range f.Names {
			if name.IsExported() {
				names = append(names, fmt.Sprintf("field %s.%s %s", spec.Name, name, typ))
			}
		}
	}
	return names
}

func commandNames() (names []string) {
	walk(everyCommand(), func(cmd *cobra.Command) {
		path := "command " + cmd.CommandPath()
		names = append(names, strings.Join(append([]string{path}, strings.Fields(cmd.Use)[1:]...), " "))
		for _, alias := range cmd.Aliases {
			names = append(names, path+" or "+alias)
		}
		cmd.Flags().VisitAll(func(f *pflag.Flag) {
			names = append(names, fmt.Sprintf("%s --%s %s, default %q", path, f.Name, f.Value.Type(), f.DefValue))
			if f.Shorthand != "" {
				names = append(names, fmt.Sprintf("%s -%s for --%s", path, f.Shorthand, f.Name))
			}
		})
	})
	return names
}

type jsonSchema struct {
	Ref                  string `json:"$ref"`
	Type                 string
	AnyOf                []*jsonSchema
	Items                *jsonSchema
	AdditionalProperties *jsonSchema
	Properties           map[string]*jsonSchema
}

// lines has the schema's own type, and then that of each field inside it.
func (s *jsonSchema) lines(path string) []string {
	if s == nil {
		return nil
	}
	var lines []string
	if kind := s.Type + strings.TrimPrefix(s.Ref, "#/components/schemas/"); kind != "" {
		lines = append(lines, path+" "+kind)
	}
	for _, choice := range s.AnyOf {
		lines = append(lines, choice.lines(path)...)
	}
	for name, field := range s.Properties {
		lines = append(lines, field.lines(path+"."+name)...)
	}
	return slices.Concat(lines, s.Items.lines(path+"[]"), s.AdditionalProperties.lines(path+".*"))
}

func routeNames(t *testing.T) (names []string) {
	type payload struct {
		Content map[string]struct{ Schema *jsonSchema }
	}
	var doc struct {
		Components struct{ Schemas map[string]*jsonSchema }
		Paths      map[string]map[string]struct {
			OperationID string
			Parameters  []struct {
				Name, In string
				Schema   *jsonSchema
			}
			RequestBody payload
			Responses   map[string]payload
		}
	}
	answer := httptest.NewRecorder()
	httpapi.New(brokertest.New(t), httpapi.Options{}).ServeHTTP(answer, httptest.NewRequest("GET", "http://localhost/openapi.json", nil))
	must(t, json.Unmarshal(answer.Body.Bytes(), &doc))
	for name, schema := range doc.Components.Schemas {
		names = append(names, schema.lines("json "+name)...)
	}
	for path, operations := range doc.Paths {
		for method, op := range operations {
			route := fmt.Sprintf("route %s %s", path, strings.ToUpper(method))
			names = append(names, route+" is "+op.OperationID)
			for _, p := range op.Parameters {
				names = append(names, p.Schema.lines(route+" "+p.In+"."+p.Name)...)
			}
			names = append(names, op.RequestBody.Content["application/json"].Schema.lines(route+" body")...)
			for _, content := range op.Responses["200"].Content {
				names = append(names, content.Schema.lines(route+" answer")...)
			}
		}
	}
	return names
}

// metricNames reads the source, since a scrape shows only the metrics that have a series.
func metricNames(t *testing.T) (names []string) {
	for node := range ast.Preorder(parseFile(t, "../../broker/httpapi/metrics.go")) {
		call, ok := node.(*ast.CallExpr)
		if !ok || !slices.Contains([]string{"s.metric", "s.histogram"}, types.ExprString(call.Fun)) {
			continue
		}
		var words []string
		for _, arg := range slices.Concat(call.Args[:1], call.Args[2:]) { // all but the help
			words = append(words, strings.Trim(types.ExprString(arg), `"`))
		}
		names = append(names, fmt.Sprintf("metric kafsim_%s%v", words[0], words[1:]))
	}
	return names
}
