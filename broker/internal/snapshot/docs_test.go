package snapshot

import (
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/replication"
)

var update = flag.Bool("update", false, "add new fields to docs/reference/state-format.md")

// describeFields returns a table's row for t, and for each type that it holds.
func describeFields(t reflect.Type, rows []string) []string {
	for slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, t.Kind()) {
		t = t.Elem()
	}
	start := fmt.Sprintf("| `%s` | ", t)
	if t.Kind() != reflect.Struct || slices.ContainsFunc(rows, func(row string) bool { return strings.HasPrefix(row, start) }) {
		return rows
	}
	var fields []string
	for f := range t.Fields() {
		number, _, _ := strings.Cut(f.Tag.Get("cbor"), ",keyasint")
		fields = append(fields, fmt.Sprintf("%s %s `%s`", number, f.Name, strings.ReplaceAll(f.Type.String(), "uint8", "byte")))
	}
	rows = append(rows, start+strings.Join(fields, ", ")+" |")
	for f := range t.Fields() {
		rows = describeFields(f.Type, rows)
	}
	return rows
}

// The page is the record of what files may hold, so a field in it can never change.
func TestTheFormatsPageListsEveryFieldAndLosesNone(t *testing.T) {
	const path, header = "../../../docs/reference/state-format.md", "| map | fields |\n| --- | --- |\n"
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var rows []string
	for _, root := range []reflect.Type{reflect.TypeFor[Commit](), reflect.TypeFor[Cluster](), reflect.TypeFor[replication.DurablePartition]()} {
		rows = describeFields(root, rows)
	}
	page, listed, _ := strings.Cut(string(text), header)
	for row := range strings.Lines(listed) {
		fields := strings.TrimSuffix(row, " |\n")
		if !slices.ContainsFunc(rows, func(row string) bool { return strings.HasPrefix(row, fields) }) {
			t.Fatalf("saved files have these fields, to which a release may only add: %s", row)
		}
	}
	table := strings.Join(rows, "\n") + "\n"
	if *update {
		err = os.WriteFile(path, []byte(page+header+table), 0o644)
	} else if listed != table {
		t.Error("run go test ./broker/internal/snapshot -run FormatsPage -update")
	}
	if err != nil || strings.Contains(table, ",  ") || strings.Contains(table, "|  ") {
		t.Errorf("each field needs a number in its cbor tag; %v", err)
	}
}
