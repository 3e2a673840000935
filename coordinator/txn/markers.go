package txn

import "github.com/kafsim/kafsim/wire"

// Marker asks for a transaction's outcome to be written to one partition.
type Marker struct {
	TransactionalID string
	Partition       Partition
	Producer        Producer
	Commit          bool
	Style           Style

	of *transaction
}

// Markers returns the markers to write, once each. Answer every one with
// MarkerWritten or MarkerFailed.
func (c *Coordinator) Markers() []Marker {
	markers := c.markers
	c.markers = nil
	return markers
}

// Awaits reports whether m is still to be written. It is not once its transactional id has been unloaded.
func (c *Coordinator) Awaits(m Marker) bool { return c.holds(m.of) }

// MarkerWritten reports that m is replicated, or will never be written.
func (c *Coordinator) MarkerWritten(now wire.Now, m Marker) {
	if c.holds(m.of) {
		delete(m.of.unmarked, m.Partition)
		c.complete(now, m.of)
	}
}

// MarkerFailed reports that m was refused or lost. Resume sends it again.
func (c *Coordinator) MarkerFailed(m Marker) {
	if c.holds(m.of) && m.of.state.preparing() {
		m.of.unmarked[m.Partition] = false
		c.stall(m.of)
	}
}

// continueEnding sends the markers that a prepared transaction still needs, or completes it.
func (c *Coordinator) continueEnding(now wire.Now, t *transaction) {
	if t.state.preparing() {
		c.sendMarkers(t)
		c.complete(now, t)
	}
}

func (c *Coordinator) sendMarkers(t *transaction) {
	for _, partition := range t.openPartitions() {
		if t.unmarked[partition] {
			continue
		}
		t.unmarked[partition] = true
		c.markers = append(c.markers, Marker{
			TransactionalID: t.id,
			Partition:       partition,
			Producer:        t.producer,
			Commit:          t.state.commits(),
			Style:           t.style,
			of:              t,
		})
	}
}

// complete finishes a prepared transaction if it has no marker outstanding (TransactionMetadata.prepareComplete).
func (c *Coordinator) complete(now wire.Now, t *transaction) {
	if len(t.unmarked) > 0 || t.pending != nil {
		return
	}
	if c.cluster.Writable(t.id) != nil {
		c.stall(t)
		return
	}
	next := t.metadata
	next.state, next.producer, next.nextID, next.partitions = completeAbort, t.nextProducer(), noID, nil
	if t.state.commits() {
		next.state = completeCommit
	}
	c.change(now, t, next, noEvent)
}
