package protobuf

import (
	_ "embed"
	"fmt"
	"strings"
	"sync"
)

// The types that a schema can import with no reference. Each file begins with a line "-- path".
var (
	//go:embed builtin_protobuf.txt
	builtinProtobuf string
	//go:embed builtin_types.txt
	builtinTypes string
)

type builtinFiles struct {
	table
	units map[string]*unit
}

var builtins = sync.OnceValue(func() *builtinFiles {
	b := &builtinFiles{newTable(), map[string]*unit{}}
	for _, files := range []string{builtinProtobuf, builtinTypes} {
		for _, part := range strings.Split(files, "\n-- ")[1:] {
			path, text, _ := strings.Cut(part, "\n")
			f, err := parseText(text)
			if err != nil {
				panic(fmt.Sprintf("built-in %s: %v", path, err))
			}
			b.units[path] = &unit{f, path}
			b.add(b.units[path])
		}
	}
	return b
})
