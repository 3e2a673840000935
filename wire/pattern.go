package wire

import (
	"regexp"
	"regexp/syntax"

	"github.com/twmb/franz-go/pkg/kerr"
)

// Matching takes time in proportion to a pattern's length with its repeats written out.
const (
	maxPatternBytes = 64 << 10
	maxRepeatGrowth = 2000
)

// CompilePattern returns the test of a client's regular expression, which as in Kafka must match a whole name.
func CompilePattern(pattern string) (matches func(name string) bool, _ *Error) {
	if len(pattern) > maxPatternBytes {
		return nil, Errorf(kerr.InvalidRegularExpression, "kafsim takes patterns of up to %d bytes", maxPatternBytes)
	}
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return nil, Errorf(kerr.InvalidRegularExpression, "%v", err)
	}
	if writtenOut(tree) > 2*len(pattern)+maxRepeatGrowth {
		return nil, Errorf(kerr.InvalidRegularExpression, "kafsim takes patterns whose repeats add up to about %d", maxRepeatGrowth)
	}
	whole, err := regexp.Compile(`\A(?:` + tree.String() + `)\z`)
	if err != nil {
		return nil, Errorf(kerr.InvalidRegularExpression, "%v", err)
	}
	return whole.MatchString, nil
}

// writtenOut counts a pattern's parts, those inside a repeat once for each time.
func writtenOut(tree *syntax.Regexp) int {
	parts := 0
	for _, sub := range tree.Sub {
		parts += writtenOut(sub)
	}
	switch tree.Op {
	case syntax.OpLiteral:
		return len(tree.Rune)
	case syntax.OpRepeat:
		return parts * max(tree.Min, tree.Max, 1)
	}
	return parts + 1
}
