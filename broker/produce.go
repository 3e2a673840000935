package broker

import (
	"errors"

	"github.com/kafsim/kafsim/broker/internal/core"
)

// Position is a record's place in a topic.
type Position struct {
	Partition int32 `json:"partition"`
	Offset    int64 `json:"offset"`
}

// Produce stores all of the records or none, and returns where each went. The topic's
// rules apply as to a client with acks=all, and it is created if a client's use would
// create it. An error that one record causes is a [*RecordError].
//
// It does not wait for a paused or slow follower: until that catches up or leaves
// the ISR, the records are above the high watermark.
func (c *Cluster) Produce(topic string, records ...Record) ([]Position, error) {
	positions, _, err := c.ProduceWithNotices(topic, records...)
	return positions, err
}

// ProduceWithNotices is [Cluster.Produce], and also returns what that logs: a warning if retention will soon delete some of the records.
func (c *Cluster) ProduceWithNotices(topic string, records ...Record) (positions []Position, notices []string, err error) {
	for {
		positions, notices, err = c.tryProduce(topic, records)
		if !errors.Is(err, core.ErrTopicChanged) {
			return positions, notices, err
		}
	}
}

// tryProduce takes two steps, so that checksums and codecs stay outside the lock.
func (c *Cluster) tryProduce(topic string, records []Record) ([]Position, []string, error) {
	to, err := c.destination(topic)
	if err != nil {
		return nil, nil, err
	}
	s, err := buildBatches(to, records)
	if err != nil {
		return nil, nil, err
	}
	for _, b := range s.batches {
		c.runner.AdmitRecords(len(b.Batch.Bytes()))
	}
	var offsets []int64
	err = c.change(func(state *core.Core) (err error) {
		offsets, err = s.store(state, s.to)
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	return s.positions(offsets), s.notices, nil
}

// destination waits for the controller's queue only if the topic may have to be created.
func (c *Cluster) destination(topic string) (to core.Destination, err error) {
	find := func(state *core.Core) (err error) {
		to, err = state.Destination(topic)
		return err
	}
	exists := false
	c.runner.Run(func(state *core.Core) {
		exists = state.Cluster().Topic(topic) != nil && !c.isClosed()
		if exists {
			err = find(state)
		}
	})
	if !exists {
		err = c.control(find)
	}
	return to, err
}
