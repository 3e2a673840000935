package logins

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"
)

var oids = map[string]asn1.ObjectIdentifier{
	"CN": {2, 5, 4, 3}, "SERIAL": {2, 5, 4, 5}, "C": {2, 5, 4, 6}, "L": {2, 5, 4, 7}, "ST": {2, 5, 4, 8}, "STREET": {2, 5, 4, 9},
	"O": {2, 5, 4, 10}, "OU": {2, 5, 4, 11}, "POSTAL": {2, 5, 4, 17}, "EMAIL": {1, 2, 840, 113549, 1, 9, 1},
	"UID": {0, 9, 2342, 19200300, 100, 1, 1}, "DC": {0, 9, 2342, 19200300, 100, 1, 25},
}

// subject takes types and values in the certificate's order, which is the reverse of a principal's.
func subject(pairs ...any) (sequence pkix.RDNSequence) {
	for i := 0; i < len(pairs); i += 2 {
		sequence = append(sequence, pkix.RelativeDistinguishedNameSET{{Type: oids[pairs[i].(string)], Value: pairs[i+1]}})
	}
	return sequence
}

// authority is the broker's certificate too.
type authority struct {
	tls.Certificate
	file string // holds its key and its certificate
}

func issue(template *x509.Certificate, ca *tls.Certificate) tls.Certificate {
	key := must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(time.Hour)
	if ca == nil {
		ca = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der := must(x509.CreateCertificate(rand.Reader, template, ca.Leaf, key.Public(), ca.PrivateKey))
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: must(x509.ParseCertificate(der))}
}

func newAuthority(t *testing.T) authority {
	a := authority{file: filepath.Join(t.TempDir(), "ca.pem"), Certificate: issue(&x509.Certificate{
		Subject: pkix.Name{CommonName: "ca"}, IsCA: true, BasicConstraintsValid: true, IPAddresses: []net.IP{{127, 0, 0, 1}},
	}, nil)}
	key := pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: must(x509.MarshalPKCS8PrivateKey(a.PrivateKey))})
	must(0, os.WriteFile(a.file, append(key, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: a.Leaf.Raw})...), 0o600))
	return a
}

func (a authority) listener(rules string) listener {
	return listener{protocol: "SSL", settings: map[string]string{
		"ssl.keystore.type": "PEM", "ssl.keystore.location": a.file, "ssl.truststore.type": "PEM", "ssl.truststore.location": a.file,
		"ssl.client.auth": "required", "ssl.principal.mapping.rules": rules,
	}}
}

func (a authority) client(name pkix.RDNSequence) *tls.Config {
	c := &tls.Config{ServerName: "127.0.0.1", RootCAs: x509.NewCertPool()}
	c.RootCAs.AddCert(a.Leaf)
	c.Certificates = []tls.Certificate{issue(&x509.Certificate{RawSubject: must(asn1.Marshal(name))}, &a.Certificate)}
	return c
}

func TestCertificates(t *testing.T) {
	const disconnected = ""
	app := subject("DC", "com", "O", "a/b", "OU", "Shop", "CN", "App")
	rules := [][2]string{
		{`RULE:^CN=(.*?),OU=(.*?),.*$/$1@$2/L,DEFAULT`, "app@shop"},
		{`RULE:^CN=x$/x/ , RULE:^.*[Oo][Uu]=([a-zA-Z0-9.]*).*$/$1/U`, "SHOP"},
		{`RULE:CN=App/x/,DEFAULT`, "CN=App,OU=Shop,O=a/b,DC=com"},
		{`RULE:^.*O=(a\/b).*$/\/$1\$/`, "/a/b$"},
		{`RULE:^CN=(\w+),(.*)$/$1_$3_$10/`, "App_$3_App0"},
		{`RULE:^CN=(?<name>\w{1,9}),.*$/${name}x/`, "Appx"},
		{`RULE:.*/user/`, "useruser"},
		{`RULE:^.*$/user/`, "user"},
		{`RULE:CN=(.*?)/$1-/`, "-App,OU=Shop,O=a/b,DC=com"},
		{`RULE:^CN=x$/x/`, disconnected},
	}
	a := newAuthority(t)
	listeners := map[string]listener{"whole": a.listener("DEFAULT")}
	for i, rule := range rules {
		listeners[fmt.Sprint("rule", i)] = a.listener(rule[0])
	}
	c := start(t, listeners)
	expect := func(listener string, name pkix.RDNSequence, want string) {
		t.Helper()
		is, err := c.is(t, c.dial(t, listener, a.client(name)), cmp.Or(want, "nobody"), "*")
		if is != (want != disconnected) || (err != nil) != (want == disconnected) {
			t.Errorf("%s: the principal is not %q: %v", listeners[listener].settings["ssl.principal.mapping.rules"], want, err)
		}
	}
	for i, rule := range rules {
		expect(fmt.Sprint("rule", i), app, rule[1])
	}
	text := func(tag int, bytes string) asn1.RawValue { return asn1.RawValue{Tag: tag, Bytes: []byte(bytes)} }
	for want, name := range map[string]pkix.RDNSequence{
		"UID=app,DC=shop,DC=com":                subject("DC", text(asn1.TagIA5String, "com"), "DC", text(asn1.TagIA5String, "shop"), "UID", "app"),
		"C=NL,ST=s,L=l,STREET=r,O=o,OU=u,CN=n":  subject("CN", "n", "OU", "u", "O", "o", "STREET", "r", "L", "l", "ST", "s", "C", "NL"),
		"1.2.840.113549.1.9.1=#1603614062,CN=n": subject("CN", "n", "EMAIL", text(asn1.TagIA5String, "a@b")),
		"2.5.4.17=#130131,2.5.4.5=#130137":      subject("SERIAL", "7", "POSTAL", "1"),
		`CN=\#a\=b\,c\+d\<e\>f\;g\"h\\i\#`:      subject("CN", `#a=b,c+d<e>f;g"h\i#`),
		`CN=\ \ a b\ \ `:                        subject("CN", "  a b  "),
		"CN=Müller 東京":                          subject("CN", "Müller 東京"),
		"CN=old":                                subject("CN", text(asn1.TagT61String, "old")),
		"CN=#12023432":                          subject("CN", text(asn1.TagNumericString, "42")),
		"CN=a+OU=b":                             {append(subject("OU", "b")[0], subject("CN", "a")[0]...)},
	} {
		expect("whole", name, want)
	}
}
