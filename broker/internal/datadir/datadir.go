// Package datadir keeps a cluster's state in a directory, as the frames of package
// snapshot. docs/reference/state-format.md describes the files.
//
// A [Dir] takes one consistent state after another, and appends the frames that differ from
// the last. Each state becomes visible at once, with its commit. A [Keeper] feeds it from a running cluster.
package datadir

import (
	"bufio"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/replication"
)

// Options is for tests. The zero value is for a real disk.
type Options struct {
	// FileBytes is the size at which a file is full.
	FileBytes int64
	// Sync puts a file, or the directory, on the disk.
	Sync func(*os.File) error
}

// Dir is an open directory. It is not safe for concurrent use.
type Dir struct {
	// Unsaved is the size of what Open found after the last commit, which the first save drops.
	Unsaved int64

	lock    *flock.Flock
	store   store
	layouts map[snapshot.PartitionID]*layout
	pager   snapshot.Pager
}

// Open locks a directory, which it creates if need be, and returns its state, or nil if it has none.
func Open(path string, opts Options) (*Dir, *snapshot.Image, error) {
	if opts.FileBytes == 0 {
		opts.FileBytes = 8 << 20
	}
	if opts.Sync == nil {
		opts.Sync = (*os.File).Sync
	}
	path, err := filepath.Abs(path) // a program that embeds the cluster may change its directory
	if err != nil {
		return nil, nil, err
	}
	d := &Dir{store: store{Options: opts, path: path, rows: map[snapshot.Key]*row{}, buffer: bufio.NewWriterSize(nil, 64<<10)}}
	if err := d.store.makeDir(path); err != nil {
		return nil, nil, err
	}
	if err := d.takeLock(); err != nil {
		return nil, nil, err
	}
	image, err := d.read()
	if err != nil {
		d.Close()
		return nil, nil, err
	}
	return d, image, nil
}

