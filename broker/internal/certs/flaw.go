package certs

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"time"

	"github.com/kafsim/kafsim/config"
)

// Flaw is why clients will refuse a certificate.
type Flaw int

// The flaws.
const (
	NoFlaw Flaw = iota
	Expired
	Untrusted
)

// Flawed returns a certificate with the names of a good one, and a flaw. made describes the
// CA that issued the good one, and has no Dir if that is the user's own.
func Flawed(good *x509.Certificate, flaw Flaw, made config.TLS) (tls.Certificate, error) {
	template := serverTemplate(nil)
	template.RawSubject, template.DNSNames, template.IPAddresses = good.RawSubject, good.DNSNames, good.IPAddresses
	var ca tls.Certificate
	var err error
	switch {
	case flaw == Untrusted:
		untrusted := authorityTemplate()
		untrusted.Subject.CommonName = "kafsim untrusted CA"
		ca, err = issue(untrusted, newKey(), nil)
	case made.Dir == "":
		err = errors.New("only the made CA can sign an expired certificate: put one in your own certificate's file, and ask for a valid one, which reads that again")
	default:
		template.NotBefore, template.NotAfter = time.Now().Add(-2*day), time.Now().Add(-day)
		ca, err = openAuthority(made.Dir)
	}
	if err != nil {
		return tls.Certificate{}, err
	}
	return issue(template, newKey(), &ca)
}
