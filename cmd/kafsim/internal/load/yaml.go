package load

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/kafsim/kafsim/config"
)

// yamlFile walks the tree of a YAML file, so that every error has a line.
type yamlFile struct {
	file
	path, text string
}

// readers holds the function that reads each key of a mapping.
type readers map[string]func(*yaml.Node) error

func parseYAML(path, text string, flagNames []string) (*file, error) {
	y := &yamlFile{file: file{settings: map[string]string{}}, path: path, text: text}
	top := readers{}
	for _, name := range flagNames {
		top[name] = func(n *yaml.Node) error { return y.flag(name, n) }
	}
	top["settings"] = func(n *yaml.Node) error { return y.namedValues(n, y.settings, checkSetting) }
	top["topics"], top["users"], top["faults"] = y.each(y.topic), y.each(y.user), y.each(y.fault)
	top["schemas"] = y.each(y.schema)

	root, err := y.document()
	switch {
	case err != nil:
	case root.Kind == yaml.ScalarNode && !isNull(root):
		err = y.errorf(root, "expected YAML with NAME: VALUE lines; a file of Kafka's NAME=VALUE lines needs a name like server.properties")
	default:
		err = y.mapping(root, top)
	}
	return &y.file, y.explainSpaces(err)
}

// document returns the root of the one document that is not empty.
func (y *yamlFile) document() (*yaml.Node, error) {
	root := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null"}
	for decoder := yaml.NewDecoder(strings.NewReader(y.text)); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, y.syntaxError(err)
		case isNull(document.Content[0]):
		case !isNull(root):
			return nil, y.errorf(&document, "a second document starts here; a settings file has one")
		default:
			root = document.Content[0]
		}
	}
}

func (y *yamlFile) at(n *yaml.Node) string { return fmt.Sprintf("%s:%d", y.path, n.Line) }

