package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
)

func certificateCommand() *cobra.Command {
	replace := remote(&cobra.Command{
		Use: "replace KIND", Short: "Give the brokers a valid, expired or untrusted certificate",
		Long: `Give every listener that speaks TLS a new certificate. Open connections stay, as in Kafka.
With a certificate of your own, "valid" reads its files again.`,
		Example:   examples("kafsim certificate replace expired", "kafsim certificate replace valid"),
		ValidArgs: []string{string(broker.ValidCertificate), string(broker.ExpiredCertificate), string(broker.UntrustedCertificate)},
	}, func(s *session, args []string) error {
		body := httpapi.CertificateReplacement{Kind: broker.CertificateKind(args[0])}
		return show(s, "POST", "/v1/certificate/replace", body, func(p *page, list []broker.Certificate) {
			p.row("LISTENER", "SUBJECT", "ISSUER", "SERIAL", "NOT AFTER")
			for _, c := range list {
				p.row(c.Listener, c.Subject, c.Issuer, c.Serial, c.NotAfter.Format(time.RFC3339))
			}
		})
	})
	return parent("certificate", "Rehearse the rotation of the brokers' certificate", replace)
}
