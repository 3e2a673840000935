package main

import (
	"cmp"
	"net"
	"os"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/client"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/load"
)

func healthCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "health", Short: "Exit 0 if kafsim is up, whatever has been done to its brokers",
		Example: examples("kafsim health", "until kafsim health; do sleep 0.1; done"),
	}
	ask := func(s *session) error {
		return show(s, "GET", "/healthz", nil, func(p *page, h httpapi.Health) { p.line("%s", h.Status) })
	}
	return remote(cmd, func(s *session, _ []string) error {
		err := ask(s)
		if err == nil || cmd.Flag("url").Changed || os.Getenv(variableOf("url")) != "" {
			return err
		}
		// The variables that started the cluster may have moved its control API.
		host := cmp.Or(os.Getenv(variableOf("host")), load.ListenerHost(os.Environ()))
		if host == "" || net.ParseIP(host).IsUnspecified() {
			return err
		}
		s.Client, err = client.New(defaultURL(host), "")
		if err != nil {
			return err
		}
		return ask(s)
	})
}
