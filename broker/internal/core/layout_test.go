package core

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"slices"
	"strings"
	"testing"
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

var notYetLeaves = []string{"api_transactions.go", "api_group_admin.go", "api_offset_commit.go"}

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
		case slices.Contains(notYetLeaves, owner):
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
