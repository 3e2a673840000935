package log

import (
	"encoding/binary"
	"errors"
	"io"
	"math/bits"
	"slices"

	"github.com/pierrec/lz4/v4"
)

var le = binary.LittleEndian

// The parts of an lz4 frame's descriptor.
const (
	lz4Magic           = "\x04\x22\x4d\x18"
	lz4RequiredFlags   = 0x60 // version 1, and independent blocks
	lz4BlockChecksums  = 0x10
	lz4ContentSize     = 0x08
	lz4ContentChecksum = 0x04
	lz4Stored          = 1 << 31 // in a block's size: the block is not compressed
)

// unlz4 reads what Lz4BlockInputStream reads: one frame, whose stated size and
// whole checksum are not checked, and nothing after it.
func unlz4(dst, src []byte, limit int) ([]byte, error) {
	flags, maxBlock, src, err := readLZ4Descriptor(src)
	for err == nil {
		var block []byte
		var stored bool
		block, stored, src, err = cutLZ4Block(src, flags, maxBlock)
		before := len(dst)
		switch {
		case err != nil || len(block) == 0:
		case stored:
			dst = append(dst, block...)
		default:
			dst, err = appendLZ4Block(dst, block, maxBlock)
		}
		if len(dst) == before { // Java takes a block with no content for the end too
			break
		} else if len(dst) > limit {
			return dst, errTooLarge
		}
	}
	return dst, err
}

func readLZ4Descriptor(src []byte) (flags byte, maxBlock int, rest []byte, _ error) {
	const flagsAt, sizeAt = 4, 5
	if len(src) <= sizeAt || string(src[:flagsAt]) != lz4Magic {
		return 0, 0, nil, errors.New("it must begin with an ordinary frame, not a legacy or skippable one")
	}
	flags, checksumAt := src[flagsAt], sizeAt+1
	if flags&lz4ContentSize != 0 {
		checksumAt += 8
	}
	switch {
	case flags&^(lz4BlockChecksums|lz4ContentSize|lz4ContentChecksum) != lz4RequiredFlags:
		return 0, 0, nil, errors.New("the frame must be of version 1, with independent blocks and no dictionary")
	case src[sizeAt]&^0x30 != 0x40:
		return 0, 0, nil, errors.New("the frame's block size must be 64 KiB to 4 MiB")
	case len(src) <= checksumAt || src[checksumAt] != byte(xxh32(src[flagsAt:checksumAt])>>8):
		return 0, 0, nil, errors.New("the frame's descriptor does not match its checksum")
	}
	return flags, 1 << (8 + 2*(src[sizeAt]>>4)), src[checksumAt+1:], nil
}

// cutLZ4Block returns the next block, which is empty at the end of the frame.
func cutLZ4Block(src []byte, flags byte, maxBlock int) (block []byte, stored bool, rest []byte, _ error) {
	if len(src) < 4 {
		return nil, false, nil, io.ErrUnexpectedEOF
	}
	size, stored, src := int(le.Uint32(src)&^lz4Stored), le.Uint32(src)&lz4Stored != 0, src[4:]
	checked := size > 0 && flags&lz4BlockChecksums != 0
	end := size
	if checked || (size == 0 && flags&lz4ContentChecksum != 0) {
		end += 4
	}
	switch {
	case size > maxBlock:
		return nil, false, nil, errors.New("a block is larger than the frame allows")
	case end > len(src):
		return nil, false, nil, io.ErrUnexpectedEOF
	case checked && le.Uint32(src[size:]) != xxh32(src[:size]):
		return nil, false, nil, errors.New("a block does not match its checksum")
	}
	return src[:size], stored, src[end:], nil
}

func appendLZ4Block(dst, block []byte, maxBlock int) ([]byte, error) {
	const maxRatio = 255
	room := min(maxBlock, maxRatio*len(block))
	dst = slices.Grow(dst, room)
	n, err := lz4.UncompressBlock(block, dst[len(dst):len(dst)+room])
	return dst[:len(dst)+n], err
}

// xxh32 is the checksum of lz4 frames, which the lz4 library does not export.
func xxh32(data []byte) uint32 {
	const p1, p2, p3, p4, p5 uint32 = 2654435761, 2246822519, 3266489917, 668265263, 374761393
	size, sum := len(data), p5
	if size >= 16 {
		lanes := [4]uint32{p1, p2, 0, 0}
		lanes[0] += p2
		lanes[3] -= p1
		for ; len(data) >= 16; data = data[16:] {
			for i := range lanes {
				lanes[i] = bits.RotateLeft32(lanes[i]+le.Uint32(data[4*i:])*p2, 13) * p1
			}
		}
		sum = bits.RotateLeft32(lanes[0], 1) + bits.RotateLeft32(lanes[1], 7) + bits.RotateLeft32(lanes[2], 12) + bits.RotateLeft32(lanes[3], 18)
	}
	sum += uint32(size)
	for ; len(data) >= 4; data = data[4:] {
		sum = bits.RotateLeft32(sum+le.Uint32(data)*p3, 17) * p4
	}
	for _, b := range data {
		sum = bits.RotateLeft32(sum+uint32(b)*p5, 11) * p1
	}
	sum = (sum ^ sum>>15) * p2
	sum = (sum ^ sum>>13) * p3
	return sum ^ sum>>16
}
