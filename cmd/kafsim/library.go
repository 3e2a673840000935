package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker/explore"
)

// maxAnswerBytes bounds a line from a test library.
const maxAnswerBytes = 16 << 20

// library is the test library that has started this process with --embedded. Each side writes lines of JSON.
type library struct {
	out, errOut io.Writer
	// answers is closed at the end of standard input, and readErr is set before that.
	answers chan []byte
	readErr error
}

// readyLine gives the library a cluster.
type readyLine struct {
	*instance
	// Env holds what kafsim run gives its command.
	Env map[string]string `json:"env"`
	// TimeoutMs is how long the test may take before it counts as hung.
	TimeoutMs int64 `json:"timeoutMs,omitempty"`
	// Warnings were logged as the cluster started.
	Warnings []string `json:"warnings,omitempty"`
}

// answerLine says how the test ended.
type answerLine struct {
	Passed  bool   `json:"passed"`
	Message string `json:"message"`
}

var errLibraryGone = errors.New("standard input ended before the test's result came")

func newLibrary(cmd *cobra.Command) *library {
	l := &library{out: cmd.OutOrStdout(), errOut: cmd.ErrOrStderr(), answers: make(chan []byte, 1)}
	lines := bufio.NewScanner(cmd.InOrStdin())
	lines.Buffer(nil, maxAnswerBytes)
	go func() {
		defer close(l.answers)
		for lines.Scan() {
			l.answers <- bytes.Clone(lines.Bytes())
		}
		l.readErr = lines.Err()
	}()
	return l
}

// lend tells the library of a cluster, and waits until its test has ended. A blank line is a test that passed.
func (l *library) lend(ctx context.Context, flags *startFlags, running *instance, timeout time.Duration) (answerLine, error) {
	ready := readyLine{instance: running, Env: map[string]string{}, TimeoutMs: timeout.Milliseconds(), Warnings: flags.warnings.take(flags.opts)}
	for _, variable := range flags.clusterVariables(running) {
		if name, value, _ := strings.Cut(variable, "="); value != "" {
			ready.Env[name] = value
		}
	}
	if err := printJSON(l.out, ready, ""); err != nil {
		return answerLine{}, err
	}
	select {
	case <-ctx.Done():
		return answerLine{}, ctx.Err()
	case line, open := <-l.answers:
		if !open {
			return answerLine{}, errors.Join(errLibraryGone, l.readErr)
		}
		return parseAnswer(line)
	}
}

func parseAnswer(line []byte) (answer answerLine, err error) {
	if len(bytes.TrimSpace(line)) == 0 {
		return answerLine{Passed: true}, nil
	}
	if err := json.Unmarshal(line, &answer); err != nil {
		return answer, fmt.Errorf(`standard input takes a line such as {"passed":false,"message":"why"}: %w`, err)
	}
	return answer, nil
}

// test runs the library's test under each plan. Only the library can end a test that hangs, so the wait
// goes past the run's timeout, until stopped ends.
func (l *library) test(stopped context.Context, flags *startFlags, name string) explore.Test {
	return func(_ context.Context, run *explore.Run) (int, error) {
		run.Name = name
		return onPlannedCluster(*flags, run, func(running *instance) (int, error) {
			answer, err := l.lend(stopped, flags, running, time.Duration(run.Plan.Timeout))
			if err != nil && stopped.Err() == nil {
				return 0, err
			}
			if answer.Passed {
				return 0, nil
			}
			_, err = io.WriteString(run.Output, answer.Message)
			return 1, err
		})
	}
}
