package search

import (
	"slices"
	"strings"
)

// maxTests bounds the names of failed tests that are kept.
const maxTests = 20

// failureLines hold the name of a failed test, as each test runner prints it.
var failureLines = lazyRegexp(`(?m)` + strings.Join([]string{
	`^(?:FAILED|ERROR) (\S+::\S+)`,                                   // pytest
	`^(?:FAIL|ERROR): (\w+ \([\w.]+\))`,                              // unittest
	`^\s*--- FAIL: (\S+)`,                                            // go test
	`^\[ERROR\] ([\w.$]+(?:\(.*\))?) +(?:-- )?Time elapsed.*<<< \w+`, // Maven
	`^(\S.* > .+) FAILED$`,                                           // Gradle
	`^\s+JUnit \w+:(\S.*)$`,                                          // JUnit's console
	`^\d+\) (\w+\([\w.$]+\))$`,                                       // JUnit 4
	`^\s*● (.+ › .+|[a-z].+)$`,                                       // Jest
	`^\s*FAIL +(\S+ > .+)$`,                                          // Vitest
	`^\s*not ok \d+ (?:- )?([^#\n]+)$`,                               // TAP
	`^\s*✖ (.+) \([\d.]+ms\)$`,                                       // node --test
	`^test (\S+) \.\.\. FAILED$`,                                     // cargo test
	`^rspec \S+ # (.+)$`,                                             // RSpec
	`^\s+Failed (\S+) \[`,                                            // dotnet test
}, "|"))

var (
	colours = lazyRegexp("\x1b\\[[0-9;]*[A-Za-z]|\r")
	// complaint is a line that says why a test failed, wherever it stands.
	complaint = lazyRegexp(`(?m)^E {2,}\S.*|^\s*\w+_test\.go:\d+: +\S.*|^\s+Error: +\t.*|^ +error: (?:'.*|\|-(?:\n.*){1,3})|^.*\b(?:Assertion\w*|panic:).*`)
	// exception says so only after the test's name. Before that it is usually a client's log.
	exception = lazyRegexp(`(?m)^\s*(?:[\w.$]*(?:Exception|Error|Failure)\b|expect\().*`)
)

func plainText(output []byte) string { return colours().ReplaceAllString(string(output), "") }

// failedTests returns the tests that a command's output names as failed, in order of name.
func failedTests(output []byte) (tests []string) {
	for _, groups := range failureLines().FindAllStringSubmatch(plainText(output), -1) {
		tests = append(tests, clip(strings.TrimSpace(strings.Join(groups[1:], ""))))
	}
	slices.Sort(tests)
	tests = slices.Compact(tests)
	return tests[:min(len(tests), maxTests)]
}

// firstComplaint returns the line of a failed command's output that most likely says why: an assertion, an exception, or else the last.
func firstComplaint(output []byte) string {
	text := strings.TrimSpace(plainText(output))
	line := complaint().FindString(text)
	if named := failureLines().FindStringIndex(text); line == "" && named != nil {
		line = exception().FindString(text[named[1]:])
	}
	if line == "" {
		line = text[strings.LastIndexByte(text, '\n')+1:]
	}
	line = strings.TrimPrefix(strings.TrimSpace(strings.TrimPrefix(line, "E  ")), "error: |-") // pytest's and TAP's marks
	return clip(strings.Join(strings.Fields(line), " "))
}

func clip(line string) string {
	const longest = 200
	if runes := []rune(line); len(runes) > longest {
		return string(runes[:longest]) + "..."
	}
	return line
}
