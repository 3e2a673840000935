package wire

import (
	"errors"
	"regexp"
	"regexp/syntax"

	"github.com/twmb/franz-go/pkg/kerr"

	"github.com/kafsim/kafsim/wire/internal/re2j"
)

// Matching takes time in proportion to a pattern's length with its repeats written out.
const (
	maxPatternBytes = 64 << 10
	maxRepeatGrowth = 20_000
)

// CompilePattern returns the test of a client's regular expression, which as in Kafka must match a whole name.
func CompilePattern(pattern string) (matches func(name string) bool, _ *Error) {
	if len(pattern) > maxPatternBytes {
		return nil, Errorf(kerr.InvalidRegularExpression, "kafsim takes patterns of up to %d bytes", maxPatternBytes)
	}
	translated, err := re2j.Translate(pattern, 2*len(pattern)+maxRepeatGrowth)
	if errors.Is(err, re2j.ErrTooLarge) {
		return nil, Errorf(kerr.InvalidRegularExpression, "kafsim takes patterns whose repeats add up to about %d", maxRepeatGrowth)
	} else if err != nil {
		return nil, Errorf(kerr.InvalidRegularExpression, "%v", err)
	}
	whole, err := regexp.Compile(`\A(?:` + translated + `)\z`)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok { // its text would quote the translation
		return nil, Errorf(kerr.InvalidRegularExpression, "%s in %q", invalid.Code, pattern)
	}
	return whole.MatchString, nil
}
