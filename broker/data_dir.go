package broker

import (
	"fmt"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/datadir"
	"github.com/kafsim/kafsim/broker/internal/journal"
	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/config"
)

// DataDirStatus says how the saving of a cluster's state goes.
type DataDirStatus struct {
	Path string `json:"path"`
	// Bytes is the size of the directory's files, and WrittenBytes all that has been written to them since the start.
	Bytes        int64 `json:"bytes"`
	WrittenBytes int64 `json:"writtenBytes"`
	// Error is why the last save failed, as on a full disk. The directory then has an earlier state.
	Error string `json:"error,omitempty"`
}

// openDataDir returns nils if the options name no directory, and a nil state if that has none yet.
func openDataDir(opts config.Options) (*datadir.Dir, *snapshot.Image, error) {
	if opts.DataDir == "" {
		return nil, nil, nil
	}
	dir, image, err := datadir.Open(opts.DataDir, datadir.Options{})
	if err != nil {
		return nil, nil, dataDirError(opts, err)
	}
	if image != nil {
		image.Cluster.Settings.Given = nil // as in Kafka, each start is given its own
	}
	return dir, image, nil
}

func dataDirError(opts config.Options, err error) error {
	return fmt.Errorf("cannot use the data directory %s: %w", opts.DataDir, err)
}

// resume goes on from a data directory's state. That opens even if it is over the memory limit, so that records can be deleted.
func (c *Cluster) resume(image *snapshot.Image) error {
	restored, err := c.runner.Restore(image)
	if err != nil {
		return err
	}
	if restored.MemoryUsed() > c.opts.MemoryLimit {
		c.opts.Logger.Warn(fmt.Sprintf("the saved state takes %d bytes, and --memory-limit is %d", restored.MemoryUsed(), c.opts.MemoryLimit))
	}
	how, e := core.AfterStop, journal.Event{Kind: "state-restored", Cause: "data-dir", Message: "the cluster goes on from " + describeImage("its state", image)}
	if !image.Commit.Closed {
		how, e.Message = core.AfterCrash, e.Message+", the last that was saved before it ended without a clean stop"
	}
	if c.dir.Unsaved > 0 {
		c.opts.Logger.Info(fmt.Sprintf("%d bytes of a save that did not finish are dropped", c.dir.Unsaved))
	}
	err = c.replace(func(state *core.Core) (*core.Core, error) {
		state = state.Replace(restored, how, e)
		state.ResumeOutages(c.outageOver)
		return state, c.populateRestored(state)
	})
	if err == nil && len(image.Cluster.Outages) > 0 {
		c.endOutages() // those that ended meanwhile, before the cluster is said to be ready
	}
	return err
}

// saveNow follows the start, a reset or a load. The first save must precede the first client, which
// could otherwise get a producer id that the next start, after a crash, would give out again.
func (c *Cluster) saveNow() {
	if c.keeper != nil {
		c.keeper.Flush()
	} else if c.dir != nil {
		c.keeper = datadir.Keep(c.dir, c.runner)
		c.runner.AdmitRecordsBy(c.keeper.Admit)
	}
}

func (c *Cluster) dataDirStatus() *DataDirStatus {
	if c.keeper == nil {
		return nil
	}
	saving := c.keeper.Status()
	s := &DataDirStatus{Path: c.opts.DataDir, Bytes: saving.Bytes, WrittenBytes: saving.Written}
	if saving.Err != nil {
		s.Error = saving.Err.Error()
	}
	return s
}
