// Package load reads the settings that do not come from kafsim's own flags: a
// YAML file or a Kafka server.properties, and the variables of the Kafka
// images of Apache, Confluent and Bitnami. It is apart from config so that a program which embeds a
// cluster links no parser.
package load

import (
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"go.uber.org/zap/zapcore"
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
	// ForCommand says that the cluster is for a command, which gets the same variables. A variable
	// that is not valid for a broker is then passed over, and so are fixed ports.
	ForCommand bool
	// FileOnly says that the variables are an application's own. They count only where a setting asks for one by name.
	FileOnly bool
	// SkipUnknown passes over a name of --set that is no broker setting, as Kafka does.
	SkipUnknown bool
}

// file is what a settings file holds.
type file struct {
	flags    []flagValue
	settings map[string]string
	topics   []config.TopicSpec
	users    []config.User
	faults   []config.Fault
	schemas  []config.SchemaSpec
}

type flagValue struct {
	name, value string
	origin      string // where it was written, for an error
}

// Report is what Apply has to say.
type Report struct {
	Notices []Notice
	// origins holds the variable that gave each setting.
	origins map[string]string
}

// Notice is a line for the log.
type Notice struct {
	Level zapcore.Level
	Text  string
}

// Explain puts the name of a variable before an error about the setting that it gave.
func (r Report) Explain(err error) error {
	if variable := r.variableBehind(err); variable != "" && !strings.Contains(err.Error(), variable) {
		return fmt.Errorf("%s: %w", variable, err)
	}
	return err
}

// variableBehind returns the variable behind the first setting that an error names and that a variable gave.
func (r Report) variableBehind(err error) string {
	for _, word := range list(err.Error(), ` ,:;()"`) {
		if variable := r.origins[word]; variable != "" {
			return variable
		}
	}
	return ""
}

// loader holds the sources while they are merged.
type loader struct {
	Report
	flags Flags
	// env holds the variables that configure the cluster, and named those that a setting can ask for.
	env, named variables
	file       *file
	opts       *config.Options

	settings map[string]string
	stronger map[string]bool // the settings that are not from the file
}

func newLoader(flags Flags, environ []string, o *config.Options) *loader {
	env := newVariables(environ)
	l := &loader{
		Report: Report{origins: map[string]string{}}, flags: flags, env: env, named: env, opts: o,
		settings: map[string]string{}, stronger: map[string]bool{},
	}
	if flags.FileOnly {
		l.env = newVariables(nil)
	}
	return l
}

func (l *loader) inform(format string, args ...any) {
	l.Notices = append(l.Notices, Notice{zapcore.InfoLevel, fmt.Sprintf(format, args...)})
}

func (l *loader) warn(format string, args ...any) {
	l.Notices = append(l.Notices, Notice{zapcore.WarnLevel, fmt.Sprintf(format, args...)})
}

// set overrides the file's value of a setting. variable is empty for a value from elsewhere.
func (l *loader) set(name, value, variable string) {
	l.settings[name], l.origins[name], l.stronger[name] = value, variable, true
}

// Apply merges the variables in environ, and beneath them the file at path if there
// is one, under what flags and o hold already.
func Apply(flags Flags, path string, environ []string, o *config.Options) (Report, error) {
	l := newLoader(flags, environ, o)
	if err := l.merge(path); err != nil {
		return Report{}, l.Explain(err)
	}
	l.reportVariables()
	return l.Report, nil
}

func (l *loader) merge(path string) (err error) {
	l.file, err = read(path, l.flags.Names)
	if err != nil {
		return err
	}
	maps.Copy(l.settings, l.file.settings)
	if err := l.readSettings(); err != nil {
		return err
	}
	for name, value := range l.opts.Settings {
		l.set(name, value, "")
	}
	l.skipUnknown()
	if err := l.expand(); err != nil {
		return err
	}
	l.readImageFlags()
	if err := l.placeListeners(); err != nil {
		return err
	}
	created, err := l.createTopics()
	if err != nil {
		return err
	}
	l.opts.Settings = l.settings
	l.opts.Topics = mergeTopics(mergeTopics(l.file.topics, created), l.opts.Topics)
	l.opts.Users = mergeUsers(l.file.users, l.opts.Users)
	l.opts.Schemas = l.file.schemas
	l.opts.Faults = append(l.file.faults, l.opts.Faults...)
	if err := l.readSecurity(); err != nil {
		return err
	}
	l.dropConflictingVariables()
	return nil
}

func (l *loader) skipUnknown() {
	if !l.flags.SkipUnknown {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(l.opts.Settings)) {
		if !config.IsSetting(name) && !isProviderSetting(name) {
			l.warn("starting without a setting that Kafka would ignore too: %v", config.CheckSetting(name, l.settings[name]))
			delete(l.settings, name)
		}
	}
}

// dropConflictingVariables passes over a command's variables that are valid alone, but not with the other
// settings. It leaves alone a cluster that is declared secure, which must start so or not at all.
func (l *loader) dropConflictingVariables() {
	for l.flags.ForCommand && !l.declaresSecurity() && len(l.env.read) > 0 {
		_, _, err := l.opts.Resolve()
		if err == nil || l.variableBehind(err) == "" {
			return
		}
		variable := l.variableBehind(err)
		name := settingOf(variable)
		if l.origins[name] != variable {
			return
		}
		delete(l.origins, name)
		delete(l.settings, name)
		if written, ok := l.file.settings[name]; ok {
			l.settings[name] = written
		}
		_ = l.reject(variable, err) // only a warning, for a command
	}
}

// mergeUsers lets a stronger user replace a weaker one of the same name.
func mergeUsers(weaker, stronger []config.User) []config.User {
	return append(without(weaker, stronger), stronger...)
}

func without(users, others []config.User) []config.User {
	return slices.DeleteFunc(users, func(u config.User) bool {
		return slices.ContainsFunc(others, func(other config.User) bool { return other.Name == u.Name })
	})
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
