// Package re2j reads regular expressions as RE2/J does, the library with which
// Kafka compiles subscriptions and filters of transactional ids.
//
// Go's syntax is nearly the same, so Translate rewrites only the parts that
// differ and leaves every other check to package regexp.
package re2j

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"
)

// ErrTooLarge says that a pattern's repeats pass the caller's limit.
var ErrTooLarge = errors.New("the pattern is too large with its repeats written out")

// maxRepeat bounds one repeat in RE2/J, and the product of nested repeats in Go.
const maxRepeat = 1000

// maxUnicodeClasses bounds the memory of a compiled pattern, where each class can take 10 KiB.
const maxUnicodeClasses = 200

var (
	groupStart    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\((?:\?P?<(\w+)>|\?[a-zA-Z-]*[:)]|\?)?`) })
	countedRepeat = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\{(0|[1-9]\d*)(,(0|[1-9]\d*)?)?\}\??`) })
	escape        = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?s)\\(?:[pP]\{\^?([^}]*)\}|[pP](.)|x\{[^}]*\}?|x..|[0-7]{1,3}|.|$)`)
	})
)

// An operand is what a repeat applies to: a character, a class or a group.
type operand struct {
	start   int // in the output
	size    int // its parts, with repeats written out
	product int // of the most deeply nested repeats in it
}

type translator struct {
	rest    string
	out     []byte
	groups  []operand // the open ones, under the whole pattern
	last    operand   // empty where a repeat has nothing to apply to
	names   map[string]bool
	maxSize int
	// repeatEnd is the length of the output after the latest repeat.
	repeatEnd int
	// afterNamedClasses is the length of the pattern from its last ":]" on. A "[:" within that names no class.
	afterNamedClasses int
}

// Translate returns pattern in Go's syntax, with no capturing group. It may have
// up to maxSize parts, those inside a repeat counted once for each time.
func Translate(pattern string, maxSize int) (string, error) {
	t := translator{rest: strings.ToValidUTF8(pattern, "\uFFFD"), groups: []operand{{}}, names: map[string]bool{}, maxSize: maxSize}
	t.afterNamedClasses = len(t.rest) - strings.LastIndex(t.rest, ":]")
	for t.rest != "" {
		if err := t.next(); err != nil {
			return "", err
		}
	}
	t.endOperand()
	switch {
	case len(t.groups) > 1:
		return "", errors.New("a ( is never closed")
	case t.groups[0].size > maxSize:
		return "", ErrTooLarge
	case bytes.Count(t.out, []byte(`\p`))+bytes.Count(t.out, []byte(`\P`)) > maxUnicodeClasses:
		return "", fmt.Errorf("kafsim takes patterns with up to %d Unicode classes", maxUnicodeClasses)
	}
	return string(t.out), nil
}

func (t *translator) next() error {
	switch c := t.rest[0]; {
	case c == '(':
		return t.openGroup()
	case c == ')':
		return t.closeGroup()
	case c == '|':
		t.endOperand()
		t.keep(1)
	case c == '*' || c == '+' || c == '?':
		t.last.size++
		t.keep(1)
		t.repeatEnd = len(t.out)
	case c == '{' && countedRepeat().MatchString(t.rest):
		if t.repeatEnd == len(t.out) {
			return fmt.Errorf("%.40s has nothing to repeat", countedRepeat().FindString(t.rest))
		}
		defer func() { t.repeatEnd = len(t.out) }()
		return t.repeat()
	case c == '{' && (strings.IndexAny(t.rest[:min(2, len(t.rest))], "*+?") == 1 || countedRepeat().MatchString(t.rest[1:])):
		return errors.New("RE2/J cannot repeat a { unless it is escaped")
	case strings.HasPrefix(t.rest, `\Q`):
		t.quoted()
	case c == '[':
		t.beginOperand()
		return t.class()
	default:
		t.beginOperand()
		return t.character(false)
	}
	return nil
}

func (t *translator) keep(n int) { t.replace(n, t.rest[:n]) }

func (t *translator) replace(n int, text string) {
	t.out, t.rest = append(t.out, text...), t.rest[n:]
}

func (t *translator) beginOperand() {
	t.endOperand()
	t.last = operand{start: len(t.out), size: 1, product: 1}
}

func (t *translator) endOperand() {
	group := &t.groups[len(t.groups)-1]
	group.size += t.last.size
	group.product = max(group.product, t.last.product)
	t.last = operand{}
}

func (t *translator) openGroup() error {
	match := groupStart().FindStringSubmatch(t.rest)
	opening, name := match[0], match[1]
	switch {
	case opening == "(?":
		return fmt.Errorf("%.8q is not a kind of group that RE2/J has", t.rest)
	case t.names[name]:
		return fmt.Errorf("two groups are named %.100q", name)
	case strings.HasSuffix(opening, ")"): // flags alone
		t.keep(len(opening))
		return nil
	}
	t.endOperand()
	t.groups = append(t.groups, operand{start: len(t.out), size: 1, product: 1})
	if name != "" {
		t.names[name] = true
	}
	if strings.HasSuffix(opening, ":") {
		t.keep(len(opening))
	} else {
		t.replace(len(opening), "(?:")
	}
	return nil
}

func (t *translator) closeGroup() error {
	if len(t.groups) == 1 {
		return errors.New("a ) closes nothing")
	}
	t.endOperand()
	t.keep(1)
	t.last, t.groups = t.groups[len(t.groups)-1], t.groups[:len(t.groups)-1]
	return nil
}

// repeat writes a counted repeat out if Go would refuse its product with those inside it.
func (t *translator) repeat() error {
	match := countedRepeat().FindStringSubmatch(t.rest)
	least, _ := strconv.Atoi(match[1]) // the greatest int if it overflows
	most, _ := strconv.Atoi(match[3])
	times := max(least, most, 1)
	if times > maxRepeat || (match[3] != "" && most < least) {
		return fmt.Errorf("a repeat counts upwards to at most %d, unlike %.40s", maxRepeat, match[0])
	}
	t.last.size *= times
	if t.last.size+t.groups[len(t.groups)-1].size > t.maxSize {
		return ErrTooLarge
	}
	if t.last.product*times <= maxRepeat {
		t.last.product *= times
		t.keep(len(match[0]))
		return nil
	}
	once := "(?:" + string(t.out[t.last.start:]) + ")"
	if len(t.out)+len(once)*times > maxBytesPerPart*t.maxSize {
		return ErrTooLarge
	}
	all := strings.Repeat(once, least) + strings.Repeat(once+"?", max(most-least, 0))
	if match[2] == "," {
		all += once + "*"
	}
	t.out = t.out[:t.last.start]
	t.replace(len(match[0]), "(?:"+all+"){1}?") // still a repeat, so that another may not follow
	return nil
}

// maxBytesPerPart bounds the text of written-out repeats, since a long class is one part.
const maxBytesPerPart = 16

func (t *translator) quoted() {
	text, rest, _ := strings.Cut(t.rest[len(`\Q`):], `\E`)
	t.out, t.rest = append(t.out, `\Q\E`...), rest
	for _, r := range text {
		t.beginOperand()
		t.out = fmt.Appendf(t.out, `\x{%x}`, r)
	}
}

func (t *translator) class() error {
	t.keep(1)
	if strings.HasPrefix(t.rest, "^") {
		t.keep(1)
	}
	for first := true; t.rest != "" && (first || t.rest[0] != ']'); first = false {
		if strings.HasPrefix(t.rest, "[:]") {
			return errors.New("[:] names no class")
		} else if strings.HasPrefix(t.rest, "[:") && len(t.rest) > t.afterNamedClasses {
			t.keep(strings.Index(t.rest, ":]") + len(":]"))
		} else if err := t.characterOrRange(); err != nil {
			return err
		}
	}
	if t.rest == "" {
		return errors.New("a [ is never closed")
	}
	t.keep(1)
	return nil
}

func (t *translator) characterOrRange() error {
	isClass := len(t.rest) > 1 && t.rest[0] == '\\' && strings.Contains("dDsSwWpP", t.rest[1:2])
	if err := t.character(true); err != nil || isClass || len(t.rest) < 2 || t.rest[0] != '-' || t.rest[1] == ']' {
		return err
	}
	t.keep(1)
	return t.character(true)
}

// character takes one character or escape.
func (t *translator) character(inClass bool) error {
	if t.rest[0] != '\\' {
		_, size := utf8.DecodeRuneInString(t.rest)
		t.keep(size)
		return nil
	}
	match := escape().FindStringSubmatch(t.rest)
	text, class := match[0], match[1]+match[2]
	switch {
	case text == `\`:
		return errors.New(`the pattern ends in a \`)
	case text[1] >= utf8.RuneSelf: // Go lets only ASCII be escaped
		t.replace(len(text), text[1:])
	case text[1] != 'p' && text[1] != 'P':
		t.keep(len(text))
	case !unicodeClasses()[class]:
		return fmt.Errorf("RE2/J has no class %.100s", text)
	case class != unknownScript && !strings.Contains(class, "_"):
		t.keep(len(text))
	default: // Go's parser does not find this script, or one whose name has several words
		ranges := scriptRanges(class, (text[1] == 'P') != (text[3] == '^'))
		if !inClass {
			ranges = "[" + ranges + "]"
		}
		t.replace(len(text), ranges)
	}
	return nil
}
