package protobuf

import (
	"strings"
	"sync/atomic"
)

// A name is tried in each scope around it, so the work grows as the count of names times their depth.
// One try is a step, and a long name adds a step for each bytesPerStep.
const (
	maxLookupSteps = 5_000_000
	bytesPerStep   = 64
)

// finder looks names up for one job, such as a comparison, and refuses the schema when that takes too many steps.
type finder struct {
	*symbols
	steps atomic.Int64
}

func newFinder(s *symbols) *finder { return &finder{symbols: s} }

func (s *finder) step(nameBytes int) {
	if s.steps.Add(int64(1+nameBytes/bytesPerStep)) > maxLookupSteps {
		refuse("the schema is too complex for kafsim: looking up its names takes over %d steps", maxLookupSteps)
	}
}

func (s *finder) resolve(in *scope, name string) *symbol {
	return s.search(s.types, builtins().types, in, name)
}

func (s *finder) resolveExtension(in *scope, name string) *symbol {
	return s.search(s.extensions, builtins().extensions, in, name)
}

// search tries the whole name in each scope from the inside out. The outermost costs no step, since a codec's
// finder looks there for every record.
func (s *finder) search(declared, builtin map[string]*symbol, in *scope, name string) *symbol {
	if rest, absolute := strings.CutPrefix(name, "."); absolute {
		in, name = nil, rest
	}
	if len(name) > maxNameBytes {
		return nil
	}
	var buffer [128]byte
	for key := buffer[:0]; ; in = in.parent {
		if in == nil {
			key = append(append(key[:0], '.'), name...)
		} else {
			key = append(append(key[:0], in.prefix...), name...)
			s.step(len(key))
		}
		if found := declared[string(key)]; found != nil {
			return found
		}
		// A reference takes the place of the built-in file of its path.
		if found := builtin[string(key)]; found != nil && s.references[found.unit.path] == nil {
			return found
		}
		if in == nil {
			return nil
		}
	}
}
