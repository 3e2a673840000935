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

// MarkerWritten reports that m is replicated, or will never be written.
func (c *Coordinator) MarkerWritten(now wire.Now, m Marker) {
	delete(m.of.partitions, m.Partition)
	c.complete(now, m.of)
}

// MarkerFailed reports that m was refused or lost. Resume sends it again.
func (c *Coordinator) MarkerFailed(m Marker) {
	m.of.partitions[m.Partition] = false
	c.stall(m.of)
}

func (c *Coordinator) sendMarkers(t *transaction) {
	for _, partition := range t.sortedPartitions() {
		if t.partitions[partition] {
			continue
		}
		t.partitions[partition] = true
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

// complete finishes a prepared transaction if it has no marker outstanding.
func (c *Coordinator) complete(now wire.Now, t *transaction) {
	if len(t.partitions) > 0 {
		return
	}
	if c.cluster.Writable(t.id) != nil {
		c.stall(t)
		return
	}
	if t.state.commits() {
		c.enter(now, t, completeCommit)
	} else {
		c.enter(now, t, completeAbort)
	}
	if t.nextID != noID {
		t.producer, t.nextID = Producer{ID: t.nextID}, noID
	}
}
