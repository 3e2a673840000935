package httpapi

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the routes in docs/reference/http-api.md")

func TestRoutesPageIsCurrent(t *testing.T) {
	const path, header = "../../docs/reference/http-api.md", "| route | name | takes | does |\n| --- | --- | --- | --- |\n"
	page, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	table := header
	for _, r := range routes(nil, nil) {
		var takes []string
		for _, f := range fields(r.in) {
			if !f.required {
				f.name += "?"
			}
			if f.place != inPath {
				takes = append(takes, "`"+f.name+"`")
			}
		}
		table += fmt.Sprintf("| `%s %s` | %s | %s | %s |\n", r.method, strings.TrimSuffix(r.path, "{$}"), r.name, strings.Join(takes, ", "), r.summary)
	}
	if *update {
		page = regexp.MustCompile(regexp.QuoteMeta(header)+`(\|.*\n)*`).ReplaceAllLiteral(page, []byte(table))
		if err := os.WriteFile(path, page, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if !strings.Contains(string(page), table+"\n") {
		t.Error("run go test ./broker/httpapi -run TestRoutesPage -update")
	}
}
