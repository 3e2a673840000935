package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
)

func statusCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "status", Short: "Show the brokers and the health of the partitions",
		Example: examples("kafsim status", "kafsim status --json"),
	}, func(s *session, _ []string) error { return show(s, "GET", "/v1/cluster", nil, printStatus) })
}

func printStatus(p *page, s broker.Status) {
	p.line("cluster %s, as Kafka %s, seed %d", s.ClusterID, s.KafkaVersion, s.Seed)
	p.line("%s, %s: %d leaderless, %d under-replicated, %d under min ISR", plural(s.Topics, "topic"), plural(s.Partitions, "partition"),
		s.LeaderlessPartitions, s.UnderReplicatedPartitions, s.UnderMinISRPartitions)
	p.line("memory %s of %s", byteSize(s.MemoryBytes), byteSize(s.MemoryLimitBytes))
	if s.MemoryFull {
		p.line("writes are refused at the memory limit: free some data, or see --memory-limit and --on-full")
	}
	if s.EvictedRecords > 0 {
		p.line("%s evicted at the memory limit", plural(int(s.EvictedRecords), "record"))
	}
	if d := s.DataDir; d != nil && d.Error != "" {
		p.line("the state cannot be saved in %s: %s", d.Path, d.Error)
	} else if d != nil {
		p.line("saved in %s, in %s", d.Path, byteSize(d.Bytes))
	}
	if s.ClockAhead > 0 {
		p.line("the clock is %s ahead", s.ClockAhead)
	}
	for _, l := range s.Listeners {
		if len(s.Listeners) > 1 {
			p.line("listener %s (%s) on %s", l.Name, l.Protocol, strings.Join(l.Addresses, ","))
		}
	}
	p.line("")
	printBrokers(p, s.Brokers...)
}

func printBrokers(p *page, brokers ...broker.BrokerStatus) {
	p.row("BROKER", "ADDRESS", "RACK", "STATE", "REPLICATION", "LEADERS", "CONNECTIONS")
	for _, b := range brokers {
		state, replication := b.State, "normal"
		if b.Fenced {
			state += ",fenced"
		}
		if b.ReplicationPaused {
			replication = "paused"
		} else if b.ReplicationLag > 0 {
			replication = b.ReplicationLag.String() + " behind"
		}
		p.row(b.ID, b.Address, b.Rack, state, replication, b.Leaders, b.Connections)
	}
}
