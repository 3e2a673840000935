package generate

import "slices"

// Shrink removes steps, in ever smaller runs, for as long as the sequence still fails.
func Shrink(s Sequence, fails func(Sequence) bool) Sequence {
	for run := len(s.Steps) / 2; run > 0; run /= 2 {
		for end := len(s.Steps); end > 0; end -= run {
			shorter := Sequence{Seed: s.Seed, Steps: slices.Delete(slices.Clone(s.Steps), max(0, end-run), end)}
			if fails(shorter) {
				s = shorter
			}
		}
	}
	return s
}
