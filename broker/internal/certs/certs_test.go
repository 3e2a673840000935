package certs

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"golang.org/x/text/encoding/unicode"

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

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file.pem")
	must(0, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func ownPair() (cert, key string) {
	private := newKey()
	return string(encodeCertificate(must(issue(serverTemplate(nil), private, nil)))), string(encodeKey(private))
}

func TestOwnFilesAsPeopleSaveThem(t *testing.T) {
	cert, key := ownPair()
	for name, change := range map[string]func(string) string{
		"Windows":  func(s string) string { return "\ufeff" + strings.ReplaceAll(s, "\n", "\r\n") },
		"CR":       func(s string) string { return strings.ReplaceAll(s, "\n", "\r") },
		"indented": func(s string) string { return "  " + strings.ReplaceAll(s, "\n", "\n  ") },
		"UTF-16": func(s string) string {
			return must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s))
		},
		"headed": func(s string) string { return "Bag Attributes\n    friendlyName: größe\n" + s },
	} {
		c, err := ServerConfig(config.TLS{CertFile: save(t, change(cert)), KeyFile: save(t, change(key)), ClientCAFile: save(t, change(cert))}, nil, "required")
		if err != nil || c.Certificates[0].Leaf.Subject.String() != "CN=kafsim" {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestABadBlockIsNamedWithItsLine(t *testing.T) {
	cert, key := ownPair()
	second := fmt.Sprintf("file.pem:%d: ", strings.Count(cert, "\n")+1)
	for block, cause := range map[string]string{
		cert[:100]: "the PEM block is damaged",
		strings.ReplaceAll(key, "PRIVATE KEY", "CERTIFICATE"):                                   "x509: malformed",
		strings.ReplaceAll(key, "PRIVATE", "ENCRYPTED PRIVATE"):                                 "the key is encrypted",
		strings.Replace(key, "\n", "\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n", 1): "the key is encrypted",
	} {
		if _, err := loadPool(save(t, cert+block)); err == nil || !strings.Contains(err.Error(), second+cause) {
			t.Errorf("got %v, want %q", err, second+cause)
		}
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
