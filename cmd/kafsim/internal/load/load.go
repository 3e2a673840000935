// Package load reads the settings that do not come from kafsim's own flags: a
// YAML file or a Kafka server.properties, and the KAFKA_* variables of the
// Apache Kafka image. It is apart from config so that a program which embeds a
// cluster links no parser.
package load

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/kafsim/kafsim/config"
)

// maxFileBytes bounds a settings file.
const maxFileBytes = 4 << 20

// Flags is the command line, as far as a file can add to it.
type Flags struct {
	// Names lists the flags that a file may set.
	Names []string
	// Given reports whether something stronger than a file has set the flag.
	Given func(name string) bool
	// Set sets a flag as if it had been typed.
	Set func(name, value string) error
}

// file is what a settings file holds.
type file struct {
	flags    []flagValue
	settings map[string]string
	topics   []config.TopicSpec
	users    []config.User
	faults   []config.Fault
}

type flagValue struct {
	name, value string
	origin      string // where it was written, for an error
}

// Apply merges the variables in environ, and beneath them the file at path if there
// is one, under what flags and o hold already. It returns lines for the log.
func Apply(flags Flags, path string, environ []string, o *config.Options) (notices []string, err error) {
	f, err := read(path, flags.Names)
	if err != nil {
		return nil, err
	}
	stronger, err := fromEnvironment(environ)
	if err != nil {
		return nil, err
	}
	maps.Copy(stronger, o.Settings)
	settings := f.settings
	maps.Copy(settings, stronger)
	listener, settings, err := config.SplitListener(settings)
	if err != nil {
		return nil, err
	}
	if err := flags.setAll(f.withListener(listener, stronger)); err != nil {
		return nil, err
	}
	o.Settings = settings
	o.Topics = mergeTopics(f.topics, o.Topics)
	o.Users = append(slices.DeleteFunc(f.users, func(u config.User) bool {
		return slices.ContainsFunc(o.Users, func(given config.User) bool { return given.Name == u.Name })
	}), o.Users...)
	o.Faults = append(f.faults, o.Faults...)
	return listener.Notices, nil
}

// withListener returns the file's flags with those that the listener supplies. A listener
// from a stronger source beats the file's flag, which beats the file's own listener.
func (f *file) withListener(l config.Listener, stronger map[string]string) []flagValue {
	values := f.flags
	supply := func(setting, flag, value string) {
		same := func(v flagValue) bool { return v.name == flag }
		if _, strong := stronger[setting]; strong || !slices.ContainsFunc(values, same) {
			values = append(slices.DeleteFunc(values, same), flagValue{flag, value, setting})
		}
	}
	if l.Host != "" {
		supply(config.Listeners, "host", l.Host)
		supply(config.Listeners, "port", strconv.Itoa(l.Port))
	}
	if l.Advertise != "" {
		supply(config.AdvertisedListeners, "advertise", l.Advertise)
	}
	return values
}

func (flags Flags) setAll(values []flagValue) error {
	// Filter first: setting a flag may make it count as given.
	for _, v := range slices.DeleteFunc(values, func(v flagValue) bool { return flags.Given(v.name) }) {
		if err := flags.Set(v.name, v.value); err != nil {
			return fmt.Errorf("%s: %s: %w", v.origin, v.name, err)
		}
	}
	return nil
}

// mergeTopics lets a flag resize a topic of the file, which keeps its configs and seed.
func mergeTopics(written, given []config.TopicSpec) []config.TopicSpec {
	topics := slices.Clone(written)
	for _, t := range given {
		i := slices.IndexFunc(written, func(w config.TopicSpec) bool { return w.Name == t.Name })
		if i < 0 {
			topics = append(topics, t)
			continue
		}
		if t.Partitions != 0 {
			topics[i].Partitions = t.Partitions
		}
		if t.Replicas != 0 {
			topics[i].Replicas = t.Replicas
		}
	}
	return topics
}

func read(path string, flagNames []string) (*file, error) {
	if path == "" {
		return &file{settings: map[string]string{}}, nil
	}
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	if strings.Contains(strings.ToLower(filepath.Base(path)), ".properties") {
		return parseProperties(path, text)
	}
	return parseYAML(path, text, flagNames)
}

func readText(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = f.Close() }() // only read
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(f, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err == nil && len(text) > maxFileBytes {
		err = fmt.Errorf("%s: a settings file holds at most %d MiB", path, maxFileBytes>>20)
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text)), err
}

// fromEnvironment reads the variables that name a broker setting. In a name, as in
// the Apache Kafka image, _ stands for a dot, __ for an underscore and ___ for a dash.
func fromEnvironment(environ []string) (map[string]string, error) {
	settings := map[string]string{}
	for _, variable := range environ {
		key, value, _ := strings.Cut(variable, "=")
		rest, ok := strings.CutPrefix(key, "KAFKA_")
		if !ok {
			continue
		}
		name := strings.NewReplacer("___", "-", "__", "_", "_", ".").Replace(strings.ToLower(rest))
		if !config.IsSetting(name) {
			continue
		}
		if err := config.CheckSetting(name, value); err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		settings[name] = value
	}
	return settings, nil
}
