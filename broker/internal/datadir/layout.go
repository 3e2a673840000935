package datadir

import (
	"cmp"
	"math"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/snapshot"
	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/replication"
)

// smallPage is the size below which a page is written again with the batches that follow it,
// so that a trickle of records does not leave a frame, and a row in memory, for each.
const smallPage = 2 << 10

// nothing is the offset from which no batch is wanted.
const nothing = math.MaxInt64

// A layout is the frames that the store has for a partition, or for the cluster.
type layout struct {
	chunks []uint64
	pages  []snapshot.Extent // in order
	logs   []savedLog        // nil if the pages have yet to be compared with the logs
}

type savedLog struct {
	revision uint64
	end      int64
}

// layoutsOf finds what it can from the keys alone.
func layoutsOf(s *store) map[snapshot.PartitionID]*layout {
	layouts := map[snapshot.PartitionID]*layout{}
	for key, r := range s.rows {
		if r.Removal || key.Kind == snapshot.KindCluster || key.Kind.Optional() {
			continue
		}
		l := layouts[key.PartitionID]
		if l == nil {
			l = &layout{}
			layouts[key.PartitionID] = l
		}
		switch key.Kind {
		case snapshot.KindChunk:
			l.chunks = append(l.chunks, uint64(key.Number))
		case snapshot.KindPage:
			l.pages = append(l.pages, snapshot.Extent{First: key.Number, Last: nothing - 1, Bytes: int64(r.Length)})
		}
	}
	for _, l := range layouts {
		sorting.Sort(l.pages, func(a, b snapshot.Extent) int { return cmp.Compare(a.First, b.First) })
		for i := 1; i < len(l.pages); i++ {
			l.pages[i-1].Last = l.pages[i].First - 1
		}
	}
	return layouts
}

// changedFrom returns the offset from which a partition's pages may be out of date. No page spans it.
func (l *layout) changedFrom(p *replication.Partition) int64 {
	same := func(saved savedLog, r *replication.Replica) bool { return saved.revision == r.Log.Revision() }
	if l == nil || !slices.EqualFunc(l.logs, p.Replicas(), same) || l.mostlyDeleted(p) {
		return 0
	}
	from := int64(nothing)
	for i, r := range p.Replicas() {
		if r.Log.EndOffset() != l.logs[i].end {
			from = min(from, l.logs[i].end)
		}
	}
	i := l.pageAt(from)
	if from != nothing && i > 0 && i == len(l.pages) && l.pages[i-1].Bytes < smallPage {
		i--
	}
	if i < len(l.pages) {
		from = min(from, l.pages[i].First)
	}
	return from
}

// pageAt returns the index of the first page that ends at or after an offset.
func (l *layout) pageAt(offset int64) int {
	i, _ := slices.BinarySearchFunc(l.pages, offset, func(e snapshot.Extent, offset int64) int { return cmp.Compare(e.Last, offset) })
	return i
}

// mostlyDeleted reports whether the deleted start of the first page is a fifth of all pages.
// Only a partition of a few pages can be so, which makes it cheap to compare them all.
func (l *layout) mostlyDeleted(p *replication.Partition) bool {
	start, kept := int64(nothing), 0
	for i, r := range p.Replicas() {
		start, kept = min(start, r.Log.StartOffset()), max(kept, r.Log.BytesBetween(r.Log.StartOffset(), l.logs[i].end))
	}
	pages := l.pages[l.pageAt(start):]
	if len(pages) == 0 || pages[0].First >= start {
		return false
	}
	limit, stored := int64(kept)*5/4, int64(0)
	for i := 0; i < len(pages) && stored <= limit; i++ {
		stored += pages[i].Bytes
	}
	return stored > limit
}

// cutsAround returns where new pages must end so that those of the old ones which have not changed come out the same.
func cutsAround(pages []snapshot.Extent) (cuts []int64) {
	for i, page := range pages {
		if i > 0 && page.Bytes >= smallPage {
			cuts = append(cuts, page.First)
		}
		if page.Bytes >= smallPage {
			cuts = append(cuts, page.Last+1)
		}
	}
	return cuts
}

// needed reports whether any replica may hold a batch of a page.
func needed(page snapshot.Extent, p *replication.DurablePartition) bool {
	return slices.ContainsFunc(p.Replicas, func(r replication.DurableReplica) bool { return r.Log.Start <= page.Last && page.First < r.Log.End })
}
