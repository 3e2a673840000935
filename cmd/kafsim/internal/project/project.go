// Package project keeps what kafsim up leaves in a project's directory, and finds it again.
//
// A cluster holds a file lock for as long as its process lives, so a record that a crash or a
// reboot left behind is never believed, and no other process with the same id is signalled.
package project

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// DirName is the directory that kafsim up makes.
const DirName = ".kafsim-up"

const pollPeriod = 5 * time.Millisecond

// Dir is the path of a project's DirName.
type Dir string

// Cluster is the record of a cluster that became ready. It is removed at a clean stop.
type Cluster struct {
	Bootstrap string `json:"bootstrap"`
	URL       string `json:"http"`
	PID       int    `json:"pid"`
	Token     string `json:"token,omitempty"`
	// Flags is a digest of what it was started with.
	Flags string `json:"flags"`
}

func (d Dir) file(name string) string { return filepath.Join(string(d), name) }

// Log returns the path of the cluster's log.
func (d Dir) Log() string { return d.file("log") }

// Find returns the nearest directory that has a cluster, running or crashed: in the working directory
// or above it, up to a repository's root. If there is none, it returns the working directory's, and false.
func Find() (dir Dir, found bool, err error) {
	start, err := os.Getwd()
	if err != nil {
		return "", false, err
	}
	for at := start; ; at = filepath.Dir(at) {
		dir = Dir(filepath.Join(at, DirName))
		if info, err := os.Stat(string(dir)); err == nil && isOwn(info) && (exists(dir.file("cluster.json")) || dir.Running()) {
			return dir, true, nil
		}
		if at == filepath.Dir(at) || exists(filepath.Join(at, ".git")) {
			return Dir(filepath.Join(start, DirName)), false, nil
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// TakeTurn makes the directory if need be, and waits until no other up or down is at work in it.
func (d Dir) TakeTurn(ctx context.Context) (end func(), err error) {
	if err := os.MkdirAll(string(d), 0o700); err != nil {
		return nil, err
	}
	if info, err := os.Stat(string(d)); err == nil && !isOwn(info) {
		return nil, fmt.Errorf("%s belongs to another user", d)
	}
	if err := os.WriteFile(d.file(".gitignore"), []byte("*\n"), 0o600); err != nil {
		return nil, err
	}
	turn := flock.New(d.file("turn.lock"))
	_, err = turn.TryLockContext(ctx, pollPeriod)
	return func() { _ = turn.Close() }, err
}

// held keeps the lock's file from being collected, and so closed, before the process ends.
var held *flock.Flock

// Hold marks this process as the directory's cluster until it ends.
func (d Dir) Hold(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second) // Running takes the lock for an instant
	defer cancel()
	held = flock.New(d.file("cluster.lock"))
	if _, err := held.TryLockContext(ctx, pollPeriod); err != nil {
		return fmt.Errorf("cannot lock %s, which another kafsim may hold: %w", d, err)
	}
	return nil
}

// Running reports whether a process holds the directory.
func (d Dir) Running() bool {
	probe := flock.New(d.file("cluster.lock"), flock.SetFlag(os.O_RDONLY))
	defer func() { _ = probe.Close() }()
	free, err := probe.TryRLock()
	return err == nil && !free
}

// Publish writes the record, all at once.
func (d Dir) Publish(c Cluster) error {
	text, err := json.Marshal(c)
	if err != nil {
		return err
	}
	if err := os.WriteFile(d.file("cluster.tmp"), append(text, '\n'), 0o600); err != nil {
		return err
	}
	return os.Rename(d.file("cluster.tmp"), d.file("cluster.json"))
}

// Cluster returns the record, if there is a whole one.
func (d Dir) Cluster() (c Cluster, ok bool) {
	text, err := os.ReadFile(d.file("cluster.json"))
	ok = err == nil && json.Unmarshal(text, &c) == nil && c.PID > 0
	return c, ok
}

// Forget removes the record.
func (d Dir) Forget() error {
	if err := os.Remove(d.file("cluster.json")); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// SwapDataDir notes the data directory of a cluster that has started, or that it has none.
// It returns that of the cluster before, if that is another and still there.
func (d Dir) SwapDataDir(path string) (last string, err error) {
	text, _ := os.ReadFile(d.file("data-dir")) // the first cluster finds none
	old, oldErr := os.Stat(string(text))
	current, _ := os.Stat(path) // SameFile takes a nil
	if oldErr == nil && !os.SameFile(old, current) {
		last = string(text)
	}
	if path != "" {
		path, err = filepath.Abs(path)
	}
	return last, errors.Join(err, os.WriteFile(d.file("data-dir"), []byte(path), 0o600))
}

// AwaitReady returns the running cluster, which may still be starting. It reports false if none runs.
func (d Dir) AwaitReady(ctx context.Context) (c Cluster, running bool, err error) {
	err = poll(ctx, func() bool {
		var ready bool
		c, ready = d.Cluster()
		running = d.Running()
		return ready || !running
	})
	return c, running, err
}

// poll waits for what another process does.
func poll(ctx context.Context, done func() bool) error {
	for !done() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(pollPeriod):
		}
	}
	return nil
}
