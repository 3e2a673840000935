package style

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"
)

// An assignment, an increment or a bare call in a header is easy to miss: the reader looks for the condition.
func TestNoIfHeaderChangesState(t *testing.T) {
	fset, headers := token.NewFileSet(), 0
	check := func(node ast.Node) bool {
		var init ast.Stmt
		switch statement := node.(type) {
		case *ast.IfStmt:
			init = statement.Init
		case *ast.SwitchStmt:
			init = statement.Init
		}
		if init == nil {
			return true
		}
		headers++
		if assignment, ok := init.(*ast.AssignStmt); !ok || assignment.Tok != token.DEFINE {
			t.Errorf("%s: a header may only declare variables: give this statement its own line", fset.Position(init.Pos()))
		}
		return true
	}
	err := filepath.WalkDir("../../..", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(path, ".go") {
			return err
		}
		file, err := parser.ParseFile(fset, path, nil, parser.SkipObjectResolution)
		if err == nil {
			ast.Inspect(file, check)
		}
		return err
	})
	if err != nil || headers == 0 {
		t.Fatalf("%d headers were checked: %v", headers, err)
	}
}
