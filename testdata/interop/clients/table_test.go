package clients

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
	"github.com/kafsim/kafsim/testdata/interop/maven"
)

var updateTable = flag.Bool("update", false, "rewrite the client table in docs/reference/compatibility.md")

// clientTable is made from the lists that the tests range over.
func clientTable() string {
	var table strings.Builder
	table.WriteString("Each is tested with all that its row lists; [clients.md](clients.md) says how.\n\n")
	table.WriteString("| client | language | version | codecs | idempotence | rebalancing | admin calls |\n")
	table.WriteString("| --- | --- | --- | --- | --- | --- | --- |\n")
	for _, c := range driver.Libraries {
		idempotence := map[bool]string{true: "yes", false: "not in the client"}[c.Idempotent]
		var protocols []string
		for _, p := range c.Protocols {
			protocols = append(protocols, strings.Replace(string(p), string(job.KIP848), "KIP-848", 1))
		}
		fmt.Fprintf(&table, "| %s | %s | %s | %s | %s | %s | %d |\n", c.Name, c.Language, c.Version,
			strings.Join(c.Codecs[1:], ", "), idempotence, strings.Join(protocols, ", "), len(c.Calls))
	}
	table.WriteString("\n| client of the schema registry | language | version |\n| --- | --- | --- |\n")
	for _, c := range driver.Serializers {
		fmt.Fprintf(&table, "| %s | %s | %s |\n", c.Name, c.Language, c.Version)
	}
	fmt.Fprintf(&table, `
| application | version | tested with |
| --- | --- | --- |
| %s | %s | `+"`@KafkaListener` with `concurrency=2`, `KafkaTemplate`, `NewTopic`"+`; eager and KIP-848; a share listener |
| %s | %s | `+"`exactly_once_v2`"+`, a repartition and a state store, while brokers are killed; classic and streams groups |
| Kafka Connect | %[5]s | distributed mode, with an exactly-once source connector |
| MirrorMaker 2 | %[5]s | from kafsim to Apache Kafka; not in CI |
| Kafka's tools | %[5]s | %s |
`, driver.Spring.Name, driver.Spring.Version, driver.Streams.Name, driver.Streams.Version, maven.KafkaVersion,
		strings.Join(slices.Sorted(maps.Keys(driver.ToolClasses)), ", "))
	return table.String()
}

func TestClientTable(t *testing.T) {
	const path, begin, end = "../../../docs/reference/compatibility.md", "<!-- clients -->\n", "<!-- /clients -->"
	page, err := os.ReadFile(path)
	must(t, err)
	before, rest, _ := strings.Cut(string(page), begin)
	table, after, found := strings.Cut(rest, end)
	if !found {
		t.Fatalf("%s has no place for the client table", path)
	}
	if *updateTable {
		must(t, os.WriteFile(path, []byte(before+begin+clientTable()+end+after), 0o644))
		return
	}
	equal(t, "the client table; rewrite it with go test ./clients -run ClientTable -update", table, clientTable())
}

// kcat comes from the system's packages, so nothing else holds it to the version in the table.
func TestKcatVersion(t *testing.T) {
	t.Parallel()
	must(t, driver.Install("kcat"))
	out, err := exec.CommandContext(t.Context(), "kcat", "-V").Output()
	must(t, err)
	contains(t, string(out), "Version "+driver.Kcat.Version+" ")
}
