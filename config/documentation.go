package config

import "slices"

// Documentation returns the line with which DescribeConfigs explains a setting,
// or nil if there is no such setting. Source says whose setting it is.
func (s *Store) Documentation(source Source, name string) *string {
	var row *setting
	var line string
	switch source {
	case FromTopic:
		row, line = s.release.topics().find(name), topicLines[name]
	case FromGroup:
		row, line = groupSettings.find(name), groupLines[name]
	case FromSubscription:
		row = metricsSettings.find(name)
	default:
		row, line = s.release.brokers().find(name), brokerLine(name)
	}
	if row == nil || row.is(undeclared) {
		return nil
	}
	if line == "" {
		line = "This has no effect in kafsim. " + whyNoEffect(name)
	}
	return &line
}

// brokerLine explains a broker setting that has an effect. One that supplies or
// bounds a topic's or a group's setting is explained by that setting's line.
func brokerLine(name string) string {
	if line, ok := brokerLines[name]; ok {
		return line
	}
	for topicName, line := range topicLines {
		if synonym, ok := topicSynonym(topicName); ok && slices.Contains(family(synonym), name) {
			return "The default of a topic's " + topicName + inUnit(name) + ". " + line
		}
	}
	for groupName, line := range groupLines {
		switch name {
		case "group." + groupName:
			return "The default of a group's " + groupName + ". " + line
		case groupBound(groupName, "min"):
			return "The least " + groupName + " that a group may set."
		case groupBound(groupName, "max"):
			return "The greatest " + groupName + " that a group may set."
		}
	}
	return ""
}

func inUnit(name string) string {
	switch unitMs(name) {
	case unitMs(".hours"):
		return ", in hours"
	case unitMs(".minutes"):
		return ", in minutes"
	}
	return ""
}
