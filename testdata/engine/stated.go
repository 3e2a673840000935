package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
)

// CheckStated holds the steps that are marked "differs" to the answers in the scenario's .kafsim file. That has the
// form of a recording and only those steps. No program writes it: a change to it is a change to a known difference.
func (s *Scenario) CheckStated(kafsim Transcript) error {
	path := strings.TrimSuffix(s.Path, extension) + ".kafsim"
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	lines := strings.ReplaceAll(strings.TrimPrefix(string(text), "\ufeff"), "\r\n", "\n")
	stated := parseTranscript(strings.TrimSpace(lines))
	marked := slices.DeleteFunc(slices.Clone(kafsim), func(e Exchange) bool { return e.Differs == "" })
	if slices.EqualFunc(stated, marked, func(a, b Exchange) bool { return a.Step == b.Step && a.Outcome == b.Outcome }) {
		return nil
	}
	return fmt.Errorf("%s states:\n%sbut at the steps marked differs kafsim answers:\n%s", path, stated, marked)
}
