package broker

import "github.com/kafsim/kafsim/broker/internal/keyhash"

// partitioner chooses partitions as the Java client does: a key by its murmur2 hash,
// while records without a key stick to one partition until they fill a batch.
type partitioner struct {
	partitions  int32
	sticky      int32
	stickyBytes int
}

func (p *partitioner) choose(key []byte, size int) int32 {
	if key != nil {
		return keyhash.Murmur2(key, p.partitions)
	}
	if p.stickyBytes >= batchBytes {
		p.sticky, p.stickyBytes = (p.sticky+1)%p.partitions, 0
	}
	p.stickyBytes += size
	return p.sticky
}
