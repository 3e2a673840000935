package manual

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

const (
	// prelude builds kafsim in the clone, and makes an HTTP error a failure.
	prelude = `go() { case "$*" in *./cmd/kafsim*) command go -C "$CLONE" "$@" ;; *) command go "$@" ;; esac; }
curl() { command curl --silent --show-error --fail-with-body --noproxy '*' "$@"; }
`
	// muteControls leaves on standard output only what commands read from the cluster.
	muteControls = `kafsim() { case "$*" in consume*|audit*|"topic describe"*) command kafsim "$@" ;; *) command kafsim "$@" >&2 ;; esac; }
`
)

// A reader types an example into a shell.
type reader struct {
	t   *testing.T
	dir string
	// The cluster that was started last.
	bootstrap, url string
}

// try runs an example, and returns the first way in which it went wrong.
func try(t *testing.T, e example) error {
	r := &reader{t: t, dir: t.TempDir()}
	must(t, os.CopyFS(r.dir, os.DirFS("files")))
	must(t, r.startCluster("kafsim --brokers 3 --topic orders:6"))
	for _, premise := range premises {
		if premise.mention.MatchString(e.text()) {
			premise.prepare(r)
		}
	}
	var output strings.Builder
	for rest := e.commands; len(rest) > 0; {
		var printed string
		var err error
		// Commands that end by themselves share a shell, and so their variables and functions.
		ending := slices.IndexFunc(rest, endless)
		switch {
		case ending < 0:
			ending = len(rest)
			fallthrough
		case ending > 0:
			text := strings.Join(rest[:ending], "\n")
			if len(e.claims) > 0 {
				text = muteControls + text
			}
			printed, err = r.run(text)
		case startsCluster.MatchString(rest[0]):
			err = r.startCluster(rest[0])
		default:
			_, err = r.leaveRunning(rest[0], 1)
		}
		if err != nil {
			return err
		}
		output.WriteString(printed)
		rest = rest[max(ending, 1):]
	}
	return e.check(output.String())
}

func endless(command string) bool {
	return startsCluster.MatchString(command) || follows.MatchString(command) && !followsNot.MatchString(command)
}

// shell prepares a script as a terminal would run it: in a process group that gets Ctrl-C when ctx ends.
func (r *reader) shell(ctx context.Context, text string) *exec.Cmd {
	first, _, _ := strings.Cut(r.bootstrap, ",")
	http := strings.TrimPrefix(r.url, "http://")
	text = strings.NewReplacer("localhost:9092", first, "127.0.0.1:9092", first, "localhost:9080", http, "127.0.0.1:9080", http).Replace(text)
	cmd := exec.CommandContext(ctx, "bash", "-euc", prelude+text)
	cmd.Dir, cmd.Stderr = r.dir, r.t.Output()
	cmd.Env = append(os.Environ(),
		"PATH="+strings.Join([]string{bin, r.dir, os.Getenv("PATH")}, ":"), "CLONE="+clone, "GOBIN="+r.dir,
		"KAFSIM_PORT=0", "KAFSIM_HTTP_PORT=0", "KAFSIM_URL="+r.url, "KAFKA_BOOTSTRAP_SERVERS="+r.bootstrap)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel, cmd.WaitDelay = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGINT) }, 10*time.Second
	return cmd
}

// run returns the output of a script that ends by itself.
func (r *reader) run(text string) (string, error) {
	ctx, cancel := context.WithTimeout(r.t.Context(), patience)
	defer cancel()
	out, err := r.shell(ctx, `trap 'echo "failed: $BASH_COMMAND" >&2' ERR; `+text).Output()
	if err != nil {
		return "", fmt.Errorf("%w, having printed %q", err, out)
	}
	return string(out), nil
}

// leaveRunning starts a command that runs until the test ends, and returns the first n lines that it prints.
func (r *reader) leaveRunning(command string, n int) (lines []string, err error) {
	ctx, interrupt := context.WithTimeout(context.Background(), patience)
	cmd := r.shell(ctx, command)
	stdout, err := cmd.StdoutPipe()
	must(r.t, errors.Join(err, cmd.Start()))
	r.t.Cleanup(func() {
		interrupt()
		_ = cmd.Wait() // reports the interrupt
	})
	for scanner := bufio.NewScanner(stdout); len(lines) < n && scanner.Scan(); {
		lines = append(lines, scanner.Text())
	}
	if len(lines) < n {
		return nil, fmt.Errorf("%s ended, having printed %q", command, lines)
	}
	return lines, nil
}

func (r *reader) startCluster(command string) error {
	lines, err := r.leaveRunning(command, 2)
	if err == nil {
		_, err = fmt.Sscanf(words(strings.Join(lines, " ")), "bootstrap %s http %s", &r.bootstrap, &r.url)
	}
	return err
}
