package main

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
)

func advertiseCommand() *cobra.Command {
	return remote(&cobra.Command{
		Use: "advertise BROKER=HOST[:PORT]...", Short: "Set the addresses that clients are told, as for mapped ports",
		Example: examples("kafsim advertise 1=localhost:32771 2=localhost:32772", "kafsim advertise 1=   # the address that the client reached"),
	}, func(s *session, args []string) error {
		body := httpapi.Advertisement{Brokers: map[int32]string{}}
		for _, arg := range args {
			digits, address, ok := strings.Cut(arg, "=")
			id, err := parseID("broker", digits)
			if !ok || err != nil {
				return fmt.Errorf("%q is not BROKER=HOST[:PORT], such as 1=localhost:32771", arg)
			}
			body.Brokers[id] = address
		}
		return show(s, "PUT", "/v1/advertise", body, func(p *page, status broker.Status) {
			p.row("BROKER", "ADDRESS", "ADVERTISED")
			for _, b := range status.Brokers {
				p.row(b.ID, b.Address, b.Advertised)
			}
		})
	})
}
