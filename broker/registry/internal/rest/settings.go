package rest

import (
	"cmp"

	"github.com/kafsim/kafsim/broker/registry/internal/jsontree"
	"github.com/kafsim/kafsim/broker/registry/internal/store"
)

func getConfig(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		if r.flag("defaultToGlobal") {
			return s.ConfigInScope(r.scope()), nil
		}
		if config := s.Config(r.scope()); config != nil {
			return config, nil
		}
		return nil, store.Errorf(40408, "Subject '%s' does not have subject-level compatibility configured", r.scope())
	})
}

// configUpdate is the answer to an update, which unlike a read repeats an empty text and names the level as the request does.
type configUpdate struct {
	store.Config
	Alias         *string `json:"alias,omitempty"`
	AliasForDEKs  *string `json:"aliasForDeks,omitempty"`
	Group         *string `json:"compatibilityGroup,omitempty"`
	Compatibility string  `json:"compatibility,omitempty"`
}

func updateConfig(r *request) (any, error) {
	name := "updateSubjectLevelConfig.arg2"
	if len(r.params) == 0 {
		name = "updateTopLevelConfig.arg1"
	}
	b, err := r.readBody(name)
	if err != nil {
		return nil, err
	}
	b.applyTo(&store.Config{}) // for its mistakes, which come before any other refusal
	if b.err != nil {
		return nil, b.err
	}
	return r.write(failure{code: 50001, message: "Failed to update compatibility level"}, func(c *store.Change) (any, error) {
		config, err := c.UpdateConfig(r.scope(), b.applyTo)
		if err != nil {
			return nil, err
		}
		repeated := func(name, stored string) *string {
			if stored != "" {
				return &stored
			}
			return b.text(b.Get(name), name)
		}
		answer := configUpdate{*config, repeated("alias", config.Alias), repeated("aliasForDeks", config.AliasForDEKs), repeated("compatibilityGroup", config.Group), config.Level}
		answer.Level = ""
		return answer, nil
	})
}

// applyTo changes the settings that the body names. Null removes one.
func (b *body) applyTo(config *store.Config) {
	var invalidLevel error
	for _, m := range b.Members {
		text := func() string { return orZero(b.text(m.Value, m.Name)) }
		switch m.Name {
		case "alias":
			config.Alias = text()
		case "aliasForDeks":
			config.AliasForDEKs = text()
		case "normalize":
			config.Normalize = b.boolean(m.Value, m.Name)
		case "validateFields":
			config.ValidateFields = b.boolean(m.Value, m.Name)
		case "validateNewSchemas":
			config.ValidateNewSchemas = b.boolean(m.Value, m.Name)
		case "validateRules":
			config.ValidateRules = b.boolean(m.Value, m.Name)
		case "compatibility":
			config.Level = ""
			if !isNull(m.Value) {
				config.Level, invalidLevel = store.ParseLevel(text())
			}
		case "compatibilityPolicy":
			config.Policy = store.ParsePolicy(text())
		case "compatibilityGroup":
			config.Group = text()
		case "defaultMetadata":
			config.DefaultMetadata = b.metadata(m.Name)
		case "overrideMetadata":
			config.OverrideMetadata = b.metadata(m.Name)
		case "defaultRuleSet", "overrideRuleSet":
			b.has(m.Value, jsontree.Object, m.Name)
		}
	}
	b.err = cmp.Or(b.err, invalidLevel)
}

func deleteConfig(r *request) (any, error) {
	return r.write(failure{code: 50001, message: "Failed to delete compatibility level"}, func(c *store.Change) (any, error) {
		return c.DeleteConfig(r.scope())
	})
}

type modeAnswer struct {
	Mode string `json:"mode,omitempty"`
}

func getMode(r *request) (any, error) {
	return r.read(func(s *store.State) (any, error) {
		if r.flag("defaultToGlobal") {
			return modeAnswer{s.ModeInScope(r.scope())}, nil
		}
		if mode := s.Mode(r.scope()); mode != "" {
			return modeAnswer{mode}, nil
		}
		return nil, store.Errorf(40409, "Subject '%s' does not have subject-level mode configured", r.scope())
	})
}

func setMode(r *request) (any, error) {
	name := "updateMode.arg2"
	if len(r.params) == 0 {
		name = "updateTopLevelMode.arg1"
	}
	b, err := r.readBody(name)
	if err != nil {
		return nil, err
	}
	if b.Get("mode") == nil {
		return nil, store.ErrInternal
	}
	given := struct {
		Mode *string `json:"mode"`
	}{b.text(b.Get("mode"), "mode")}
	if b.err != nil {
		return nil, b.err
	}
	return r.write(failure{"Update mode operation timed out", 50001, "Failed to update mode"}, func(c *store.Change) (any, error) {
		return given, c.SetMode(r.scope(), given.Mode, r.flag("force"))
	})
}

func deleteMode(r *request) (any, error) {
	return r.write(failure{code: 50001, message: "Failed to delete mode"}, func(c *store.Change) (any, error) {
		mode, err := c.DeleteMode(r.scope(), r.flag("recursive"))
		return modeAnswer{mode}, err
	})
}
