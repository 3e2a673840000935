package main

import (
	"encoding/xml"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker/explore"
)

type junitSuite struct {
	XMLName  xml.Name    `xml:"testsuite"`
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Errors   int         `xml:"errors,attr"`
	Skipped  int         `xml:"skipped,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	Seconds string        `xml:"time,attr"`
	Failure *junitMessage `xml:"failure"`
	Error   *junitMessage `xml:"error"`
	Skipped *junitMessage `xml:"skipped"`
}

type junitMessage struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

// writeJUnit writes a test case for each plan that was tried. Of those that fail for one cause, one is a failure and the others are skipped.
func writeJUnit(path string, report explore.Report) error {
	const class = "kafsim.explore"
	suite := junitSuite{Name: "kafsim explore"}
	reported := map[int]bool{}
	for _, try := range report.Tried {
		c := junitCase{Name: try.Name, Class: class, Seconds: fmt.Sprintf("%.3f", time.Duration(try.Took).Seconds())}
		switch {
		case try.Failure > 0 && !reported[try.Failure]:
			f := report.Failures[try.Failure-1]
			var text strings.Builder
			p := newPage(&text)
			printExplanation(p, f.Explanation)
			p.line("   %-8s %s", "Plan:", f.Plan)
			_ = p.flush() // into memory
			c.Failure, reported[try.Failure] = &junitMessage{f.Summary, text.String()}, true
			suite.Failures++
		case try.Failure > 0:
			c.Skipped = &junitMessage{Message: "it fails for the same cause as " + report.Failures[try.Failure-1].Plan}
			suite.Skipped++
		case try.Result != "passed" && try.Result != "gave-up":
			c.Skipped = &junitMessage{Message: try.Result}
			suite.Skipped++
		}
		suite.Cases = append(suite.Cases, c)
	}
	if len(suite.Cases) == 0 {
		suite.Errors, suite.Cases = 1, []junitCase{{Name: "calm run", Class: class, Seconds: "0", Error: &junitMessage{Message: "nothing was explored"}}}
	}
	suite.Tests = len(suite.Cases)
	text, _ := xml.MarshalIndent(suite, "", "  ") // plain data
	if err := os.WriteFile(path, fmt.Appendf(nil, "%s%s\n", xml.Header, text), 0o644); err != nil {
		return fmt.Errorf("cannot write the JUnit report: %w", err)
	}
	return nil
}
