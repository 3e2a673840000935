package child

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// executable is a path that still runs this program after its file was replaced.
func executable() (string, error) {
	const self = "/proc/self/exe"
	if _, err := os.Lstat(self); err != nil {
		return exec.LookPath(os.Args[0]) // a chroot may have no /proc
	}
	return self, nil
}

// commandGroup is this process's own group, so that a terminal's keys and job control reach the command.
func commandGroup() int { return syscall.Getpgrp() }

// adoptDescendants makes this process the parent of the command's orphans, and has the command end with it.
func adoptDescendants(command *syscall.SysProcAttr) {
	_ = unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) // without it, only orphans are missed
	command.Pdeathsig = syscall.SIGKILL
}

// signalProcesses signals the supervisor's descendants, and reports whether there were any.
func (s *supervisor) signalProcesses(signal syscall.Signal, daemonsToo bool) (found bool) {
	if !s.reap() {
		return false
	}
	if self, _ := os.Readlink("/proc/self"); self != strconv.Itoa(os.Getpid()) {
		// /proc belongs to another PID namespace, so its ids would name the wrong processes.
		return !s.ended && syscall.Kill(s.command, signal) == nil
	}
	session, _ := unix.Getsid(0)
	children := map[int][]int{}
	entries, _ := os.ReadDir("/proc")
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // it may have ended
		var state string
		var parent, group, itsSession int
		_, err = fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent, &group, &itsSession)
		if err == nil && (daemonsToo || itsSession == session) {
			children[parent] = append(children[parent], pid)
		}
	}
	for queue := children[os.Getpid()]; len(queue) > 0; queue = append(queue[1:], children[queue[0]]...) {
		err := syscall.Kill(queue[0], signal)
		found = found || err == nil
	}
	return found
}
