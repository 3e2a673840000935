package log

import (
	"bytes"
	"errors"
	"hash/crc32"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/flate"
)

var inflaters = sync.Pool{New: func() any { return flate.NewReader(nil) }}

// gunzip reads what Java's GZIPInputStream reads: members, until the next bytes are not the header of one.
func (s *scratch) gunzip(src []byte, limit int) error {
	const trailerSize, shortestMember = 8, 19 // Java does not look at fewer bytes
	src, ok := cutGzipHeader(src)
	if !ok {
		return errors.New("it has no gzip header")
	}
	inflater := inflaters.Get().(io.ReadCloser)
	defer inflaters.Put(inflater)
	for s.plain = s.plain[:0]; ok; {
		start := len(s.plain)
		s.source.Reset(src)
		_ = inflater.(flate.Resetter).Reset(&s.source, nil) // fails for no reader
		if err := s.appendAll(inflater, limit); err != nil {
			return err
		}
		member, trailer := s.plain[start:], src[len(src)-s.source.Len():]
		if len(trailer) < trailerSize || le.Uint32(trailer) != crc32.ChecksumIEEE(member) || le.Uint32(trailer[4:]) != uint32(len(member)) {
			return errors.New("a member does not match its checksum and size")
		}
		if len(trailer) < trailerSize+shortestMember {
			break
		}
		src, ok = cutGzipHeader(trailer[trailerSize:])
	}
	return nil
}

// cutGzipHeader returns what follows a member's header. Unlike Go's, Java's reader takes names of any length.
func cutGzipHeader(src []byte) (rest []byte, ok bool) {
	const (
		magic, flagsAt, fixedSize                  = "\x1f\x8b\x08", 3, 10
		hasChecksum, hasExtra, hasName, hasComment = 2, 4, 8, 16
	)
	if len(src) < fixedSize || string(src[:flagsAt]) != magic {
		return nil, false
	}
	flags, rest := src[flagsAt], src[fixedSize:]
	if flags&hasExtra != 0 {
		if len(rest) < 2 || len(rest)-2 < int(le.Uint16(rest)) {
			return nil, false
		}
		rest = rest[2+int(le.Uint16(rest)):]
	}
	for _, text := range [...]byte{hasName, hasComment} {
		if flags&text == 0 {
			continue
		}
		_, rest, ok = bytes.Cut(rest, []byte{0})
		if !ok {
			return nil, false
		}
	}
	if flags&hasChecksum == 0 {
		return rest, true
	}
	if len(rest) < 2 || le.Uint16(rest) != uint16(crc32.ChecksumIEEE(src[:len(src)-len(rest)])) {
		return nil, false
	}
	return rest[2:], true
}

func (s *scratch) appendAll(r io.Reader, limit int) error {
	const room = 32 << 10
	for len(s.plain) <= limit {
		if cap(s.plain)-len(s.plain) < room {
			s.plain = slices.Grow(s.plain, min(len(s.plain), limit-len(s.plain))+room)
		}
		n, err := r.Read(s.plain[len(s.plain):cap(s.plain)])
		s.plain = s.plain[:len(s.plain)+n]
		if err == io.EOF && len(s.plain) <= limit {
			return nil
		} else if err != nil && err != io.EOF {
			return err
		}
	}
	return errTooLarge
}
