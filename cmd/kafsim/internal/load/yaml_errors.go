package load

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"
)

var (
	unknownAnchor = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^unknown anchor '(.*)' referenced`) })
	noBreakSpace  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([^#"']*:|[ -]*)\x{A0}`) })
)

// syntaxError gives the parser's error the line and the cause that it leaves out.
func (y *yamlFile) syntaxError(err error) error {
	cause := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.HasSuffix(cause, "cannot start any token") {
		cause += ", such as a tab"
	}
	if rest, ok := strings.CutPrefix(cause, "line "); ok {
		return fmt.Errorf("%s:%s", y.path, rest)
	}
	if name := unknownAnchor().FindStringSubmatch(cause); name != nil { // the name may be a password
		line := y.firstLine(func(line string) bool { return strings.Contains(line, "*"+name[1]) })
		return fmt.Errorf("%s:%d: a value that starts with * names an anchor, and there is no such anchor; quote it if it is text", y.path, line)
	}
	if line := y.firstLine(func(line string) bool { return !utf8.ValidString(line) }); line > 0 {
		return fmt.Errorf("%s:%d: the text is not UTF-8; save it as UTF-8", y.path, line)
	}
	if strings.HasPrefix(cause, "found ") || strings.Contains(cause, "in this context") {
		return fmt.Errorf("%s:1: %s", y.path, cause) // the scanner leaves out the number of the first line
	}
	return fmt.Errorf("%s: %s", y.path, cause)
}

// explainSpaces replaces the puzzling errors that text copied from a web page causes.
func (y *yamlFile) explainSpaces(err error) error {
	if line := y.firstLine(noBreakSpace().MatchString); err != nil && line > 0 {
		return fmt.Errorf("%s:%d: YAML needs an ordinary space where this line has a no-break space", y.path, line)
	}
	return err
}

// firstLine returns the number of the first line that matches, or 0.
func (y *yamlFile) firstLine(matches func(string) bool) int {
	return 1 + slices.IndexFunc(strings.Split(y.text, "\n"), matches)
}
