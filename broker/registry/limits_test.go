package registry_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
)

func TestRequestsBeyondTheLimitsAreRefused(t *testing.T) {
	c := callerOf(t, brokertest.New(t))
	c.adds("a", `"id":1,`)
	const path = "/subjects/b/versions"
	c.expect("POST", path, strings.Repeat(" ", 4<<20)+schemaBody(`"int"`), "42209")
	c.expect("POST", path, strings.Repeat(`{"a":`, 100_000), "nested more than 200")
	c.expect("POST", path, schemaBody(strings.Repeat(`{"type":"array","items":`, 100_000)), "nested more than 200")
	references := strings.Repeat(`{"name":"a","subject":"a","version":1},`, 1000)
	c.expect("POST", path, `{"schema":"\"a\"","references":[`+references+`{"name":"a","subject":"a","version":1}]}`, "at most 1000 references")
	c.expect("POST", path, `{"schema":"\"a\"","references":[`+strings.TrimSuffix(references, ",")+`]}`, `"id":2,`)

	large := ""
	for i := range 5 {
		c.expect("POST", fmt.Sprintf("/subjects/large%d/versions", i), schemaBody(fmt.Sprintf(`{"type":"int","p":"%d%s"}`, i, strings.Repeat("x", 900<<10))), `"version":1,`)
		large += fmt.Sprintf(`,{"name":"n%d","subject":"large%[1]d","version":1}`, i)
	}
	c.expect("POST", path, `{"schema":"\"int\"","references":[`+large[1:]+`]}`, "at most 4 MiB")
}

func TestAFullRegistryTakesSchemasAgainAfterADeletion(t *testing.T) {
	t.Parallel()
	cluster := brokertest.New(t)
	c := callerOf(t, cluster)
	c.adds("a", `"id":1,`)
	records := make([]broker.Record, 100_000)
	for i := range records {
		records[i] = broker.Record{Key: fmt.Appendf(nil, `{"keytype":"MODE","subject":"s%d"}`, i), Value: []byte(`{"mode":"READONLY"}`)}
	}
	_, err := cluster.Produce("_schemas", records...)
	succeeds(t, err)
	c.expect("GET", "/mode/s99998", "", "READONLY")
	c.expect("GET", "/mode/s99999", "", "40409")
	c.adds("b", "at most 100000 versions and settings")
	c.expect("PUT", "/config/a", `{"compatibility":"NONE"}`, "at most 100000")
	c.expect("PUT", "/mode/a", `{"mode":"READONLY"}`, "at most 100000")
	c.adds("a", `"id":1,`)
	c.expect("DELETE", "/subjects/a", "", "[1]")
	c.expect("DELETE", "/subjects/a?permanent=true", "", "[1]")
	c.adds("b", `"id":2,`)
}

func TestAnImportedCycleOfReferencesEnds(t *testing.T) {
	c := callerOf(t, brokertest.New(t))
	c.expect("PUT", "/mode", `{"mode":"IMPORT"}`, "IMPORT")
	c.expect("POST", "/subjects/a/versions", `{"id":1,"version":1,"schema":"\"int\""}`, `"id":1,`)
	c.expect("POST", "/subjects/a/versions", `{"id":2,"version":1,"schema":"\"long\"","references":[{"name":"a","subject":"a","version":1}]}`, `"id":2,`)
	c.expect("GET", "/subjects/a/versions/1/schema?format=resolved", "", `"long"`)
}

func TestAReferenceOpensNoFileOrURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was fetched", r.URL) }))
	defer server.Close()
	dir := t.TempDir()
	succeeds(t, os.WriteFile(filepath.Join(dir, "a.json"), []byte(`{"type":"string"}`), 0o600))
	succeeds(t, os.WriteFile(filepath.Join(dir, "a.proto"), []byte(`syntax = "proto3"; message A {}`), 0o600))
	c := callerOf(t, brokertest.New(t))
	for _, place := range []string{server.URL, "file://" + dir, dir} {
		c.expect("POST", "/subjects/a/versions", fmt.Sprintf(`{"schemaType":"JSON","schema":%q}`, `{"$ref":"`+place+`/a.json"}`), "42201")
		c.expect("POST", "/subjects/a/versions", fmt.Sprintf(`{"schemaType":"PROTOBUF","schema":%q}`, `syntax = "proto3"; import "`+place+`/a.proto"; message B { A a = 1; }`), "42201")
	}
}
