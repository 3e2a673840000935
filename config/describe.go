package config

import (
	"maps"
	"slices"
)

// Source is the layer that a value comes from, numbered as in a DescribeConfigs reply.
type Source int8

// The layers of settings.
const (
	FromTopic        Source = 1
	FromBroker       Source = 2
	FromAllBrokers   Source = 3
	FromStart        Source = 4
	FromDefault      Source = 5
	FromSubscription Source = 7
	FromGroup        Source = 8
)

// Entry describes the value in force of one setting.
type Entry struct {
	Name string
	// Value is nil if there is none, or if it is sensitive.
	Value     *string
	Type      Type
	ReadOnly  bool
	Sensitive bool
	// Synonyms lists every layer that has a value for the setting, strongest first.
	Synonyms []Synonym
}

// Synonym is the value that one layer has for a setting, under that layer's name for it.
type Synonym struct {
	Name   string
	Value  *string
	Source Source
}

// Source returns the strongest layer that has a value.
func (e *Entry) Source() Source {
	if len(e.Synonyms) == 0 {
		return FromDefault
	}
	return e.Synonyms[0].Source
}

func nullable(value string) *string {
	if value == null {
		return nil
	}
	return &value
}

// A view is the layers of broker settings as one broker sees them.
type view struct {
	*Store
	broker int32
}

func (v view) synonyms(name string) []Synonym {
	var list []Synonym
	names := family(name)
	for _, layer := range []struct {
		values map[string]string
		source Source
	}{{v.own(), FromBroker}, {v.brokers[AllBrokers], FromAllBrokers}, {v.static, FromStart}} {
		for _, member := range names {
			if value, ok := layer.values[member]; ok {
				list = append(list, Synonym{member, &value, layer.source})
			}
		}
	}
	for _, member := range names {
		if row := v.release.brokers().find(member); row != nil && row.fallback != null && !row.is(undeclared) {
			list = append(list, Synonym{member, nullable(row.fallback), FromDefault})
		}
	}
	// Kafka starts the list at the name itself, so a value given in hours is not among the synonyms of one in ms.
	if i := slices.IndexFunc(list, func(s Synonym) bool { return s.Name == name }); i >= 0 {
		return list[i:]
	}
	return nil
}

func (v view) own() map[string]string {
	if v.broker == AllBrokers {
		return nil
	}
	return v.brokers[v.broker]
}

// describe builds the entry of a resource's setting, which overrides may hold above what it inherits.
func (s *setting) describe(value string, overrides map[string]string, source Source, inherited []Synonym) Entry {
	e := Entry{Name: s.name, Value: nullable(value), Type: s.typ, Synonyms: inherited}
	if _, set := overrides[s.name]; set {
		e.Synonyms = slices.Insert(inherited, 0, Synonym{s.name, e.Value, source})
	}
	return e
}

// DescribeTopic lists the settings of a topic with these overrides, as one broker sees them.
func (s *Store) DescribeTopic(broker int32, overrides map[string]string) []Entry {
	var entries []Entry
	for _, row := range s.release.topics() {
		if _, set := overrides[row.name]; row.is(internal) && !set {
			continue
		}
		var inherited []Synonym
		if synonym, ok := topicSynonym(row.name); ok {
			inherited = view{s, broker}.synonyms(synonym)
		}
		entries = append(entries, row.describe(s.topicValue(broker, overrides, row.name), overrides, FromTopic, inherited))
	}
	return entries
}

// DescribeNewTopic lists a topic's settings as the reply to CreateTopics does: values as
// they were typed, and a source that also counts a value given in hours or minutes.
func (s *Store) DescribeNewTopic(overrides map[string]string) []Entry {
	entries := s.DescribeTopic(AllBrokers, overrides)
	for i := range entries {
		e := &entries[i]
		if typed, set := overrides[e.Name]; set {
			e.Value = &typed
		} else if synonym, ok := topicSynonym(e.Name); ok && e.Source() == FromDefault {
			if slices.ContainsFunc(family(synonym), func(name string) bool { return s.static[name] != "" }) {
				e.Synonyms = []Synonym{{synonym, e.Value, FromStart}}
			}
		}
	}
	return entries
}

