package generate

import (
	"slices"
	"strings"
)

// Shrink removes steps for as long as the sequence still fails: first all those
// of each API, since most APIs have no part in a failure, then ever shorter runs.
func Shrink(s Sequence, fails func(Sequence) bool) Sequence {
	try := func(steps []string) {
		if shorter := (Sequence{Kind: s.Kind, Seed: s.Seed, Steps: steps}); fails(shorter) {
			s = shorter
		}
	}
	for _, api := range byFrequency(s.Steps) {
		try(slices.DeleteFunc(slices.Clone(s.Steps), func(step string) bool { return apiOf(step) == api }))
	}
	for run := len(s.Steps) / 2; run > 0; run /= 2 {
		for end := len(s.Steps); end > 0; end -= run {
			try(slices.Delete(slices.Clone(s.Steps), max(0, end-run), end))
		}
	}
	return s
}

func apiOf(step string) string {
	api, _, _ := strings.Cut(step, " ")
	return api
}

func byFrequency(steps []string) []string {
	var apis []string
	counts := map[string]int{}
	for _, step := range steps {
		counts[apiOf(step)]++
		if counts[apiOf(step)] == 1 {
			apis = append(apis, apiOf(step))
		}
	}
	slices.SortStableFunc(apis, func(a, b string) int { return counts[b] - counts[a] })
	return apis
}
