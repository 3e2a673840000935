package datadir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// ErrInUse says that another cluster has the directory open.
var ErrInUse = errors.New("another kafsim is using it")

// makeDir creates a directory and its parents, so that a power cut does not undo that.
func (s *store) makeDir(path string) error {
	parent := filepath.Dir(path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) || parent == path {
		return os.MkdirAll(path, 0o777) // which refuses a file
	}
	if err := s.makeDir(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(path, 0o777); err != nil {
		return err
	}
	return s.syncDir(parent)
}

func (d *Dir) takeLock() error {
	lock := flock.New(filepath.Join(d.store.path, "kafsim.lock"), flock.SetPermissions(0o666))
	if locked, err := lock.TryLock(); err != nil {
		return err
	} else if !locked {
		return ErrInUse
	}
	if d.lock != nil {
		d.Close()
	}
	d.lock = lock
	return nil
}

// checkOwned precedes each save. Once the lock file is deleted, as by git clean, another
// cluster may have files of the same names there, which a write would destroy.
func (d *Dir) checkOwned() error {
	held, heldErr := d.lock.Stat()
	found, foundErr := os.Stat(d.lock.Path())
	if heldErr == nil && foundErr == nil && os.SameFile(held, found) {
		return nil
	}
	if err := d.store.checkFiles(); err != nil {
		return err
	}
	next := &file{number: d.store.head().number + 1}
	if _, err := os.Stat(d.store.pathOf(next)); err == nil {
		return ErrInUse
	}
	return d.takeLock()
}

// checkFiles requires that the files are as the last commit left them.
func (s *store) checkFiles() error {
	for _, f := range s.files {
		if f.deleted {
			continue
		}
		info, err := os.Stat(s.pathOf(f))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err != nil || info.Size() != f.size {
			return fmt.Errorf("%s has been deleted or changed by another program", s.pathOf(f))
		}
	}
	return nil
}

// Close unlocks the directory.
func (d *Dir) Close() { _ = d.lock.Close() } // the lock also ends with its descriptor
