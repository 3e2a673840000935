package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Release is a release of Kafka that a cluster can stand in for. Later releases compare greater.
type Release int

// The releases that Options.KafkaVersion may name.
const (
	Kafka39 Release = 309
	Kafka43 Release = 403
)

func (r Release) String() string { return fmt.Sprintf("%d.%d", r/100, r%100) }

// parseRelease reads "3.9" or "3.9.1". Empty text is the newest release.
func parseRelease(text string) (Release, error) {
	if text == "" {
		return Kafka43, nil
	}
	for _, r := range []Release{Kafka39, Kafka43} {
		if patch, ok := strings.CutPrefix(text, r.String()+"."); text == r.String() || (ok && isDigits(patch)) {
			return r, nil
		}
	}
	return 0, fmt.Errorf("kafka version %q is not served; choose %s or %s", text, Kafka39, Kafka43)
}

var (
	brokers39 = sync.OnceValue(func() table { return brokerSettings.amended(brokerSettings39, brokerSettingsAfter39) })
	topics39  = sync.OnceValue(func() table { return topicSettings.amended(topicSettings39, topicSettingsAfter39) })
)

func (r Release) brokers() table {
	if r == Kafka39 {
		return brokers39()
	}
	return brokerSettings
}

func (r Release) topics() table {
	if r == Kafka39 {
		return topics39()
	}
	return topicSettings
}

// brokerRow finds a broker setting, in another release if this one lacks it. Kafka
// starts with names that it does not know, so a real file may hold another release's.
func (r Release) brokerRow(name string) *setting {
	name = baseName(name)
	if row := r.brokers().find(name); row != nil {
		return row
	}
	return cmp.Or(brokerSettings.find(name), brokerSettings39.find(name))
}

func (t table) amended(changed table, removed []string) table {
	rows := slices.DeleteFunc(slices.Clone(t), func(s setting) bool {
		return changed.find(s.name) != nil || slices.Contains(removed, s.name)
	})
	rows = append(rows, changed...)
	slices.SortFunc(rows, func(a, b setting) int { return cmp.Compare(a.name, b.name) })
	return rows
}

// checkSetting validates one broker setting as given at start.
func (r Release) checkSetting(name, value string) error {
	if name == Listeners || name == AdvertisedListeners {
		_, err := parseEndpoints(name, value)
		return err
	}
	if row := r.brokerRow(name); row != nil {
		_, err := row.parse(value)
		return err
	}
	if synonym, ok := topicSynonym(name); ok {
		return fmt.Errorf("%q is a topic setting; the broker's default for it is %s", name, synonym)
	}
	return r.brokers().unknown("broker", name)
}

// IsSetting reports whether name is a broker setting of some release.
func IsSetting(name string) bool { return Kafka43.brokerRow(name) != nil }

// CheckSetting refuses a broker setting that no release accepts.
func CheckSetting(name, value string) error {
	return inSomeRelease(func(r Release) error { return r.checkSetting(name, value) })
}

// CheckTopicSetting refuses a topic setting that no release accepts.
func CheckTopicSetting(name, value string) error {
	return inSomeRelease(func(r Release) error { return r.topics().check("topic", map[string]string{name: value}) })
}

func inSomeRelease(check func(Release) error) error {
	if err := check(Kafka43); err != nil && check(Kafka39) != nil {
		return err
	}
	return nil
}
