package main

import (
	"bufio"
	"context"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// TestMain lets the test binary stand in for kafsim, for the tests that need a process.
func TestMain(m *testing.M) {
	if os.Getenv(actAsKafsim) != "" {
		main()
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "KAFSIM_") || strings.HasPrefix(name, "KAFKA_") {
			os.Unsetenv(name)
		}
	}
	// Under nohup, the processes that the tests start would inherit the ignoring. A handler is not inherited.
	if signal.Ignored(syscall.SIGHUP) {
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	m.Run()
}

const actAsKafsim = "ACT_AS_KAFSIM"

type result struct {
	status         int
	stdout, stderr string
}

// kafsim runs a command line in this process.
func kafsim(t *testing.T, stdin string, args ...string) result {
	var stdout, stderr strings.Builder
	status := execute(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return result{status, stdout.String(), stderr.String()}
}

// prints checks that the output, with its runs of spaces made one, holds each text.
func (r result) prints(t *testing.T, texts ...string) {
	t.Helper()
	got := regexp.MustCompile(` +`).ReplaceAllString(r.stdout, " ")
	for _, text := range texts {
		if r.status != 0 || !strings.Contains(got, text) {
			t.Errorf("got %+v, want %q", r, text)
		}
	}
}

// refuses checks for a failure with one line that holds cause.
func (r result) refuses(t *testing.T, cause string) {
	t.Helper()
	if r.status != 1 || r.stdout != "" || strings.Count(r.stderr, "\n") != 1 || !strings.HasPrefix(r.stderr, "kafsim: ") || !strings.Contains(r.stderr, cause) {
		t.Errorf("got %+v, want one line with %q", r, cause)
	}
}

// background runs a command line until the test ends, and returns the function that reads its next line.
func background(t *testing.T, args ...string) (nextLine func() string) {
	ctx, cancel := context.WithCancel(context.Background())
	r, w := io.Pipe()
	status := make(chan int)
	go func() {
		s := execute(ctx, args, nil, w, t.Output())
		w.Close()
		status <- s
	}()
	t.Cleanup(func() {
		cancel()
		r.Close()
		if s := <-status; s != 0 {
			t.Errorf("kafsim %s ended with status %d", args, s)
		}
	})
	return lineReader(t, r)
}

func lineReader(t *testing.T, r io.Reader) func() string {
	lines := bufio.NewScanner(r)
	return func() string {
		t.Helper()
		if !lines.Scan() {
			t.Fatal("the output has ended")
		}
		return lines.Text()
	}
}

// serve starts a cluster on free ports, points KAFSIM_URL at it and returns its brokers' addresses.
func serve(t *testing.T, args ...string) []string {
	next := background(t, append([]string{"--port=0", "--http-port=0"}, args...)...)
	bootstrap := strings.Fields(next())[1]
	t.Setenv("KAFSIM_URL", strings.Fields(next())[1])
	return strings.Split(bootstrap, ",")
}

func writeFile(t *testing.T, name, text string) string {
	path := filepath.Join(t.TempDir(), name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
