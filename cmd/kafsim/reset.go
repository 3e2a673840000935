package main

import (
	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
)

func resetCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "reset", Short: "Return the cluster to its state at start",
		Long: `Return the cluster to its state at start, on the same ports: the configured topics
with their seed records and the configured faults, on top of the --snapshot file if
there is one. Clients' connections are closed.
Producer ids are not used again. What --data-dir has kept is replaced too.`,
		Example: examples("kafsim reset"),
	}, func(s *session, _ []string) error {
		return show(s, "POST", "/v1/reset", nil, func(p *page, _ broker.Status) { p.line("the cluster is back to its state at start") })
	})
}
