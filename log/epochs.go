package log

import (
	"slices"
	"sort"
)

// epochStart is where a leader epoch begins (LeaderEpochFileCache). Epochs and offsets both rise along the list.
type epochStart struct {
	epoch  int32
	offset int64
}

// BeginEpoch records that this replica leads from its end on, in the given epoch.
func (l *Log) BeginEpoch(epoch int32) { l.assignEpoch(epoch, l.end) }

func (l *Log) assignEpoch(epoch int32, offset int64) {
	n := len(l.epochs)
	if n > 0 && l.epochs[n-1].epoch == epoch {
		return
	}
	// An epoch in which nothing was written is replaced by the next.
	for n > 0 && (l.epochs[n-1].epoch >= epoch || l.epochs[n-1].offset >= offset) {
		n--
	}
	l.epochs = append(l.epochs[:n], epochStart{epoch, offset})
}

// LatestEpoch returns the last leader epoch that the log knows, or -1.
func (l *Log) LatestEpoch() int32 {
	if len(l.epochs) == 0 {
		return -1
	}
	return l.epochs[len(l.epochs)-1].epoch
}

// EndOfEpoch returns the greatest known epoch that is not above the given one
// (itself, if there is none) and the offset after it. An epoch of -1 or from the
// future gives -1, -1.
func (l *Log) EndOfEpoch(epoch int32) (int32, int64) {
	next := sort.Search(len(l.epochs), func(i int) bool { return l.epochs[i].epoch > epoch })
	switch {
	case epoch == -1:
		return -1, -1
	case epoch == l.LatestEpoch():
		return epoch, l.end
	case next == len(l.epochs):
		return -1, -1
	case next == 0:
		return epoch, l.epochs[0].offset
	}
	return l.epochs[next-1].epoch, l.epochs[next].offset
}

// EpochAt returns the leader epoch that offset lies in, or -1.
func (l *Log) EpochAt(offset int64) int32 {
	if n := l.epochsUpTo(offset); n > 0 {
		return l.epochs[n-1].epoch
	}
	return -1
}

// epochsUpTo counts the epochs that begin at or before offset.
func (l *Log) epochsUpTo(offset int64) int {
	return sort.Search(len(l.epochs), func(i int) bool { return l.epochs[i].offset > offset })
}

func (l *Log) truncateEpochs(end int64) { l.epochs = l.epochs[:l.epochsUpTo(end-1)] }

// trimEpochs makes the list begin at the log's start.
func (l *Log) trimEpochs() {
	if n := l.epochsUpTo(l.start); n > 0 {
		l.epochs = slices.Delete(l.epochs, 0, n-1)
		l.epochs[0].offset = l.start
	}
}
