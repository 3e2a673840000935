//go:build unix

package child

import (
	"context"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

var passedSignals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2}

// The names under which this program is a helper process.
const (
	supervisorName = "kafsim-supervisor"
	removerName    = "kafsim-file-remover"
)

// In init, so that a test binary can be a helper too. It also runs on the main thread, which Pdeathsig needs.
func init() {
	switch os.Args[0] {
	case supervisorName:
		parent, _ := strconv.Atoi(os.Args[1])
		group, _ := strconv.Atoi(os.Args[2])
		os.Exit(supervise(parent, group, os.Args[3], os.Args[4:]))
	case removerName:
		removeAfterParent(os.Args[1])
		os.Exit(0)
	}
}

// helper prepares a helper process. It has a process group of its own, so it outlives a kill of this one's.
func helper(ctx context.Context, name string, args ...string) (*exec.Cmd, error) {
	self, err := executable()
	cmd := exec.CommandContext(ctx, self, args...)
	cmd.Args[0], cmd.SysProcAttr = name, &syscall.SysProcAttr{Setpgid: true}
	return cmd, err
}

func prepare(ctx context.Context, path string, args []string) (*exec.Cmd, error) {
	cmd, err := helper(ctx, supervisorName, append([]string{strconv.Itoa(os.Getpid()), strconv.Itoa(commandGroup()), path}, args...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(cancelSignal) }
	return cmd, err
}

// sentByTerminal reports whether a signal is likely a key press. The command has then had it
// too, and many test runners skip their clean-up on a second one.
func sentByTerminal(s os.Signal) bool {
	if s != syscall.SIGINT && s != syscall.SIGQUIT {
		return false
	}
	foreground, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP)
	return err == nil && foreground == syscall.Getpgrp()
}
