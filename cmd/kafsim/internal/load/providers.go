package load

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/magiconair/properties"

	"github.com/kafsim/kafsim/config"
)

const (
	providers       = "config.providers"
	providerPackage = "org.apache.kafka.common.config.provider."
)

// usualProviders gives the class of a provider that has its usual name and none of its own.
var usualProviders = map[string]string{
	"env": providerPackage + "EnvVarConfigProvider", "file": providerPackage + "FileConfigProvider", "dir": providerPackage + "DirectoryConfigProvider",
}

func isProviderSetting(name string) bool { return strings.HasPrefix(name, providers+".") }

// checkSetting is config.CheckSetting, except that a value with a reference to a provider waits for expand.
func checkSetting(name, value string) error {
	if isProviderSetting(name) || (config.IsSetting(name) && strings.Contains(value, "${")) {
		return nil
	}
	return config.CheckSetting(name, value)
}

// expand replaces each ${PROVIDER:[PATH:]KEY} in the settings, as Kafka's ConfigTransformer does.
func (l *loader) expand() error {
	for _, name := range slices.Sorted(maps.Keys(l.settings)) {
		written := l.settings[name]
		if !strings.Contains(written, "${") || isProviderSetting(name) {
			continue
		}
		value, err := l.expanded(written)
		if err == nil && config.CheckSetting(name, value) != nil {
			// The provider's answer may be a secret, so it is left out.
			err = fmt.Errorf("%s cannot take the value of %q; see %s", name, written, providers)
		}
		switch variable := l.origins[name]; {
		case err == nil:
			l.settings[name] = value
		case variable == "":
			return fmt.Errorf("%s: %w", name, err)
		default:
			delete(l.settings, name)
			if err := l.reject(variable, err); err != nil {
				return err
			}
		}
	}
	maps.DeleteFunc(l.settings, func(name, _ string) bool { return name == providers || isProviderSetting(name) })
	return nil
}

func (l *loader) expanded(text string) (value string, err error) {
	reference := regexp.MustCompile(`\$\{([^}:]*):(?:([^}:]*):)?([^}]*)\}`)
	return reference.ReplaceAllStringFunc(text, func(match string) string {
		parts := reference.FindStringSubmatch(match)
		if !slices.Contains(list(l.settings[providers], ","), parts[1]) {
			return match
		}
		value, cause := l.provide(parts[1], parts[2], parts[3])
		if cause != nil {
			err = cmp.Or(err, fmt.Errorf("%s: %w", match, cause))
		}
		return value
	}), err
}

// provide stands in for the three providers that come with Kafka.
func (l *loader) provide(provider, path, key string) (string, error) {
	prefix := providers + "." + provider
	class := cmp.Or(strings.TrimSpace(l.settings[prefix+".class"]), usualProviders[provider])
	if allowed := list(l.settings[prefix+".param.allowed.paths"], ","); len(allowed) > 0 && !slices.ContainsFunc(allowed, func(dir string) bool {
		rel, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(rel)
	}) {
		return "", fmt.Errorf("the path is not in %s.param.allowed.paths", prefix)
	}
	switch class {
	case providerPackage + "EnvVarConfigProvider":
		pattern := cmp.Or(l.settings[prefix+".param.allowlist.pattern"], ".*")
		if allowed, _ := regexp.MatchString("^(?:"+pattern+")$", key); !allowed {
			return "", fmt.Errorf("the variable does not match %s.param.allowlist.pattern", prefix)
		}
		if _, set := l.named.values[key]; !set {
			return "", fmt.Errorf("the variable %s is not set", key)
		}
		_, value := l.named.take(key)
		return value, nil
	case providerPackage + "DirectoryConfigProvider":
		return readText(filepath.Join(path, filepath.Base(key)))
	case providerPackage + "FileConfigProvider":
		return readProperty(path, key)
	}
	return "", fmt.Errorf("%s.class must be EnvVarConfigProvider, FileConfigProvider or DirectoryConfigProvider of %s, not %q",
		prefix, strings.TrimSuffix(providerPackage, "."), class)
}

func readProperty(path, key string) (string, error) {
	text, err := readText(path)
	if err != nil {
		return "", err
	}
	parsed, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes([]byte(text + "\n"))
	if err != nil {
		return "", fmt.Errorf("%s is not a properties file", path) // the parser's message may quote a secret
	}
	value, found := parsed.Get(key)
	if !found {
		return "", fmt.Errorf("%s has no %s", path, key)
	}
	return value, nil
}

// list splits text at any of the separators, and leaves out spaces and empty items.
func list(text, separators string) (items []string) {
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(separators, r) }) {
		if item := strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
