package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// A platform has Go's names for a system and a processor.
type platform struct{ os, arch string }

var platforms = []platform{
	{"linux", "amd64"}, {"linux", "arm64"},
	{"darwin", "amd64"}, {"darwin", "arm64"},
	{"windows", "amd64"}, {"windows", "arm64"},
}

func (p platform) String() string { return p.os + "-" + p.arch }

// suffix ends the name of a program.
func (p platform) suffix() string {
	if p.os == "windows" {
		return ".exe"
	}
	return ""
}

func platformNames() (names []string) {
	for _, p := range platforms {
		names = append(names, p.String())
	}
	return names
}

func parsePlatforms(names []string) (chosen []platform, err error) {
	known := platformNames()
	for _, name := range names {
		if name == "host" {
			name = platform{runtime.GOOS, runtime.GOARCH}.String()
		}
		i := slices.Index(known, name)
		if i < 0 {
			return nil, fmt.Errorf("unknown platform %q: choose from host, %s", name, strings.Join(known, ", "))
		}
		if !slices.Contains(chosen, platforms[i]) {
			chosen = append(chosen, platforms[i])
		}
	}
	if len(chosen) == 0 {
		return nil, fmt.Errorf("--platforms is empty: choose from host, %s", strings.Join(known, ", "))
	}
	return chosen, nil
}

// A binary is kafsim for one platform.
type binary struct {
	platform
	path string
}

// gatherBinaries fills the folder out, from the folder built if there is one.
func gatherBinaries(root, built, out string, chosen []platform) (binaries []binary, err error) {
	for _, p := range chosen {
		name := "kafsim-" + p.String() + p.suffix()
		b := binary{p, filepath.Join(out, name)}
		if built != "" {
			err = copyFile(filepath.Join(built, name), b.path, 0o755)
		} else {
			fmt.Fprintln(os.Stderr, "building", name)
			env := []string{"CGO_ENABLED=0", "GOOS=" + p.os, "GOARCH=" + p.arch}
			err = run(root, env, "go", "build", "-trimpath", "-ldflags=-s -w", "-o", b.path, "./cmd/kafsim")
		}
		if err != nil {
			return nil, err
		}
		binaries = append(binaries, b)
	}
	return binaries, nil
}
