package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

// Maven's part is left to testdata/interop/sdk, which packages only this platform.
func TestAJarHoldsEachBinaryWithItsHash(t *testing.T) {
	binaries, err := gatherBinaries(repository, standIns(t), t.TempDir(), platforms)
	must(t, err)
	classes := t.TempDir()
	for _, b := range binaries {
		must(t, addJavaBinary(classes, b))
	}
	data, err := jar(classes)
	must(t, err)
	files, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	must(t, err)
	for _, name := range platformNames() {
		for file, want := range map[string]string{name: name, name + ".sha256": fmt.Sprintf("%x", sha256.Sum256([]byte(name)))} {
			if got, err := fs.ReadFile(files, file); string(got) != want {
				t.Errorf("%s: got %q, %v; want %q", file, got, err, want)
			}
		}
	}
}

func TestJavaHasTheBinarysVersion(t *testing.T) {
	versions := func(name, pattern string) [][][]byte {
		text, err := os.ReadFile(filepath.Join(repository, name))
		must(t, err)
		found := regexp.MustCompile(pattern).FindAllSubmatch(text, -1)
		if len(found) == 0 {
			t.Fatalf("%s has no version", name)
		}
		return found
	}
	want := versions("cmd/kafsim/version.go", `const version = "(.+)"`)[0][1]
	for _, name := range []string{
		"docs/java.md", "sdk/java/pom.xml", "sdk/java/kafsim-junit/pom.xml", "sdk/java/kafsim-spring/pom.xml", "sdk/java/benchmark/pom.xml",
	} {
		for _, got := range versions(name, `io\.github\.kafsim(?::[\w-]+:|</groupId>\s*<artifactId>.*\s*<version>)([\d.]+)`) {
			if !bytes.Equal(got[1], want) {
				t.Errorf("%s has the version %s, want %s", name, got[1], want)
			}
		}
	}
}
