package generate

import (
	"flag"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

var update = flag.Bool("update", false, "rewrite the SDKs' generated files")

const sdkFolder = "../.."

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func realAPI(t *testing.T) api {
	cluster, err := broker.Start(config.Options{})
	must(t, err)
	defer cluster.Close()
	answer := httptest.NewRecorder()
	httpapi.New(cluster, httpapi.Options{}).ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "http://localhost/openapi.json", nil))
	comments, err := readComments("../../../broker", "../../../broker/httpapi", "../../../broker/registry", "../../../config")
	must(t, err)
	a, err := readAPI(answer.Body.Bytes(), comments)
	must(t, err)
	return a
}

func TestClientsAreCurrentAndWhole(t *testing.T) {
	a := realAPI(t)
	for _, l := range languages {
		t.Run(l.name, func(t *testing.T) {
			for name, want := range l.emit(a) {
				path := filepath.Join(sdkFolder, name)
				if *update {
					must(t, os.MkdirAll(filepath.Dir(path), 0o755))
					must(t, os.WriteFile(path, []byte(want), 0o644))
				}
				if got, _ := os.ReadFile(path); string(got) != want {
					t.Errorf("sdk/%s is stale: run go test ./sdk/internal/generate -update", name)
				}
			}
			sources := readSources(t, l)
			for _, op := range a.operations {
				if !strings.Contains(sources, l.declaration(op)) {
					t.Errorf("%s %s has no method: write %q in %v", op.method, op.path, l.declaration(op), l.sources)
				}
			}
		})
	}
}

func readSources(t *testing.T, l language) string {
	var all strings.Builder
	for _, pattern := range l.sources {
		paths, err := filepath.Glob(filepath.Join(sdkFolder, pattern))
		must(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(t, err)
			all.Write(text)
		}
	}
	return all.String()
}

func TestModelKeepsWhatAClientNeeds(t *testing.T) {
	a := realAPI(t)
	find := func(name string) operation {
		return a.operations[slices.IndexFunc(a.operations, func(o operation) bool { return o.name == name })]
	}
	wait := find("WaitGroup").params
	if id := wait[0]; id.name != "id" || id.place != inPath || !id.required {
		t.Errorf("WaitGroup begins with %+v", id)
	}
	if lag := wait[2]; lag.name != "lag" || lag.typ.kind != kindLong || !lag.nullable || lag.required || lag.doc == "" {
		t.Errorf("WaitGroup's lag is %+v", lag)
	}
	if timeout := wait[3]; timeout.typ.kind != kindDuration {
		t.Errorf("WaitGroup's timeout is %+v", timeout)
	}
	if action := find("AddFault").params[0]; !slices.Contains(action.typ.enum, "drop-response") {
		t.Errorf("AddFault's action is %+v", action)
	}
	if list := find("Topics").unwrap; list == nil || list.typ.elem.name != "Topic" {
		t.Errorf("Topics gives %+v", list)
	}
	if find("DeleteTopic").result.kind != kindVoid || find("Events").plain() || find("IssueToken").plain() {
		t.Error("DeleteTopic should give nothing, and Events and IssueToken should be written by hand")
	}
}

func TestNames(t *testing.T) {
	for name, want := range map[string]string{
		"OpenAPI":               "open_api openApi OpenApi",
		"JWKS":                  "jwks jwks Jwks",
		"underMinIsrPartitions": "under_min_isr_partitions underMinIsrPartitions UnderMinIsrPartitions",
		"access_token":          "access_token accessToken AccessToken",
		"drop-response":         "drop_response dropResponse DropResponse",
	} {
		if got := snakeCase(name) + " " + camelCase(name) + " " + pascalCase(name); got != want {
			t.Errorf("%s: got %s, want %s", name, got, want)
		}
	}
}
