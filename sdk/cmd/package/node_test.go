package main

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

type nodeManifest struct {
	Name, Version                                       string
	OS, CPU                                             []string
	Dependencies, DevDependencies, OptionalDependencies map[string]string
}

// unpackNode returns a package's manifest, and the mode and content of its other files.
func unpackNode(t *testing.T, pattern string) (manifest nodeManifest, files map[string]string) {
	paths, _ := filepath.Glob(pattern)
	if len(paths) != 1 {
		t.Fatalf("%s matches %v", pattern, paths)
	}
	file, err := os.Open(paths[0])
	must(t, err)
	defer file.Close()
	zipped, err := gzip.NewReader(file)
	must(t, err)
	files = map[string]string{}
	for archive := tar.NewReader(zipped); ; {
		header, err := archive.Next()
		if err == io.EOF {
			return manifest, files
		}
		must(t, err)
		data, err := io.ReadAll(archive)
		must(t, err)
		if header.Name == "package/package.json" {
			must(t, json.Unmarshal(data, &manifest))
		} else {
			files[header.Name] = fmt.Sprintf("%o %s", header.Mode, data)
		}
	}
}

func TestNodePackagesHoldEachPlatformsBinary(t *testing.T) {
	binaries, err := gatherBinaries(repository, standIns(t), t.TempDir(), platforms)
	must(t, err)
	lib := t.TempDir()
	must(t, os.WriteFile(filepath.Join(lib, "cli.js"), []byte("code"), 0o644))
	j := job{source: filepath.Join(repository, "sdk", "node"), out: t.TempDir(), binaries: binaries}
	must(t, packNode(j, lib))
	expect := func(pattern string, want nodeManifest, wantFiles map[string]string) {
		t.Helper()
		manifest, files := unpackNode(t, filepath.Join(j.out, pattern))
		if diff := cmp.Diff(want, manifest) + cmp.Diff(wantFiles, files); diff != "" {
			t.Errorf("%s (-want +got):\n%s", pattern, diff)
		}
	}

	_, version, err := readNodeManifest(filepath.Join(j.source, "package.json"))
	must(t, err)
	whole, optional := map[string]string{"package/lib/cli.js": "755 code"}, map[string]string{}
	for _, p := range []struct{ os, cpu, file, content string }{
		{"linux", "x64", "kafsim", "linux-amd64"}, {"linux", "arm64", "kafsim", "linux-arm64"},
		{"darwin", "x64", "kafsim", "darwin-amd64"}, {"darwin", "arm64", "kafsim", "darwin-arm64"},
		{"win32", "x64", "kafsim.exe", "windows-amd64"}, {"win32", "arm64", "kafsim.exe", "windows-arm64"},
	} {
		name := p.os + "-" + p.cpu
		whole["package/bin/"+name+"/"+p.file], optional["@kafsim/"+name] = "755 "+p.content, version
		expect("registry/kafsim-"+name+"-*.tgz", nodeManifest{Name: "@kafsim/" + name, Version: version, OS: []string{p.os}, CPU: []string{p.cpu}},
			map[string]string{"package/" + p.file: "755 " + p.content})
	}
	expect("*.tgz", nodeManifest{Name: "kafsim", Version: version}, whole)
	expect("registry/kafsim-[0-9]*.tgz", nodeManifest{Name: "kafsim", Version: version, OptionalDependencies: optional},
		map[string]string{"package/lib/cli.js": "755 code"})
}