func (y *yamlFile) errorf(n *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%s: %w", y.at(n), fmt.Errorf(format, args...))
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

func unaliased(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// pairs visits a mapping's entries in the order written, with aliases and merges resolved.
func (y *yamlFile) pairs(n *yaml.Node, visit func(key string, value *yaml.Node) error) error {
	if unaliased(n).Kind != yaml.MappingNode && !isNull(n) {
		return y.errorf(n, "expected NAME: VALUE entries")
	}
	var entries map[string]yaml.Node
	if err := n.Decode(&entries); err != nil {
		if list, ok := errors.AsType[*yaml.TypeError](err); ok {
			err = errors.New(list.Errors[0])
		}
		return y.syntaxError(err)
	}
	keys := slices.Sorted(maps.Keys(entries))
	slices.SortStableFunc(keys, func(a, b string) int { return entries[a].Line - entries[b].Line })
	for _, key := range keys {
		value := entries[key]
		if err := visit(key, unaliased(&value)); err != nil {
			return err
		}
	}
	return nil
}

func (y *yamlFile) mapping(n *yaml.Node, keys readers) error {
	return y.pairs(n, func(key string, value *yaml.Node) error {
		read := keys[key]
		switch {
		case read == nil && config.IsSetting(key):
			return y.errorf(keyNode(n, key), "%q is a Kafka setting, so it belongs under settings or a topic's configs", key)
		case read == nil:
			return y.errorf(keyNode(n, key), "unknown key %q; the nearest is %s", key, config.Nearest(key, slices.Sorted(maps.Keys(keys))))
		}
		return read(value)
	})
}

// keyNode returns where a key was written, or the mapping if the key was merged into it.
func keyNode(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(unaliased(mapping).Content, 2) {
		if pair[0].Value == key {
			return pair[0]
		}
	}
	return mapping
}

// each returns a reader for a list.
func (y *yamlFile) each(read func(*yaml.Node) error) func(*yaml.Node) error {
	return func(n *yaml.Node) error {
		if n.Kind != yaml.SequenceNode && !isNull(n) {
			return y.errorf(n, "expected a list, each item starting with -")
		}
		for _, item := range n.Content {
			if err := read(unaliased(item)); err != nil {
				return err
			}
		}
		return nil
	}
}

// texts returns a value, or each of a list of values, exactly as written: 3.90 stays 3.90.
func (y *yamlFile) texts(n *yaml.Node) ([]string, error) {
	items := []*yaml.Node{n}
	if n.Kind == yaml.SequenceNode {
		items = n.Content
	}
	var texts []string
	for _, item := range items {
		item = unaliased(item)
		if item.Kind != yaml.ScalarNode || isNull(item) {
			return nil, y.errorf(item, "expected a value, or a list of values")
		}
		texts = append(texts, item.Value)
	}
	return texts, nil
}

func (y *yamlFile) flag(name string, n *yaml.Node) error {
	values, err := y.texts(n)
	if name == "oauth-client" || name == "scram-user" { // a secret may hold a comma
		for _, value := range values {
			y.flags = append(y.flags, flagValue{name, value, y.at(n)})
		}
	} else if len(values) > 0 {
		// Joined, so that a flag that takes one value refuses a list and does not keep its last item.
		y.flags = append(y.flags, flagValue{name, strings.Join(values, ","), y.at(n)})
	}
	return err
}

func (y *yamlFile) namedValues(n *yaml.Node, into map[string]string, check func(name, value string) error) error {
	return y.pairs(n, func(name string, value *yaml.Node) error {
		if value.Kind == yaml.MappingNode {
			return y.errorf(keyNode(n, name), "a setting's name is written whole, with its dots, and not nested")
		}
		texts, err := y.texts(value)
		if err != nil {
			return err
		}
		into[name] = strings.Join(texts, ",")
		if err := check(name, into[name]); err != nil {
			return y.errorf(keyNode(n, name), "%w", err)
		}
		return nil
	})
}

// scalar returns a reader that stores one value, described as kind.
func scalar[T any](y *yamlFile, into *T, kind string) func(*yaml.Node) error {
	return func(n *yaml.Node) error {
		if kind != someText {
			n = &yaml.Node{Kind: n.Kind, Value: n.Value, Line: n.Line} // without its quotes, "6" is a number
		}
		// The decoder would round 1.5 down to fit an integer, and read no value as zero.
		fraction := kind == wholeNumber && n.ShortTag() != "!!int"
		if n.Kind != yaml.ScalarNode || isNull(n) || fraction || n.Decode(into) != nil {
			return y.errorf(n, "expected %s", kind)
		}
		return nil
	}
}

const (
	someText    = "text"
	wholeNumber = "a whole number"
	duration    = "a duration such as 250ms, 46s or 7d"
)

func (y *yamlFile) topic(n *yaml.Node) error {
	t := config.TopicSpec{Configs: map[string]string{}}
	if n.Kind == yaml.ScalarNode {
		short, err := ParseTopic(n.Value)
		if err != nil {
			return y.errorf(n, "%w", err)
		}
		t.Name, t.Partitions, t.Replicas = short.Name, short.Partitions, short.Replicas
	} else if err := y.mapping(n, readers{
		"name":       scalar(y, &t.Name, someText),
		"partitions": scalar(y, &t.Partitions, wholeNumber),
		"replicas":   scalar(y, &t.Replicas, wholeNumber),
		"seed":       scalar(y, &t.SeedFile, someText),
		"configs":    func(n *yaml.Node) error { return y.namedValues(n, t.Configs, config.CheckTopicSetting) },

		"keySchema":    scalar(y, &t.SeedEncoding.KeySchema, someText),
		"valueSchema":  scalar(y, &t.SeedEncoding.ValueSchema, someText),
		"keyMessage":   scalar(y, &t.SeedEncoding.KeyMessage, someText),
		"valueMessage": scalar(y, &t.SeedEncoding.ValueMessage, someText),
	}); err != nil {
		return err
	}
	switch err := config.CheckTopicName(t.Name); {
	case err != nil:
		return y.errorf(n, "%w", err)
	case t.Partitions < 0 || t.Replicas < 0 || t.CheckZeros(hasKey(n)) != nil:
		return y.errorf(n, "topic %s needs a positive number of partitions and replicas", t.Name)
	case t.SeedFile == "" && t.SeedEncoding != config.Encoding{}:
		return y.errorf(n, "topic %s has no seed for its schemas to encode", t.Name)
	case slices.ContainsFunc(y.topics, func(other config.TopicSpec) bool { return other.Name == t.Name }):
		return y.errorf(n, "topic %s is given twice", t.Name)
	}
	if t.SeedFile != "" && !filepath.IsAbs(t.SeedFile) {
		t.SeedFile = filepath.Join(filepath.Dir(y.path), t.SeedFile)
	}
	y.topics = append(y.topics, t)
	return nil
}

func (y *yamlFile) user(n *yaml.Node) error {
	var u config.User
	err := y.mapping(n, readers{"name": scalar(y, &u.Name, someText), "password": scalar(y, &u.Password, someText)})
	if err != nil || u.Name == "" || u.Password == "" {
		// err may quote part of a password.
		return y.errorf(n, "a user needs the keys name and password, and no other; quote a password that has punctuation")
	}
	y.users = append(y.users, u)
	return nil
}

func (y *yamlFile) fault(n *yaml.Node) error {
	f := config.Fault{Origin: y.at(n)}
	if err := y.mapping(n, readers{
		"action":      scalar(y, &f.Action, someText),
		"api":         scalar(y, &f.API, someText),
		"broker":      scalar(y, &f.Broker, wholeNumber),
		"topic":       scalar(y, &f.Topic, someText),
		"partition":   scalar(y, &f.Partition, wholeNumber),
		"offset":      scalar(y, &f.Offset, wholeNumber),
		"group":       scalar(y, &f.Group, someText),
		"subject":     scalar(y, &f.Subject, someText),
		"clientId":    scalar(y, &f.ClientID, someText),
		"times":       scalar(y, &f.Times, wholeNumber),
		"probability": scalar(y, &f.Probability, "a number from 0 to 1"),
		"for":         scalar(y, &f.For, duration),
		"delay":       scalar(y, &f.Delay, duration),
		"error":       scalar(y, &f.Error, someText),
	}); err != nil {
		return err
	}
	if f.Action == "" {
		return y.errorf(n, "a fault needs an action")
	}
	f.BrokerZero = f.Broker == 0 && hasKey(n)("broker")
	if err := f.CheckZeros(hasKey(n)); err != nil {
		return y.errorf(n, "%v", err)
	}
	y.faults = append(y.faults, f)
	return nil
}

// hasKey returns a test for the keys of a node that has been read. A scalar has none.
func hasKey(n *yaml.Node) func(string) bool {
	var entries map[string]yaml.Node
	_ = n.Decode(&entries)
	return func(key string) bool { _, ok := entries[key]; return ok }
}
