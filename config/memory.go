package config

import "strings"

// Bytes estimates the memory of the overrides that were set while running. It visits each.
func (s *Store) Bytes() (bytes int64) {
	for _, resources := range []map[string]map[string]string{s.topics, s.groups, s.metrics} {
		for name, overrides := range resources {
			bytes += OverridesBytes(name, overrides)
		}
	}
	for _, overrides := range s.brokers {
		bytes += OverridesBytes("", overrides)
	}
	for name := range s.noticed {
		bytes += int64(len(name))
	}
	return bytes
}

// OverridesBytes estimates the memory of one resource's overrides, as they are stored and as they are resolved.
func OverridesBytes(resource string, overrides map[string]string) int64 {
	const resourceBytes, overrideBytes, listItemBytes = 700, 64, 16
	if len(overrides) == 0 {
		return 0
	}
	bytes := resourceBytes + len(resource)
	for name, value := range overrides {
		bytes += overrideBytes + len(name) + 2*len(value) + listItemBytes*strings.Count(value, ",")
	}
	return int64(bytes)
}
