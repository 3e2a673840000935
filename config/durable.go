package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Durable is what a [Store] needs to outlive its process. It is plain data that the store does
// not change, and holds no password. The tags number the fields in saved files, and never change.
type Durable struct {
	// Given holds the broker settings that were given at start, but for those about
	// listeners, logins and authorization, which belong to the process.
	Given map[string]string `cbor:"1,keyasint,omitempty"`
	// The overrides that were set while the cluster ran.
	Brokers       map[int32]map[string]string  `cbor:"2,keyasint,omitempty"`
	Topics        map[string]map[string]string `cbor:"3,keyasint,omitempty"`
	Groups        map[string]map[string]string `cbor:"4,keyasint,omitempty"`
	Subscriptions map[string]map[string]string `cbor:"5,keyasint,omitempty"`
	// Inherited is what the cluster took from the Given of a snapshot.
	Inherited map[string]string `cbor:"6,keyasint,omitempty"`
}

// processSettings are the beginnings of the names that Durable.Given leaves out.
var processSettings = []string{
	"advertised.", "allow.everyone.", "authorizer.", "broker.id", "broker.rack", "controller.listener.", "controller.quorum.",
	"early.start.", "inter.broker.listener.", "listener", "log.dir", "metadata.log.dir", "node.id", "principal.", "process.",
	"security.", "socket.", "super.users",
}

// Export returns the store's durable state.
func (s *Store) Export() Durable {
	d := Durable{
		Given: s.portable(s.given), Inherited: s.inherited, Brokers: map[int32]map[string]string{},
		Topics: maps.Clone(s.topics), Groups: maps.Clone(s.groups), Subscriptions: maps.Clone(s.metrics),
	}
	for id, overrides := range s.brokers {
		replace(d.Brokers, id, s.withoutSecrets(overrides))
	}
	return d
}

// withoutSecrets also leaves out what says where keys are, and the names that Kafka does not know, which it takes for secrets.
func (s *Store) withoutSecrets(settings map[string]string) map[string]string {
	kept := cloned(settings)
	maps.DeleteFunc(kept, func(name, _ string) bool {
		row := s.release.brokers().find(baseName(name))
		return row == nil || row.typ == typePassword || strings.HasPrefix(row.name, "ssl.") || strings.HasPrefix(row.name, "sasl.")
	})
	return kept
}

func (s *Store) portable(settings map[string]string) map[string]string {
	kept := s.withoutSecrets(settings)
	maps.DeleteFunc(kept, func(name, _ string) bool {
		return slices.ContainsFunc(processSettings, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
	return kept
}

// Restore returns a store with the overrides that [Store.Export] returned in place of s's.
// Of the settings given at start, s's own win. It leaves a notice for each of them that an override hides.
func (s *Store) Restore(d Durable) (*Store, error) {
	r := s.Clone()
	r.inherited, r.static = s.portable(d.Inherited), cloned(s.static)
	maps.Copy(r.inherited, s.portable(d.Given))
	for name, value := range r.inherited {
		if _, given := s.given[name]; given {
			delete(r.inherited, name)
		} else {
			r.static[name] = value
		}
	}
	r.brokers, r.topics, r.groups, r.metrics = map[int32]map[string]string{}, map[string]map[string]string{}, map[string]map[string]string{}, map[string]map[string]string{}
	maps.Copy(r.brokers, d.Brokers)
	maps.Copy(r.topics, d.Topics)
	maps.Copy(r.groups, d.Groups)
	maps.Copy(r.metrics, d.Subscriptions)
	if err := r.checkRestored(d); err != nil {
		return nil, err
	}
	for _, name := range sortedKeys(s.given) {
		if _, overridden := r.brokers[AllBrokers][name]; overridden && r.brokerValue(AllBrokers, name) != s.brokerValue(AllBrokers, name) {
			r.notices = append(r.notices, fmt.Sprintf("%s is %s, not %s as given: the saved state overrides it for all brokers, and only an admin client changes that",
				name, r.brokerValue(AllBrokers, name), s.brokerValue(AllBrokers, name)))
		}
	}
	return r, nil
}

// checkRestored checks each override alone. As in Kafka, one stays in force
// even if the settings given at a later start would not have allowed it.
func (s *Store) checkRestored(d Durable) (err error) {
	for _, settings := range append(slices.Collect(maps.Values(d.Brokers)), s.inherited) {
		for name, value := range settings {
			if row := s.release.brokers().find(baseName(name)); row != nil && err == nil {
				_, err = row.parse(value)
			}
		}
	}
	for _, overrides := range d.Topics {
		err = cmp.Or(err, s.release.topics().check("topic", overrides))
	}
	for _, overrides := range d.Groups {
		err = cmp.Or(err, groupSettings.check("group", overrides))
	}
	for _, overrides := range d.Subscriptions {
		err = cmp.Or(err, s.CheckSubscription(overrides))
	}
	return err
}
