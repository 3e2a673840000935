package datadir

import (
	"encoding/binary"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"github.com/kafsim/kafsim/broker/internal/snapshot"
)

// The value of the cluster or of a partition can be large, with thousands of ACLs or producers, and
// changes a little at a time. So it is cut into chunks, which are keyed by their hash, and only new
// chunks are written. The list of hashes is cut in the same way, until it is short. The stored value
// is a byte that counts these levels, and then what is left.

const (
	longestWhole  = 2 << 10
	shortestChunk = 256
	longestChunk  = 8 << 10
	// A chunk ends at one byte in 2^chunkBits.
	chunkBits = 10
	// maxLevels is far more than a value of 4 GiB needs.
	maxLevels = 16
)

// clusterOwner stands for the cluster in the keys of its chunks.
var clusterOwner = snapshot.PartitionID{Index: -1}

func chunkKey(owner snapshot.PartitionID, hash uint64) snapshot.Key {
	return snapshot.Key{Kind: snapshot.KindChunk, PartitionID: owner, Number: int64(hash)}
}

// chunkLength chooses a cut by the 64 bytes before it, so that an insertion moves no other cut (a gear hash).
func chunkLength(value []byte) int {
	var hash uint64
	for i, b := range value[:min(len(value), longestChunk)] {
		gear := (uint64(b) + 1) * 0x9e3779b97f4a7c15
		hash = hash<<1 + (gear^gear>>29)*0xbf58476d1ce4e5b9
		if i >= shortestChunk && hash>>(64-chunkBits) == 0 {
			return i + 1
		}
	}
	return min(len(value), longestChunk)
}

// split returns what to store for a value, and the chunks that it needs, by hash.
func split(value []byte) (stored []byte, chunks map[uint64][]byte) {
	var levels byte
	for ; len(value) > longestWhole; levels++ {
		if chunks == nil {
			chunks = map[uint64][]byte{}
		}
		var hashes []byte
		for len(value) > 0 {
			chunk := value[:chunkLength(value)]
			hash := xxhash.Sum64(chunk)
			chunks[hash], hashes, value = chunk, binary.BigEndian.AppendUint64(hashes, hash), value[len(chunk):]
		}
		value = hashes
	}
	return append([]byte{levels}, value...), chunks
}

// join undoes split.
func join(owner snapshot.PartitionID, stored []byte, chunks map[snapshot.Key][]byte) ([]byte, error) {
	if len(stored) == 0 || stored[0] > maxLevels {
		return nil, fmt.Errorf("%w: a value is malformed", snapshot.ErrDamaged)
	}
	value := stored[1:]
	for range stored[0] {
		var whole []byte
		for ; len(value) >= 8; value = value[8:] {
			chunk, ok := chunks[chunkKey(owner, binary.BigEndian.Uint64(value))]
			if !ok {
				return nil, fmt.Errorf("%w: a chunk is missing", snapshot.ErrDamaged)
			}
			whole = append(whole, chunk...)
		}
		value = whole
	}
	return value, nil
}
