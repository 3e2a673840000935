package protobuf

import (
	"fmt"

	"github.com/kafsim/kafsim/broker/registry/internal/schema"
)

// refusal ends a recursive walk over a schema. It is panicked by refuse, and never leaves the package.
type refusal struct{ error }

func refuse(format string, args ...any) {
	panic(refusal{fmt.Errorf(format, args...)})
}

// catch is deferred by a function that returns a refusal as its error.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case refusal:
		*err = r.error
	default:
		panic(r)
	}
}

// Indentation, qualified names and default values make output far larger than its input, so it has limits of its own.
const (
	maxTextBytes = 16 << 20
	maxJSONBytes = 64 << 20
	maxNameBytes = 2048
	maxNameParts = 2 * schema.MaxDepth
)

func checkTextSize(size int) {
	if size > maxTextBytes {
		refuse("the schema is over %d MiB when it is written out in full", maxTextBytes>>20)
	}
}

func checkDepth(depth int) {
	if depth > schema.MaxDepth {
		refuse("the schema is nested more than %d deep", schema.MaxDepth)
	}
}
