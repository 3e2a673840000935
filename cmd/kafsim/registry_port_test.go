package main

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func TestTheRegistryPortServesTheRegistryAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ready.json")
	serve(t, "--registry-port=0", "--ready-file", path)
	var ready struct{ Registry string }
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, json.Unmarshal(text, &ready))
	kafsim(t, "", "schema", "register", "a", writeFile(t, "a.avsc", `"int"`)).prints(t, "a")
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	for route, want := range map[string]string{"/": "{}", "/subjects": `["a"]`, "/v1/cluster": `{"error_code":404,"message":"HTTP 404 Not Found"}`} {
		resp, err := client.Get(ready.Registry + route)
		must(t, err)
		got, err := io.ReadAll(resp.Body)
		must(t, err)
		must(t, resp.Body.Close())
		if string(got) != want {
			t.Errorf("%s gave %s", route, got)
		}
	}
}

func TestATakenRegistryPortIsNamed(t *testing.T) {
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()
	kafsim(t, "", "--port=0", "--http-port=0", "--registry-port", strconv.Itoa(taken.Addr().(*net.TCPAddr).Port)).refuses(t, "--registry-port")
}

func TestRunTellsItsCommandOfTheRegistry(t *testing.T) {
	urls := func(flags ...string) (control, registry string) {
		r := kafsim(t, "", append(append([]string{"run"}, flags...), "--", "sh", "-c", `echo "$KAFSIM_URL $SCHEMA_REGISTRY_URL"`)...)
		control, registry, _ = strings.Cut(strings.TrimSpace(r.stdout), " ")
		return control, registry
	}
	if control, registry := urls(); registry != control || control == "" {
		t.Errorf("got %q and %q", control, registry)
	}
	if control, registry := urls("--http-token=a@b"); registry != strings.Replace(control, "//", "//kafsim:a%40b@", 1) {
		t.Errorf("got %q and %q", control, registry)
	}
	if control, registry := urls("--registry-port=0"); registry == control || !strings.HasPrefix(registry, "http://127.0.0.1:") {
		t.Errorf("got %q and %q", control, registry)
	}
}
