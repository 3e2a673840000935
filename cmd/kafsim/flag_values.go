package main

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/config"
)

// byteSize is a flag such as 512MiB.
type byteSize int64

var byteUnits = map[string]float64{
	"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12,
	"kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30, "tib": 1 << 40,
	"k": 1 << 10, "m": 1 << 20, "g": 1 << 30, "t": 1 << 40,
}

func (b *byteSize) Type() string { return "SIZE" }

func (b *byteSize) Set(text string) error {
	digits := strings.TrimRight(strings.ToLower(text), "bikmgt")
	n, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	n *= byteUnits[strings.ToLower(text)[len(digits):]]
	if inRange := n >= 1 && n < math.MaxInt64; err != nil || !inRange {
		return fmt.Errorf("%q is not a size such as 512MiB or 2GiB", text)
	}
	*b = byteSize(n)
	return nil
}

func (b byteSize) String() string {
	n, units := float64(b), []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for n >= 1024 && len(units) > 1 {
		n, units = n/1024, units[1:]
	}
	return strings.TrimSuffix(strconv.FormatFloat(n, 'f', 1, 64), ".0") + units[0]
}

// duration is a flag that takes days too, as every duration in kafsim does.
type duration struct{ *config.Duration }

func (d duration) Type() string          { return "DURATION" }
func (d duration) Set(text string) error { return d.UnmarshalText([]byte(text)) }

// wholeNumber is an integer flag whose errors speak of numbers, not of the parser.
type wholeNumber[T int | int32 | int64] struct{ value *T }

func number[T int | int32 | int64](value *T) wholeNumber[T] { return wholeNumber[T]{value} }

func (n wholeNumber[T]) Type() string   { return "N" }
func (n wholeNumber[T]) String() string { return fmt.Sprint(*n.value) }

func (n wholeNumber[T]) Set(text string) error {
	parsed, err := strconv.ParseInt(text, 10, 64)
	if err != nil || int64(T(parsed)) != parsed {
		return fmt.Errorf("%q is not a whole number in range", text)
	}
	*n.value = T(parsed)
	return nil
}

// optionalNumber is an integer flag that stays nil unless it is given.
type optionalNumber[T int | int32 | int64] struct{ value **T }

func optional[T int | int32 | int64](value **T) optionalNumber[T] { return optionalNumber[T]{value} }

func (n optionalNumber[T]) Type() string { return "N" }

func (n optionalNumber[T]) String() string {
	if *n.value == nil {
		return ""
	}
	return fmt.Sprint(**n.value)
}

func (n optionalNumber[T]) Set(text string) error {
	*n.value = new(T)
	return number(*n.value).Set(text)
}

// parsePairs reads the KEY=VALUE arguments of a flag. A later key wins.
func parsePairs(flag string, pairs []string) (map[string]string, error) {
	values := map[string]string{}
	for _, pair := range pairs {
		key, value, ok := strings.Cut(pair, "=")
		if !ok {
			return nil, fmt.Errorf("--%s takes KEY=VALUE, not %q", flag, pair)
		}
		values[strings.TrimSpace(key)] = value
	}
	return values, nil
}
