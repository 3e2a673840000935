package clients

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
)

var (
	repository  = driver.Path("../../..")
	excerpt     = regexp.MustCompile("(?s)```(go|python|java)\n(.*?)```")
	recipeFiles = map[string]string{
		"go":     filepath.Join(repository, "broker/recipes_test.go"),
		"python": driver.Path("python/recipes.py"),
		"java":   filepath.Join(repository, "sdk/java/kafsim-junit/src/test/java/io/github/kafsim/FailureRecipesTest.java"),
	}
)

// Package manual runs the recipes in shell, and sdk/java/check.sh those in Java.
func TestFailureRecipes(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	build := exec.Command("go", "build", "-o", bin, "./cmd/kafsim")
	build.Dir = repository
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	page, err := os.ReadFile(filepath.Join(repository, "docs/recipes.md"))
	must(t, err)

	t.Run("python", func(t *testing.T) {
		t.Parallel()
		must(t, driver.Install("python"))
		pytest := exec.CommandContext(t.Context(), driver.Path("python/.venv/bin/python"), "-B", "-m", "pytest", "-q",
			"-p", "no:cacheprovider", "-p", "kafsim.pytest_plugin", recipeFiles["python"])
		pytest.Env = append(os.Environ(), "PYTHONPATH="+filepath.Join(repository, "sdk/python/src"), "KAFSIM_BIN="+filepath.Join(bin, "kafsim"))
		if out, err := pytest.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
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
