package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"
)

// openTerminal returns the two ends of a pseudo-terminal.
func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	keyboard, err := os.OpenFile("/dev/ptmx", os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { keyboard.Close() })
	must(t, unix.IoctlSetPointerInt(int(keyboard.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetUint32(int(keyboard.Fd()), unix.TIOCGPTN)
	must(t, err)
	terminal, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|syscall.O_NOCTTY, 0)
	must(t, err)
	t.Cleanup(func() { terminal.Close() })
	return keyboard, terminal
}

func TestCtrlCReachesTheCommandOnce(t *testing.T) {
	const script = `trap 'echo interrupted' INT; trap '"$KAFSIM" health; exit 7' TERM
		read line; echo "$line"; while :; do sleep 0.02; done`
	keyboard, terminal := openTerminal(t)
	cmd := process(t, "run", "--", "sh", "-c", script)
	cmd.Stdin, cmd.SysProcAttr = terminal, &syscall.SysProcAttr{Setsid: true, Setctty: true}
	next := launch(t, cmd)
	expect := func(want string) {
		t.Helper()
		if got := next(); got != want {
			t.Errorf("the command printed %q, want %q", got, want)
		}
	}
	press := func(keys string) {
		_, err := keyboard.WriteString(keys)
		must(t, err)
	}
	press("typed\n")
	expect("typed")

	// kafsim gets its signal after the command has handled its own, or a second one could merge with it.
	must(t, cmd.Process.Signal(syscall.SIGSTOP))
	_, err := syscall.Wait4(cmd.Process.Pid, nil, syscall.WUNTRACED, nil)
	must(t, err)
	press("\x03")
	expect("interrupted")
	must(t, cmd.Process.Signal(syscall.SIGCONT))

	must(t, cmd.Process.Signal(syscall.SIGTERM))
	expect("ok")
	expectStatus(t, cmd, 7)
}

func TestASnapshotIsNotPrintedOnATerminal(t *testing.T) {
	serve(t)
	_, terminal := openTerminal(t)
	save := []string{"snapshot", "save", "-", "--url", os.Getenv("KAFSIM_URL")}
	var stderr strings.Builder
	cmd := process(t, save...)
	cmd.Stdout, cmd.Stderr = terminal, &stderr
	if err := cmd.Run(); err == nil || !strings.Contains(stderr.String(), "not printed on a terminal") {
		t.Errorf("got %v, %s", err, &stderr)
	}
	must(t, process(t, save...).Run()) // to the null device
}
