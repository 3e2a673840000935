package log

import (
	"errors"
	"io"
	"strings"
	"sync"

	"github.com/klauspost/compress/zstd"
)

var zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
	return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true),
		zstd.WithDecoderMaxMemory(maxDecompressedBytes))
})

// unzstd reads what Java's ZstdInputStream reads: frames, skippable ones among them.
func unzstd(dst, src []byte, limit int) ([]byte, error) {
	decoder, err := zstdDecoder()
	if err != nil {
		return dst, err
	}
	src = withoutBegunFrame(src)
	// Left to grow dst itself, the library copies it once for every frame.
	for size := max(cap(dst), 4*len(src), 64<<10); ; size *= 4 {
		size = min(size, limit)
		if size > cap(dst) {
			dst = make([]byte, 0, size)
		}
		plain, err := decoder.DecodeAll(src, dst[:0:size])
		if !errors.Is(err, zstd.ErrDecoderSizeExceeded) {
			return plain, err
		} else if size == limit {
			return dst, errTooLarge
		}
	}
}

// withoutBegunFrame drops a frame that follows a whole one and is cut off before its first content. Java takes that for the end.
func withoutBegunFrame(src []byte) []byte {
	whole := 0
	for whole < len(src) {
		size, begun := measureZstdFrame(src[whole:])
		if begun && whole > 0 {
			return src[:whole]
		} else if size == 0 {
			break
		}
		whole += size
	}
	return src
}

// measureZstdFrame returns the size of the frame at the start of src. That is 0 if the
// frame is not whole, and then begun says that what there is of it is sound and has no content.
func measureZstdFrame(src []byte) (size int, begun bool) {
	const magic, blockHeaderSize, rawBlock, repeatBlock = "\x28\xb5\x2f\xfd", 3, 0, 1
	var h zstd.Header
	if err := h.Decode(src); err != nil {
		return 0, err == io.ErrUnexpectedEOF && strings.HasPrefix(magic, string(src[:min(len(src), len(magic))]))
	}
	size, begun = h.HeaderSize+int(min(h.SkippableSize, uint32(len(src)))), h.DictionaryID == 0 && h.WindowSize <= maxDecompressedBytes
	for last := h.Skippable; !last; {
		if size+blockHeaderSize > len(src) {
			return 0, begun
		}
		header := int(le.Uint16(src[size:])) | int(src[size+2])<<16
		kind, content := header>>1&3, header>>3
		last, size = header&1 != 0, size+blockHeaderSize
		if kind == repeatBlock {
			content = 1
		}
		if size+content > len(src) {
			return 0, begun && (kind != rawBlock || size == len(src)) // a raw block is passed on as it comes
		}
		size, begun = size+content, begun && content == 0
	}
	if h.HasCheckSum {
		size += 4
	}
	if size > len(src) {
		return 0, begun
	}
	return size, false
}
