package certs

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/kafsim/kafsim/config"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestGeneratedCAOutlivesARestart(t *testing.T) {
	options := config.TLS{Dir: filepath.Join(t.TempDir(), "new"), Hosts: []string{"kafka.test"}}
	must(ServerConfig(options, nil, "none"))
	roots := must(loadPool(filepath.Join(options.Dir, "ca.pem")))
	leaf := must(ServerConfig(options, []string{"10.1.2.3"}, "none")).Certificates[0].Leaf
	for host, valid := range map[string]bool{"localhost": true, "::1": true, "kafka.test": true, "10.1.2.3": true, "other.test": false} {
		if _, err := leaf.Verify(x509.VerifyOptions{Roots: roots, DNSName: host}); (err == nil) != valid {
			t.Errorf("%s: %v", host, err)
		}
	}
}

func TestClustersThatStartAtOnceShareOneCA(t *testing.T) {
	options := config.TLS{Dir: filepath.Join(t.TempDir(), "new")}
	servers, errs := make([]*tls.Config, 16), make([]error, 16)
	var starts sync.WaitGroup
	for i := range servers {
		starts.Go(func() { servers[i], errs[i] = ServerConfig(options, nil, "required") })
	}
	starts.Wait()
	in := func(name string) string { return filepath.Join(options.Dir, name) }
	roots := must(loadPool(in("ca.pem")))
	client := must(loadPair(in("client.pem"), in("client-key.pem")))
	for i, server := range servers {
		if errs[i] != nil {
			t.Fatal(errs[i])
		}
		must(server.Certificates[0].Leaf.Verify(x509.VerifyOptions{Roots: roots}))
		must(client.Leaf.Verify(x509.VerifyOptions{Roots: server.ClientCAs, KeyUsages: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}}))
	}
	if !must(loadPair(in("client-keystore.pem"), in("client-keystore.pem"))).Leaf.Equal(client.Leaf) {
		t.Error("the keystore holds another certificate")
	}
	if files := must(os.ReadDir(options.Dir)); len(files) != 5 {
		t.Errorf("the directory holds %v", files)
	}
}

func TestOwnFilesAsSavedOnWindows(t *testing.T) {
	private := newKey()
	cert, key := encodeCertificate(must(issue(serverTemplate(nil), private, nil))), encodeKey(private)
	save := func(text []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		must(0, os.WriteFile(path, append([]byte("\ufeff"), bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))...), 0o600))
		return path
	}
	c := must(ServerConfig(config.TLS{CertFile: save(cert), KeyFile: save(key), ClientCAFile: save(cert)}, nil, "required"))
	if got := Principal(c.Certificates[0].Leaf); got != "CN=kafsim" {
		t.Errorf("serves %q", got)
	}
}

func TestBadFiles(t *testing.T) {
	dir := t.TempDir()
	mine := filepath.Join(dir, "ca-key.pem")
	must(0, os.WriteFile(mine, []byte("mine"), 0o600))
	for want, options := range map[string]config.TLS{
		"PEM data":   {CertFile: mine, KeyFile: mine},
		"absent.pem": {CertFile: "absent.pem", KeyFile: mine},
		"exists":     {Dir: dir},
	} {
		if _, err := ServerConfig(options, nil, "none"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", options, err, want)
		}
	}
	if string(must(os.ReadFile(mine))) != "mine" {
		t.Error("a file in the directory was overwritten")
	}
}

func TestPrincipalKeepsTheSubjectsOrder(t *testing.T) {
	subject := pkix.RDNSequence{
		{{Type: asn1.ObjectIdentifier{2, 5, 4, 3}, Value: "app"}},
		{{Type: asn1.ObjectIdentifier{2, 5, 4, 10}, Value: "Shop, Inc"}},
	}
	leaf := must(issue(&x509.Certificate{RawSubject: must(asn1.Marshal(subject))}, newKey(), nil)).Leaf
	if got, want := Principal(leaf), `O=Shop\, Inc,CN=app`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
