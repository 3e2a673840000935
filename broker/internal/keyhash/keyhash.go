// Package keyhash has the ways in which clients turn a key into a partition.
package keyhash

import (
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"
)

// Murmur2 is the Java client's choice, and that of franz-go, KafkaJS and kafka-python.
func Murmur2(key []byte, partitions int32) int32 { return int32(murmur2(key)&0x7fffffff) % partitions }

// CRC32 is librdkafka's choice.
func CRC32(key []byte, partitions int32) int32 {
	return int32(crc32.ChecksumIEEE(key) % uint32(partitions))
}

// FNV1a is Sarama's choice, and that of kafka-go's Hash balancer.
func FNV1a(key []byte, partitions int32) int32 {
	h := fnv.New32a()
	_, _ = h.Write(key)
	p := int32(h.Sum32()) % partitions
	return max(p, -p)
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
