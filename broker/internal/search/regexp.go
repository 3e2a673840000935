package search

import (
	"regexp"
	"sync"
)

// lazyRegexp compiles at the first use, so that a cluster that is not explored starts no later.
func lazyRegexp(expr string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expr) })
}
