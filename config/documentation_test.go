package config

import "testing"

func TestASettingHasItsOwnLineOrAReasonForHavingNoEffect(t *testing.T) {
	for _, scope := range []struct {
		rows      table
		hasEffect func(string) bool
		line      func(string) string
	}{
		{topicSettings.amended(topicSettings39, nil), topicHasEffect, func(name string) string { return topicLines[name] }},
		{groupSettings, groupHasEffect, func(name string) string { return groupLines[name] }},
		{metricsSettings, func(string) bool { return false }, func(string) string { return "" }},
		{brokerSettings.amended(brokerSettings39, nil), canHaveEffect, brokerLine},
	} {
		for _, s := range scope.rows {
			if line := scope.line(s.name); scope.hasEffect(s.name) != (line != "") {
				t.Errorf("%s: its effect is %v, and its line in documentation_lines.go is %q", s.name, scope.hasEffect(s.name), line)
			}
			if !scope.hasEffect(s.name) && whyNoEffect(s.name) == "" {
				t.Errorf("%s has no effect, and no reason in no_effect.go", s.name)
			}
		}
	}
}

func TestABrokerDefaultIsExplainedByTheSettingItSupplies(t *testing.T) {
	want := "The default of a topic's retention.ms, in hours. " + topicLines["retention.ms"]
	if got := *mustStore(t, Options{}).Documentation(FromBroker, "log.retention.hours"); got != want {
		t.Errorf("got %q", got)
	}
}
