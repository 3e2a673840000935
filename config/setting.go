package config

import (
	"fmt"
	"sort"
	"strings"
)

// Type is the type of a setting, numbered as in a DescribeConfigs reply.
type Type int8

const (
	typeUnknown Type = iota
	typeBoolean
	typeString
	typeInt
	typeShort
	typeLong
	typeDouble
	typeList
	typeClass
	typePassword
)

func (t Type) String() string {
	return [...]string{"unknown", "boolean", "string", "int", "short", "long", "double", "list", "class", "password"}[t]
}

// A setting is one row of a table. Rows are constants, so tables cost nothing at start.
type setting struct {
	name     string
	typ      Type
	fallback string
	// rule lists the valid values, split by "|". A number's may be ranges: "1..9", "0..".
	rule   string
	traits trait
}

type trait uint8

const (
	dynamic     trait = 1 << iota // may change at run time, for one broker or all
	perBroker                     // may change at run time, for one broker only
	perListener                   // may change at run time, under a listener's prefix only
	internal                      // described only once set
	undeclared                    // read by a part of Kafka, but missing from the broker's own table
	nonEmpty
	anyCase
)

const (
	null    = "\x00" // the value of a setting that has none
	maxInt  = "2147483647"
	maxLong = "9223372036854775807"

	// Rules with a syntax of their own.
	replicaList = "PARTITION:BROKER pairs, or *"
	offsetReset = "earliest, latest or by_duration:ISO-8601"
)

func (s *setting) is(t trait) bool { return s.traits&t != 0 }

func (s *setting) readOnly() bool { return !s.is(dynamic | perBroker | perListener) }

// A table is sorted by name.
type table []setting

func (t table) find(name string) *setting {
	i, ok := sort.Find(len(t), func(i int) int { return strings.Compare(name, t[i].name) }) // copies no row
	if !ok {
		return nil
	}
	return &t[i]
}

func (t table) unknown(scope, name string) error {
	names := make([]string, len(t))
	for i := range t {
		names[i] = t[i].name
	}
	return fmt.Errorf("unknown %s setting %q; the nearest is %s", scope, name, Nearest(name, names))
}

// check validates every name and value of a resource's overrides.
func (t table) check(scope string, overrides map[string]string) error {
	for _, name := range sortedKeys(overrides) {
		s := t.find(name)
		if s == nil {
			return t.unknown(scope, name)
		}
		if _, err := s.parse(overrides[name]); err != nil {
			return err
		}
	}
	return nil
}

const listenerPrefix = "listener.name."

// Settings that a listener may have once per SASL mechanism.
var mechanismSettings = []string{
	"sasl.jaas.config", "sasl.login.callback.handler.class", "sasl.login.class",
	"sasl.server.callback.handler.class", "connections.max.reauth.ms",
}

// baseName strips the "listener.name.NAME." prefix, and a mechanism after it, from a broker setting.
func baseName(name string) string {
	rest, prefixed := strings.CutPrefix(name, listenerPrefix)
	_, base, ok := strings.Cut(rest, ".")
	if !prefixed || !ok {
		return name
	}
	if s, ok := strings.CutPrefix(base, "oauthbearer."); ok && strings.HasPrefix(s, "sasl.oauthbearer.") {
		return s
	}
	for _, s := range mechanismSettings {
		if strings.HasSuffix(base, s) {
			return s
		}
	}
	return base
}
