package server

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/kafsim/kafsim/broker/internal/certs"
	"github.com/kafsim/kafsim/broker/internal/principal"
	"github.com/kafsim/kafsim/config"
)

// listenerTLS is what the ports of a listener that speaks TLS share.
type listenerTLS struct {
	listener *config.BrokerListener
	rules    principal.Rules
	atStart  *tls.Config
	// current is replaced whole, with its session ticket keys, so that clients must look at a new certificate.
	current atomic.Pointer[tls.Config]
}

// newListenerTLS returns nil for a plaintext listener.
func newListenerTLS(l *config.BrokerListener) (*listenerTLS, error) {
	atStart, err := tlsConfig(l)
	if atStart == nil || err != nil {
		return nil, err
	}
	text, source := l.Setting("", "ssl.principal.mapping.rules")
	rules, err := principal.ParseRules(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", source, err)
	}
	secured := &listenerTLS{listener: l, rules: rules, atStart: atStart}
	secured.current.Store(atStart)
	return secured, nil
}

// replacement reads or makes the listener's certificate anew.
func (t *listenerTLS) replacement(flaw certs.Flaw) (*tls.Config, error) {
	next, err := tlsConfig(t.listener)
	if err != nil || flaw == certs.NoFlaw {
		return next, err
	}
	var made config.TLS
	if !t.listener.KeyStore {
		made = t.listener.TLS
	}
	flawed, err := certs.Flawed(next.Certificates[0].Leaf, flaw, made)
	next.Certificates = []tls.Certificate{flawed}
	return next, err
}

// Replaced is a listener's new certificate.
type Replaced struct {
	Listener string
	Leaf     *x509.Certificate
}

// ReplaceCertificates changes what new connections are shown on every listener that speaks TLS, or on none.
func (s *Server) ReplaceCertificates(flaw certs.Flaw) (replaced []Replaced, err error) {
	if len(s.secured) == 0 {
		return nil, errors.New("no listener speaks TLS, so there is no certificate to replace")
	}
	next := make([]*tls.Config, len(s.secured))
	for i, t := range s.secured {
		next[i], err = t.replacement(flaw)
		if err != nil {
			return nil, fmt.Errorf("the listener %s: %w", t.listener.Name, err)
		}
	}
	for i, t := range s.secured {
		t.current.Store(next[i])
		replaced = append(replaced, Replaced{t.listener.Name, next[i].Certificates[0].Leaf})
	}
	return replaced, nil
}

// RestoreCertificates brings back those of the start.
func (s *Server) RestoreCertificates() {
	for _, t := range s.secured {
		t.current.Store(t.atStart)
	}
}
