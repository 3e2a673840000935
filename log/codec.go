package log

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/snappy/xerial"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/kafsim/kafsim/config"
)

// codecID is a batch's compression.
type codecID uint8

// The codecs, by their numbers in a batch's attributes.
const (
	codecNone codecID = iota
	codecGzip
	codecSnappy
	codecLZ4
	codecZstd
)

var codecNames = []string{"none", "gzip", "snappy", "lz4", "zstd"}

func (c codecID) String() string {
	if c > codecZstd {
		return fmt.Sprintf("codec %d", uint8(c))
	}
	return codecNames[c]
}

// maxDecompressedBytes bounds the records of one compressed batch.
const maxDecompressedBytes = 128 << 20

var errTooLarge = errors.New("too large when decompressed")

// defaultLevel asks compress for the codec's own default.
const defaultLevel = -1

// targetCodec returns the codec and level in which a topic stores a batch sent in source.
func targetCodec(cfg *config.Topic, source codecID) (codecID, int) {
	switch cfg.CompressionType {
	case "uncompressed":
		return codecNone, defaultLevel
	case "gzip":
		return codecGzip, int(cfg.CompressionGzipLevel)
	case "snappy":
		return codecSnappy, defaultLevel
	case "lz4":
		return codecLZ4, int(cfg.CompressionLz4Level)
	case "zstd":
		return codecZstd, int(cfg.CompressionZstdLevel)
	}
	return source, defaultLevel
}

// decompress returns src decoded, valid until s is used again.
func (s *scratch) decompress(codec codecID, src []byte) ([]byte, error) {
	if codec == codecNone {
		return src, nil
	}
	if s.hasSlot && !s.hasLargeSlot {
		plain, err := s.decompressUpTo(ordinaryBytes, codec, src)
		if !errors.Is(err, errTooLarge) {
			return plain, err
		}
		s.takeLargeSlot()
	}
	return s.decompressUpTo(maxDecompressedBytes, codec, src)
}

func (s *scratch) decompressUpTo(limit int, codec codecID, src []byte) (_ []byte, err error) {
	switch codec {
	case codecGzip:
		err = s.gunzip(src, limit)
	case codecSnappy:
		s.plain, err = unsnappy(s.plain[:0], src, limit)
	case codecLZ4:
		s.plain, err = unlz4(s.plain[:0], src, limit)
	case codecZstd:
		s.plain, err = unzstd(s.plain[:0], src, limit)
	default:
		err = errors.New("no such codec")
	}
	return s.plain, err
}

// Java clients frame snappy as xerial does: this magic, two versions, then
// blocks that each follow their length. Other clients send one bare block.
const (
	xerialMagic      = "\x82SNAPPY\x00"
	xerialHeaderSize = 16
)

// unsnappy reads what Java's SnappyInputStream reads. A header may come again
// between blocks, and fewer bytes than a length takes may follow the last.
func unsnappy(dst, src []byte, limit int) (_ []byte, err error) {
	if len(src) < xerialHeaderSize || string(src[:len(xerialMagic)]) != xerialMagic {
		return appendSnappyBlock(dst, src, limit)
	}
	for src = src[xerialHeaderSize:]; len(src) >= 4 && err == nil; {
		isHeader := string(src[:4]) == xerialMagic[:4]
		size := 4 + int64(be.Uint32(src))
		if isHeader {
			size = xerialHeaderSize
		}
		switch {
		case size > int64(len(src)):
			return dst, io.ErrUnexpectedEOF
		case !isHeader:
			dst, err = appendSnappyBlock(dst, src[4:size], limit)
		case string(src[:len(xerialMagic)]) != xerialMagic:
			return dst, nil
		case int32(be.Uint32(src[len(xerialMagic):])) < 1:
			return dst, errors.New("the xerial header's version must be at least 1")
		}
		src = src[size:]
	}
	return dst, err
}

func appendSnappyBlock(dst, block []byte, limit int) ([]byte, error) {
	const maxRatio = 22 // three bytes copy at most 64
	n, err := snappy.DecodedLen(block)
	switch {
	case err != nil || n/maxRatio > len(block):
		return dst, snappy.ErrCorrupt
	case n > limit-len(dst):
		return dst, errTooLarge
	}
	at := len(dst)
	dst = slices.Grow(dst, n)[:at+n]
	_, err = snappy.DecodeStrict(dst[at:], block)
	return dst, err
}

var (
	gzipWriters  [gzip.BestCompression + 1]sync.Pool // by level; 0 is the default
	lz4Writers   = sync.Pool{New: func() any { return lz4.NewWriter(nil) }}
	zstdEncoders [zstd.SpeedBestCompression + 1]sync.Pool
)

// compress appends src, encoded, to dst. The libraries fail only on bad options
// or a failing writer, and neither can happen here.
func compress(dst, src []byte, codec codecID, level int) []byte {
	switch codec {
	case codecGzip:
		return appendGzip(dst, src, min(max(level, 0), gzip.BestCompression))
	case codecSnappy:
		return append(dst, xerial.Encode(nil, src)...)
	case codecLZ4:
		return appendLZ4(dst, src, level)
	case codecZstd:
		return appendZstd(dst, src, level)
	}
	return append(dst, src...)
}

func appendGzip(dst, src []byte, level int) []byte {
	w, ok := gzipWriters[level].Get().(*gzip.Writer)
	if !ok && level == 0 {
		w = gzip.NewWriter(nil)
	} else if !ok {
		w, _ = gzip.NewWriterLevel(nil, level)
	}
	defer gzipWriters[level].Put(w)
	out := bytes.NewBuffer(dst)
	w.Reset(out)
	_, _ = w.Write(src)
	_ = w.Close()
	return out.Bytes()
}

func appendLZ4(dst, src []byte, level int) []byte {
	const fastLevel = 9 // Kafka's default picks the fast compressor; any other, the thorough one
	effort := lz4.Fast
	if level > 0 && level != fastLevel {
		effort = lz4.Level1 << min(level-1, 8)
	}
	w := lz4Writers.Get().(*lz4.Writer)
	defer lz4Writers.Put(w)
	out := bytes.NewBuffer(dst)
	w.Reset(out)
	_ = w.Apply(lz4.BlockSizeOption(lz4.Block64Kb), lz4.ChecksumOption(false), lz4.CompressionLevelOption(effort))
	_, _ = w.Write(src)
	_ = w.Close()
	return out.Bytes()
}

func appendZstd(dst, src []byte, level int) []byte {
	speed := zstd.EncoderLevelFromZstd(level)
	w, ok := zstdEncoders[speed].Get().(*zstd.Encoder)
	if !ok {
		w, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(speed), zstd.WithEncoderConcurrency(1),
			zstd.WithEncoderCRC(false), zstd.WithWindowSize(1<<20))
	}
	defer zstdEncoders[speed].Put(w)
	return w.EncodeAll(src, dst)
}
