// Package sorting sorts structs as package slices does, with less code in the binary: slices compiles
// its algorithm again for each struct type, at about 15 KB each. Pointers and strings share one copy there.
package sorting

import (
	"iter"
	"slices"
	"sort"
)

// Sort is [slices.SortFunc].
func Sort[T any](s []T, compare func(a, b T) int) {
	sort.Slice(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
}

// SortStable is [slices.SortStableFunc].
func SortStable[T any](s []T, compare func(a, b T) int) {
	sort.SliceStable(s, func(i, j int) bool { return compare(s[i], s[j]) < 0 })
}

// Sorted is [slices.SortedFunc].
func Sorted[T any](values iter.Seq[T], compare func(a, b T) int) []T {
	s := slices.Collect(values)
	Sort(s, compare)
	return s
}

// SortedStable is [slices.SortedStableFunc].
func SortedStable[T any](values iter.Seq[T], compare func(a, b T) int) []T {
	s := slices.Collect(values)
	SortStable(s, compare)
	return s
}
