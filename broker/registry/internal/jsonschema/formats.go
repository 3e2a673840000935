package jsonschema

import (
	"net/mail"
	"net/netip"
	"strings"
	"time"
	"unicode"

	"github.com/kafsim/kafsim/broker/registry/internal/javaregexp"
)

// formatCheck returns the test for a format, or nil. As in Confluent's Java serializer, the drafts up to 7
// check the formats that they define, and for later ones a format is only an annotation.
func formatCheck(format string, d draft) func(string) bool {
	var check func(string) bool
	since := draft4
	switch format {
	case "date-time":
		check = isTime(time.RFC3339)
	case "email":
		check = isEmail
	case "hostname":
		check = isHostname
	case "ipv4", "ipv6":
		check = func(s string) bool {
			address, err := netip.ParseAddr(s)
			return err == nil && address.Zone() == "" && address.Is4() == (format == "ipv4")
		}
	case "uri":
		check = func(s string) bool { return isURI(s) && (d == draft4 || splitURI(s).scheme != "") }
	case "uri-reference":
		check, since = isURI, draft6
	case "uri-template":
		check, since = func(s string) bool { return strings.Count(s, "{") == strings.Count(s, "}") }, draft6
	case "json-pointer":
		check, since = isPointer, draft6
	case "relative-json-pointer":
		check, since = isRelativePointer, draft7
	case "date":
		check, since = isTime(time.DateOnly), draft7
	case "time":
		check, since = isTime("15:04:05Z07:00"), draft7
	case "regex":
		check, since = func(s string) bool { _, err := javaregexp.Compile(s); return err == nil }, draft7
	}
	if d < since || d == draftModern {
		return nil
	}
	return check
}

func isTime(layout string) func(string) bool {
	return func(s string) bool {
		_, err := time.Parse(layout, strings.ToUpper(s))
		return err == nil
	}
}

func isEmail(s string) bool {
	address, err := mail.ParseAddress(s)
	return err == nil && address.Name == "" && !strings.HasSuffix(s, ">")
}

func isHostname(s string) bool {
	for label := range strings.SplitSeq(strings.TrimSuffix(s, "."), ".") {
		if label == "" || len(label) > 63 || strings.Trim(label, "-") != label ||
			strings.ContainsFunc(label, func(r rune) bool { return r != '-' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			return false
		}
	}
	return len(s) <= 253
}

func isPointer(s string) bool {
	return (s == "" || s[0] == '/') && strings.Count(s, "~") == strings.Count(s, "~0")+strings.Count(s, "~1")
}

func isRelativePointer(s string) bool {
	rest := strings.TrimLeft(s, "0123456789")
	digits := len(s) - len(rest)
	return (digits == 1 || digits > 1 && s[0] != '0') && (rest == "#" || isPointer(rest))
}
