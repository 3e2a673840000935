package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSnapshotCommands(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "saved.kafsim")
	serve(t, "--brokers=3", "--topic=orders:2")
	kafsim(t, "one", "produce", "orders").prints(t, "1 record")
	kafsim(t, "", "snapshot", "save", path).prints(t, "bytes saved in "+path)
	kafsim(t, "", "snapshot", "save", path, "--json").prints(t, `"bytes": `)
	kafsim(t, "", "snapshot", "inspect", path).prints(t, "format 1", "brokers 1,2,3", "orders 2 3 0")
	kafsim(t, "", "snapshot", "inspect", path, "--json").prints(t, `"name": "orders"`)

	kafsim(t, "", "topic", "delete", "orders").prints(t, "orders")
	kafsim(t, "", "snapshot", "load", path).prints(t, "is loaded: 1 topic, 2 partitions")
	piped := kafsim(t, "", "snapshot", "save", "-").stdout
	kafsim(t, piped, "snapshot", "load", "-").prints(t, "is loaded")

	cut := writeFile(t, "cut.kafsim", piped[:len(piped)/2])
	kafsim(t, "", "snapshot", "load", cut).refuses(t, "cut.kafsim: cannot load the snapshot: it is cut short")
	kafsim(t, "", "snapshot", "inspect", cut).refuses(t, "it is cut short")
	kafsim(t, "", "--snapshot", cut, "--port=0", "--http-port=0").refuses(t, "cut.kafsim: it is cut short")
	kafsim(t, strings.Repeat("x", 20<<20), "snapshot", "load", "-").refuses(t, "not a kafsim snapshot")
	kafsim(t, "", "snapshot", "load", dir).refuses(t, "is a directory")
	kafsim(t, "", "--snapshot", path, "--brokers=2", "--port=0", "--http-port=0").refuses(t, "it has 3 brokers, and this cluster has 2")
	kafsim(t, "", "snapshot", "save", path, "--url", os.Getenv("KAFSIM_URL")+"/elsewhere").refuses(t, "there is no route")
	kafsim(t, "", "consume", "orders").prints(t, "one")

	settings := filepath.Join(dir, "kafsim.yaml")
	must(t, os.WriteFile(settings, []byte("snapshot: saved.kafsim\n"), 0o600))
	serve(t, "--config", settings)
	kafsim(t, "", "topic", "delete", "orders").prints(t, "orders")
	kafsim(t, "", "reset").prints(t, "back to its state at start")
	kafsim(t, "", "consume", "orders").prints(t, "one")
}

func TestAnotherServersAnswerDoesNotReplaceASnapshot(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "<!doctype html><title>an app</title>")
	}))
	defer other.Close()
	path := writeFile(t, "saved.kafsim", "good")
	kafsim(t, "", "snapshot", "save", path, "--url", other.URL).refuses(t, "not from kafsim's control API")
	if got, err := os.ReadFile(path); string(got) != "good" {
		t.Errorf("the file holds %q, %v", got, err)
	}
}
