package principal

import (
	"crypto/x509"
	"errors"
	"fmt"
	"regexp"
	"strings"
)

// Rules is a parsed ssl.principal.mapping.rules. It follows SslPrincipalMapper.
type Rules []rule

// rule is DEFAULT if it has no pattern.
type rule struct {
	pattern, whole *regexp.Regexp
	template       string // in the syntax of regexp.Expand
	changeCase     func(string) string
}

// ParseRules reads a list of DEFAULT and RULE:pattern/replacement/[LU], separated by commas.
func ParseRules(text string) (Rules, error) {
	var rules Rules
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		body, isRule := strings.CutPrefix(text, "RULE:")
		if !isRule {
			var word string
			word, text, _ = strings.Cut(text, ",")
			word = strings.TrimSpace(word)
			if word == "DEFAULT" {
				rules = append(rules, rule{})
			} else if word != "" {
				return nil, fmt.Errorf("%q is neither DEFAULT nor RULE:pattern/replacement/[LU]", word)
			}
			continue
		}
		pattern, rest, _ := cutAtSlash(body)
		replacement, rest, closed := cutAtSlash(rest)
		var option string
		option, text, _ = strings.Cut(rest, ",")
		r, err := newRule(pattern, replacement, strings.TrimSpace(option))
		if !closed {
			err = errors.New("it needs a slash after the pattern and one after the replacement")
		}
		if err != nil {
			return nil, fmt.Errorf("rule %d: %w", len(rules)+1, err)
		}
		rules = append(rules, r)
	}
	return rules, nil
}

// cutAtSlash cuts at the first slash that no backslash escapes.
func cutAtSlash(text string) (before, after string, found bool) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case '/':
			return text[:i], text[i+1:], true
		}
	}
	return text, "", false
}

func newRule(pattern, replacement, option string) (r rule, err error) {
	switch option {
	case "":
	case "L":
		r.changeCase = strings.ToLower
	case "U":
		r.changeCase = strings.ToUpper
	default:
		return r, fmt.Errorf("it may end in L or U, not %q", option)
	}
	r.pattern, err = regexp.Compile(pattern)
	if err != nil {
		return r, fmt.Errorf("%w; patterns are RE2's, which has no look-around or back references", err)
	}
	r.whole, err = regexp.Compile(`\A(?:` + pattern + `)\z`)
	r.template = template(replacement, r.pattern.NumSubexp())
	return r, err
}

// template translates a replacement from the syntax of Java's Matcher. There a group's number is
// the longest that exists, and Kafka takes one that does not exist as text.
func template(replacement string, groups int) string {
	var out strings.Builder
	isDigit := func(i int) bool { return i < len(replacement) && '0' <= replacement[i] && replacement[i] <= '9' }
	for i := 0; i < len(replacement); i++ {
		c := replacement[i]
		switch {
		case c == '$' && isDigit(i+1) && int(replacement[i+1]-'0') <= groups:
			group := 0
			for isDigit(i+1) && group*10+int(replacement[i+1]-'0') <= groups {
				i++
				group = group*10 + int(replacement[i]-'0')
			}
			fmt.Fprintf(&out, "${%d}", group)
			continue
		case strings.HasPrefix(replacement[i:], "${"): // a named group
			out.WriteByte(c)
			continue
		case c == '\\' && i+1 < len(replacement):
			i++
			c = replacement[i]
		}
		if c == '$' {
			out.WriteByte(c)
		}
		out.WriteByte(c)
	}
	return out.String()
}

// Name returns what the first rule that matches a certificate's whole subject makes of it.
func (rules Rules) Name(certificate *x509.Certificate) (string, error) {
	subject, err := Subject(certificate)
	if err != nil {
		return "", fmt.Errorf("the subject of its certificate cannot be read: %w", err)
	}
	for _, r := range rules {
		if r.pattern == nil {
			return subject, nil
		}
		if r.whole.MatchString(subject) {
			return r.apply(subject), nil
		}
	}
	return "", fmt.Errorf("no rule of ssl.principal.mapping.rules matches the subject of its certificate, %q", subject)
}

func (r rule) apply(subject string) string {
	name := r.pattern.ReplaceAllString(subject, r.template)
	// Java also replaces an empty match right after one that reached the end, so "(.*)" matches twice.
	matches := r.pattern.FindAllStringIndex(subject, -1)
	if last := matches[len(matches)-1]; last[0] < last[1] && last[1] == len(subject) && r.matchesAtEnd() {
		name += r.pattern.ReplaceAllString("", r.template)
	}
	if r.changeCase != nil {
		return r.changeCase(name)
	}
	return name
}

// matchesAtEnd reports whether the pattern matches the nothing that follows a text.
func (r rule) matchesAtEnd() bool {
	matched, _ := regexp.MatchString(`\Ax(?:`+r.pattern.String()+`)`, "x") // it compiled as a group before
	return matched
}
