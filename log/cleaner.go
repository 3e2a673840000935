package log

import (
	"cmp"
	"crypto/sha256"
	"slices"
)

// maxCompactionKeys bounds the keys that a pass holds at a time.
const maxCompactionKeys, bytesPerKey = 2_000_000, 50

// keyID stands for a key of any size, as an MD5 digest does in SkimpyOffsetMap.
type keyID [16]byte

func idOf(key []byte) (id keyID) {
	if len(key) < len(id) { // short keys stand for themselves
		id[0] = byte(len(key))
		copy(id[1:], key)
		return id
	}
	digest := sha256.Sum256(key)
	digest[0] |= 0x80
	return keyID(digest[:len(id)])
}

// Run decides which records are retained (Cleaner). It touches no log, so it needs no lock.
func (c *Compaction) Run() {
	slices.SortFunc(c.aborted, func(a, b AbortedTxn) int { return cmp.Compare(a.FirstOffset, b.FirstOffset) })
	s := borrowScratch()
	defer s.release()
	for !c.Finished() && c.copied < c.maxCopied {
		if c.round == nil {
			c.round = &keyRound{transactions: newTransactionScan(c.aborted)}
			c.round.latest, c.round.upTo = c.latestOffsets(c.firstDirty, s)
		}
		if c.cleanRound(s) {
			c.firstDirty, c.round = c.round.upTo, nil
		}
	}
}

// A keyRound cleans the batches that begin before upTo, by as many keys as a pass holds at a time.
type keyRound struct {
	latest       map[keyID]int64
	next, upTo   int64
	transactions *transactionScan // has seen the batches before next
}

// latestOffsets maps each key from an offset on to its last offset that was not aborted. It stops
// before upTo if the map is full, as Kafka's does at log.cleaner.dedupe.buffer.size, and else that is never.
func (c *Compaction) latestOffsets(from int64, s *scratch) (latest map[keyID]int64, upTo int64) {
	latest = map[keyID]int64{}
	transactions := newTransactionScan(c.aborted)
	for _, b := range c.batches {
		h := b.Header()
		if transactions.discards(b, &h) || h.Control || b.LastOffset() < from {
			continue
		}
		for r := range rawRecords(b.payload(s)) {
			offset := b.base + int64(r.offsetDelta)
			if len(latest) >= c.maxKeys && offset > from {
				return latest, offset
			} else if r.key != nil && offset >= from {
				latest[idOf(r.key)] = offset
			}
		}
	}
	return latest, never
}

// cleanRound goes on with the round, and reports whether that ended before the copies reached their limit.
func (c *Compaction) cleanRound(s *scratch) (ended bool) {
	r, retained := c.round, c.batches[:0]
	ended = true
	for _, b := range c.batches {
		switch {
		case b.base < r.next || b.base >= r.upTo:
		case c.copied >= c.maxCopied:
			ended = false
		default:
			h := b.Header()
			r.next = b.LastOffset() + 1
			b = c.clean(b, &h, r.transactions.discards(b, &h), r.latest, s)
		}
		if b != nil {
			retained = append(retained, b)
		}
	}
	c.batches = retained
	return ended
}

// survivors are the records of a batch that a pass keeps.
type survivors struct {
	payload  []byte
	retained []bool // by record
	count    int32
}

func (s survivors) all(yield func(*rawRecord) bool) {
	i := 0
	for r := range rawRecords(s.payload) {
		if s.retained[i] && !yield(r) {
			return
		}
		i++
	}
}

