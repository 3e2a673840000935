package manual

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// An example is a shell block, after the setup blocks of its page.
type example struct {
	line     int      // of the page, where the block opens
	commands []string // lines, with their continuations
	claims   []string // what its "# =>" comments say
}

var (
	shellBlock = regexp.MustCompile("(?ms)^ *```(?:sh|bash|shell)\\b *([^\n]*)\n(.*?)^ *```$")
	shellLine  = regexp.MustCompile(`(?:.*\\\n)*.+`)
	claim      = regexp.MustCompile(`# => (.*)`)
)

func examplesOf(page string) (examples []example, err error) {
	var setup []string
	unused := false
	for _, at := range shellBlock.FindAllStringSubmatchIndex(page, -1) {
		label, text := page[at[2]:at[3]], page[at[4]:at[5]]
		e := example{line: 1 + strings.Count(page[:at[0]], "\n"), commands: slices.Concat(setup, shellLine.FindAllString(text, -1))}
		unused = label == "setup"
		switch label {
		case "setup":
			setup = e.commands
		case "":
			for _, comment := range claim.FindAllStringSubmatch(e.text(), -1) {
				e.claims = append(e.claims, comment[1])
			}
			examples = append(examples, e)
		default:
			return nil, fmt.Errorf("line %d: the only label of a shell block is setup, not %q", e.line, label)
		}
	}
	if unused {
		return nil, errors.New("no example follows the last setup block")
	}
	return examples, nil
}

func (e example) text() string { return strings.Join(e.commands, "\n") }

// check compares what an example printed with its claims, word by word.
func (e example) check(output string) error {
	if len(e.claims) == 0 {
		return nil
	}
	want := words(strings.Join(e.claims, " "))
	pattern := strings.ReplaceAll(regexp.QuoteMeta(want), `\.\.\.`, ".*")
	if got := words(output); !regexp.MustCompile("^" + pattern + "$").MatchString(got) {
		return fmt.Errorf("it printed %q, and the page says %q", got, want)
	}
	return nil
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }
