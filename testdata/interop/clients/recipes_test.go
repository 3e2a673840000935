package clients

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/maven"
)

var (
	repository  = driver.Path("../../..")
	excerpt     = regexp.MustCompile("(?s)```(go|python|java)\n(.*?)```")
	recipeFiles = map[string]string{
		"go":     filepath.Join(repository, "broker/recipes_test.go"),
		"python": driver.Path("python/recipes.py"),
		"java":   driver.Path("java/recipes/Recipes.java"),
	}
)

// recipeRunner runs commands as docs/failures.md tells its readers to.
type recipeRunner struct{ bin string }

func (r recipeRunner) run(t *testing.T, command ...string) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(r.bin, "kafsim"), append([]string{"run", "--brokers", "3", "--"}, command...)...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

// Package manual runs the recipes in shell.
func TestFailureRecipes(t *testing.T) {
	t.Parallel()
	r := recipeRunner{bin: t.TempDir()}
	build := exec.Command("go", "build", "-o", r.bin, "./cmd/kafsim")
	build.Dir = repository
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	page, err := os.ReadFile(filepath.Join(repository, "docs/failures.md"))
	must(t, err)

	t.Run("python", func(t *testing.T) {
		t.Parallel()
		must(t, driver.Install("python"))
		pytest := exec.CommandContext(t.Context(), driver.Path("python/.venv/bin/python"), "-B", "-m", "pytest", "-q",
			"-p", "no:cacheprovider", "-p", "kafsim.pytest_plugin", recipeFiles["python"])
		pytest.Env = append(os.Environ(), "PYTHONPATH="+filepath.Join(repository, "sdk/python/src"), "KAFSIM_BIN="+filepath.Join(r.bin, "kafsim"))
		if out, err := pytest.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
	})
	t.Run("java", func(t *testing.T) {
		t.Parallel()
		jars, err := maven.ClassPath(t.Context(), "org.apache.kafka:kafka-clients:"+maven.KafkaVersion)
		must(t, err)
		r.run(t, slices.Concat([]string{"java"}, driver.JVMFlags, []string{"-cp", jars, recipeFiles["java"]})...)
	})
	t.Run("excerpts", func(t *testing.T) {
		blocks := excerpt.FindAllStringSubmatch(string(page), -1)
		equal(t, "excerpts", len(blocks), len(recipeFiles))
		for _, block := range blocks {
			source, err := os.ReadFile(recipeFiles[block[1]])
			must(t, err)
			contains(t, words(string(source)), words(block[2]))
		}
	})
}

func words(text string) string { return strings.Join(strings.Fields(text), " ") }