// DescribeGroup lists the settings of a group, as one broker sees them.
func (s *Store) DescribeGroup(broker int32, id string) []Entry {
	var entries []Entry
	for _, row := range groupSettings {
		inherited := []Synonym{{row.name, nullable(row.fallback), FromDefault}}
		if synonym, ok := groupSynonym(row.name); ok {
			inherited = view{s, broker}.synonyms(synonym)
		}
		entries = append(entries, row.describe(s.groupValue(broker, s.groups[id], row.name), s.groups[id], FromGroup, inherited))
	}
	return entries
}

// DescribeSubscription lists the settings of a client metrics subscription.
func (s *Store) DescribeSubscription(name string) []Entry {
	var entries []Entry
	for _, row := range metricsSettings {
		entries = append(entries, row.describe(row.first(row.name, s.metrics[name]), s.metrics[name], FromSubscription, nil))
	}
	return entries
}

// DescribeBroker lists the settings of a broker. Identity holds those that say
// which broker it is, such as node.id; they count as given at start.
func (s *Store) DescribeBroker(id int32, identity map[string]string) []Entry {
	own := *s
	own.static = cloned(s.static)
	maps.Copy(own.static, identity)
	names := cloned(own.static)
	maps.Copy(names, s.brokers[AllBrokers])
	maps.Copy(names, s.brokers[id])
	for _, row := range s.release.brokers() {
		if !row.is(internal | undeclared) {
			names[row.name] = ""
		}
	}
	var entries []Entry
	for _, name := range sortedKeys(names) {
		entries = append(entries, view{&own, id}.describe(name))
	}
	return entries
}

// DescribeAllBrokers lists the settings that were changed for all brokers at run time.
func (s *Store) DescribeAllBrokers() []Entry {
	var entries []Entry
	for _, name := range sortedKeys(s.brokers[AllBrokers]) {
		e := view{s, AllBrokers}.describe(name)
		e.Synonyms = slices.DeleteFunc(e.Synonyms, func(s Synonym) bool { return s.Source != FromAllBrokers })
		entries = append(entries, e)
	}
	return entries
}

func (v view) describe(name string) Entry {
	e := Entry{Name: name, ReadOnly: true, Synonyms: v.synonyms(name)}
	if row := v.release.brokers().find(baseName(name)); row != nil && (!row.is(undeclared) || row.is(dynamic)) {
		e.Type, e.ReadOnly = row.typ, row.readOnly() || row.name != name
		e.Value = nullable(v.brokerValue(v.broker, name))
		if strongest := family(name)[0]; strongest != name && (v.own()[strongest] != "" || v.brokers[AllBrokers][strongest] != "") {
			e.Value = nullable(row.fallback) // an override makes Kafka forget the rest of the family
		}
	}
	// Kafka hides what it has no type for, in case it is a plug-in's secret.
	e.Sensitive = e.Type == typePassword || e.Type == typeUnknown
	if e.Sensitive {
		e.Value = nil
		for i := range e.Synonyms {
			e.Synonyms[i].Value = nil
		}
	}
	return e
}

// ListDefault returns the default of a setting that is a list. Source says whose setting it is.
func (s *Store) ListDefault(source Source, name string) (value string, isList bool) {
	rows := s.release.brokers()
	switch source {
	case FromTopic:
		rows = s.release.topics()
	case FromGroup:
		rows = groupSettings
	case FromSubscription:
		return "", false // Kafka's controller has no table of these
	}
	row := rows.find(name)
	if row == nil || row.typ != typeList {
		return "", false
	}
	if row.fallback == null {
		return "", true
	}
	return row.fallback, true
}
