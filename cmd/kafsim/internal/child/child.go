// Package child runs a command so that none of its processes is left behind, even if
// kafsim is killed. It also removes a file when kafsim ends in that way.
//
// A killed process can do nothing, so on Unix both jobs belong to a helper process:
// this program, started again under another name. The package's init runs it.
package child

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// gracePeriod is how long a process has between SIGTERM and SIGKILL.
const gracePeriod = 2 * time.Second

// Command is a program to run. A stream that is nil is the null device.
type Command struct {
	// Args is the program, which is looked for in PATH, and its arguments.
	Args []string
	// Env is the whole environment, or nil for this process's.
	Env            []string
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// PassSignals gives the command the signals that this process gets, which then do not end this process.
	PassSignals bool
}

// Run runs the command to its end, and then ends the processes that it left. If it exited
// unasked, those in a session of their own are spared: they are daemons, such as Gradle's.
// When ctx is done, the command and all its processes are ended.
//
// The status is a shell's: 128 plus the signal if one ended the command, 127 if it was not
// found, and 126 if it could not start. The error, or else Stderr, says why it did not start.
func (c Command) Run(ctx context.Context) (status int, err error) {
	signals := make(chan os.Signal, 8)
	if c.PassSignals {
		signal.Notify(signals, UnlessNohup(passedSignals...)...)
		defer signal.Stop(signals)
	}
	path, err := exec.LookPath(c.Args[0])
	if err != nil {
		return startStatus(err), err
	}
	cmd, err := prepare(ctx, path, c.Args)
	if err != nil {
		return cannotStart, err
	}
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Env, c.Stdin, c.Stdout, c.Stderr
	cmd.WaitDelay = 2 * gracePeriod // a daemon may keep the output open
	if err := cmd.Start(); err != nil {
		return cannotStart, err
	}
	ended := make(chan error)
	go func() { ended <- cmd.Wait() }()
	for {
		select {
		case s := <-signals:
			if !sentByTerminal(s) {
				_ = cmd.Process.Signal(s) // fails if the command has just ended
			}
		case err := <-ended:
			if cmd.ProcessState == nil {
				return cannotStart, err
			}
			return shellStatus(cmd.ProcessState.Sys().(syscall.WaitStatus)), nil
		}
	}
}

// UnlessNohup returns the signals, less SIGHUP if this process was started with it ignored.
// Catching it would undo nohup, for this process and for its children.
func UnlessNohup(signals ...os.Signal) []os.Signal {
	return slices.DeleteFunc(slices.Clone(signals), func(s os.Signal) bool { return s == syscall.SIGHUP && signal.Ignored(s) })
}

// A shell's statuses for a command that did not run.
const (
	cannotStart = 126
	notFound    = 127
)

func startStatus(err error) int {
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return notFound
	}
	return cannotStart
}

func shellStatus(status syscall.WaitStatus) int {
	if status.Signaled() {
		return 128 + int(status.Signal())
	}
	return status.ExitStatus()
}
