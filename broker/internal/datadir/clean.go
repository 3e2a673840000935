package datadir

import (
	"bytes"
	"cmp"
	"os"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/snapshot"
)

// dirtiest returns the file to clean next, or nil. One that holds nothing needed goes at once. Others wait
// until a quarter of the directory is waste, so that cleaning copies at most three bytes for each that it frees.
func (s *store) dirtiest() *file {
	if len(s.files) < 2 {
		return nil
	}
	f := slices.MinFunc(s.files[:len(s.files)-1], func(a, b *file) int {
		return cmp.Compare(float64(a.live)/float64(a.size), float64(b.live)/float64(b.size))
	})
	total, live := s.sizes()
	if head := s.head(); f.live > 0 && total-(head.size-head.live) <= live*4/3+s.FileBytes {
		return nil
	}
	return f
}

// clean copies what is needed of a file to the end of the store, and deletes it.
func (s *store) clean(f *file) error {
	if f.live > 0 {
		if err := s.copyLive(f); err != nil {
			return err
		}
	}
	if err := os.Remove(s.pathOf(f)); err != nil && !os.IsNotExist(err) {
		return err
	}
	f.deleted = true
	// A removal may be forgotten only once the frames that it hides cannot come back.
	if err := s.syncDir(s.path); err != nil {
		return err
	}
	s.files = slices.DeleteFunc(s.files, func(other *file) bool { return other == f })
	for _, r := range f.rows {
		r.file.live -= r.liveBytes()
		r.frames--
		r.file.live += r.liveBytes()
		if r.frames == 0 {
			delete(s.rows, r.Key)
		}
	}
	return nil
}

func (s *store) copyLive(f *file) error {
	content, err := os.ReadFile(s.pathOf(f))
	if err != nil {
		return err
	}
	var value []byte
	for r := range f.liveRows {
		value, err = r.ReadValue(bytes.NewReader(content[min(r.offset+snapshot.HeaderSize, int64(len(content))):]), value)
		if err != nil {
			return &os.PathError{Op: "read", Path: s.pathOf(f), Err: err}
		}
		if err := s.append(r.Header, value); err != nil {
			return err
		}
	}
	return s.commit(s.last)
}

// liveRows yields each row whose frame is in f and is needed, once.
func (f *file) liveRows(yield func(*row) bool) {
	seen := map[*row]bool{}
	for _, r := range f.rows {
		if r.file != f || r.liveBytes() == 0 || seen[r] {
			continue
		}
		seen[r] = true
		if !yield(r) {
			return
		}
	}
}
