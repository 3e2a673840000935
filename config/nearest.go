package config

import "strings"

// Nearest returns the choice that the fewest edits turn word into.
func Nearest(word string, choices []string) string {
	const longest = 64 // bounds the work that a client's name can cause
	word = strings.ToLower(word[:min(len(word), longest)])
	best, fewest := "", 0
	for _, choice := range choices {
		if n := editDistance(word, strings.ToLower(choice)); best == "" || n < fewest {
			best, fewest = choice, n
		}
	}
	return best
}

func editDistance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0] = i + 1
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
