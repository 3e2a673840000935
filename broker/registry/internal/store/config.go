package store

import (
	"cmp"
	"slices"
	"strings"
)

// A scope is what a config or a mode is set for: a subject, a context, or the empty string for the default context.

// Config is the settings of a scope. They are not merged with those of a wider one.
type Config struct {
	Alias              string    `json:"alias,omitempty"`
	AliasForDEKs       string    `json:"aliasForDeks,omitempty"`
	Normalize          *bool     `json:"normalize,omitempty"`
	ValidateFields     *bool     `json:"validateFields,omitempty"`
	ValidateNewSchemas *bool     `json:"validateNewSchemas,omitempty"`
	ValidateRules      *bool     `json:"validateRules,omitempty"`
	Level              string    `json:"compatibilityLevel,omitempty"`
	Policy             string    `json:"compatibilityPolicy,omitempty"`
	Group              string    `json:"compatibilityGroup,omitempty"`
	DefaultMetadata    *Metadata `json:"defaultMetadata,omitempty"`
	OverrideMetadata   *Metadata `json:"overrideMetadata,omitempty"`
}

const defaultLevel = "BACKWARD"

// ParseLevel returns the name of a compatibility level that is given in any case.
func ParseLevel(text string) (string, error) {
	levels := []string{"NONE", "BACKWARD", "FORWARD", "FULL", "BACKWARD_TRANSITIVE", "FORWARD_TRANSITIVE", "FULL_TRANSITIVE"}
	if level := strings.ToUpper(text); slices.Contains(levels, level) {
		return level, nil
	}
	return "", Errorf(42203, "Invalid compatibility level. Valid values are none, backward, forward, full, backward_transitive, forward_transitive, and full_transitive")
}

// ParsePolicy returns the name of a compatibility policy, or nothing for text that is none.
func ParsePolicy(text string) string {
	if policy := strings.ToUpper(text); policy == "STRICT" || policy == "LENIENT" {
		return policy
	}
	return ""
}

func isTrue(b *bool) bool { return b != nil && *b }

func (c *Config) validatesNewSchemas() bool {
	return c.ValidateNewSchemas == nil || *c.ValidateNewSchemas
}

func (c *Config) size() int {
	return len(c.Alias) + len(c.AliasForDEKs) + len(c.Level) + len(c.Policy) + len(c.Group) + c.DefaultMetadata.size() + c.OverrideMetadata.size()
}

// nearest returns the setting of a scope, or else that of its context, or else the global one.
func nearest[T comparable](settings map[string]T, scope string) T {
	return cmp.Or(settings[scope], settings[Qualify(contextOf(scope), "")], settings[globalScope])
}

// hasDefault reports whether a scope answers with the defaults when it has no setting of its own.
func hasDefault(scope string) bool { return scope == "" || contextOf(scope) == globalContext }

func withLevel(stored *Config) *Config {
	config := *cmp.Or(stored, &Config{})
	config.Level = cmp.Or(config.Level, defaultLevel)
	return &config
}

// ConfigInScope returns the config that governs a scope.
func (s *State) ConfigInScope(scope string) *Config { return withLevel(nearest(s.configs, scope)) }

// Config returns a scope's own config, or nil.
func (s *State) Config(scope string) *Config {
	if s.configs[scope] == nil && !hasDefault(scope) {
		return nil
	}
	return withLevel(s.configs[scope])
}

// Alias returns the target that a subject's config names, or nothing.
func (s *State) Alias(subject string) string {
	if config := s.configs[subject]; config != nil && subject != "" {
		return config.Alias
	}
	return ""
}

// Unalias returns the subject that an alias stands for, and any other subject as it is.
func (s *State) Unalias(subject string) string {
	if alias := s.Alias(subject); alias != "" {
		return Resolve(subject, alias)
	}
	return subject
}

// Aliases returns, by the subject that they stand for, the aliases that match a subjectPrefix.
func (s *State) Aliases(prefix string) map[string][]string {
	aliases := map[string][]string{}
	for scope := range s.configs {
		if subject := s.Unalias(scope); s.Alias(scope) != "" && hasPrefix(scope, prefix) {
			aliases[subject] = append(aliases[subject], scope)
		}
	}
	for _, list := range aliases {
		slices.SortFunc(list, compareByContext)
	}
	return aliases
}

// UpdateConfig lets update change a copy of the scope's own config, and returns the result.
func (c *Change) UpdateConfig(scope string, update func(*Config)) (*Config, error) {
	old := c.configs[scope]
	config := *cmp.Or(old, &Config{})
	update(&config)
	entries, bytes := 1, len(scope)+config.size()
	if old != nil {
		entries, bytes = 0, config.size()-old.size()
	}
	if err := cmp.Or(checkSubject(scope, true), c.checkWritable(scope), c.checkRoom(entries, bytes)); err != nil {
		return nil, err
	}
	c.put(recordKey{Type: configKey, Subject: scope}, configValue{scope, config})
	return &config, nil
}

// DeleteConfig returns the config that the scope had.
func (c *Change) DeleteConfig(scope string) (*Config, error) {
	old := c.Config(scope)
	if old == nil {
		return nil, SubjectNotFound(scope)
	}
	if err := c.checkWritable(scope); err != nil {
		return nil, err
	}
	c.tombstone(recordKey{Type: configKey, Subject: scope})
	return old, nil
}
