//go:build unix

package main

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// process is kafsim as a process, which is killed if the test ends first. Its commands find it as $KAFSIM.
func process(t *testing.T, args ...string) *exec.Cmd {
	self, err := os.Executable()
	must(t, err)
	cmd := exec.CommandContext(t.Context(), self, args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), actAsKafsim+"=1", "KAFSIM="+self, "GORACE=atexit_sleep_ms=0"), t.Output()
	return cmd
}

func launch(t *testing.T, cmd *exec.Cmd) (nextLine func() string) {
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	return lineReader(t, stdout)
}

func spawn(t *testing.T, args ...string) (cmd *exec.Cmd, nextLine func() string) {
	cmd = process(t, args...)
	return cmd, launch(t, cmd)
}

func expectStatus(t *testing.T, cmd *exec.Cmd, want int) {
	t.Helper()
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != want {
		t.Errorf("%s: got %v, want status %d", cmd.Args[1:], err, want)
	}
}

func TestASignalStopsTheClusterCleanly(t *testing.T) {
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP} {
		path := filepath.Join(t.TempDir(), "ready.json")
		cmd, next := spawn(t, "--brokers=2", "--port=0", "--http-port=0", "--topic=t", "--ready-file", path)
		bootstrap := strings.Fields(next())[1]
		text, err := os.ReadFile(path)
		must(t, err)
		var ready map[string]string
		must(t, json.Unmarshal(text, &ready))
		if len(ready) != 2 || ready["bootstrap"] != bootstrap || strings.Count(bootstrap, ",") != 1 {
			t.Errorf("the ready file holds %s", text)
		}
		kafsim(t, "a", "produce", "t", "--url", ready["http"]).prints(t, "1 record")
		follower, nextValue := spawn(t, "consume", "t", "--follow", "--url", ready["http"])
		nextValue()

		must(t, cmd.Process.Signal(signal))
		expectStatus(t, cmd, 0)
		expectStatus(t, follower, 1)
		if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("the ready file is left: %v", err)
		}
	}
}

func TestRunGivesEachCommandItsOwnCluster(t *testing.T) {
	const script = `echo "$KAFKA_BOOTSTRAP_SERVERS"; echo "$SPRING_KAFKA_BOOTSTRAP_SERVERS"
		echo mine | "$KAFSIM" produce t >/dev/null; trap '"$KAFSIM" consume t | wc -l; exit 7' TERM INT
		echo ready; while sleep 0.02; do :; done`
	fixedPorts := writeFile(t, "server.properties", "listeners=PLAINTEXT://127.0.0.1:19092\nadvertised.listeners=PLAINTEXT://localhost:19092\n")
	seen := map[string]bool{}
	for _, signal := range []os.Signal{syscall.SIGINT, syscall.SIGTERM} {
		cmd, next := spawn(t, "run", "--config", fixedPorts, "--http-token=sesame", "--", "sh", "-c", script)
		if addr := next(); !strings.HasPrefix(addr, "127.0.0.1:") || addr != next() || seen[addr] || next() != "ready" {
			t.Fatalf("the command got %q", addr)
		} else {
			seen[addr] = true
		}
		defer func() { // once both are running
			must(t, cmd.Process.Signal(signal))
			if count := strings.TrimSpace(next()); count != "1" {
				t.Errorf("the topic has %s records", count)
			}
			expectStatus(t, cmd, 7)
		}()
	}
}

func TestRunExitsAsAShellWould(t *testing.T) {
	for status, args := range map[int][]string{
		0: {"true"}, 3: {"sh", "-c", "exit 3"}, 137: {"sh", "-c", "kill -9 $$"},
		127: {"no-such-command"}, 126: {writeFile(t, "not-executable", "")}, 1: {"--brokers=x", "true"},
	} {
		cmd, _ := spawn(t, append([]string{"run"}, args...)...)
		expectStatus(t, cmd, status)
	}
}
