package log

import "unsafe"

const (
	pageSize    = 8 << 10 // Go allocates whole multiples of this without waste
	maxSlabSize = 2 << 20
	// From this size on, rounding up to pages wastes less than the end of a shared slab.
	loneSlabSize = 128 << 10

	batchOverhead = int64(unsafe.Sizeof(Batch{}))
)

// A Slab is one allocation that holds the bytes of many batches. It is never
// reused: the garbage collector frees it after its last batch and its last reader.
type Slab struct {
	buf      []byte
	used     int
	live     int  // bytes of the batches that logs hold
	holds    int  // such batches, unreleased reservations, and the arena while it fills the slab
	tailFree bool // no batch was stored since the latest reservation
	taken    bool
	// fixedRefs is nil unless the slab is a Fixture's. It counts, for each batch, the fixture's logs that hold it.
	fixedRefs []int16
}

// TakeFresh returns the slab's whole memory to the first caller and nil to later
// ones, so that one of them can have the system map it before it is filled.
func (s *Slab) TakeFresh() []byte {
	if s.taken {
		return nil
	}
	s.taken = true
	return s.buf
}

// An Arena hands out the memory of one cluster's logs and counts what they pin.
// It and its logs must be used by one goroutine at a time.
type Arena struct {
	filling  *Slab
	slabs    int64 // bytes of the slabs that are held
	live     int64 // bytes of the batches in them
	other    int64 // batches outside slabs, and all bookkeeping
	reserved int64 // bytes of requests in progress
	appends  uint32
	released int64 // bytes that may have fallen out of use since the last Repack

	revisions uint64            // the last that a log was given
	fixedRefs map[*Slab][]int16 // this arena's copies, for the slabs whose counts it has changed

	pacer      Pacer     // nil for none
	removed    [][]entry // what ReleaseRemoved has yet to drop
	unsearched []*Log    // those with a deletedBatch, for ReleaseRemoved
	crowded    []*Log    // for EnlargeCrowded
}

// NewArena returns an empty arena.
func NewArena() *Arena { return &Arena{} }

// Pinned returns the bytes of memory that stored data keeps alive. Requests in
// progress are left out, so that a client that stalls takes no room from others.
func (a *Arena) Pinned() int64 { return a.slabs + a.other - a.reserved }

// Reserve returns n bytes to read a request into, and the slab that they lie in.
// The bytes may be filled without the arena's lock. Each call needs a Release.
func (a *Arena) Reserve(n int) ([]byte, *Slab) {
	slab := a.filling
	switch {
	case n >= loneSlabSize:
		slab = newSlab(n)
	case slab == nil || len(slab.buf)-slab.used < n:
		a.retire()
		// Slabs grow with the data. Requests tend to be alike, so fit whole ones.
		size := int(min(a.live/8, maxSlabSize))
		slab = newSlab(max(size-size%max(n, 1), n, 1))
		a.filling = slab
		a.hold(slab)
	}
	a.hold(slab)
	a.reserved += int64(n)
	slab.used += n
	slab.tailFree = true
	return slab.buf[slab.used-n : slab.used], slab
}

// Release ends a reservation. Unless a batch was appended from buf, nothing may
// refer to buf afterwards, since the next request may be read into it.
func (a *Arena) Release(slab *Slab, buf []byte) {
	if slab.tailFree && len(buf) > 0 && &buf[len(buf)-1] == &slab.buf[slab.used-1] {
		slab.used -= len(buf)
		slab.tailFree = false
	} else {
		a.released += int64(len(buf))
	}
	a.reserved -= int64(len(buf))
	a.unhold(slab)
}

func newSlab(n int) *Slab {
	return &Slab{buf: make([]byte, (n+pageSize-1)/pageSize*pageSize)}
}

// retire stops filling the current slab, so that it can go with its last batch.
func (a *Arena) retire() {
	if a.filling != nil {
		a.unhold(a.filling)
		a.filling = nil
	}
}

func (a *Arena) hold(slab *Slab) {
	slab.holds++
	if slab.holds == 1 {
		a.slabs += int64(len(slab.buf))
	}
}

func (a *Arena) unhold(slab *Slab) {
	slab.holds--
	if slab.holds == 0 {
		a.slabs -= int64(len(slab.buf))
	}
}

// retain counts one more log that holds b.
func (a *Arena) retain(b *Batch) {
	if b.fixed() {
		a.countFixed(b, 1)
		return
	}
	b.refs++
	if b.refs > 1 {
		return
	}
	a.other += batchOverhead
	if b.slab == nil {
		a.other += int64(cap(b.data))
		return
	}
	a.hold(b.slab)
	b.slab.tailFree = false
	b.slab.live += len(b.data)
	a.live += int64(len(b.data))
}

func (a *Arena) drop(b *Batch) {
	if b.fixed() {
		a.countFixed(b, -1)
		return
	}
	b.refs--
	if b.refs > 0 {
		return
	}
	a.other -= batchOverhead
	if b.slab == nil {
		a.other -= int64(cap(b.data))
		return
	}
	b.slab.live -= len(b.data)
	a.live -= int64(len(b.data))
	a.released += int64(len(b.data))
	a.unhold(b.slab)
	if b.slab == a.filling && b.slab.live == 0 {
		a.retire()
	}
}