// clean returns b, what is left of it, or nil. A batch is discardable if it is
// aborted data, or the marker of a transaction that has no data left.
func (c *Compaction) clean(b *Batch, h *Header, discardable bool, latest map[keyID]int64, s *scratch) *Batch {
	pastHorizon := b.horizon != 0 && b.horizon <= c.now.UnixMilli()
	retains := func(r *rawRecord) bool {
		if h.Control {
			return !discardable || !pastHorizon
		}
		return !discardable && r.key != nil && (r.value != nil || !pastHorizon) &&
			b.base+int64(r.offsetDelta) >= latest[idOf(r.key)]
	}
	kept := survivors{payload: b.payload(s), retained: make([]bool, 0, h.Count)}
	needsHorizon := false
	for r := range rawRecords(kept.payload) {
		retained := retains(r)
		kept.retained = append(kept.retained, retained)
		if retained {
			kept.count++
			needsHorizon = needsHorizon || b.horizon == 0 && (r.value == nil || h.Control && discardable)
		}
	}
	c.Removed += int64(h.Count) - int64(kept.count)
	switch {
	case kept.count == 0 && !c.retainsEmptyBatch(b, h):
		return nil
	case kept.count == h.Count && !needsHorizon:
		return b
	}
	return c.rewrite(b, *h, kept, needsHorizon, s)
}

// retainsEmptyBatch reports whether a batch's header is kept without its records: it carries a producer's sequence
// or epoch, or lets consumers reach the end of the clean part (Cleaner.cleanInto).
func (c *Compaction) retainsEmptyBatch(b *Batch, h *Header) bool {
	p, active := c.lastBatches[h.ProducerID]
	switch {
	case b.LastOffset()+1 == c.end:
		return true
	case active && p.sent > 0:
		return p.last.baseOffset == b.base
	}
	return active && h.Control && p.epoch == h.ProducerEpoch
}

// rewrite returns a batch with b's offsets and producer that holds only kept.
func (c *Compaction) rewrite(b *Batch, h Header, kept survivors, needsHorizon bool, s *scratch) *Batch {
	old, horizon := h, b.horizon
	h.Count = kept.count
	switch { // a horizon takes the place of the base timestamp
	case kept.count == 0:
		h.codec, h.BaseTimestamp, horizon = codecNone, noTimestamp, 0
	case needsHorizon:
		h.BaseTimestamp, horizon = addMs(c.now.Wall(), c.deleteRetentionMs), addMs(c.now.UnixMilli(), c.deleteRetentionMs)
	}
	s.edited = s.edited[:0]
	for r := range kept.all {
		timestamp, first := r.timestamp(&old), len(s.edited) == 0
		if first && horizon == 0 {
			h.BaseTimestamp = timestamp
		}
		if first || timestamp > h.maxTimestamp {
			h.maxTimestamp = timestamp
		}
		s.edited = appendRecord(s.edited, timestamp-h.BaseTimestamp, r.offsetDelta, r.tail)
	}
	data := s.encode(&h, s.edited, defaultLevel)
	copy(data[:atMagic], b.data)
	if horizon != 0 {
		data[atAttributes+1] |= attrDeleteHorizon
	}
	seal(data)
	c.copied += int64(cap(data)) + batchOverhead
	b = b.withData(data, nil)
	b.horizon = horizon
	return b
}

// transactionScan follows transactions through batches that it sees in order (CleanedTransactionMetadata).
type transactionScan struct {
	upcoming []AbortedTxn // by first offset
	aborting map[int64]bool
	hasData  map[int64]bool
}

func newTransactionScan(aborted []AbortedTxn) *transactionScan {
	return &transactionScan{upcoming: aborted, aborting: map[int64]bool{}, hasData: map[int64]bool{}}
}

// discards reports whether b is aborted data, or a marker with no data before it.
func (t *transactionScan) discards(b *Batch, h *Header) bool {
	for len(t.upcoming) > 0 && t.upcoming[0].FirstOffset <= b.LastOffset() {
		t.aborting[t.upcoming[0].ProducerID] = true
		t.upcoming = t.upcoming[1:]
	}
	switch {
	case h.Control:
		hadData := t.hasData[h.ProducerID]
		delete(t.hasData, h.ProducerID)
		delete(t.aborting, h.ProducerID)
		return !hadData
	case h.Transactional:
		t.hasData[h.ProducerID] = true
		return t.aborting[h.ProducerID]
	}
	return false
}
