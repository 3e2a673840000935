package wire

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

func TestAPatternMatchesWholeNames(t *testing.T) {
	for _, test := range []struct{ pattern, yes, no string }{
		{`a|ab`, "ab", "abc"},
		{`orders.*?`, "orders-eu", "my-orders"},
		{`\Qa.b`, "a.b", "axb"},
		{`(?i)^orders$`, "ORDERS", "orders\n"},
		{`[\w.-]{1,249}\.[\w.-]{1,249}`, "a.b", "ab"},
		{strings.Repeat("some-topic|", 5000) + "last", "last", "las"},
	} {
		matches, err := CompilePattern(test.pattern)
		if err != nil {
			t.Fatalf("%.40s: %v", test.pattern, err)
		}
		if !matches(test.yes) || matches(test.no) {
			t.Errorf("%.40s: %q gives %v and %q gives %v", test.pattern, test.yes, matches(test.yes), test.no, matches(test.no))
		}
	}
}

func TestBadAndCostlyPatternsAreRefused(t *testing.T) {
	for _, pattern := range []string{`a)(b`, `(?=a)`, strings.Repeat(`(.?){500}`, 20), `((a{1000}){1000}){1000}`, strings.Repeat(`\pL`, 201), "((" + strings.Repeat("[ab]", 10) + "){1000}){1000}", strings.Repeat("a", maxPatternBytes+1)} {
		if _, err := CompilePattern(pattern); !err.Has(kerr.InvalidRegularExpression) {
			t.Errorf("%.40s: %v", pattern, err)
		}
	}
}

func FuzzCompilePattern(f *testing.F) {
	for _, seed := range []string{`(?P<n>[^\p{Tai_Le}[:alpha:]-]{2,40}){30,}?`, `\Qa\E{2}|\x{61}\é(?i)\pL`, `[[:a`, `\p`, `\p{`, "\\\xff"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, pattern string) {
		if matches, err := CompilePattern(pattern); (matches == nil) != err.Has(kerr.InvalidRegularExpression) {
			t.Errorf("%q: %v", pattern, err)
		}
	})
}
