package main

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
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
