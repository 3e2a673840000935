package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const repository = "../../.."

// standIns returns a folder for --binaries in which each file holds its platform's name.
func standIns(t *testing.T) string {
	dir := t.TempDir()
	for _, p := range platforms {
		must(t, os.WriteFile(filepath.Join(dir, "kafsim-"+p.String()+p.suffix()), []byte(p.String()), 0o644))
	}
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestSumsListEveryFile(t *testing.T) {
	o := options{out: t.TempDir(), binaries: standIns(t), platforms: []string{"windows-arm64", "linux-amd64", "linux-amd64"}}
	must(t, o.build(repository))
	sums, err := os.ReadFile(filepath.Join(o.out, "SHA256SUMS"))
	must(t, err)
	want := "abb35c616421af72198ad7c2aeeef38516f08f6a7afb2a728cf0068a8a712ddc  bin/kafsim-linux-amd64\n" +
		"604d41bacaf2d2d45aa875439af0ee31dc84692ae22365e6111e38a3310c1c01  bin/kafsim-windows-arm64.exe\n"
	if string(sums) != want {
		t.Errorf("got\n%swant\n%s", sums, want)
	}
}

func TestARefusalWritesNothing(t *testing.T) {
	used, host := standIns(t), []string{"host"}
	for want, o := range map[string]options{
		`unknown platform "linux": choose from host, linux-amd64`: {platforms: []string{"linux"}},
		"--platforms is empty":    {},
		`unknown language "ruby"`: {platforms: host, languages: []string{"ruby"}},
		"is not empty":            {platforms: host, out: used},
		"kafsim-darwin-arm64":     {platforms: []string{"darwin-arm64"}, binaries: t.TempDir()},
	} {
		if o.out == "" {
			o.out = filepath.Join(t.TempDir(), "dist")
		}
		before, _ := os.ReadDir(o.out)
		if err := o.build(repository); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
		if after, _ := os.ReadDir(o.out); len(after) != len(before) {
			t.Errorf("%s: the folder had %d files, and has %d", want, len(before), len(after))
		}
	}
}
