package main

import (
	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

func clockCommand() *cobra.Command {
	return parent("clock", "Skip time", remote(&cobra.Command{
		Use: "advance DURATION", Short: "Act as if time had passed while healthy parties stayed healthy",
		Long: `Act as if time had passed while healthy parties stayed healthy. Deadlines fire in
order: paused followers leave the ISR, absent members time out, transactions
expire and records age. Timestamps on the wire stay wall-clock time.`,
		Example: examples("kafsim clock advance 46s", "kafsim clock advance 8d"),
	}, func(s *session, args []string) error {
		by, err := config.ParseDuration(args[0])
		if err != nil {
			return err
		}
		return show(s, "POST", "/v1/clock/advance", httpapi.ClockAdvance{By: by}, func(p *page, status broker.Status) {
			p.line("the clock is %s ahead", status.ClockAhead)
		})
	}))
}
