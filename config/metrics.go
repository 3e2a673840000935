package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/config/internal/javaregex"
)

// Client metrics subscriptions are stored and described. As on a Kafka broker
// with no telemetry plug-in, no client is ever asked for its metrics.

// ErrMalformed marks an error of CheckSubscription that Kafka answers with
// INVALID_CONFIG. It answers the others with INVALID_REQUEST.
var ErrMalformed = errors.New("malformed value")

// CheckSubscription validates the settings of a client metrics subscription, in the order of ClientMetricsConfigs.
func (s *Store) CheckSubscription(overrides map[string]string) error {
	names := sortedKeys(overrides)
	for _, name := range names {
		if metricsSettings.find(name) == nil {
			return metricsSettings.unknown("client metrics", name)
		}
	}
	for _, name := range names {
		typeAlone := setting{name: name, typ: metricsSettings.find(name).typ}
		if _, err := typeAlone.parse(overrides[name]); err != nil {
			return fmt.Errorf("%w: %w", ErrMalformed, err)
		}
	}
	if err := metricsSettings.check("client metrics", overrides); err != nil {
		return err
	}
	for _, rule := range splitList(overrides["match"]) {
		if err := checkMatchRule(rule); err != nil {
			return fmt.Errorf("%w: match cannot hold %q: %w", ErrMalformed, rule, err)
		}
	}
	return nil
}

var matchSelectors = []string{
	"client_id", "client_instance_id", "client_software_name", "client_software_version", "client_source_address", "client_source_port",
}

func checkMatchRule(rule string) error {
	parts := strings.Split(strings.TrimRight(rule, "="), "=") // Java's split drops empty parts at the end
	if len(parts) != 2 || !slices.Contains(matchSelectors, trim(parts[0])) {
		return fmt.Errorf("a rule is NAME=PATTERN, with a NAME from %s", strings.Join(matchSelectors, ", "))
	}
	return javaregex.Check(trim(parts[1]))
}

// SetSubscription replaces the settings of a client metrics subscription.
func (s *Store) SetSubscription(name string, overrides map[string]string) error {
	if err := s.CheckSubscription(overrides); err != nil {
		return err
	}
	replace(s.metrics, name, overrides)
	s.noticeInert("client metrics", overrides, func(string) bool { return false })
	return nil
}

// SubscriptionOverrides returns a copy of the settings of a client metrics subscription.
func (s *Store) SubscriptionOverrides(name string) map[string]string { return cloned(s.metrics[name]) }

// Subscriptions returns the names of the client metrics subscriptions, in order.
func (s *Store) Subscriptions() []string { return sortedKeys(s.metrics) }
