package broker

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/config"
)

// SaveSnapshot writes the cluster's state at one instant, while clients go on. It holds no
// password, token or private key. For a file, use it with [WriteSnapshotFile]. It works after Close too.
func (c *Cluster) SaveSnapshot(w io.Writer) error {
	capture := c.runner.NewCapture(nil)
	state := capture.Run()
	capture.Close()
	return snapshot.Write(w, state)
}

// LoadSnapshot replaces the cluster's state with a saved one, and closes the clients' connections.
// Records and offsets have the age that they had when saved. After an error the cluster is as it was.
// [Cluster.Reset] still returns to the state at start; see [config.Options.Snapshot].
func (c *Cluster) LoadSnapshot(r io.Reader) error {
	image, err := snapshot.Read(r, c.opts.MemoryLimit)
	if err == nil {
		err = c.load(image, c.addFaults, journal.Event{Kind: "state-restored", Cause: "requested", Message: "the cluster's state is replaced by " + describeImage("a snapshot", image)})
	}
	if err != nil {
		return fmt.Errorf("cannot load the snapshot: %w", err)
	}
	return nil
}

// load makes a snapshot the cluster's state.
func (c *Cluster) load(image *snapshot.Image, populate func(*core.Core) error, e journal.Event) error {
	restored, err := c.runner.Restore(image)
	if err != nil {
		return err
	}
	// The slack lets a full cluster load its own snapshot, which lies differently in memory.
	if used, limit := restored.MemoryUsed(), c.opts.MemoryLimit; used-limit/8 > limit {
		return fmt.Errorf("%w (%d bytes): it takes %d in memory", snapshot.ErrTooLarge, limit, used)
	}
	return c.replace(func(state *core.Core) (*core.Core, error) {
		state = state.Replace(restored, core.AsFixture, e)
		state.ResumeOutages(c.outageOver)
		return state, populate(state)
	})
}

// readSnapshot reads the file that a cluster starts from, or returns nil if there is none.
func readSnapshot(opts config.Options) (*snapshot.Image, error) {
	if opts.Snapshot == "" {
		return nil, nil
	}
	file, err := os.Open(opts.Snapshot)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // only read
	image, err := snapshot.Read(file, cmp.Or(max(opts.MemoryLimit, 0), config.DefaultMemoryLimit))
	if err != nil {
		return nil, err
	}
	return image, image.MakeFixture()
}

// WriteSnapshotFile replaces a file with what save writes, or leaves it as it was, even if the machine stops meanwhile.
//
//	err := broker.WriteSnapshotFile("testdata/orders.kafsim", cluster.SaveSnapshot)
func WriteSnapshotFile(path string, save func(io.Writer) error) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("cannot write %s: it is not a regular file", path)
	}
	draft, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".kafsim-"+rand.Text()[:8]+".tmp"), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err == nil {
		defer func() { _ = os.Remove(draft.Name()) }() // it is gone after a success
		err = replaceFile(path, old, draft, save)
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return fmt.Errorf("cannot write %s: %w", path, pathErr.Err) // the draft's name would mean nothing
	}
	return err
}

func replaceFile(path string, old fs.FileInfo, draft *os.File, save func(io.Writer) error) (err error) {
	if old != nil {
		err = draft.Chmod(old.Mode().Perm())
	}
	if err == nil {
		err = save(draft)
	}
	if err == nil {
		err = draft.Sync()
	}
	if err := cmp.Or(err, draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}
