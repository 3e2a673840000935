package log

import (
	"bytes"
	"runtime"
	"sync"
)

// scratch is working memory that no log ever references.
type scratch struct {
	plain, edited, packed []byte
	source                bytes.Reader
	hasSlot, hasLargeSlot bool
}

const (
	// maxPooledScratch keeps one huge batch from leaving huge buffers behind.
	maxPooledScratch = 16 << 20
	// ordinaryBytes is the most that a batch decompresses to while others do.
	ordinaryBytes = 8 << 20
)

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// The slots bound the memory of codecs, however many connections use them. The
// work needs only a CPU, so more slots than those would not help.
var (
	slots     = make(chan struct{}, min(runtime.GOMAXPROCS(0), 8))
	largeSlot = make(chan struct{}, 1)
)

func borrowScratch() *scratch { return scratches.Get().(*scratch) }

// borrowSlot is borrowScratch for work that any number of requests can ask for at once.
// It may wait, so the caller takes no lock before release.
func borrowSlot() *scratch {
	slots <- struct{}{}
	s := borrowScratch()
	s.hasSlot = true
	return s
}

// takeLargeSlot gives up the ordinary slot first, so that large batches do not hold up the others.
func (s *scratch) takeLargeSlot() {
	s.plain, s.edited, s.packed = nil, nil, nil
	<-slots
	largeSlot <- struct{}{}
	s.hasLargeSlot = true
}

func (s *scratch) release() {
	if s.hasLargeSlot {
		<-largeSlot
	} else if s.hasSlot {
		<-slots
	}
	s.hasSlot, s.hasLargeSlot = false, false
	if cap(s.plain)+cap(s.edited)+cap(s.packed) <= maxPooledScratch {
		s.source.Reset(nil)
		scratches.Put(s)
	}
}
