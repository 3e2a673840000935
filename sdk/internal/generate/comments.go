package generate

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"strings"
)

// readComments returns the comments of the struct types and their fields in some folders,
// by names such as config.Fault and config.Fault.Action. The binary holds no comments, so its document cannot.
func readComments(folders ...string) (map[string]string, error) {
	comments := map[string]string{}
	for _, folder := range folders {
		paths, err := filepath.Glob(filepath.Join(folder, "*.go"))
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			if strings.HasSuffix(path, "_test.go") {
				continue
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
			if err != nil {
				return nil, err
			}
			addComments(comments, file)
		}
	}
	return comments, nil
}

func addComments(comments map[string]string, file *ast.File) {
	oneLine := func(c *ast.CommentGroup) string { return strings.Join(strings.Fields(c.Text()), " ") }
	for node := range ast.Preorder(file) {
		decl, ok := node.(*ast.GenDecl)
		if !ok || decl.Tok != token.TYPE {
			continue
		}
		for _, spec := range decl.Specs {
			spec := spec.(*ast.TypeSpec)
			body, ok := spec.Type.(*ast.StructType)
			if !ok {
				continue
			}
			name := file.Name.Name + "." + spec.Name.Name
			comments[name] = oneLine(decl.Doc) + oneLine(spec.Doc)
			for _, f := range body.Fields.List {
				for _, id := range f.Names {
					comments[name+"."+id.Name] = oneLine(f.Doc)
				}
			}
		}
	}
}
