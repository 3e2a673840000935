package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker/explore"
)

// reportLine ends kafsim explore --embedded.
type reportLine struct {
	Report explore.Report `json:"report"`
	Text   string         `json:"text"`
}

// prepareEmbedded checks what only --embedded needs. Each test gets a directory, since a library may explore many at once.
func (e *exploration) prepareEmbedded(args []string) error {
	switch {
	case len(args) > 0:
		return errors.New("with --embedded the library runs the test, so there can be no command")
	case e.name == "":
		return errors.New("--embedded needs --name, the name of the test")
	case e.opts.Jobs > 1:
		return errors.New("with --embedded the library runs one test at a time, so there can be no --jobs")
	}
	e.flags.embed()
	e.opts.Out = filepath.Join(e.opts.Out, directoryOf(e.name))
	e.opts.Resume = new(false)
	return nil
}

// directoryOf keeps the end of a test's name, which says the most. The hash keeps alike names apart.
func directoryOf(test string) string {
	const longest = 60
	words := strings.FieldsFunc(test, func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	})
	name := strings.Join(words, "-")
	return strings.TrimLeft(fmt.Sprintf("%s-%.3x", name[max(len(name)-longest, 0):], sha256.Sum256([]byte(test))), "-")
}

// searchEmbedded is kafsim explore --embedded. Its last line says how the search ended, also if it failed.
func (e *exploration) searchEmbedded(ctx context.Context, cmd *cobra.Command) error {
	l := newLibrary(cmd)
	report, err := e.searchWith(ctx, l)
	if errors.Is(err, errLibraryGone) {
		return interrupted
	}
	for _, f := range report.Failures {
		f.Plan = filepath.ToSlash(f.Plan) // users paste it into source code, which other systems run too
	}
	var text strings.Builder
	p := newPage(&text)
	if err == nil || len(report.Failures) > 0 {
		printExploration(p, report, func(plan string) string { return plan })
	}
	if e.junit != "" {
		err = errors.Join(err, writeJUnit(e.junit, report))
	}
	if err != nil {
		printRefusal(p, err)
	}
	if report.Failures == nil {
		report.Failures = []*explore.Failure{}
	}
	_ = p.flush() // a strings.Builder cannot fail
	if err := printJSON(l.out, reportLine{report, strings.TrimSpace(text.String())}, ""); err != nil {
		return err
	}
	if err != nil {
		return cannotExplore
	}
	return statusOf(report)
}

// searchWith runs the test only once if the whole suite is being explored, under the plan of that search.
func (e *exploration) searchWith(ctx context.Context, l *library) (explore.Report, error) {
	if os.Getenv(explore.Variable) == "" {
		return explore.Search(ctx, e.opts, l.test(ctx, e.flags, e.name))
	}
	e.flags.name = e.name
	answer, err := lendOnce(ctx, l, e.flags)
	if err == nil && !answer.Passed {
		err = &explore.CalmError{Reason: e.name + " fails", Output: []byte(answer.Message)}
	}
	return explore.Report{Runs: 1}, err
}
