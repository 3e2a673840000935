package explore

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore/internal/agent"
	"github.com/kafsim/kafsim/broker/internal/search"
)

// A cluster that the explored command starts itself finds a directory in its environment. It reads
// the plan there, claims its name with an empty file, and writes its trace beside that.

// Variable names the directory of the run that a process belongs to.
const Variable = "KAFSIM_EXPLORE"

const (
	planFile    = "plan.yaml"
	traceSuffix = ".trace"
)

// Environment returns the NAME=VALUE that lets the clusters of other processes [Join] the run.
func (r *Run) Environment() (variable string, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.dir == "" {
		r.dir, err = os.MkdirTemp("", "kafsim-explore-")
		if err != nil {
			return "", err
		}
		err = os.WriteFile(filepath.Join(r.dir, planFile), r.Plan.YAML(), 0o600)
	}
	return Variable + "=" + r.dir, err
}

func (r *Run) readTraces() (traces []search.Trace, err error) {
	if r.dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(r.dir)
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), traceSuffix) {
			continue
		}
		var t search.Trace
		text, err := os.ReadFile(filepath.Join(r.dir, entry.Name()))
		if err := cmp.Or(err, json.Unmarshal(text, &t)); err != nil {
			return nil, fmt.Errorf("cannot read the trace of a cluster that the command started: %w", err)
		}
		if t.Version != search.Version {
			return nil, fmt.Errorf("cluster %s is of another release of kafsim: use the same for the tests and to explore", t.Cluster)
		}
		traces = append(traces, t)
	}
	return traces, err
}

// Join puts a cluster under the plan of the run that this process belongs to, and does nothing if there is none.
// The name, usually a test's, lets a step find the same cluster in the next run. Clusters with one name are
// numbered in the order of their starts. Call leave when the test is over.
func Join(cluster *broker.Cluster, name string) (leave func() error, err error) {
	dir := os.Getenv(Variable)
	if dir == "" {
		return func() error { return nil }, nil
	}
	plan, err := ReadPlan(filepath.Join(dir, planFile))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Variable, err)
	}
	name, path, err := claim(dir, cmp.Or(name, "kafsim"))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", Variable, err)
	}
	a, err := agent.Attach(cluster, name, plan)
	if err != nil {
		return nil, err
	}
	leaving, stopped := make(chan struct{}), make(chan struct{})
	go func() { // a process that hangs is killed, and must have left a trace by then
		defer close(stopped)
		for {
			select {
			case <-a.Fired():
			case <-time.After(time.Second):
			case <-leaving:
				return
			}
			_ = writeJSON(path, a.Partial()) // leave reports a failure
		}
	}()
	return func() error {
		close(leaving)
		<-stopped
		return writeJSON(path, a.Finish())
	}, nil
}

// claim returns the first free one of NAME, "NAME (2)" and so on, with the path of its trace.
func claim(dir, base string) (name, path string, err error) {
	for n := 1; ; n++ {
		name = base
		if n > 1 {
			name = fmt.Sprintf("%s (%d)", base, n)
		}
		path = filepath.Join(dir, fmt.Sprintf("%.8x", sha256.Sum256([]byte(name))))
		file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			return name, path + traceSuffix, file.Close()
		} else if !errors.Is(err, fs.ErrExist) {
			return "", "", err
		}
	}
}

// writeJSON replaces a file by a rename, so that a reader finds all of it.
func writeJSON[T search.Trace | state](path string, value T) error {
	text, err := json.Marshal(value)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".tmp", text, 0o644); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}
