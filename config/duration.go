package config

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration is a time.Duration that is written as text: "46s", "7d", "1d12h".
type Duration time.Duration

const day = 24 * time.Hour

// ParseDuration reads what time.ParseDuration does, after an optional number of days.
// It refuses a negative duration.
func ParseDuration(text string) (Duration, error) {
	invalid := fmt.Errorf("%q is not a duration such as 250ms, 46s, 2h or 7d", text)
	count, rest, hasDays := strings.Cut(text, "d")
	if !hasDays {
		count, rest = "0", text
	} else if rest == "" {
		rest = "0"
	}
	days, err := strconv.ParseFloat(count, 64)
	if err != nil {
		return 0, invalid
	}
	d, err := time.ParseDuration(rest)
	const mostDays = 100 * 365 // far below the overflow of time.Duration
	inRange := days >= 0 && days <= mostDays && d >= 0 && d <= mostDays*day
	if err != nil || !inRange {
		return 0, invalid
	}
	return Duration(time.Duration(days*float64(day)) + d), nil
}

func (d Duration) String() string {
	if span := time.Duration(d); span > 0 && span%day == 0 {
		return fmt.Sprintf("%dd", span/day)
	}
	return time.Duration(d).String()
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := ParseDuration(string(text))
	if err == nil {
		*d = parsed
	}
	return err
}
