package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

var root, _ = filepath.Abs("../../..")

// command is a program that runs in the repository's root, with more variables if its line starts with some.
func command(t *testing.T, line ...string) *exec.Cmd {
	env := append(os.Environ(), "KAFSIM_CRASH_ON_PANIC=1")
	for strings.Contains(line[0], "=") {
		env, line = append(env, line[0]), line[1:]
	}
	cmd := exec.CommandContext(t.Context(), line[0], line[1:]...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = root, env, 10*time.Second
	return cmd
}

// run returns the trimmed output of a program that must succeed.
func run(t *testing.T, line ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := command(t, line...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// build compiles kafsim without cgo and paths, as the Dockerfile does, so that the tests share compiled packages.
func build(t *testing.T, goos, goarch string, flags ...string) string {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "kafsim")
	line := []string{"CGO_ENABLED=0", "GOOS=" + goos, "GOARCH=" + goarch, "go", "build", "-trimpath", "-o", binary}
	run(t, append(append(line, flags...), "./cmd/kafsim")...)
	return binary
}

// needRoot skips a test on a machine that cannot run it, except in CI.
func needRoot(t *testing.T, tools ...string) {
	t.Helper()
	able := runtime.GOOS == "linux" && os.Geteuid() == 0
	for _, tool := range tools {
		_, err := exec.LookPath(tool)
		able = able && err == nil
	}
	if !able && os.Getenv("CI") != "" {
		t.Fatalf("needs root on Linux, and %s", tools)
	} else if !able {
		t.Skipf("needs root on Linux, and %s", tools)
	}
}

func expect(t *testing.T, what, got, want string) {
	t.Helper()
	if !strings.Contains(got, want) {
		t.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
