package datadir

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/snapshot"
)

// A store maps keys to values, in numbered files that are only ever appended to. The last frame
// of a key wins, and the frames after the last commit do not count.
//
// Invariants:
//   - A file is on the disk before the next is created, so only the last can be torn.
//   - A file is deleted only after a commit that needs nothing of it is on the disk.
//   - The index describes the last commit. A save in progress is in pending.
type store struct {
	Options
	path     string
	files    []*file // in order; new frames go to the last
	rows     map[snapshot.Key]*row
	last     snapshot.Commit
	sequence int64 // of the last commit

	pending []frame
	// The save in progress writes to out, which is the last of created, or else of files.
	created []*file
	out     *os.File
	buffer  *bufio.Writer
	offset  int64
	written int64 // since the store was opened
	// dirty says that a failed save has left something after the last commit.
	dirty bool
}

type file struct {
	number int
	size   int64
	live   int64  // bytes of the frames that are still needed
	rows   []*row // one for each of its frames
	// deleted says that cleaning has deleted it, and has yet to put that on the disk.
	deleted bool
}

type frame struct {
	snapshot.Header
	file   *file
	offset int64
}

// A row is a key's last frame.
type row struct {
	frame
	// frames counts the key's frames in all files. A removal is needed only while there are others.
	frames int
}

func (f frame) size() int64 { return snapshot.HeaderSize + int64(f.Length) }

func (r *row) liveBytes() int64 {
	if r.Removal && r.frames == 1 {
		return 0
	}
	return r.size()
}

func (r *row) digest() uint64 {
	if r == nil || r.Removal {
		return 0
	}
	return r.Digest()
}

const fileFormat = "kafsim-%08d.data"

func (s *store) pathOf(f *file) string {
	return filepath.Join(s.path, fmt.Sprintf(fileFormat, f.number))
}

// put adds a value to the save in progress, unless the key has it already. A save names a key at most once.
func (s *store) put(key snapshot.Key, value []byte) error {
	h := snapshot.NewHeader(key, value)
	if r := s.rows[key]; r != nil && r.Header == h {
		return nil
	}
	return s.append(h, value)
}

func (s *store) remove(key snapshot.Key) error {
	if r := s.rows[key]; r == nil || r.Removal {
		return nil
	}
	h := snapshot.NewHeader(key, nil)
	h.Removal = true
	return s.append(h, nil)
}

func (s *store) append(h snapshot.Header, value []byte) error {
	if err := s.makeRoom(); err != nil {
		return err
	}
	f := frame{h, s.head(), s.offset}
	s.pending = append(s.pending, f)
	s.offset, s.written = s.offset+f.size(), s.written+f.size()
	_, _ = s.buffer.Write(h.Bytes()) // the writer keeps its first error
	_, err := s.buffer.Write(value)
	return err
}

func (s *store) head() *file {
	if n := len(s.created); n > 0 {
		return s.created[n-1]
	} else if n := len(s.files); n > 0 {
		return s.files[n-1]
	}
	return &file{size: s.FileBytes} // full, so that the first is created
}

// makeRoom opens the file that takes the next frame.
func (s *store) makeRoom() (err error) {
	if s.dirty {
		if err := s.rollBack(); err != nil {
			return err
		}
	}
	if s.out == nil {
		s.offset = s.head().size
	}
	if s.offset < s.FileBytes {
		if s.out == nil {
			return s.open(s.head(), 0)
		}
		return nil
	}
	if s.out != nil {
		if err := s.flush(); err != nil {
			return err
		}
	}
	next := &file{number: s.head().number + 1}
	s.created, s.offset = append(s.created, next), int64(snapshot.PreambleSize)
	if err := s.open(next, os.O_CREATE|os.O_TRUNC); err != nil {
		return err
	}
	_, _ = s.buffer.Write(snapshot.DataMagic.Preamble())
	return s.syncDir(s.path)
}

func (s *store) open(f *file, flags int) (err error) {
	s.out, err = os.OpenFile(s.pathOf(f), os.O_WRONLY|os.O_APPEND|flags, 0o666)
	s.buffer.Reset(s.out)
	return err
}

// flush puts the open file on the disk, and closes it.
func (s *store) flush() error {
	err := s.buffer.Flush()
	if err == nil {
		err = s.Sync(s.out)
	}
	err = cmp.Or(err, s.out.Close())
	s.out = nil
	return err
}

func (s *store) syncDir(path string) error {
	if runtime.GOOS == "windows" { // which cannot sync a directory, and journals its changes
		return nil
	}
	dir, err := os.Open(path)
	if err != nil {
		return err
	}
	return cmp.Or(s.Sync(dir), dir.Close())
}

// commit ends the save in progress, and returns once it is on the disk.
func (s *store) commit(c snapshot.Commit) error {
	c.Digest = s.digestWith(s.pending)
	value := c.Encode()
	if err := s.append(snapshot.NewHeader(snapshot.Key{Kind: snapshot.KindCommit, Number: s.sequence + 1}, value), value); err != nil {
		return err
	}
	if err := s.flush(); err != nil {
		return err
	}
	s.files, s.created = append(s.files, s.created...), nil
	s.apply(c)
	return nil
}

// digestWith returns the digest of the state that some more frames would give.
func (s *store) digestWith(frames []frame) uint64 {
	digest := s.last.Digest
	for _, f := range frames {
		digest += (&row{frame: f}).digest() - s.rows[f.Key].digest()
	}
	return digest
}

// apply moves the pending frames, which end with the commit c, to the index.
func (s *store) apply(c snapshot.Commit) {
	for _, f := range s.pending {
		f.file.size = f.offset + f.size()
		if f.Kind == snapshot.KindCommit {
			s.sequence = f.Number
			continue
		}
		r := s.rows[f.Key]
		if r == nil {
			r = &row{}
			s.rows[f.Key] = r
		} else {
			r.file.live -= r.liveBytes()
		}
		r.frame = f
		r.frames++
		f.file.live += r.liveBytes()
		f.file.rows = append(f.file.rows, r)
	}
	s.pending, s.last = nil, c
}

// rollBack takes all that follows the last commit off the disk. After an error the next save tries again.
func (s *store) rollBack() error {
	if s.out != nil {
		_ = s.out.Close() // its content is given up
	}
	s.out, s.pending, s.dirty = nil, nil, true
	// The last goes first, and for good, so that no commit is ever found after a gap.
	for _, f := range slices.Backward(s.created) {
		if err := os.Remove(s.pathOf(f)); err != nil && !os.IsNotExist(err) {
			return err
		}
		if err := s.syncDir(s.path); err != nil {
			return err
		}
		s.created = s.created[:len(s.created)-1]
	}
	if len(s.files) > 0 {
		head, err := os.OpenFile(s.pathOf(s.head()), os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		if err := cmp.Or(head.Truncate(s.head().size), s.Sync(head), head.Close()); err != nil {
			return err
		}
	}
	s.dirty = false
	return nil
}

// sizes returns the bytes of all files, and of the frames that are needed.
func (s *store) sizes() (total, live int64) {
	for _, f := range s.files {
		total, live = total+f.size, live+f.live
	}
	return total, live
}
