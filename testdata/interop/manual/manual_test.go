package manual

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
)

// patience bounds one command or script, which may have kafsim to compile.
const patience = 3 * time.Minute

var (
	clone, _ = filepath.Abs("../../..")
	bin      string // the directory of the built kafsim
)

func TestMain(m *testing.M) {
	_ = os.Setenv("KAFSIM_CRASH_ON_PANIC", "1") // for the kafsim binaries that the tests start
	check := func(err error) {
		if err != nil {
			panic(err)
		}
	}
	// The examples mostly wait, so more can run at once than there are cores.
	check(flag.Set("test.parallel", "6"))
	check(driver.Install("kcat"))
	var err error
	bin, err = os.MkdirTemp("", "kafsim-manual-")
	check(err)
	defer os.RemoveAll(bin)
	build := exec.Command("go", "-C", clone, "build", "-o", bin, "./cmd/kafsim")
	build.Stderr = os.Stderr
	check(build.Run())
	m.Run()
}

func TestShellExamples(t *testing.T) {
	for _, path := range pages(t, "README.md", "docs/*.md", "docs/reference/*.md") {
		page, err := os.ReadFile(path)
		must(t, err)
		examples, err := examplesOf(string(page))
		if err != nil {
			t.Errorf("%s: %v", path, err)
		}
		for _, e := range examples {
			t.Run(fmt.Sprintf("%s:%d", strings.ReplaceAll(strings.TrimPrefix(path, clone+"/"), "/", "-"), e.line), func(t *testing.T) {
				e.commands = slices.DeleteFunc(e.commands, func(command string) bool { return passedOver(t, command) })
				if len(e.commands) == 0 {
					t.SkipNow()
				}
				t.Parallel()
				if err := try(t, e); err != nil {
					t.Errorf("%v\n%s", err, e.text())
				}
			})
		}
	}
}

func pages(t *testing.T, patterns ...string) (paths []string) {
	for _, pattern := range patterns {
		found, err := filepath.Glob(filepath.Join(clone, pattern))
		if len(found) == 0 {
			t.Fatalf("no page is at %s: %v", pattern, err)
		}
		paths = append(paths, found...)
	}
	return paths
}

func passedOver(t *testing.T, command string) bool {
	for pattern, reason := range notRun {
		if pattern.MatchString(command) {
			t.Logf("not run, since %s: %s", reason, command)
			return true
		}
	}
	return false
}

func TestAWrongExampleIsCaught(t *testing.T) {
	for block, want := range map[string]string{
		"kafsim broker kill 9\ntrue":                               "exit status 1",
		"curl localhost:9080/v1/topics/missing":                    "exit status 22",
		"kafsim --brokers none":                                    "ended",
		"kafsim events --kind none":                                "ended",
		"echo a b | kafsim produce t\nkafsim consume t   # => a":   `it printed "a b"`,
		"echo a | kafsim produce t\nkafsim consume t   # => ... b": `it printed "a"`,
	} {
		examples, err := examplesOf("```sh\n" + block + "\n```\n")
		must(t, err)
		if err := try(t, examples[0]); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", block, err, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
