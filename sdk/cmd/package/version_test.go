package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// versionsIn returns the first group of each match of a pattern in a file of the repository.
func versionsIn(t *testing.T, file, pattern string) (versions []string) {
	text, err := os.ReadFile(filepath.Join(repository, file))
	must(t, err)
	for _, match := range regexp.MustCompile(pattern).FindAllSubmatch(text, -1) {
		versions = append(versions, string(match[1]))
	}
	if len(versions) == 0 {
		t.Fatalf("%s has no version that matches %s", file, pattern)
	}
	return versions
}

func TestEverythingHasTheBinarysVersion(t *testing.T) {
	const (
		label    = `(?m)^LABEL org.opencontainers.image.version="(.*)"`
		artifact = `<artifactId>kafsim-\w+</artifactId>\s*<version>([^$<]+)<`
		tarball  = `kafsim-(\d[\w.-]*)\.tgz`
	)
	want := versionsIn(t, "cmd/kafsim/version.go", `const version = "(\d+\.\d+\.\d+)"`)[0]
	for _, place := range [][2]string{
		{"Dockerfile", label},
		{"sdk/python/pyproject.toml", `(?m)^version = "(.*)"`},
		{"sdk/node/package.json", `"version": "(.*)"`},
		{"sdk/node/package-lock.json", `"name": "kafsim",\s*"version": "(.*)"`},
		{"sdk/java/pom.xml", artifact},
		{"sdk/java/kafsim-junit/pom.xml", artifact},
		{"sdk/java/kafsim-spring/pom.xml", artifact},
		{"sdk/java/benchmark/pom.xml", `<artifactId>benchmark</artifactId>\s*<version>(.*)<`},
		{"docs/java.md", artifact},
		{"docs/java.md", `kafsim:kafsim-\w+:([^"]+)`},
		{"docs/node.md", tarball},
	} {
		for _, got := range versionsIn(t, place[0], place[1]) {
			if got != want {
				t.Errorf("%s has the version %s, and the binary has %s", place[0], got, want)
			}
		}
	}
	if labels := versionsIn(t, "Dockerfile", label); len(labels) != 2 {
		t.Errorf("the Dockerfile has %d labels for its two images", len(labels))
	}
}
