package search

import (
	"fmt"
	"slices"
	"strings"
)

// Filter narrows a search. Each entry is a disturbance, or client=NAME, topic=NAME, group=NAME or api=NAME.
type Filter struct{ Only, Skip []string }

var filterFields = []string{"client", "topic", "group", "api"}

func splitEntry(entry string) (field, pattern string) {
	if field, pattern, ok := strings.Cut(entry, "="); ok {
		return field, pattern
	}
	return "", entry
}

// Check refuses an entry that could never match.
func (f Filter) Check(kinds Kinds) error {
	for _, entry := range slices.Concat(f.Only, f.Skip) {
		field, pattern := splitEntry(entry)
		if field == "" {
			if err := kinds.check(pattern); err != nil {
				return err
			}
		} else if !slices.Contains(filterFields, field) || pattern == "" {
			return fmt.Errorf("%q is neither a disturbance nor client=NAME, topic=NAME, group=NAME or api=NAME", entry)
		}
	}
	return nil
}

// wants reports whether a step matches no entry of Skip and, for each field that Only names, one of its entries.
func (f Filter) wants(s Step) bool {
	values := map[string]string{"": s.Do, "client": s.Client, "topic": s.Topic, "group": s.Group, "api": s.API}
	hits := func(entry string) bool {
		field, pattern := splitEntry(entry)
		return matches(pattern, values[field])
	}
	met := map[string]bool{}
	for _, entry := range f.Only {
		field, _ := splitEntry(entry)
		met[field] = met[field] || hits(entry)
	}
	for _, ok := range met {
		if !ok {
			return false
		}
	}
	return !slices.ContainsFunc(f.Skip, hits)
}

// asksForHarsh reports whether Only names a disturbance that no other search tries.
func (f Filter) asksForHarsh(kinds Kinds) bool {
	return slices.ContainsFunc(kinds, func(k *Kind) bool { return len(k.On) == 0 && slices.Contains(f.Only, k.Name) })
}
