package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("timed out: ", what)
		}
	}
}

// printedProcess takes a process id that a command printed, and returns the function that says whether it runs.
func printedProcess(t *testing.T, line string) (runs func() bool) {
	pid, err := strconv.Atoi(line)
	must(t, err)
	p, err := os.FindProcess(pid) // a handle, which a later process with that id does not inherit
	must(t, err)
	t.Cleanup(func() { _ = p.Kill() })
	return func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return p.Signal(syscall.Signal(0)) == nil && !strings.Contains(string(stat), ") Z ")
	}
}

func TestNoProcessOutlivesARun(t *testing.T) {
	// A child, an orphan that ignores SIGTERM, a daemon, and the command itself.
	const script = `sh -c 'echo $$; exec sleep 100' & read next
		(sh -c 'trap "" TERM; echo $$; exec sleep 100' &); read next
		setsid sh -c 'echo $$; exec sleep 100' & read next
		echo $$; read next`
	for name, end := range map[string]func(pid int, stdin io.Writer) error{
		"exit":       func(_ int, stdin io.Writer) error { _, err := fmt.Fprintln(stdin); return err },
		"SIGTERM":    func(pid int, _ io.Writer) error { return syscall.Kill(pid, syscall.SIGTERM) },
		"SIGKILL":    func(pid int, _ io.Writer) error { return syscall.Kill(pid, syscall.SIGKILL) },
		"group kill": func(pid int, _ io.Writer) error { return syscall.Kill(-pid, syscall.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ready := filepath.Join(t.TempDir(), "ready.json")
			cmd := process(t, "run", "--ready-file", ready, "--", "sh", "-c", script)
			cmd.Stderr, cmd.SysProcAttr = nil, &syscall.SysProcAttr{Setpgid: true}
			stdin, keys, err := os.Pipe()
			must(t, err)
			defer stdin.Close()
			defer keys.Close()
			cmd.Stdin = stdin
			next := launch(t, cmd)
			var runs []func() bool
			for range 3 {
				runs = append(runs, printedProcess(t, next()))
				fmt.Fprintln(keys)
			}
			runs = append(runs, printedProcess(t, next()))
			_, err = os.Stat(ready)
			must(t, err)

			must(t, end(cmd.Process.Pid, keys))
			_ = cmd.Wait()
			for i, runs := range runs {
				if !cmd.ProcessState.Exited() {
					eventually(t, fmt.Sprint("the end of process ", i), func() bool { return !runs() })
				} else if spared := name == "exit" && i == 2; runs() != spared {
					t.Errorf("process %d runs: %v", i, !spared)
				}
			}
			eventually(t, "the ready file's removal", func() bool { _, err := os.Stat(ready); return err != nil })
		})
	}
}

func TestNohupIsObeyed(t *testing.T) {
	underNohup := func(args ...string) *exec.Cmd {
		cmd := process(t, args...)
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", "-c", `trap "" HUP; exec "$@"`, "sh"}, cmd.Args...)
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		return cmd
	}
	run := underNohup("run", "--", "sh", "-c", `kill -HUP 0 $PPID; "$KAFSIM" health`)
	if got := launch(t, run)(); got != "ok" {
		t.Errorf("got %q", got)
	}
	expectStatus(t, run, 0)

	server := underNohup("--port=0", "--http-port=0")
	launch(t, server)()
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", server.Process.Pid))
	must(t, err)
	_, mask, _ := strings.Cut(string(status), "SigIgn:\t")
	if ignored, _ := strconv.ParseUint(mask[:16], 16, 64); ignored&1 == 0 {
		t.Error("the cluster does not ignore SIGHUP")
	}
	must(t, server.Process.Signal(syscall.SIGTERM))
	expectStatus(t, server, 0)
}

func TestAClusterOutlivesTheReaderOfItsLog(t *testing.T) {
	r, w, err := os.Pipe()
	must(t, err)
	defer w.Close()
	must(t, r.Close())
	cmd := process(t, "--port=0", "--http-port=0")
	cmd.Stderr = w
	conn, err := net.Dial("tcp", strings.Fields(launch(t, cmd)())[1])
	must(t, err)
	conn.Close()
	must(t, cmd.Process.Signal(syscall.SIGTERM))
	expectStatus(t, cmd, 0)
}

func TestAStaleReadyFileGoesAndASuccessorsStays(t *testing.T) {
	path := writeFile(t, "ready.json", "stale")
	kafsim(t, "", "--port=0", "--http-port=0", "--topic=a:1:2", "--ready-file", path).refuses(t, "2 replicas")
	if _, err := os.Stat(path); err == nil {
		t.Error("the stale file is left")
	}
	first, next := spawn(t, "--port=0", "--http-port=0", "--ready-file", path)
	next()
	second := serve(t, "--ready-file", path)
	must(t, first.Process.Signal(syscall.SIGTERM))
	expectStatus(t, first, 0)
	if text, err := os.ReadFile(path); !strings.Contains(string(text), second[0]) {
		t.Errorf("got %q, %v", text, err)
	}
}

func TestARunThatFailsSaysItsSeed(t *testing.T) {
	r := kafsim(t, "", "run", "--", "sh", "-c", actAsKafsim+`=1 "$0" status; exit 3`, os.Args[0])
	_, seed, _ := strings.Cut(strings.SplitN(r.stdout, "\n", 2)[0], ", seed ")
	if r.status != 3 || seed == "" || !strings.Contains(r.stderr, "--seed "+seed+" ") {
		t.Errorf("got %+v", r)
	}
	if r := kafsim(t, "", "run", "true"); r != (result{}) {
		t.Errorf("got %+v", r)
	}
}
