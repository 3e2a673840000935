//go:build unix

package main

import (
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/kafsim/kafsim/cmd/kafsim/internal/project"
)

// inProject returns a function that runs kafsim as a process in a directory of a new project.
func inProject(t *testing.T) (root string, run func(dir string, args ...string) result) {
	root = t.TempDir()
	must(t, os.Mkdir(filepath.Join(root, ".git"), 0o700))
	must(t, os.Mkdir(filepath.Join(root, "src"), 0o700))
	t.Cleanup(func() {
		dir := project.Dir(filepath.Join(root, project.DirName))
		if c, ok := dir.Cluster(); ok && dir.Running() {
			_ = syscall.Kill(c.PID, syscall.SIGKILL)
		}
	})
	return root, func(dir string, args ...string) result {
		var stdout, stderr strings.Builder
		cmd := process(t, args...)
		cmd.Dir, cmd.Stdout, cmd.Stderr = filepath.Join(root, dir), &stdout, &stderr
		_ = cmd.Run()
		return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
	}
}

func TestUpRunsOneClusterForAProjectUntilDown(t *testing.T) {
	_, run := inProject(t)
	up := []string{"up", "--port=0", "--http-port=0", "--http-token=sesame", "--data-dir=data"}
	var results [3]result
	var all sync.WaitGroup
	for i := range results {
		all.Go(func() { results[i] = run(".", up...) })
	}
	all.Wait()
	first := results[0]
	first.prints(t, "bootstrap 127.0.0.1:")
	for _, r := range append(results[1:], run("src", "up")) {
		if r.status != 0 || r.stdout != first.stdout {
			t.Fatalf("got %+v after %+v", r, first)
		}
	}
	run(".", append(up, "--brokers=2")...).refuses(t, "up with other settings")
	run("src", "topic", "create", "kept").prints(t, "topic kept")
	run("src", "down").prints(t, "is stopped")
	run(".", "down").prints(t, "no cluster is up")
	run(".", append(up, "--json")...).prints(t, `"bootstrap": "127.0.0.1:`)
	run(".", "topic", "list").prints(t, "kept")
	run(".", "down").prints(t, "is stopped")
}

func TestUpShowsWhyItFails(t *testing.T) {
	_, run := inProject(t)
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	run(".", "up", "--port=0", "--http-port", strconv.Itoa(taken.Addr().(*net.TCPAddr).Port)).refuses(t, "address already in use")
	run(".", "up", "--port=0", "--http-port=0", "--set=min.insync.replica=1").refuses(t, "min.insync.replicas")
	run(".", "down").prints(t, "no cluster is up")
}

func TestAClusterThatWasKilledIsNotMistakenForAnother(t *testing.T) {
	root, run := inProject(t)
	dir := project.Dir(filepath.Join(root, project.DirName))
	for _, from := range []string{".", "src"} {
		run(from, "up", "--port=0", "--http-port=0").prints(t, "bootstrap")
		c, running, err := dir.AwaitReady(t.Context())
		if err != nil || !running {
			t.Fatalf("got %+v, %v", c, err)
		}
		must(t, syscall.Kill(c.PID, syscall.SIGKILL))
		for dir.Running() {
			runtime.Gosched()
		}
		run(".", "status").refuses(t, "kafsim up starts it again")
	}
	run(".", "down").prints(t, "had ended already")
}

func TestDownFailsIfTheLastSaveDoes(t *testing.T) {
	root, run := inProject(t)
	run(".", "up", "--port=0", "--http-port=0", "--data-dir=data").prints(t, "bootstrap")
	must(t, os.RemoveAll(filepath.Join(root, "data")))
	run(".", "down").refuses(t, "the latest changes are lost")
	run(".", "down").prints(t, "no cluster is up")
}

func TestUpWarnsOnceIfItLeavesOutTheLastDataDirectory(t *testing.T) {
	root, run := inProject(t)
	for _, start := range []struct {
		dataDir string
		warns   bool
	}{{"data", false}, {filepath.Join(root, "data"), false}, {"", true}, {"", false}} {
		r := run(".", "up", "--port=0", "--http-port=0", "--data-dir="+start.dataDir)
		if r.status != 0 || strings.Contains(r.stderr, "kept its state in") != start.warns {
			t.Errorf("%+v: got %+v", start, r)
		}
		run(".", "down").prints(t, "is stopped")
	}
}
