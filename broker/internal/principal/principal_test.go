package principal

import (
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"strings"
	"testing"
)

// testdata/interop/logins holds many more subjects and rules, and can run them on Kafka.

func TestRulesRenameTheSubject(t *testing.T) {
	subject, err := asn1.Marshal(pkix.RDNSequence{
		{{Type: asn1.ObjectIdentifier{0, 9, 2342, 19200300, 100, 1, 25}, Value: "com"}},
		{{Type: asn1.ObjectIdentifier{2, 5, 4, 3}, Value: "Shop, Inc"}},
		{{Type: asn1.ObjectIdentifier{0, 9, 2342, 19200300, 100, 1, 1}, Value: "App"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{
		"DEFAULT":                              `UID=App,CN=Shop\, Inc,DC=com`,
		"RULE:^UID=(.*?),.*DC=(.*)$/$1@$2/L":   "app@com",
		"RULE:UID=App/x/, RULE:^(U).*/$1_$2/U": "U_$2",
		"RULE:^CN=.*$/x/":                      "no rule of ssl.principal.mapping.rules matches",
		"RULE:a/b":                             "rule 1: it needs a slash",
		"DEFAULT,RULE:(?=a)/b/":                "rule 2: error parsing regexp",
		"RULE:a/b/X":                           `rule 1: it may end in L or U, not "X"`,
		"default":                              `"default" is neither`,
	} {
		var got string
		rules, err := ParseRules(text)
		if err == nil {
			got, err = rules.Name(&x509.Certificate{RawSubject: subject})
		}
		if err == nil && got != want || err != nil && !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%s: got %q, %v; want %q", text, got, err, want)
		}
	}
}
