package config

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the generated tables of docs/reference/settings.md")

func TestDocsMatchTheTables(t *testing.T) {
	const path = "../docs/reference/settings.md"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	have := strings.ReplaceAll(string(text), "\r\n", "\n")
	want := have
	for name, table := range generatedTables() {
		block := regexp.MustCompile("(?s)<!-- generated: " + name + " -->\n.*?<!-- end -->")
		if !block.MatchString(want) {
			t.Fatalf("%s has no place for the %s table", path, name)
		}
		want = block.ReplaceAllLiteralString(want, "<!-- generated: "+name+" -->\n"+table+"<!-- end -->")
	}
	if *update {
		if err := os.WriteFile(path, []byte(want), 0o600); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(have, want); diff != "" {
		t.Errorf("%s is stale; run go test ./config -run Docs -update\n%s", path, diff)
	}
}

func generatedTables() map[string]string {
	listed := map[string]bool{}
	inherited := func(synonym func(string) (string, bool)) func(setting) string {
		return func(s setting) string {
			name, ok := synonym(s.name)
			if !ok {
				return ""
			}
			for _, member := range family(name) {
				listed[member] = true
			}
			return "`" + strings.Join(family(name), "`, `") + "`"
		}
	}
	return map[string]string{
		"quick":     quickTable(),
		"no-effect": noEffectList(),
		"topic":     referenceTable(topicSettings, topicHasEffect, "broker setting", inherited(topicSynonym)),
		"group":     referenceTable(groupSettings, groupHasEffect, "broker setting", inherited(groupSynonym)),
		"broker": referenceTable(brokerSettings, func(name string) bool { return canHaveEffect(name) && !listed[name] },
			"changes at run time", func(s setting) string { return map[bool]string{false: "yes"}[s.readOnly()] }),
	}
}

// noEffectList names, under each reason, the settings of either release that have no effect.
func noEffectList() (list string) {
	names := map[string][]string{}
	add := func(rows table, hasEffect func(string) bool) {
		for _, s := range rows {
			if !hasEffect(s.name) {
				names[whyNoEffect(s.name)] = append(names[whyNoEffect(s.name)], s.name)
			}
		}
	}
	add(topicSettings.amended(topicSettings39, nil), topicHasEffect)
	add(groupSettings, groupHasEffect)
	add(metricsSettings, func(string) bool { return false })
	add(brokerSettings.amended(brokerSettings39, nil), canHaveEffect)
	list = "| reason | settings |\n| --- | --- |\n"
	for _, r := range reasons {
		if len(names[r.why]) > 0 {
			list += fmt.Sprintf("| %s | `%s` |\n", r.why, strings.Join(names[r.why], "`, `"))
		}
	}
	return list
}

func quickTable() string {
	table := "| setting | Kafka | 1 broker | 2 brokers | 3 or more |\n| --- | --- | --- | --- | --- |\n"
	for _, name := range sortedKeys(quickDefaults(1)) {
		table += fmt.Sprintf("| `%s` | %s | %s | %s | %s |\n", name, brokerSettings.find(name).fallback,
			quickDefaults(1)[name], quickDefaults(2)[name], quickDefaults(3)[name])
	}
	return table
}

func referenceTable(rows table, include func(string) bool, lastTitle string, last func(setting) string) string {
	table := "| setting | Kafka's default | values | " + lastTitle + " |\n| --- | --- | --- | --- |\n"
	for _, s := range rows {
		if include(s.name) {
			fallback := strings.NewReplacer(null, "none", maxLong, "2^63-1", maxInt, "2^31-1").Replace(s.fallback)
			table += fmt.Sprintf("| `%s` | %s | %s | %s |\n", s.name, fallback, s.expected(), last(s))
		}
	}
	return table
}

func TestEveryFieldNamesASetting(t *testing.T) {
	for _, scope := range []struct {
		fields map[string]bool
		rows   table
	}{{tagged[Broker](), brokerSettings}, {tagged[Topic](), topicSettings}, {tagged[Group](), groupSettings}} {
		for name := range scope.fields {
			if !slices.ContainsFunc(scope.rows, func(s setting) bool { return s.name == name }) {
				t.Errorf("%s is in no table", name)
			}
		}
	}
}
