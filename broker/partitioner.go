package broker

import "encoding/binary"

// partitioner chooses partitions as the Java client does: a key by its murmur2 hash,
// while records without a key stick to one partition until they fill a batch.
type partitioner struct {
	partitions int32
	sticky     int32
	stuckBytes int
}

func (p *partitioner) choose(key []byte, size int) int32 {
	if key != nil {
		return int32(murmur2(key)&0x7fffffff) % p.partitions
	}
	if p.stuckBytes >= batchBytes {
		p.sticky, p.stuckBytes = (p.sticky+1)%p.partitions, 0
	}
	p.stuckBytes += size
	return p.sticky
}

// murmur2 is the 32-bit MurmurHash2 with Kafka's seed.
func murmur2(data []byte) uint32 {
	const seed, m = 0x9747b28c, 0x5bd1e995
	h := seed ^ uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		k := binary.LittleEndian.Uint32(data) * m
		h = h*m ^ (k^k>>24)*m
	}
	if len(data) > 0 {
		var tail [4]byte
		copy(tail[:], data)
		h = (h ^ binary.LittleEndian.Uint32(tail[:])) * m
	}
	h = (h ^ h>>13) * m
	return h ^ h>>15
}
