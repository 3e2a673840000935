package snapshot

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// Image is a whole state that has been read. Nothing changes it afterwards, so any
// number of clusters can be built from it, and they all use the bytes of its pages.
type Image struct {
	Commit  Commit
	Cluster Cluster
	// Bytes is the size of its frames.
	Bytes int64

	partitions map[PartitionID]replication.DurablePartition
	pages      map[PartitionID]map[int64][]byte
	fixtures   map[PartitionID]*log.Fixture // in place of pages, after MakeFixture
}

// NewImage returns an image to which a reader adds frames.
func NewImage() *Image {
	return &Image{partitions: map[PartitionID]replication.DurablePartition{}, pages: map[PartitionID]map[int64][]byte{}}
}

// Add takes in a frame other than a commit, in any order. It keeps the value of a page.
func (m *Image) Add(key Key, value []byte) error {
	m.Bytes += HeaderSize + int64(len(value))
	switch key.Kind {
	case KindCluster:
		return decode(value, &m.Cluster)
	case KindPartition:
		var p replication.DurablePartition
		err := decode(value, &p)
		m.partitions[key.PartitionID] = p
		return err
	case KindPage:
		if m.pages[key.PartitionID] == nil {
			m.pages[key.PartitionID] = map[int64][]byte{}
		}
		m.pages[key.PartitionID][key.Number] = value
	default:
		if !key.Kind.Optional() {
			return damaged("a frame of kind %d is out of place", key.Kind)
		}
	}
	return nil
}

// Restore builds the brokers and topics.
func (m *Image) Restore(opts replication.Options) (*replication.Cluster, error) {
	return replication.Restore(opts, m.Cluster.Replication, func(topic [16]byte, index int32) (replication.DurablePartition, []*log.Log, error) {
		if id := (PartitionID{topic, index}); m.fixtures != nil {
			return m.partitions[id], m.fixtures[id].Logs(opts.Arena), nil
		}
		p, batches, err := m.Partition(topic, index)
		logs := make([]*log.Log, len(p.Replicas))
		for i := 0; i < len(logs) && err == nil; i++ {
			logs[i], err = log.Restore(opts.Arena, p.Replicas[i].Log, batches[i])
		}
		return p, logs, err
	})
}

// MakeFixture decodes the pages once and for all, so that Restore takes no longer for more batches.
// A cluster then keeps all of the pages, whatever it deletes. It precedes any other use of the image.
func (m *Image) MakeFixture() error {
	m.fixtures = make(map[PartitionID]*log.Fixture, len(m.partitions))
	for _, topic := range m.Cluster.Replication.Topics {
		for index := range topic.Partitions {
			if err := m.makeFixture(PartitionID{topic.ID, index}); err != nil {
				return fmt.Errorf("partition %s-%d: %w", topic.Name, index, err)
			}
		}
	}
	return nil
}

func (m *Image) makeFixture(id PartitionID) error {
	p, batches, err := m.Partition(id.Topic, id.Index)
	if err != nil {
		return err
	}
	delete(m.pages, id)
	replicas := make([]*log.Durable, len(p.Replicas))
	for i := range replicas {
		replicas[i] = &p.Replicas[i].Log
	}
	m.fixtures[id], err = log.NewFixture(replicas, batches)
	return err
}

// Partition returns a partition's state and each replica's batches.
func (m *Image) Partition(topic [16]byte, index int32) (replication.DurablePartition, [][]*log.Batch, error) {
	id := PartitionID{topic, index}
	p, ok := m.partitions[id]
	if !ok {
		return p, nil, damaged("its frame is missing")
	}
	if len(p.Replicas) > len(m.Cluster.Replication.Brokers) {
		return p, nil, damaged("it has more replicas than there are brokers")
	}
	var all []*log.Batch
	excluded := map[*log.Batch][]int32{}
	for _, number := range slices.Sorted(maps.Keys(m.pages[id])) {
		batches, err := decodePage(m.pages[id][number], excluded)
		if err != nil {
			return p, nil, err
		}
		all = append(all, batches...)
	}
	held := make([][]*log.Batch, len(p.Replicas))
	for i, r := range p.Replicas {
		from := sort.Search(len(all), func(i int) bool { return all[i].LastOffset() >= r.Log.Start })
		rest := all[from:]
		held[i] = rest[:sort.Search(len(rest), func(i int) bool { return rest[i].LastOffset() >= r.Log.End })]
		if len(excluded) > 0 {
			held[i] = slices.DeleteFunc(slices.Clone(held[i]), func(b *log.Batch) bool { return slices.Contains(excluded[b], r.Broker) })
		}
	}
	return p, held, nil
}
