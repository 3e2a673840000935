package core

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// parseCore parses the package's files, without its tests.
func parseCore(t *testing.T) (*token.FileSet, []*ast.File) {
	t.Helper()
	names, err := filepath.Glob("*.go")
	if err != nil {
		t.Fatal(err)
	}
	fset := token.NewFileSet()
	var files []*ast.File
	for _, name := range names {
		if strings.HasSuffix(name, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(fset, name, nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	return fset, files
}

// The versions are those of the newest release.
func TestEachHandlerOpensWithItsVersionsAndKIPs(t *testing.T) {
	_, files := parseCore(t)
	functions := map[string]*ast.FuncDecl{}
	var handlers []string
	for _, file := range files {
		ast.Inspect(file, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.FuncDecl:
				if node.Recv != nil && types.ExprString(node.Recv.List[0].Type) == "*Core" {
					functions[node.Name.Name] = node
				}
			case *ast.CallExpr:
				if types.ExprString(node.Fun) == "handle" {
					handlers = append(handlers, node.Args[0].(*ast.SelectorExpr).Sel.Name)
				}
			}
			return true
		})
	}
	keys := map[string]kmsg.Key{}
	for key := range servedAPIs(config.Kafka43) {
		keys[fmt.Sprintf("%T", key.Request())] = key
	}
	if len(handlers) < len(keys) {
		t.Fatalf("%d handlers were found for %d APIs", len(handlers), len(keys))
	}
	for _, name := range handlers {
		key := keys[types.ExprString(functions[name].Type.Params.List[1].Type)]
		versions, _ := wire.Versions(key)
		want := fmt.Sprintf("%s serves %s v%d", name, fault.APIName(key), versions.Min)
		if versions.Max > versions.Min {
			want += fmt.Sprintf(" to v%d", versions.Max)
		}
		want += " (KIP-"
		if got := strings.Join(strings.Fields(functions[name].Doc.Text()), " "); !strings.HasPrefix(got, want) {
			t.Errorf("a handler's comment must open with %q, and is %q", want, got)
		}
	}
}

// Only the table in api.go may use what an api_ file declares.
func TestAPIFilesAreLeaves(t *testing.T) {
	fset, files := parseCore(t)
	// Imports are left unresolved: the package's own names resolve without them.
	info := &types.Info{Uses: map[*ast.Ident]types.Object{}}
	_, _ = (&types.Config{Error: func(error) {}}).Check("core", fset, files, info)
	inTable := 0
	for use, object := range info.Uses {
		user, owner := fset.Position(use.Pos()), fset.Position(object.Pos()).Filename
		switch {
		case !strings.HasPrefix(owner, "api_") || user.Filename == owner:
		case user.Filename == "api.go":
			inTable++
		default:
			t.Errorf("%s uses %s from %s: move it to a file named for its job", user, use.Name, owner)
		}
	}
	if inTable == 0 {
		t.Error("no handler was found in api.go, so names are not being resolved")
	}
}
