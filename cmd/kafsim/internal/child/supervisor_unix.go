//go:build unix

package child

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// cancelSignal tells the supervisor to end the command.
	cancelSignal = syscall.SIGALRM
	// parentCheckInterval is how often the supervisor checks that kafsim lives. A pipe would
	// take the number of a descriptor that the command is meant to inherit.
	parentCheckInterval = 100 * time.Millisecond
	exitCheckInterval   = 5 * time.Millisecond
)

// supervisor is the process between kafsim and a command.
type supervisor struct {
	command int // its process id
	ended   bool
	status  syscall.WaitStatus
}

// supervise runs a command in a process group (0 for a new one), and returns its status once its processes are gone.
func supervise(parent, group int, path string, args []string) int {
	signals, exits := make(chan os.Signal, 8), make(chan os.Signal, 1)
	signal.Notify(signals, append(UnlessNohup(passedSignals...), cancelSignal)...)
	signal.Notify(exits, syscall.SIGCHLD)
	attributes := &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	adoptDescendants(attributes)
	pid, err := syscall.ForkExec(path, args, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attributes})
	if err != nil {
		fmt.Fprintf(os.Stderr, "kafsim: cannot run the command: %q: %v\n", path, err)
		return startStatus(err)
	}
	s := supervisor{command: pid}
	interrupted := s.wait(parent, signals, exits)
	s.endProcesses(interrupted)
	return shellStatus(s.status)
}

// wait passes signals on until the command ends or must be ended. It reports whether anything asked it to stop.
func (s *supervisor) wait(parent int, signals, exits <-chan os.Signal) (interrupted bool) {
	checks := time.Tick(parentCheckInterval)
	for !s.ended {
		select {
		case <-exits:
			s.reap()
		case <-checks:
			if os.Getppid() != parent {
				return true
			}
		case got := <-signals:
			if got == cancelSignal {
				return true
			}
			interrupted = interrupted || (got != syscall.SIGUSR1 && got != syscall.SIGUSR2)
			_ = syscall.Kill(s.command, got.(syscall.Signal))
		}
	}
	return interrupted || s.status.Signaled()
}

// reap collects the children that have ended, adopted ones too, and reports whether any is left.
func (s *supervisor) reap() (more bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return err != syscall.ECHILD
		}
		if pid == s.command {
			s.ended, s.status = true, status
		}
	}
}

// endProcesses sends SIGTERM to what is left, and SIGKILL to what is there after the grace period.
// It gives up on a process that it may not signal, or that SIGKILL does not end.
func (s *supervisor) endProcesses(daemonsToo bool) {
	if !s.signalProcesses(syscall.SIGTERM, daemonsToo) {
		return
	}
	s.signalProcesses(syscall.SIGCONT, daemonsToo)
	for start := time.Now(); time.Since(start) < gracePeriod*3/2; time.Sleep(exitCheckInterval) {
		var next syscall.Signal // 0 only checks
		if time.Since(start) > gracePeriod {
			next = syscall.SIGKILL
		}
		if !s.signalProcesses(next, daemonsToo) {
			return
		}
	}
}
