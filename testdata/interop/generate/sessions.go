package generate

import "fmt"

// fetchSession is what the generator must know of a session to send its next request.
type fetchSession struct {
	epoch  int // the next; 0 before it is opened
	byID   bool
	broker int
}

func (g *generator) sessionStep() {
	g.catchUp()
	n := g.between(1, len(g.sessions))
	s := &g.sessions[n-1]
	if s.epoch == 0 || g.down[s.broker] || g.chance(6) {
		*s = fetchSession{byID: g.chance(60), broker: 1}
		if g.kind == Three {
			s.broker = g.liveBroker()
		}
	}
	version := g.between(7, 12)
	if s.byID != (s.epoch > 0 && g.chance(3)) {
		version = g.between(13, 18)
	}
	epoch, topics, forgotten := s.epoch, true, "[]"
	switch {
	case s.epoch > 0 && g.chance(4):
		epoch += 3
	case s.epoch > 0 && g.chance(3):
		epoch, s.epoch = -1, 0
	case s.epoch > 0 && s.byID != (version >= 13): // refused, so the epoch stays
	default:
		s.epoch++
	}
	if epoch != 0 {
		topics = g.chance(55)
		if g.chance(15) {
			forgotten = g.indexes()
		}
	}
	// A session keeps its partitions' limits, so any later fetch of it may be cut short.
	g.emit("Fetch v%d SessionID=$session%d SessionEpoch=%d ForgottenTopics=%s %s at=%d learn={session%[2]d=SessionID}",
		version, n, epoch, forgotten, g.fetchFields(topics, true), s.broker)
	if g.chance(25) {
		g.produce()
	}
}

// fetchFields gives byte limits that are all or nothing, since a batch that a broker compressed has no fixed size.
func (g *generator) fetchFields(withTopics, limited bool) string {
	isolation, topics, ignore := g.IntN(2), "[]", ""
	limit := func() string {
		if limited {
			return g.pick("9000000", "9000000", "1", "0")
		}
		return "9000000"
	}
	if limited && isolation == 1 {
		ignore = " ignore=AbortedTransactions" // the known difference later-aborted-transactions
	}
	if withTopics {
		topics = g.partitions(func(topic, partition string) string {
			return fmt.Sprintf("FetchOffset=%s PartitionMaxBytes=%s CurrentLeaderEpoch=%s LastFetchedEpoch=%s",
				g.offset(topic, partition), limit(), g.leaderEpoch(), g.leaderEpoch())
		})
	}
	return fmt.Sprintf("IsolationLevel=%d MaxBytes=%s Topics=%s%s", isolation, limit(), topics, ignore)
}
