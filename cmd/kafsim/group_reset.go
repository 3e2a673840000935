package main

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
)

func groupResetCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "reset ID", Short: "Move the committed offsets of a group with no members",
		Long: `Move the committed offsets of a group with no members, in every topic that it has an
offset in. With --topic, the group need not exist yet. An offset outside a
partition's log becomes the nearest one within it.`,
		Example: examples(
			"kafsim group reset reports --to earliest",
			"kafsim group reset reports --to 10m --dry-run",
			"kafsim group reset reports --to 42 --topic orders:0",
		),
		ValidArgsFunction: completeGroup,
	}
	var opts broker.ResetOptions
	cmd.Flags().StringVar(&opts.To, "to", "", "`PLACE` to move to: earliest, latest, an offset, a time such as 2030-01-31T09:00:00Z, or 10m for ten minutes ago")
	cmd.Flags().StringVar(&opts.Topic, "topic", "", "move only in this `TOPIC[:PARTITION]`")
	cmd.Flags().BoolVar(&opts.DryRun, "dry-run", false, "only show what would be done")
	completeChoices(cmd, "to", "earliest", "latest")
	return remote(cmd, func(s *session, args []string) error {
		if opts.To == "" {
			return errors.New("give --to earliest, latest, an offset or a time")
		}
		return show(s, "POST", client.Path("/v1/groups/%s/reset", args[0]), opts, func(p *page, reset httpapi.GroupReset) {
			p.row("TOPIC", "PARTITION", "FROM", "TO")
			for _, r := range reset.Partitions {
				to := known(r.To)
				if r.Clamped {
					to += " (the nearest in the log)"
				}
				p.row(r.Topic, r.Partition, known(r.From), to)
			}
			if opts.DryRun {
				p.line("this was a dry run: nothing has changed")
			}
		})
	})
}
