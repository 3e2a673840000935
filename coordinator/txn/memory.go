package txn

const (
	idBytes = 500
	// partitionBytes is a partition of a transaction: in its list, in a pending change, and awaiting its marker.
	partitionBytes = 120
)

// Bytes estimates the memory of the transactional ids and their transactions. It
// calls between before each, and the coordinator may be used during that call.
func (c *Coordinator) Bytes(between func()) (bytes int64) {
	for id, t := range c.byID {
		bytes += int64(idBytes + len(id))
		for _, p := range t.partitions {
			bytes += int64(partitionBytes + len(p.Topic))
		}
		between()
	}
	return bytes
}

// Growth estimates the memory that Init would add, or Add with these partitions.
func (c *Coordinator) Growth(id string, partitions []Partition) (bytes int64) {
	t := c.byID[id]
	if t == nil {
		return int64(idBytes + len(id))
	}
	for _, p := range partitions {
		if t.lacks(p) {
			bytes += int64(partitionBytes + len(p.Topic))
		}
	}
	return bytes
}
