package differential

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/wire"
)

// pieces are what patterns are made of: the syntax of RE2/J, Go and Java, whole and broken.
var pieces = append(strings.Fields(`
	a a a b b A k 0 1 - _ . . é ^ $ | | * + ? *? +? ?? { } , : < > ! # & &&
	( ( ( ) ) ) ) (?: (?i) (?i: (?-i) (?s) (?m) (?U) (?x) (?d) (?u) (?) (?-) (?i-) (? (?P (?P<n> (?P<m> (?<n> (?<1> (?<é> (?P<> (?! (?<! (?> (?= (?#
	[ [ [ ] ] ] [^ a-z z-a [ab] [^a] [[:alpha:]] [:alpha:] [:^digit:] [:nope:] [: :]
	{0} {1} {2} {2,} {1,2} {,2} {2,1} {02} {40} {1000} {1001} {99999999999} {0,40}
	\ \\ \. \- \] \_ \é \a \b \B \A \z \Z \G \C \d \D \w \W \s \S \h \v \R \X \e \f \n \t \y \c \cA \k \k<n> \b{g}
	\0 \1 \8 \01 \141 \0141 \x \x6 \x61 \x{61} \x{} \x{110000} \u \u0061 \Q \E \Q\E
	\p \pL \pl \PL \p{L} \p{^L} \p{Lu} \p{Letter} \p{Latin} \p{latin} \p{IsLatin} \p{Alpha} \p{alpha} \p{Any} \p{Tai_Le} \P{Tai_Le} \P{^Tai_Le} \p{} \p{
`), " ", "\n")

// patterns returns each escape and each name of a class, and then random ones.
func patterns() []string {
	var all []string
	for c := rune(1); c < 0x80; c++ {
		all = append(all, string(c), `\`+string(c), `[\`+string(c)+`]`, `\p`+string(c), `(?`+string(c)+`)`)
	}
	for _, names := range [][]string{
		slices.Sorted(maps.Keys(unicode.Categories)), slices.Sorted(maps.Keys(unicode.CategoryAliases)),
		slices.Sorted(maps.Keys(unicode.Scripts)), slices.Sorted(maps.Keys(unicode.Properties)),
		strings.Fields("Any ASCII Assigned all L1 LD Alnum XDigit Word Alphabetic Lowercase javaLowerCase javaMirrored javaNope Unknown"),
	} {
		for _, name := range names {
			all = append(all, `\p{`+name+`}`, `\p{`+strings.ToLower(name)+`}`, `\p{Is`+name+`}`)
		}
	}
	all = append(all, `(a{100}){100}`, `(a{0,40}){40}`, `((a|b){1,40}){1,40}b`, `(a{0,40}){30,}b`, `((a{0,11}){10,11}){10,}`, `a{40}{40}`, `[a[:]`, `(a{40}){40}?`, `(a{40}){40}*`, `(?P<n>a)(?P<n>b)`, `(?<n>a)|(?<n>b)`)
	random := newRand()
	for range *cases {
		var pattern strings.Builder
		for range 1 + random.IntN(6) {
			pattern.WriteString(pieces[random.IntN(len(pieces))])
		}
		all = append(all, pattern.String())
	}
	return all
}

var names = []string{"", "a", "b", "A", "k", "aa", "ab", "ba", "aab", "0", "-", ".", "_", "é", "É", "a\n", " ", "{", "]", strings.Repeat("a", 40), "\u1950"}

func (j judge) comparePatterns(t *testing.T) {
	tally := newTally(t)
	for _, pattern := range patterns() {
		tally.compare(fmt.Sprintf("%#q", pattern), j.ask(t, "pattern", append([]string{pattern}, names...)...), matches(pattern))
	}
}

func matches(pattern string) (answer string) {
	match, err := wire.CompilePattern(pattern)
	if err != nil {
		return wire.ErrorName(err.Code())
	}
	for _, name := range names {
		answer += map[bool]string{true: "y", false: "n"}[match(name)]
	}
	return answer
}

// unicodeName finds what kafsim accepts unchecked: a block's name, a script's code, and a script newer than Java 17's Unicode.
var unicodeName = regexp.MustCompile(`\\p\{(In.+|Is([A-Za-z]{4}|Cypro_Minoan|Nag_Mundari|Old_Uyghur|Tangsa|Vithkuqi))\}`)

func (j judge) compareRules(t *testing.T) {
	_, settings, err := config.Options{}.Resolve()
	must(t, err)
	tally := newTally(t)
	for _, pattern := range slices.DeleteFunc(patterns(), unicodeName.MatchString) {
		rule, answer := "client_id="+pattern, "NONE"
		if err := settings.CheckSubscription(map[string]string{"match": rule}); errors.Is(err, config.ErrMalformed) {
			answer = "INVALID_CONFIG"
		}
		tally.compare(fmt.Sprintf("%#q", pattern), j.ask(t, "rule", rule), answer)
	}
}
