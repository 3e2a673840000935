package config

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// parse validates a value and returns it as Kafka would print it.
func (s *setting) parse(value string) (string, error) {
	text, ok := s.canonical(trim(value))
	if !ok || text == null || (text == "" && s.is(nonEmpty)) {
		if s.typ == typePassword {
			return "", fmt.Errorf("%s is not valid text", s.name)
		}
		return "", fmt.Errorf("%s cannot be %q; it takes %s", s.name, value, s.expected())
	}
	return text, nil
}

func (s *setting) canonical(text string) (string, bool) {
	switch s.typ {
	case typeBoolean:
		text = strings.ToLower(text)
		return text, text == "true" || text == "false"
	case typeShort, typeInt, typeLong:
		n, err := strconv.ParseInt(text, 10, s.typ.bits())
		return strconv.FormatInt(n, 10), err == nil && s.inRange(float64(n))
	case typeDouble:
		return s.canonicalDouble(text)
	case typeList:
		return s.canonicalList(text)
	default:
		return text, s.allows(text)
	}
}

// canonicalDouble reads a number as Java does: with an optional suffix, and NaN is inside every range.
func (s *setting) canonicalDouble(text string) (string, bool) {
	if text == "NaN" {
		return text, true
	}
	if last := len(text) - 1; last > 0 && strings.ContainsAny(text[last:], "fFdD") {
		text = text[:last]
	}
	f, err := strconv.ParseFloat(text, 64)
	return formatDouble(f), err == nil && !math.IsNaN(f) && !math.IsInf(f, 0) && s.inRange(f)
}

func (t Type) bits() int {
	switch t {
	case typeShort:
		return 16
	case typeInt:
		return 32
	default:
		return 64
	}
}

func (s *setting) canonicalList(text string) (string, bool) {
	items := splitList(text)
	if s.rule == replicaList {
		return strings.Join(items, ","), text == "*" || !slices.ContainsFunc(items, badReplica)
	}
	var distinct []string
	for _, item := range items {
		if item == "" || !s.allows(item) {
			return "", false
		}
		if !slices.Contains(distinct, item) {
			distinct = append(distinct, item)
		}
	}
	return strings.Join(distinct, ","), true
}

func badReplica(item string) bool {
	partition, broker, _ := strings.Cut(item, ":")
	return item != "" && (!isDigits(partition) || !isDigits(broker))
}

func isDigits(text string) bool { return text != "" && strings.Trim(text, "0123456789") == "" }

// trim drops what Java counts as white space at the ends of a value.
func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }

func splitList(text string) []string {
	if trim(text) == "" || text == null {
		return nil
	}
	items := strings.Split(text, ",")
	for i := range items {
		items[i] = trim(items[i])
	}
	return items
}

func (s *setting) allows(text string) bool {
	switch s.rule {
	case "":
		return true
	case offsetReset:
		span, ok := strings.CutPrefix(text, "by_duration:")
		return text == "earliest" || text == "latest" || (ok && isISODuration(span))
	}
	for choice := range strings.SplitSeq(s.rule, "|") {
		if choice == text || (s.is(anyCase) && strings.EqualFold(choice, text)) {
			return true
		}
	}
	return false
}

// isISODuration accepts days, hours, minutes and seconds, as in P1DT2H30M.
func isISODuration(text string) bool {
	rest, ok := strings.CutPrefix(strings.ToLower(text), "p")
	days, clock, hasClock := strings.Cut(rest, "t")
	count, hasDays := strings.CutSuffix(days, "d")
	if !ok || (days != "" && (!hasDays || !isDigits(count))) {
		return false
	}
	if !hasClock {
		return hasDays
	}
	d, err := time.ParseDuration(clock)
	return err == nil && d >= 0
}

func (s *setting) inRange(n float64) bool {
	if s.rule == "" {
		return true
	}
	for span := range strings.SplitSeq(s.rule, "|") {
		low, high, isRange := strings.Cut(span, "..")
		if !isRange {
			high = low
		}
		if n >= toFloat(low) && (high == "" || n <= toFloat(high)) {
			return true
		}
	}
	return false
}

// expected says in words which values the setting takes.
func (s *setting) expected() string {
	choices := strings.ReplaceAll(s.rule, "|", ", ")
	switch {
	case s.typ == typeBoolean:
		return "true or false"
	case s.typ == typeList && s.rule != "":
		return "a list of " + choices
	case s.typ == typeList:
		return "a list with no empty item"
	case s.typ >= typeInt && s.typ <= typeDouble:
		return s.expectedNumber()
	case s.rule != "":
		return "one of " + choices
	default:
		return "some text"
	}
}

func (s *setting) expectedNumber() string {
	number := fmt.Sprintf("a %d-bit integer", s.typ.bits())
	if s.typ == typeDouble {
		number = "a number"
	}
	if s.rule == "" {
		return number
	}
	if low, open := strings.CutSuffix(s.rule, ".."); open {
		return number + ", at least " + low
	}
	return number + ", " + strings.NewReplacer("..", " to ", "|", " or ").Replace(s.rule)
}

// formatDouble prints f as Java does, since clients compare the text.
func formatDouble(f float64) string {
	withPoint := func(digits string) string {
		if strings.Contains(digits, ".") {
			return digits
		}
		return digits + ".0"
	}
	if size := math.Abs(f); f == 0 || (size >= 1e-3 && size < 1e7) {
		return withPoint(strconv.FormatFloat(f, 'f', -1, 64))
	}
	digits, exponent, _ := strings.Cut(strconv.FormatFloat(f, 'E', -1, 64), "E")
	return withPoint(digits) + "E" + strconv.FormatInt(toInt(exponent), 10)
}

// toInt and toFloat read text that is already validated.
func toInt(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

func toFloat(text string) float64 {
	f, _ := strconv.ParseFloat(text, 64)
	return f
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
