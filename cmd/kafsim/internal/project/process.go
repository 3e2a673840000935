package project

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
)

// dirVariable tells the process that Start started which directory it serves.
const dirVariable = "_KAFSIM_UP_DIR"

// maxLogBytes is the size at which the log begins anew.
const maxLogBytes = 16 << 20

// ErrEnded says that a cluster's process ended with a failure, whose cause is in its log.
var ErrEnded = errors.New("the cluster has ended")

// Served returns the directory that Start started this process for, or "".
func Served() Dir { return Dir(os.Getenv(dirVariable)) }

// Start runs this program's command line again, apart from the terminal, and waits until that has
// published its cluster. The caller has the turn. If ctx ends first, so does the process.
func (d Dir) Start(ctx context.Context) (c Cluster, err error) {
	self, err := os.Executable()
	if err := errors.Join(err, d.Forget()); err != nil {
		return c, err
	}
	log, err := d.openLog()
	if err != nil {
		return c, err
	}
	defer func() { _ = log.Close() }() // the process has its own copy
	cmd := exec.Command(self, os.Args[1:]...)
	cmd.Env, cmd.Stderr, cmd.SysProcAttr = append(os.Environ(), dirVariable+"="+string(d)), log, detached()
	if err := cmd.Start(); err != nil {
		return c, err
	}
	starting, ended := context.WithCancelCause(ctx)
	defer ended(nil)
	go func() {
		_ = cmd.Wait()
		ended(fmt.Errorf("%w (%s)", ErrEnded, cmd.ProcessState))
	}()
	err = poll(starting, func() (ready bool) {
		c, ready = d.Cluster()
		return ready
	})
	if err != nil {
		_ = terminate(cmd.Process)
		return c, context.Cause(starting)
	}
	return c, nil
}

func (d Dir) openLog() (*os.File, error) {
	return os.OpenFile(d.Log(), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
}

// Stop ends a running cluster and waits for its process. The caller has the turn.
func (d Dir) Stop(ctx context.Context, c Cluster) error {
	process, err := os.FindProcess(c.PID)
	if err == nil {
		err = terminate(process)
	}
	if err != nil && d.Running() {
		return fmt.Errorf("cannot stop process %d: %w", c.PID, err)
	}
	if err := poll(ctx, func() bool { return !d.Running() }); err != nil {
		return fmt.Errorf("process %d has not ended yet: %w", c.PID, err)
	}
	if _, left := d.Cluster(); left && stopsCleanly {
		return errors.Join(ErrEnded, d.Forget())
	}
	return d.Forget()
}

// BoundedLog returns the standard error of a process in the background, which begins anew when it is large.
func (d Dir) BoundedLog() io.Writer { return &boundedLog{path: d.Log(), file: os.Stderr} }

type boundedLog struct {
	path    string
	file    *os.File // opened to append
	mu      sync.Mutex
	written int
}

func (l *boundedLog) Write(text []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.written+len(text) > maxLogBytes && os.Truncate(l.path, 0) == nil {
		l.written = 0
	}
	l.written += len(text)
	return l.file.Write(text)
}