func (d *Dir) read() (image *snapshot.Image, err error) {
	d.Unsaved, err = d.store.scan()
	d.layouts = layoutsOf(&d.store)
	if err != nil || d.store.sequence == 0 {
		return nil, err
	}
	image = snapshot.NewImage()
	image.Commit = d.store.last
	split, chunks := map[snapshot.Key][]byte{}, map[snapshot.Key][]byte{}
	err = d.store.values(func(key snapshot.Key, value []byte) error {
		switch key.Kind {
		case snapshot.KindChunk:
			chunks[key] = value
		case snapshot.KindCluster, snapshot.KindPartition:
			split[key] = value
		default:
			return image.Add(key, value)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for key, stored := range split {
		value, err := join(ownerOf(key), stored, chunks)
		if err == nil {
			err = image.Add(key, value)
		}
		if err != nil {
			return nil, err
		}
	}
	return image, nil
}

func ownerOf(key snapshot.Key) snapshot.PartitionID {
	if key.Kind == snapshot.KindCluster {
		return clusterOwner
	}
	return key.PartitionID
}

// Bytes returns the size of the directory's files.
func (d *Dir) Bytes() int64 {
	total, _ := d.store.sizes()
	return total
}

// Written returns how many bytes have been written since Open.
func (d *Dir) Written() int64 { return d.store.written }

// ChangedFrom returns the offset from which the next Save needs a partition's batches.
func (d *Dir) ChangedFrom(id snapshot.PartitionID, p *replication.Partition) int64 {
	return d.layouts[id].changedFrom(p)
}

// Save returns once a state is on the disk, and writes nothing if that has it already. closed says that
// no other will follow. After an error the last state stays, and the next must be a whole one.
func (d *Dir) Save(state *snapshot.Changes, closed bool) error {
	if err := d.checkOwned(); err != nil {
		return err
	}
	err, commit := d.write(state), snapshot.Commit{Wall: state.Wall.UnixNano()}
	if err == nil && (len(d.store.pending) > 0 || !closed && d.store.last.Closed) {
		err = d.store.commit(commit)
	}
	if err == nil && closed {
		err = d.markClosed(commit)
	}
	if err != nil {
		_ = d.store.rollBack() // frees the space now; the next save tries again
		d.layouts = layoutsOf(&d.store)
	}
	return err
}

// markClosed writes a commit of its own, which proves that the last save was whole. Damage to that would otherwise pass for a torn tail.
func (d *Dir) markClosed(commit snapshot.Commit) error {
	commit.Closed = true
	if err := d.store.commit(commit); err != nil {
		return err
	}
	return d.store.checkFiles()
}

func (d *Dir) write(state *snapshot.Changes) error {
	if err := d.putSplit(snapshot.Key{Kind: snapshot.KindCluster}, state.Cluster.Encode()); err != nil {
		return err
	}
	gone := map[snapshot.PartitionID]*layout{}
	if state.Whole {
		gone = maps.Clone(d.layouts)
		delete(gone, clusterOwner)
	}
	for _, p := range state.Partitions {
		if p.Deleted {
			gone[p.ID] = d.layoutOf(p.ID)
			continue
		}
		delete(gone, p.ID)
		if err := d.putPartition(p); err != nil {
			return err
		}
	}
	for _, id := range sorting.Sorted(maps.Keys(gone), snapshot.PartitionID.Compare) {
		l := gone[id]
		delete(d.layouts, id)
		if err := errors.Join(d.store.remove(snapshot.Key{Kind: snapshot.KindPartition, PartitionID: id}), d.removeChunks(id, l.chunks), d.removePages(id, l.pages)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dir) layoutOf(id snapshot.PartitionID) *layout {
	if d.layouts[id] == nil {
		d.layouts[id] = &layout{}
	}
	return d.layouts[id]
}

func (d *Dir) putSplit(key snapshot.Key, value []byte) error {
	owner := ownerOf(key)
	l := d.layoutOf(owner)
	stored, chunks := split(value)
	unused := slices.DeleteFunc(l.chunks, func(hash uint64) bool { return chunks[hash] != nil })
	l.chunks = slices.Sorted(maps.Keys(chunks))
	for _, hash := range l.chunks {
		if err := d.store.put(chunkKey(owner, hash), chunks[hash]); err != nil {
			return err
		}
	}
	if err := d.removeChunks(owner, unused); err != nil {
		return err
	}
	return d.store.put(key, stored)
}

func (d *Dir) putPartition(p *snapshot.Captured) error {
	l := d.layoutOf(p.ID)
	from := l.pageAt(p.From)
	var unused, pages []snapshot.Extent
	for _, page := range l.pages[:from] {
		if needed(page, &p.State) {
			pages = append(pages, page)
		} else {
			unused = append(unused, page)
		}
	}
	rewritten := map[int64]bool{}
	for page, value := range d.pager.Pages(p, cutsAround(l.pages[from:])) {
		pages, rewritten[page.First] = append(pages, page), true
		if err := d.store.put(pageKey(p.ID, page), value); err != nil {
			return err
		}
	}
	unused = append(unused, slices.DeleteFunc(l.pages[from:], func(page snapshot.Extent) bool { return rewritten[page.First] })...)
	l.pages, l.logs = pages, nil
	for i, r := range p.State.Replicas {
		l.logs = append(l.logs, savedLog{p.Logs[i].Revision, r.Log.End})
	}
	if err := d.removePages(p.ID, unused); err != nil {
		return err
	}
	return d.putSplit(snapshot.Key{Kind: snapshot.KindPartition, PartitionID: p.ID}, d.pager.Partition(p))
}

func pageKey(id snapshot.PartitionID, page snapshot.Extent) snapshot.Key {
	return snapshot.Key{Kind: snapshot.KindPage, PartitionID: id, Number: page.First}
}

func (d *Dir) removePages(id snapshot.PartitionID, pages []snapshot.Extent) error {
	for _, page := range pages {
		if err := d.store.remove(pageKey(id, page)); err != nil {
			return err
		}
	}
	return nil
}

func (d *Dir) removeChunks(owner snapshot.PartitionID, hashes []uint64) error {
	for _, hash := range hashes {
		if err := d.store.remove(chunkKey(owner, hash)); err != nil {
			return err
		}
	}
	return nil
}

// Clean frees the space of frames that later ones have replaced. It stops once it
// has copied about so many bytes, and reports whether there is more to do.
func (d *Dir) Clean(bytes int64) (more bool, err error) {
	for limit := d.store.written + bytes; ; {
		f := d.store.dirtiest()
		if f == nil || f.live > 0 && d.store.written >= limit {
			return f != nil, nil
		}
		if err := d.store.clean(f); err != nil {
			_ = d.store.rollBack() // as in Save
			return true, err
		}
	}
}
