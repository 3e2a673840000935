package broker

import (
	"fmt"
	"time"

	"github.com/kafsim/kafsim/broker/internal/certs"
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/server"
)

// CertificateKind says what a client will make of the brokers' next certificate.
type CertificateKind string

const (
	// ValidCertificate is a new one from the made CA, or the user's own as its files now hold it.
	ValidCertificate CertificateKind = "valid"
	// ExpiredCertificate is from the made CA, and ended a day ago.
	ExpiredCertificate CertificateKind = "expired"
	// UntrustedCertificate has the right names, and is from a CA that no client knows.
	UntrustedCertificate CertificateKind = "untrusted"
)

// Certificate describes what the brokers present on one listener.
type Certificate struct {
	Listener string `json:"listener"`
	Subject  string `json:"subject"`
	Issuer   string `json:"issuer"`
	// Serial is in hexadecimal.
	Serial   string    `json:"serial"`
	NotAfter time.Time `json:"notAfter"`
}

// ReplaceCertificate gives every listener that speaks TLS a new certificate, or changes none.
// As in Kafka, open connections stay, and no client can resume an earlier TLS session.
// [Cluster.Reset] brings back the certificate of the start.
func (c *Cluster) ReplaceCertificate(kind CertificateKind) (list []Certificate, err error) {
	flaw, known := map[CertificateKind]certs.Flaw{
		ValidCertificate: certs.NoFlaw, ExpiredCertificate: certs.Expired, UntrustedCertificate: certs.Untrusted,
	}[kind]
	if !known {
		return nil, fmt.Errorf("a certificate is %s, %s or %s, not %q", ValidCertificate, ExpiredCertificate, UntrustedCertificate, kind)
	}
	err = c.changePorts(func(srv *server.Server) error {
		replaced, err := srv.ReplaceCertificates(flaw)
		if err != nil {
			return err
		}
		for _, r := range replaced {
			list = append(list, Certificate{
				Listener: r.Listener, Subject: r.Leaf.Subject.String(), Issuer: r.Leaf.Issuer.String(),
				Serial: r.Leaf.SerialNumber.Text(16), NotAfter: r.Leaf.NotAfter,
			})
		}
		c.runner.Step(func(state *core.Core) { state.CertificateReplaced(string(kind)) })
		return nil
	})
	return list, err
}
