package broker_test

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func TestAReplacedCertificateMeetsOnlyNewConnections(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	c := startCluster(t, config.Options{Brokers: 2, TLS: config.TLS{Dir: dir}})
	client := trusting(t, dir, false)
	client.ClientSessionCache = tls.NewLRUClientSessionCache(4) // a resumed session would hide the change
	var open []rawConn
	dial := func() (serial string, err error) {
		conn, err := tls.Dial("tcp", c.Addrs()[1], client)
		if err != nil {
			return "", err
		}
		t.Cleanup(func() { _ = conn.Close() })
		open = append(open, rawConn{conn, t})
		open[len(open)-1].ask(kmsg.NewPtrMetadataRequest())
		return conn.ConnectionState().PeerCertificates[0].SerialNumber.Text(16), nil
	}
	replace := func(kind broker.CertificateKind) string {
		list, err := c.ReplaceCertificate(kind)
		must(t, err)
		return list[0].Serial
	}
	first, err := dial()
	must(t, err)

	replace(broker.ExpiredCertificate)
	_, err = dial()
	if invalid, ok := errors.AsType[x509.CertificateInvalidError](err); !ok || invalid.Reason != x509.Expired {
		t.Errorf("an expired certificate gave %v", err)
	}
	replace(broker.UntrustedCertificate)
	if _, err := dial(); !errors.As(err, &x509.UnknownAuthorityError{}) {
		t.Errorf("an untrusted certificate gave %v", err)
	}
	open[0].ask(kmsg.NewPtrMetadataRequest())
	valid := replace(broker.ValidCertificate)
	if serial, err := dial(); err != nil || serial != valid || serial == first {
		t.Errorf("a valid certificate gave %s, %v; want %s", serial, err, valid)
	}
	must(t, c.Reset())
	if serial, err := dial(); err != nil || serial != first {
		t.Errorf("a reset gave %s, %v; want %s", serial, err, first)
	}
}

func TestAnOwnCertificateIsReplacedFromItsFiles(t *testing.T) {
	t.Parallel()
	made := t.TempDir()
	startCluster(t, config.Options{TLS: config.TLS{Dir: made}})
	own := config.TLS{CertFile: filepath.Join(t.TempDir(), "cert.pem"), KeyFile: filepath.Join(t.TempDir(), "key.pem")}
	install := func(name string) {
		must(t, os.Rename(filepath.Join(made, name+".pem"), own.CertFile))
		must(t, os.Rename(filepath.Join(made, name+"-key.pem"), own.KeyFile))
	}
	install("ca")
	c := startCluster(t, config.Options{TLS: own})
	install("client")
	if list, err := c.ReplaceCertificate(broker.ValidCertificate); err != nil || list[0].Subject != "CN=client" {
		t.Errorf("got %v, %v", list, err)
	}
	refused := func(c *broker.Cluster, kind broker.CertificateKind, want string) {
		t.Helper()
		if _, err := c.ReplaceCertificate(kind); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", kind, err, want)
		}
	}
	refused(c, broker.ExpiredCertificate, "only the made CA")
	refused(c, "revoked", "valid, expired or untrusted")
	refused(startCluster(t, config.Options{}), broker.ValidCertificate, "no listener speaks TLS")
	must(t, os.Remove(own.KeyFile))
	refused(c, broker.ValidCertificate, "key.pem")
}
