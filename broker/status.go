package broker

import (
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/replication"
)

// Status is an overview of a cluster. Its counts include internal topics.
type Status struct {
	ClusterID    string `json:"clusterId"`
	KafkaVersion string `json:"kafkaVersion"`
	// Seed repeats this run's random choices. It is text in JSON, whose numbers are too short for it.
	Seed int64 `json:"seed,string"`
	// ClockAhead is the sum of the clock's advances.
	ClockAhead config.Duration `json:"clockAhead"`
	Brokers    []BrokerStatus  `json:"brokers"`
	// Listeners are those that every broker has. The addresses in Brokers are on the first.
	Listeners []ListenerStatus `json:"listeners"`
	// Requests counts the Kafka requests taken in, answered or not.
	Requests int64 `json:"requests"`

	Topics                    int `json:"topics"`
	Partitions                int `json:"partitions"`
	LeaderlessPartitions      int `json:"leaderlessPartitions"`
	UnderReplicatedPartitions int `json:"underReplicatedPartitions"`
	UnderMinISRPartitions     int `json:"underMinIsrPartitions"`

	MemoryBytes      int64 `json:"memoryBytes"`
	MemoryLimitBytes int64 `json:"memoryLimitBytes"`
	// MemoryFull says that writes are being refused at the memory limit.
	MemoryFull bool `json:"memoryFull"`
	// RefusedWrites counts the batches refused at that limit, and EvictedRecords the records evicted to stay within it.
	RefusedWrites  int64 `json:"refusedWrites"`
	EvictedRecords int64 `json:"evictedRecords"`

	// DataDir is nil without a data directory.
	DataDir *DataDirStatus `json:"dataDir,omitempty"`
}

// BrokerStatus describes one broker.
type BrokerStatus struct {
	ID      int32  `json:"id"`
	Address string `json:"address"`
	// Advertised is the HOST or HOST:PORT that clients are told, if not the address that they reached.
	Advertised string `json:"advertised,omitempty"`
	Rack       string `json:"rack,omitempty"`
	// State is running, frozen, killed or stopped.
	State string `json:"state"`
	// Fenced says that the controller has fenced the broker: it leads nothing and is in no ISR.
	Fenced            bool            `json:"fenced"`
	ReplicationPaused bool            `json:"replicationPaused"`
	ReplicationLag    config.Duration `json:"replicationLag"`
	Leaders           int             `json:"leaders"`
	Connections       int             `json:"connections"`
}

// MemoryFreed receives a value when a reset or a deletion has freed much memory. Go collects
// only as a program allocates, so this is the time to call [runtime/debug.FreeOSMemory].
// It is meant for one reader.
func (c *Cluster) MemoryFreed() <-chan struct{} { return c.runner.MemoryFreed() }

// Status returns an overview of the cluster.
func (c *Cluster) Status() Status {
	s := Status{KafkaVersion: c.opts.KafkaVersion, Seed: c.opts.Seed, MemoryLimitBytes: c.opts.MemoryLimit, DataDir: c.dataDirStatus()}
	c.runner.Run(func(state *core.Core) {
		s.ClusterID, s.ClockAhead = state.ClusterID(), config.Duration(state.ClockAhead())
		s.Listeners = c.listenerStatus(state)
		s.Requests = state.Requests()
		memory := state.Memory()
		s.MemoryBytes = state.MemoryUsed()
		s.MemoryFull = memory.Full
		s.RefusedWrites = memory.RefusedWrites
		s.EvictedRecords = memory.EvictedRecords
		for i, b := range state.Cluster().Brokers() {
			s.Brokers = append(s.Brokers, BrokerStatus{
				ID: b.ID, Address: c.addrs[i], Advertised: state.Advertised(0, b.ID).String(), Rack: b.Rack, State: b.State.String(), Fenced: b.Fenced,
				ReplicationPaused: b.Paused, ReplicationLag: config.Duration(b.Lag), Connections: state.Connections(b.ID),
			})
		}
		for _, t := range state.Cluster().Topics() {
			s.Topics++
			for _, p := range t.Partitions {
				s.count(p)
				state.Spend(core.ItemCost)
			}
		}
	})
	return s
}

func (s *Status) count(p *replication.Partition) {
	s.Partitions++
	if p.Leader == replication.NoLeader {
		s.LeaderlessPartitions++
	} else {
		s.Brokers[p.Leader-s.Brokers[0].ID].Leaders++
	}
	if len(p.ISR) < len(p.Assignment) {
		s.UnderReplicatedPartitions++
	}
	if p.UnderMinISR() {
		s.UnderMinISRPartitions++
	}
}
