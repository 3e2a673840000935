package main

import (
	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker/httpapi"
)

func healthCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "health", Short: "Exit 0 if kafsim is up, whatever has been done to its brokers",
		Example: examples("kafsim health", "until kafsim health; do sleep 0.1; done"),
	}, func(s *session, _ []string) error {
		return show(s, "GET", "/healthz", nil, func(p *page, h httpapi.Health) { p.line("%s", h.Status) })
	})
}
