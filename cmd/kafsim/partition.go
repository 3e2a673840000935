package main

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
)

func partitionCommand() *cobra.Command {
	return parent("partition", "Move a partition's leader or replicas", moveLeaderCommand(), electLeaderCommand(), reassignCommand())
}

func moveLeaderCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "move-leader TOPIC PARTITION BROKER", Short: "Make a broker in the ISR the leader",
		Example: examples("kafsim partition move-leader orders 0 3"), ValidArgsFunction: completeTopic,
	}, func(s *session, args []string) error {
		id, err := parseID("broker", args[2])
		if err != nil {
			return err
		}
		return controlPartition(s, args, "move-leader", httpapi.LeaderMove{Broker: id})
	})
}

func electLeaderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "elect-leader TOPIC PARTITION", Short: "Elect the preferred replica, or hold an unclean election",
		Example:           examples("kafsim partition elect-leader orders 0", "kafsim partition elect-leader orders 1 --unclean"),
		ValidArgsFunction: completeTopic,
	}
	var opts broker.ElectOptions
	cmd.Flags().BoolVar(&opts.Unclean, "unclean", false, "give a leaderless partition to any live replica, which can lose records")
	return remote(cmd, func(s *session, args []string) error { return controlPartition(s, args, "elect-leader", opts) })
}

func reassignCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "reassign TOPIC PARTITION BROKERS", Short: "Move a partition to other brokers, the preferred leader first",
		Example: examples("kafsim partition reassign orders 0 3,1"), ValidArgsFunction: completeTopic,
	}, func(s *session, args []string) error {
		var body httpapi.Reassignment
		for text := range strings.SplitSeq(args[2], ",") {
			id, err := parseID("broker", text)
			if err != nil {
				return err
			}
			body.Replicas = append(body.Replicas, id)
		}
		return controlPartition(s, args, "reassign", body)
	})
}

func controlPartition(s *session, args []string, verb string, body any) error {
	index, err := parseID("partition", args[1])
	if err != nil {
		return err
	}
	return show(s, "POST", client.Path("/v1/topics/%s/partitions/%s/%s", args[0], args[1], verb), body, func(p *page, t broker.Topic) {
		printPartitions(p, t.Partitions[index])
	})
}
