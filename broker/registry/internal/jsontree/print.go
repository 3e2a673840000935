package jsontree

import (
	"math"
	"strconv"
	"strings"
)

// String returns the value as compact JSON.
func (v *Value) String() string { return string(v.Append(nil)) }

// Brief returns the start of the value, for an error message.
func (v *Value) Brief() string {
	const limit = 60
	s := v.String()
	if len(s) > limit {
		return strings.ToValidUTF8(s[:limit], "") + "..."
	}
	return s
}

// Append appends the value as compact JSON. NaN and the infinities become strings.
func (v *Value) Append(b []byte) []byte {
	switch v.Kind {
	case Null:
		return append(b, "null"...)
	case String:
		return AppendString(b, v.Text)
	case Array:
		b = append(b, '[')
		for i, item := range v.Items {
			if i > 0 {
				b = append(b, ',')
			}
			b = item.Append(b)
		}
		return append(b, ']')
	case Object:
		b = append(b, '{')
		for i, m := range v.Members {
			if i > 0 {
				b = append(b, ',')
			}
			b = m.Value.Append(append(AppendString(b, m.Name), ':'))
		}
		return append(b, '}')
	default:
		if v.IsNonFinite() {
			return AppendString(b, v.Text)
		}
		return append(b, v.Text...)
	}
}

// IsNonFinite reports whether v is the number NaN, Infinity or -Infinity.
func (v *Value) IsNonFinite() bool { return v.Is(Number) && !isDigit(v.Text[len(v.Text)-1]) }

// AppendString appends s in quotes, escaping only what JSON requires.
func AppendString(b []byte, s string) []byte {
	const hex = "0123456789ABCDEF"
	b = append(b, '"')
	start := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		b = append(b, s[start:i]...)
		start = i + 1
		if short := strings.IndexByte("\"\\\b\f\n\r\t", c); short >= 0 {
			b = append(b, '\\', `"\bfnrt`[short])
		} else {
			b = append(b, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(b, s[start:]...), '"')
}

// JavaFloat prints a float of 32 or 64 bits as Java 19 and later do.
func JavaFloat(f float64, bits int) string {
	switch size := math.Abs(f); {
	case math.IsNaN(f):
		return "NaN"
	case math.IsInf(f, 1):
		return "Infinity"
	case math.IsInf(f, -1):
		return "-Infinity"
	case size == 0 || 1e-3 <= size && size < 1e7:
		s := strconv.FormatFloat(f, 'f', -1, bits)
		if !strings.Contains(s, ".") {
			s += ".0"
		}
		return s
	}
	s := strconv.FormatFloat(f, 'e', -1, bits)
	if !strings.Contains(s, ".") {
		s = strconv.FormatFloat(f, 'e', 1, bits)
	}
	digits, exponent, _ := strings.Cut(s, "e")
	n, _ := strconv.Atoi(exponent)
	return digits + "E" + strconv.Itoa(n)
}
