package javaregexp

import (
	"errors"
	"regexp"
	"strings"
	"testing"
)

// Which patterns Java takes, and what they match, is in the recording of package jsonschema.

// FuzzFind holds the matcher to package regexp, on the syntax that means the same in both.
func FuzzFind(f *testing.F) {
	for _, pattern := range []string{`^a+b*$`, `(a|ab)(c|bcd)$`, `^(a*)*b`, `a+?c`, `^.d?$`, `^(|a)+$`, `(a?)+b`} {
		for _, text := range []string{"", "aab", "abcd", "aaac", "d"} {
			f.Add(pattern, text)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		r, err := Compile(pattern)
		if err != nil {
			return
		}
		budget := 100_000
		got, err := r.Find(text, &budget)
		other, otherErr := regexp.Compile(pattern)
		if err != nil || otherErr != nil || strings.Trim(pattern, "abcd^$|()*+?.") != "" || strings.Trim(text, "abcd") != "" {
			return
		}
		if want := other.MatchString(text); got != want {
			t.Fatalf("%q in %q: got %t", pattern, text, got)
		}
	})
}

func TestLongTexts(t *testing.T) {
	text := strings.Repeat("ab", 200_000)
	for pattern, want := range map[string]error{`^[ab]+$`: nil, `^(ab)+$`: ErrTooSlow, `[ab]+c`: ErrTooSlow} {
		r, err := Compile(pattern)
		if err != nil {
			t.Fatal(err)
		}
		budget := 2_000_000
		if found, err := r.Find(text, &budget); !errors.Is(err, want) || found != (want == nil) {
			t.Errorf("%s: got %t, %v", pattern, found, err)
		}
	}
}
