package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/load"
)

var completeTopic = completeFirst("/v1/topics", func(list httpapi.TopicList) (names []string) {
	for _, t := range list.Topics {
		names = append(names, t.Name)
	}
	return names
})

func topicCommand() *cobra.Command {
	return parent("topic", "List, describe, create, alter, truncate or delete topics",
		remote(&cobra.Command{
			Use: "list", Short: "List the topics", Example: examples("kafsim topic list"),
		}, func(s *session, _ []string) error { return show(s, "GET", "/v1/topics", nil, printTopics) }),

		remote(&cobra.Command{
			Use: "describe NAME", Short: "Show a topic's leaders, replicas and offsets",
			Example: examples("kafsim topic describe orders"), ValidArgsFunction: completeTopic,
		}, func(s *session, args []string) error {
			return show(s, "GET", client.Path("/v1/topics/%s", args[0]), nil, printTopic)
		}),

		topicCreateCommand(),
		topicAlterCommand(),

		remote(&cobra.Command{
			Use: "truncate NAME", Short: "Delete a topic's records, and keep the topic",
			Example: examples("kafsim topic truncate orders"), ValidArgsFunction: completeTopic,
		}, func(s *session, args []string) error {
			return show(s, "POST", client.Path("/v1/topics/%s/truncate", args[0]), nil, printTopic)
		}),

		remote(&cobra.Command{
			Use: "delete NAME", Short: "Delete a topic, with its records and committed offsets",
			Example: examples("kafsim topic delete orders"), ValidArgsFunction: completeTopic,
		}, func(s *session, args []string) error {
			return show(s, "DELETE", client.Path("/v1/topics/%s", args[0]), nil, func(p *page, _ struct{}) { p.line("topic %s is deleted", args[0]) })
		}),
	)
}

func topicCreateCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "create NAME[:PARTITIONS[:REPLICAS]]", Short: "Create a topic",
		Example: examples("kafsim topic create payments --partitions 6 --replicas 3", "kafsim topic create prices:3 --config cleanup.policy=compact"),
	}
	var partitions, replicas int
	cmd.Flags().Var(number(&partitions), "partitions", "number of partitions (default: num.partitions)")
	cmd.Flags().Var(number(&replicas), "replicas", "replication factor, also as --replication-factor (default: default.replication.factor)")
	cmd.Flags().SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		if name == "replication-factor" { // as kafka-topics.sh calls it
			name = "replicas"
		}
		return pflag.NormalizedName(name)
	})
	configs := cmd.Flags().StringArray("config", nil, "Kafka topic setting, as `KEY=VALUE`; repeatable")
	return remote(cmd, func(s *session, args []string) error {
		spec, err := load.ParseTopic(args[0])
		if err != nil {
			return err
		}
		if (cmd.Flags().Changed("partitions") && partitions < 1) || (cmd.Flags().Changed("replicas") && replicas < 1) {
			return errors.New("a topic needs at least one partition and one replica")
		}
		spec.Partitions, spec.Replicas = cmp.Or(partitions, spec.Partitions), cmp.Or(replicas, spec.Replicas)
		spec.Configs, err = parsePairs("config", *configs)
		if err != nil {
			return err
		}
		return show(s, "POST", "/v1/topics", spec, printTopic)
	})
}

func topicAlterCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "alter NAME", Short: "Add partitions to a topic, or change its settings",
		Example:           examples("kafsim topic alter orders --partitions 12", "kafsim topic alter orders --config retention.ms=-1 --delete-config cleanup.policy"),
		ValidArgsFunction: completeTopic,
	}
	var opts broker.AlterOptions
	cmd.Flags().Var(number(&opts.Partitions), "partitions", "number of partitions to grow to")
	configs := cmd.Flags().StringArray("config", nil, "Kafka topic setting, as `KEY=VALUE`; repeatable")
	cmd.Flags().StringSliceVar(&opts.DeleteConfigs, "delete-config", nil, "`KEY` of a setting that goes back to the broker's value; repeatable")
	return remote(cmd, func(s *session, args []string) (err error) {
		opts.Configs, err = parsePairs("config", *configs)
		switch {
		case err != nil:
			return err
		case cmd.Flags().Changed("partitions") && opts.Partitions < 1:
			return errors.New("a topic needs at least one partition")
		case opts.Partitions+len(opts.Configs)+len(opts.DeleteConfigs) == 0:
			return errors.New("there is nothing to alter: give --partitions, --config or --delete-config")
		}
		return show(s, "POST", client.Path("/v1/topics/%s/alter", args[0]), opts, printTopic)
	})
}

func printTopics(p *page, list httpapi.TopicList) {
	p.row("TOPIC", "PARTITIONS", "REPLICAS", "UNDER-REPLICATED", "SIZE")
	for _, t := range list.Topics {
		var size int64
		var behind int
		for _, partition := range t.Partitions {
			size += slices.MaxFunc(partition.Replicas, func(a, b broker.Replica) int { return cmp.Compare(a.SizeBytes, b.SizeBytes) }).SizeBytes
			if len(partition.ISR) < len(partition.Replicas) {
				behind++
			}
		}
		p.row(t.Name, len(t.Partitions), len(t.Partitions[0].Replicas), behind, byteSize(size))
	}
}

func printTopic(p *page, t broker.Topic) {
	p.line("topic %s, id %s", t.Name, t.ID)
	for _, name := range slices.Sorted(maps.Keys(t.Configs)) {
		p.line("  %s=%s", name, t.Configs[name])
	}
	p.line("")
	printPartitions(p, t.Partitions...)
}

func printPartitions(p *page, partitions ...broker.Partition) {
	p.row("PARTITION", "LEADER", "EPOCH", "REPLICAS", "ISR", "ELR", "START", "HIGH-WATERMARK", "REPLICA-ENDS")
	for _, partition := range partitions {
		var ids, ends []int64
		for _, r := range partition.Replicas {
			ids, ends = append(ids, int64(r.Broker)), append(ends, r.LogEndOffset)
		}
		p.row(partition.Partition, known(partition.Leader), partition.LeaderEpoch, commas(ids), commas(partition.ISR), commas(partition.ELR),
			known(partition.LogStartOffset), known(partition.HighWatermark), commas(ends))
	}
}

// known leaves a cell empty where Kafka says -1.
func known[T int32 | int64](n T) string {
	if n < 0 {
		return ""
	}
	return fmt.Sprint(n)
}
