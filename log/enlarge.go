package log

// Go enlarges a list by copying it, which for a replica's millions of entries would hold the lock for a tenth
// of a second. So a long list is copied ahead of need, a chunk at a time.

// longList is the length from which that is worth doing.
const longList = 16 * chunkSize

// noteIfCrowded follows each append. A long list is crowded when a sixteenth of it is left.
func (l *Log) noteIfCrowded() {
	if n := cap(l.entries); n > longList && n-len(l.entries) == n/16 && l.arena.pacer != nil {
		l.arena.crowded = append(l.arena.crowded, l)
	}
}

// HasCrowded reports whether EnlargeCrowded has work.
func (a *Arena) HasCrowded() bool { return len(a.crowded) > 0 }

// EnlargeCrowded gives more room to the long lists of batches that are nearly full.
// It may give up the lock, and no repacking may run meanwhile.
func (a *Arena) EnlargeCrowded() {
	logs := a.crowded
	a.crowded = nil
	for _, l := range logs {
		l.enlarge()
	}
}

func (l *Log) enlarge() {
	if cap(l.entries)-len(l.entries) > cap(l.entries)/16 {
		return // an append or a compaction has replaced the list since
	}
	revision := l.revision
	larger := allocate[entry](l.arena, len(l.entries)+len(l.entries)/3)
	for chunk := range l.chunks(0, never) {
		larger = append(larger, chunk...)
	}
	if l.revision != revision {
		return
	}
	deleted := len(larger) - len(l.entries) // from the front, meanwhile
	clear(larger[:deleted])
	l.entries, l.vacated = larger[deleted:], deleted
	l.account()
}

// reserve makes room for n more entries. Unlike slices.Grow, it leaves the new memory untouched.
func (l *Log) reserve(n int) {
	n += len(l.entries)
	l.entries, l.vacated = append(make([]entry, 0, n+n/8), l.entries...), 0
}

// ReserveFor gives an empty log room for a leader's long list of batches, which Follow would
// otherwise allocate in one step. It may give up the lock.
func (l *Log) ReserveFor(leader *Log) {
	n, revision := len(leader.entries), l.revision
	if n <= longList {
		return
	}
	room := allocate[entry](l.arena, n+n/8)
	if l.revision == revision && len(l.entries) == 0 {
		l.entries, l.vacated = room, 0
		l.account()
	}
}
