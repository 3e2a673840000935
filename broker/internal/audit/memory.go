package audit

import (
	"maps"
	"unsafe"

	"github.com/kafsim/kafsim/replication"
)

const (
	// maxFindingBytes bounds the text of each rule's findings, which names of 32 KiB could make large.
	maxFindingBytes = 1 << 20
	// entryBytes is about one entry of a partition's lists, with its client's name.
	entryBytes = 160
)

func (f *Finding) bytes() int { return len(f.Message) + len(f.Client.ID) + len(f.Group) }

// remembered counts an entry that was added to a partition's lists. When the entries add up it
// measures the lists, and near maxBytes forgets them: a mistake is then missed, and none is made up.
func (a *Auditor) remembered(client Client) {
	a.added += int64(entryBytes + len(client.ID))
	if a.added < a.maxBytes/4 {
		return
	}
	a.added = 0
	var bytes int64
	for _, p := range a.partitions {
		bytes += p.bytes()
	}
	if bytes < a.maxBytes*3/4 {
		return
	}
	maps.DeleteFunc(a.partitions, func(_ *replication.Partition, p *partition) bool {
		*p = partition{handovers: p.handovers} // these may still withdraw a finding
		return len(p.handovers) == 0
	})
}

func (p *partition) bytes() int64 {
	const mapSlot = 40
	bytes := int(unsafe.Sizeof(*p)) + mapSlot + sizeOf(p.acked) + sizeOf(p.unacked) + sizeOf(p.readers) + sizeOf(p.handovers)
	for i := range p.acked {
		bytes += len(p.acked[i].client.ID)
	}
	for i := range p.readers {
		bytes += len(p.readers[i].client.ID)
	}
	for _, b := range p.unacked {
		bytes += int(unsafe.Sizeof(*b)) + len(b.client.ID) + sizeOf(b.laterBatches)
	}
	return int64(bytes)
}

func sizeOf[T any](list []T) int {
	var item T
	return cap(list) * int(unsafe.Sizeof(item))
}
