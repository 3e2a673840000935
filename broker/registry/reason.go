package registry

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"sync"
)

var (
	difference = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)description:['"](.*?)['"](?:, additionalInfo:'(.*?)')?\}(?:, \{|$)`)
	})
	oldVersion = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{oldSchemaVersion: (\d+)\}`) })
	level      = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`, \{validateFields: '\w+', compatibility: '(\w+)'\}\]$`)
	})
)

// Reason shortens the message of a registration's refusal for a person. That of an incompatible schema is
// a list in Confluent's notation, which holds the whole old schema.
func Reason(message string) string {
	_, details, _ := strings.Cut(message, ", details: ")
	setting := level().FindStringSubmatch(details)
	switch {
	case details == "":
		return message
	case setting == nil:
		return details
	}
	differences, _, _ := strings.Cut(strings.TrimSuffix(details[1:], setting[0]), ", {oldSchema: ")
	other := "an earlier version"
	if version := oldVersion().FindStringSubmatch(differences); version != nil {
		other = "version " + version[1]
	}
	var reasons []string
	for _, found := range difference().FindAllStringSubmatch(differences, -1) {
		if found[2] != "" && !strings.Contains(found[1], found[2]) {
			found[1] += " (" + found[2] + ")"
		}
		reasons = append(reasons, found[1])
	}
	return fmt.Sprintf("it is incompatible with %s under %s: %s", other, setting[1], cmp.Or(strings.Join(reasons, "; "), differences))
}
