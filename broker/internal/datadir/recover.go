package datadir

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/snapshot"
)

// scan builds the index of the last whole commit, and returns how many bytes follow it. It changes no file.
func (s *store) scan() (unsaved int64, err error) {
	entries, err := os.ReadDir(s.path)
	if err != nil {
		return 0, err
	}
	var all []*file
	for _, entry := range entries {
		f := &file{}
		if _, err := fmt.Sscanf(entry.Name(), "kafsim-%d.data", &f.number); err == nil && entry.Name() == fmt.Sprintf(fileFormat, f.number) {
			all = append(all, f)
		}
	}
	slices.SortFunc(all, func(a, b *file) int { return a.number - b.number })
	var content bytes.Buffer
	for i, f := range all {
		if err := readInto(&content, s.pathOf(f)); err != nil {
			return 0, err
		}
		s.created, unsaved = append(s.created, f), unsaved+int64(content.Len())
		at, err := s.scanFile(f, content.Bytes())
		if err != nil && (i < len(all)-1 || errors.Is(err, snapshot.ErrTooNew) || s.laterCommitIn(content.Bytes()[at:])) {
			return 0, fmt.Errorf("%s, at byte %d: %w", fmt.Sprintf(fileFormat, f.number), at, err)
		}
	}
	var digest uint64
	for _, r := range s.rows {
		digest += r.digest()
	}
	// Files are deleted only after a commit, so without one the first must be there.
	if digest != s.last.Digest || s.sequence == 0 && len(all) > 0 && all[0].number != 1 {
		return 0, fmt.Errorf("%w: a file, or a part of one, is missing", snapshot.ErrDamaged)
	}
	total, _ := s.sizes()
	s.pending, s.dirty = nil, len(all) > 0 // also if all is whole, since a killed process may not have synced it
	return unsaved - total, nil
}

func readInto(content *bytes.Buffer, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }() // only read
	content.Reset()
	_, err = content.ReadFrom(f)
	return err
}

// scanFile applies a file's commits. With an error it returns where the faulty frame begins.
func (s *store) scanFile(f *file, content []byte) (at int64, err error) {
	r := bytes.NewReader(content)
	if err := snapshot.DataMagic.ReadPreamble(r); err != nil {
		return 0, err
	}
	f.size = int64(snapshot.PreambleSize)
	for r.Len() > 0 {
		at = r.Size() - int64(r.Len())
		h, err := snapshot.ReadHeader(r)
		if err != nil {
			return at, err
		}
		if int64(h.Length) > int64(r.Len()) {
			return at, snapshot.ErrCut
		}
		value := content[at+snapshot.HeaderSize:][:h.Length]
		if err := h.Check(value); err != nil {
			return at, err
		}
		_, _ = r.Seek(int64(h.Length), io.SeekCurrent) // within the content
		s.pending = append(s.pending, frame{h, f, at})
		if h.Kind != snapshot.KindCommit {
			continue
		}
		commit, err := snapshot.DecodeCommit(value)
		if err != nil {
			return at, err
		}
		s.files, s.created = append(s.files, s.created...), nil
		s.apply(commit)
	}
	return 0, nil
}

// laterCommitIn tells damage from a torn tail. A power cut can spoil any part of the save in
// progress and leave its commit whole, but the commit after that proves that the save was on the disk.
func (s *store) laterCommitIn(rest []byte) bool {
	const kindAndKey = 22 // up to the number
	start := snapshot.Header{Key: snapshot.Key{Kind: snapshot.KindCommit}}.Bytes()[:kindAndKey]
	for {
		i := bytes.Index(rest, start)
		if i < 0 {
			return false
		}
		if h, err := snapshot.ReadHeader(bytes.NewReader(rest[i:])); err == nil && h.Number > s.sequence+1 {
			return true
		}
		rest = rest[i+1:]
	}
}

// values calls use with the value of each key, in memory of its own.
func (s *store) values(use func(snapshot.Key, []byte) error) error {
	for _, f := range s.files {
		if err := s.valuesIn(f, use); err != nil {
			return err
		}
	}
	return nil
}

func (s *store) valuesIn(f *file, use func(snapshot.Key, []byte) error) error {
	in, err := os.Open(s.pathOf(f))
	if err != nil {
		return err
	}
	defer func() { _ = in.Close() }() // only read
	for r := range f.liveRows {
		if r.Removal {
			continue
		}
		value, err := r.ReadValue(io.NewSectionReader(in, r.offset+snapshot.HeaderSize, int64(r.Length)), nil)
		if err == nil {
			err = use(r.Key, value)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
