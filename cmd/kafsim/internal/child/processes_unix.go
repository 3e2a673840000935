//go:build unix && !linux

package child

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// These systems do not let a process adopt orphans, so a process group stands for the command's descendants.

func executable() (string, error) { return os.Executable() }

// commandGroup is a new group, unless the command may have to read the terminal.
func commandGroup() int {
	if _, err := unix.IoctlGetInt(int(os.Stdin.Fd()), unix.TIOCGPGRP); err == nil {
		return syscall.Getpgrp()
	}
	return 0
}

func adoptDescendants(*syscall.SysProcAttr) {}

// signalProcesses signals the command's group, or the command if it leads none, and reports whether that exists.
func (s *supervisor) signalProcesses(signal syscall.Signal, _ bool) (found bool) {
	s.reap()
	return syscall.Kill(-s.command, signal) == nil || (!s.ended && syscall.Kill(s.command, signal) == nil)
}
