package config

// Client metrics subscriptions are stored and described. As on a Kafka broker
// with no telemetry plug-in, no client is ever asked for its metrics.

// CheckSubscription validates the settings of a client metrics subscription.
func (s *Store) CheckSubscription(overrides map[string]string) error {
	return metricsSettings.check("client metrics", overrides)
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
