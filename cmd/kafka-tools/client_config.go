package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/magiconair/properties"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// securityOptions reads a Java client's properties, if there is a file of them.
func securityOptions(path string) (opts []kgo.Opt, err error) {
	if path == "" {
		return nil, nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, decodeErr := transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) // or the parser ends a continued line
	loaded, parseErr := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes(text)
	if err := cmp.Or(decodeErr, parseErr); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	get := func(name string) string { return strings.TrimSpace(loaded.GetString(name, "")) }
	protocol := strings.ToUpper(get("security.protocol"))
	if !slices.Contains([]string{"", "PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"}, protocol) {
		return nil, fmt.Errorf("%s: security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL, not %q", path, protocol)
	}
	if strings.HasPrefix(protocol, "SASL_") {
		mechanism, err := login(get("sasl.mechanism"), get("sasl.jaas.config"))
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		opts = append(opts, kgo.SASL(mechanism))
	}
	if strings.HasSuffix(protocol, "SSL") {
		secured, err := tlsConfig(get, loaded.GetString("ssl.endpoint.identification.algorithm", "https") != "")
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		opts = append(opts, kgo.DialTLSConfig(secured))
	}
	return opts, nil
}

func login(mechanism, jaas string) (sasl.Mechanism, error) {
	option := func(name string) string {
		match := regexp.MustCompile(`\b` + name + `\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s;]+))`).FindStringSubmatch(jaas)
		if match == nil {
			return ""
		}
		return cmp.Or(match[1:]...)
	}
	user, password := option("username"), option("password")
	if user == "" || password == "" {
		return nil, errors.New("sasl.jaas.config needs a username and a password")
	}
	switch mechanism {
	case "PLAIN":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case "SCRAM-SHA-256":
		return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
	case "SCRAM-SHA-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	}
	return nil, fmt.Errorf("sasl.mechanism must be PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512, not %q", mechanism)
}
