package packaging

import (
	"flag"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

var allSystems = flag.Bool("all-systems", false, "compile for each pair of a system and a processor, which takes minutes")

func TestItCompilesForEachSystem(t *testing.T) {
	systems := []string{"windows/amd64", "darwin/arm64"} // the other tests compile for Linux
	if *allSystems {
		systems = append(systems, "linux/arm64", "darwin/amd64", "windows/arm64", "linux/amd64")
	}
	for _, system := range systems {
		t.Run(system, func(t *testing.T) {
			goos, goarch, _ := strings.Cut(system, "/")
			// Each system compiles the standard library anew, which is quicker unoptimised.
			built := run(t, "go", "version", "-m", build(t, goos, goarch, "-gcflags=all=-N -l -dwarf=false", "-ldflags=-s -w"))
			expect(t, "the system", built, "GOOS="+goos)
			expect(t, "the processor", built, "GOARCH="+goarch)
		})
	}
}

// Both ways install the last commit, as they would for a user.
func TestGoInstall(t *testing.T) {
	clone := filepath.Join(t.TempDir(), "kafsim")
	run(t, "git", "clone", "--quiet", root, clone)

	t.Run("from a clone", func(t *testing.T) {
		bin := t.TempDir()
		run(t, "CGO_ENABLED=0", "GOBIN="+bin, "go", "-C", clone, "install", "-trimpath", "./cmd/kafsim")
		kafsim := filepath.Join(bin, "kafsim")
		expect(t, "health", run(t, kafsim, "run", "--", kafsim, "health"), "ok")
	})

	t.Run("from a git URL", func(t *testing.T) {
		bin, commit := t.TempDir(), run(t, "git", "rev-parse", "HEAD")
		// A module cache of its own keeps this commit out of the user's, which supplies the libraries.
		libraries := "file://" + filepath.ToSlash(run(t, "go", "env", "GOMODCACHE")) + "/cache/download," + run(t, "go", "env", "GOPROXY")
		run(t, "CGO_ENABLED=0", "GOBIN="+bin, "GOMODCACHE="+t.TempDir(), "GOPROXY="+libraries, "GOPRIVATE=github.com/kafsim/kafsim",
			"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+clone+".insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/kafsim/kafsim",
			"go", "install", "-trimpath", "-modcacherw", "github.com/kafsim/kafsim/cmd/kafsim@"+commit)
		kafsim := filepath.Join(bin, "kafsim")
		expect(t, "the module's version", run(t, "go", "version", "-m", kafsim), commit[:12])
		expect(t, "the version", run(t, kafsim, "version"), "kafsim 1.")
	})
}

func TestItRunsWithoutProc(t *testing.T) {
	needRoot(t, "unshare", "mount")
	const script = `mount -t tmpfs none /proc && exec "$0" run --ready-file "$1" -- cat "$1"`
	ready := run(t, "unshare", "--mount", "sh", "-c", script, build(t, "linux", runtime.GOARCH), filepath.Join(t.TempDir(), "ready"))
	expect(t, "the ready file", ready, "127.0.0.1:")
}
