package snapshot

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Version is the version of the format that this release writes, and the latest that it reads.
const Version = 1

// The ways in which a file can be unfit. Errors wrap them.
var (
	ErrForeign = errors.New("it is not a kafsim snapshot")
	ErrCut     = errors.New("it is cut short")
	ErrDamaged = errors.New("it is damaged")
	ErrTooNew  = errors.New("it was written by a newer kafsim")
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}

// A Magic opens a file. Its line ending shows when a tool has converted the file as text.
type Magic string

// The kinds of file.
const (
	SnapshotMagic Magic = "kafsim snapshot\x00\r\n"
	DataMagic     Magic = "kafsim data-dir\x00\r\n"
)

// The sizes of what opens a file, and of what opens a frame.
const (
	PreambleSize = len(SnapshotMagic) + 2 + 4
	HeaderSize   = 46
)

var be = binary.BigEndian

func checksum(b []byte) uint32 { return crc32.Checksum(b, crc32.MakeTable(crc32.Castagnoli)) }

func appendChecksum(b []byte) []byte { return be.AppendUint32(b, checksum(b)) }

func intact(b []byte) bool { return be.Uint32(b[len(b)-4:]) == checksum(b[:len(b)-4]) }

// Preamble returns the first bytes of a file.
func (m Magic) Preamble() []byte { return appendChecksum(be.AppendUint16([]byte(m), Version)) }

// ReadPreamble reads and checks the first bytes of a file.
func (m Magic) ReadPreamble(r io.Reader) error {
	b := make([]byte, PreambleSize)
	n, err := io.ReadFull(r, b)
	switch name, _, _ := bytes.Cut([]byte(m), []byte{0}); {
	case bytes.HasPrefix([]byte(m), b[:min(n, len(m))]):
	case bytes.Contains(b, name):
		return damaged("it was changed as if it were text; mark it as binary, as in .gitattributes")
	case m == DataMagic:
		return damaged("it does not begin as a data file does")
	default:
		return ErrForeign
	}
	if err != nil {
		return cut(err)
	}
	switch version := be.Uint16(b[len(m):]); {
	case !intact(b) || version == 0:
		return damaged("its first %d bytes fail their checksum", len(b))
	case version > Version:
		return fmt.Errorf("%w: its format is version %d, and this release reads up to %d", ErrTooNew, version, Version)
	}
	return nil
}

func cut(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return ErrCut
	}
	return err
}

// Kind says what a frame holds.
type Kind uint8

// The kinds of frame.
const (
	KindCommit Kind = 1 + iota
	KindCluster
	KindPartition
	KindPage
	KindChunk // only in a data directory

	// A reader skips an unknown kind from here on, and refuses one below.
	firstOptionalKind Kind = 128
)

// Optional reports whether a release that does not know the kind may do without it.
func (k Kind) Optional() bool { return k >= firstOptionalKind }

// PartitionID names a partition by its topic's id.
type PartitionID struct {
	Topic [16]byte
	Index int32
}

// Compare orders partitions by topic id, then by index.
func (id PartitionID) Compare(other PartitionID) int {
	return cmp.Or(bytes.Compare(id.Topic[:], other.Topic[:]), cmp.Compare(id.Index, other.Index))
}

// Key names a frame. What a kind does not use is zero.
type Key struct {
	Kind Kind
	PartitionID
	Number int64
}

// Header describes the value that follows it.
type Header struct {
	Key
	// Removal says that the key has no value any more. Only a data directory has those.
	Removal bool
	Length  uint32
	Sum     uint64
}

// NewHeader returns the header of a value.
func NewHeader(key Key, value []byte) Header {
	return Header{Key: key, Length: uint32(len(value)), Sum: xxhash.Sum64(value)}
}

// Bytes encodes the header.
func (h Header) Bytes() []byte { return h.encodeIn(make([]byte, HeaderSize)) }

func (h Header) encodeIn(b []byte) []byte {
	b = append(b[:0], byte(h.Kind), 0)
	if h.Removal {
		b[1] = 1
	}
	b = be.AppendUint32(append(b, h.Topic[:]...), uint32(h.Index))
	b = be.AppendUint32(be.AppendUint64(b, uint64(h.Number)), h.Length)
	return appendChecksum(be.AppendUint64(b, h.Sum))
}

// Digest is the frame's part of [Commit.Digest].
func (h Header) Digest() uint64 { return xxhash.Sum64(h.Bytes()) }

// ReadHeader reads and checks a frame's header.
func ReadHeader(r io.Reader) (Header, error) {
	var b [HeaderSize]byte
	if _, err := io.ReadFull(r, b[:]); err != nil {
		return Header{}, cut(err)
	}
	if !intact(b[:]) {
		return Header{}, damaged("a frame's header fails its checksum")
	}
	h := Header{
		Key:     Key{Kind(b[0]), PartitionID{[16]byte(b[2:]), int32(be.Uint32(b[18:]))}, int64(be.Uint64(b[22:]))},
		Removal: b[1] == 1, Length: be.Uint32(b[30:]), Sum: be.Uint64(b[34:]),
	}
	if b[1] > 1 || h.Kind > KindChunk && !h.Kind.Optional() {
		return Header{}, fmt.Errorf("%w: it holds a frame of kind %d with flags %d", ErrTooNew, h.Kind, b[1])
	}
	return h, nil
}

// ReadValue reads and checks the value after a header. It uses buf if that has room.
// Otherwise the value's capacity is all the memory that it takes.
func (h Header) ReadValue(r io.Reader, buf []byte) ([]byte, error) {
	value := slices.Grow(buf[:0], int(h.Length))[:h.Length]
	if _, err := io.ReadFull(r, value); err != nil {
		return nil, cut(err)
	}
	return value, h.Check(value)
}

// Check holds a value to its header's checksum.
func (h Header) Check(value []byte) error {
	if xxhash.Sum64(value) != h.Sum {
		return damaged("a frame of %d bytes fails its checksum", h.Length)
	}
	return nil
}
