package view

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"

	"github.com/kafsim/kafsim/replication"
)

// A cursor divides each partition at an offset, so paging repeats and misses nothing, whatever the timestamps.
// It is the start of the topic's id, and then pairs of a count of partitions and their offset.

const cursorIDBytes = 6

var errCursor = errors.New("the cursor is not one that a page gave")

func encodeCursor(t *replication.Topic, offsets []int64) string {
	text := bytes.Clone(t.ID[:cursorIDBytes])
	for len(offsets) > 0 {
		count := 1
		for count < len(offsets) && offsets[count] == offsets[0] {
			count++
		}
		text = binary.AppendUvarint(binary.AppendUvarint(text, uint64(count)), uint64(offsets[0]))
		offsets = offsets[count:]
	}
	return base64.RawURLEncoding.EncodeToString(text)
}

// decodeCursor leaves zero for the partitions that were added since: all that they hold is newer.
func decodeCursor(cursor string, t *replication.Topic, offsets []int64) error {
	text, err := base64.RawURLEncoding.DecodeString(cursor)
	if err != nil || len(text) < cursorIDBytes {
		return errCursor
	}
	if !bytes.HasPrefix(text, t.ID[:cursorIDBytes]) {
		return &ReplacedError{t.Name, true}
	}
	for pairs := bytes.NewReader(text[cursorIDBytes:]); pairs.Len() > 0; {
		count, countErr := binary.ReadUvarint(pairs)
		offset, offsetErr := binary.ReadUvarint(pairs)
		if countErr != nil || offsetErr != nil || count > uint64(len(offsets)) || int64(offset) < 0 {
			return errCursor
		}
		for i := range count {
			offsets[i] = int64(offset)
		}
		offsets = offsets[count:]
	}
	return nil
}
