package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"strings"
)

// CheckTopic validates a whole set of overrides for a topic.
func (s *Store) CheckTopic(overrides map[string]string) error {
	if len(overrides) == 0 {
		return nil
	}
	if err := s.release.topics().check("topic", overrides); err != nil {
		return err
	}
	if s.topicValue(s.shared, overrides, "remote.storage.enable") == "true" {
		return errors.New("remote.storage.enable cannot be true: the cluster has no tiered storage")
	}
	return s.checkCompactionLags(s.shared, overrides)
}

func (s *Store) checkCompactionLags(broker int32, overrides map[string]string) error {
	least := toInt(s.topicValue(broker, overrides, "min.compaction.lag.ms"))
	most := toInt(s.topicValue(broker, overrides, "max.compaction.lag.ms"))
	if least > most {
		return fmt.Errorf("min.compaction.lag.ms (%d) cannot exceed max.compaction.lag.ms (%d)", least, most)
	}
	return nil
}

// CheckGroup validates a whole set of overrides for a group.
func (s *Store) CheckGroup(overrides map[string]string) error {
	if err := groupSettings.check("group", overrides); err != nil {
		return err
	}
	for _, name := range sortedKeys(overrides) {
		if err := s.checkBounds(s.shared, name, toInt(s.groupValue(s.shared, overrides, name))); err != nil {
			return err
		}
	}
	return s.checkHeartbeats(overrides)
}

// checkBounds holds the value of a group setting between the broker's limits for it.
func (s *Store) checkBounds(broker int32, name string, value int64) error {
	if bound := groupBound(name, "min"); IsSetting(bound) && value < toInt(s.brokerValue(broker, bound)) {
		return fmt.Errorf("%s cannot be %d: %s is %s", name, value, bound, s.brokerValue(broker, bound))
	}
	if bound := groupBound(name, "max"); IsSetting(bound) && value > toInt(s.brokerValue(broker, bound)) {
		return fmt.Errorf("%s cannot be %d: %s is %s", name, value, bound, s.brokerValue(broker, bound))
	}
	return nil
}

var groupProtocols = []string{"consumer", "share", "streams"}

func (s *Store) checkHeartbeats(overrides map[string]string) error {
	for _, protocol := range groupProtocols {
		heartbeat := toInt(s.groupValue(s.shared, overrides, protocol+".heartbeat.interval.ms"))
		session := toInt(s.groupValue(s.shared, overrides, protocol+".session.timeout.ms"))
		if heartbeat >= session {
			return fmt.Errorf("%[1]s.heartbeat.interval.ms (%[2]d) must be less than %[1]s.session.timeout.ms (%[3]d)",
				protocol, heartbeat, session)
		}
	}
	return nil
}

// CheckBroker validates a whole set of run-time overrides for a broker, or for AllBrokers.
// As in Kafka, a name that it does not know passes: it may be a plug-in's.
func (s *Store) CheckBroker(id int32, overrides map[string]string) error {
	for _, name := range sortedKeys(overrides) {
		if err := s.checkDynamic(id, name, overrides[name]); err != nil {
			return err
		}
	}
	trial := *s
	trial.brokers = maps.Clone(s.brokers)
	trial.brokers[id] = overrides
	for _, protocol := range groupProtocols {
		name := protocol + ".assignment.interval.ms"
		if err := trial.checkBounds(id, name, toInt(trial.groupValue(id, nil, name))); err != nil {
			return err
		}
	}
	return trial.checkTogether(id)
}

func (s *Store) checkDynamic(id int32, name, value string) error {
	row := s.release.brokers().find(baseName(name))
	prefixed := strings.HasPrefix(name, listenerPrefix)
	switch {
	case row == nil:
		return nil
	case row.readOnly() && !prefixed && !row.is(undeclared):
		return fmt.Errorf("%s is fixed at start", name)
	case row.is(perListener) && !prefixed:
		return fmt.Errorf("%s changes only for one listener, as %sNAME.%[1]s", name, listenerPrefix)
	case id == AllBrokers && !row.is(dynamic) && (prefixed || !row.readOnly()):
		return fmt.Errorf("%s changes only for one broker, so it needs a broker id", name)
	}
	_, err := row.parse(value)
	return err
}

// checkTogether applies the rules that span several broker settings.
func (s *Store) checkTogether(id int32) error {
	if s.topicValue(id, nil, "retention.ms") == "0" {
		return errors.New("log.retention.ms, .minutes or .hours must be positive, or -1 for no limit")
	}
	if toInt(s.topicValue(id, nil, "segment.ms")) < 1 {
		return errors.New("log.roll.ms must be positive")
	}
	if err := s.checkHeartbeats(nil); err != nil {
		return fmt.Errorf("group.%w", err)
	}
	return cmp.Or(s.checkCompactionLags(id, nil), s.checkCordonedDirs(id), s.checkConnectionsPerIP(id))
}

// CheckTopicName applies Kafka's rule for the name of a topic.
func CheckTopicName(name string) error {
	const longest = 249
	illegal := func(r rune) bool {
		return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-", r)
	}
	switch {
	case name == "" || name == "." || name == "..":
		return fmt.Errorf("a topic cannot be named %q", name)
	case len(name) > longest:
		return fmt.Errorf("a topic name has at most %d characters, not %d", longest, len(name))
	case strings.ContainsFunc(name, illegal):
		return fmt.Errorf("topic name %q may hold only ASCII letters, digits, '.', '_' and '-'", name)
	}
	return nil
}
