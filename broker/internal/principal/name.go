// Package principal names the holder of a client certificate as Kafka does.
package principal

import (
	"crypto/x509"
	"encoding/asn1"
	"encoding/hex"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
)

// keywords are the attribute types that RFC 2253 names. Any other is written as its OID.
var keywords = map[string]string{
	"2.5.4.3": "CN", "2.5.4.6": "C", "2.5.4.7": "L", "2.5.4.8": "ST", "2.5.4.9": "STREET", "2.5.4.10": "O", "2.5.4.11": "OU",
	"0.9.2342.19200300.100.1.1": "UID", "0.9.2342.19200300.100.1.25": "DC",
}

type attribute struct {
	Type  asn1.ObjectIdentifier
	Value asn1.RawValue
}

// attributeSET is a relative distinguished name. Package asn1 goes by the suffix.
type attributeSET []attribute

// Subject returns a certificate's subject as Java's X500Principal.getName does, as in "CN=app,DC=shop".
func Subject(certificate *x509.Certificate) (string, error) {
	var subject []attributeSET
	if _, err := asn1.Unmarshal(certificate.RawSubject, &subject); err != nil {
		return "", err
	}
	var parts []string
	for _, set := range slices.Backward(subject) {
		texts := make([]string, len(set))
		for i, a := range set {
			texts[i] = a.String()
		}
		parts = append(parts, strings.Join(texts, "+"))
	}
	return strings.Join(parts, ","), nil
}

func (a attribute) String() string {
	name, known := keywords[a.Type.String()]
	if text, isText := decode(a.Value); known && isText {
		return name + "=" + escape(text)
	}
	if !known {
		name = a.Type.String()
	}
	return name + "=#" + hex.EncodeToString(a.Value.FullBytes)
}

// decode reads the two old string types as Java 25 does. Java 17 reads them as UTF-8, which gives no usable name.
func decode(v asn1.RawValue) (text string, isText bool) {
	switch v.Tag {
	case asn1.TagUTF8String, asn1.TagPrintableString, asn1.TagIA5String, asn1.TagGeneralString:
		return string(v.Bytes), true
	case asn1.TagT61String: // read as Latin-1
		runes := make([]rune, len(v.Bytes))
		for i, b := range v.Bytes {
			runes[i] = rune(b)
		}
		return string(runes), true
	case asn1.TagBMPString:
		decoded, err := unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder().Bytes(v.Bytes)
		return string(decoded), err == nil
	}
	return "", false
}

// escape goes beyond RFC 2253 as Java does: "=" and "#" anywhere, and every space at either end.
func escape(text string) string {
	const blank = " \r"
	first, end := len(text)-len(strings.TrimLeft(text, blank)), len(strings.TrimRight(text, blank))
	var out strings.Builder
	for i, r := range text {
		switch {
		case r == 0:
			out.WriteString(`\00`)
			continue
		case i < first || i >= end || strings.ContainsRune(`,=+<>#;"\`, r):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}
