package snapshot

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/cespare/xxhash/v2"
)

// ErrTooLarge is wrapped by the error for a state that does not fit the memory limit.
var ErrTooLarge = errors.New("it is larger than --memory-limit")

// Write writes a snapshot file of a whole state.
func Write(w io.Writer, state *Changes) error {
	out := bufio.NewWriterSize(w, 64<<10)
	commit := Commit{Wall: state.Wall.UnixNano()}
	var header []byte
	frame := func(key Key, value []byte) error {
		header = NewHeader(key, value).encodeIn(header)
		commit.Digest += xxhash.Sum64(header)
		_, _ = out.Write(header) // the writer keeps its first error
		_, err := out.Write(value)
		return err
	}
	_, _ = out.Write(SnapshotMagic.Preamble())
	if err := frame(Key{Kind: KindCluster}, state.Cluster.Encode()); err != nil {
		return err
	}
	var pager Pager
	for _, p := range state.Partitions {
		if p.Deleted {
			continue
		}
		if err := frame(Key{Kind: KindPartition, PartitionID: p.ID}, pager.Partition(p)); err != nil {
			return err
		}
		for extent, value := range pager.Pages(p, nil) {
			if err := frame(Key{KindPage, p.ID, extent.First}, value); err != nil {
				return err
			}
		}
	}
	return cmp.Or(frame(Key{Kind: KindCommit}, commit.Encode()), out.Flush())
}

// Read reads a snapshot file. It stops at once when the file would pass limit bytes.
func Read(r io.Reader, limit int64) (*Image, error) {
	in := bufio.NewReader(r)
	if err := SnapshotMagic.ReadPreamble(in); err != nil {
		return nil, err
	}
	m := NewImage()
	var digest uint64
	for {
		at := int64(PreambleSize) + m.Bytes
		h, value, err := readFrame(in, limit-at)
		switch {
		case errors.Is(err, ErrTooLarge):
			return nil, fmt.Errorf("%w (%d bytes)", err, limit)
		case err == nil && h.Kind == KindCommit:
			return m, m.finish(in, value, digest)
		case err == nil:
			err = m.Add(h.Key, value)
		}
		if err != nil {
			return nil, fmt.Errorf("%w (in the frame at byte %d)", err, at)
		}
		digest += h.Digest()
	}
}

func readFrame(r io.Reader, room int64) (Header, []byte, error) {
	h, err := ReadHeader(r)
	if err != nil {
		return h, nil, err
	}
	if HeaderSize+int64(h.Length) > room {
		return h, nil, ErrTooLarge
	}
	value, err := h.ReadValue(r, nil)
	return h, value, err
}

// finish takes in the commit, which must match the frames before it and end the file.
func (m *Image) finish(rest *bufio.Reader, commit []byte, digest uint64) (err error) {
	m.Bytes += int64(PreambleSize + HeaderSize + len(commit))
	m.Commit, err = DecodeCommit(commit)
	if err != nil {
		return err
	}
	if m.Commit.Digest != digest {
		return damaged("a frame is missing or repeated")
	}
	if _, err := rest.ReadByte(); err != io.EOF {
		return cmp.Or(err, damaged("bytes follow its end"))
	}
	return nil
}
