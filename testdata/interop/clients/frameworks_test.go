package clients

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
)

// A recipe is a project that docs/testing.md shows, with the command that tests it.
type recipe struct {
	language string // the directory that holds recipe/
	command  string
	files    []string
	passed   string // matches the runner's summary
}

var frameworkRecipes = []recipe{{
	language: "java",
	command:  "kafsim run --brokers 3 --topic orders:2 -- mvn test",
	files: []string{
		"src/test/java/orders/Kafsim.java", "src/test/java/orders/ProducerTest.java", "src/test/java/orders/BillingTest.java",
	},
	passed: `Tests run: 2, Failures: 0, Errors: 0, Skipped: 0`,
}}

func TestFrameworkRecipes(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	build := exec.CommandContext(t.Context(), "go", "build", "-o", bin, "./cmd/kafsim")
	build.Dir = "../../.."
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build kafsim: %v\n%s", err, out)
	}
	page, err := os.ReadFile("../../../docs/testing.md")
	must(t, err)

	for _, r := range frameworkRecipes {
		t.Run(r.language, func(t *testing.T) {
			t.Parallel()
			r.checkShownIn(t, string(page))
			r.run(t, bin)
		})
	}
}

func (r recipe) checkShownIn(t *testing.T, page string) {
	if !strings.Contains(page, "\n"+r.command+"\n") {
		t.Errorf("docs/testing.md does not show %q", r.command)
	}
	for _, file := range r.files {
		source, err := os.ReadFile(filepath.Join(r.language, "recipe", file))
		must(t, err)
		// The page leaves out Java's imports.
		shown := regexp.MustCompile(`(?m)^(package|import) [\w. ]+;\n+`).ReplaceAllString(string(source), "")
		if !strings.Contains(page, shown) {
			t.Errorf("docs/testing.md does not show %s as it is", file)
		}
	}
}

func (r recipe) run(t *testing.T, bin string) {
	path := []string{bin, os.Getenv("PATH")}
	ctx, cancel := context.WithTimeout(t.Context(), 8*time.Minute) // Maven may have everything to download
	defer cancel()
	cmd := exec.CommandContext(ctx, filepath.Join(bin, "kafsim"), strings.Fields(r.command)[1:]...)
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) } // kafsim passes it on
	cmd.Dir = filepath.Join(r.language, "recipe")
	cmd.Env = append(os.Environ(),
		"PATH="+strings.Join(path, string(os.PathListSeparator)), "JAVA_TOOL_OPTIONS="+strings.Join(driver.JVMFlags, " "))
	out, err := cmd.CombinedOutput()
	if err != nil || !regexp.MustCompile(r.passed).Match(out) {
		t.Fatalf("%s: %v; want %s in:\n%s", r.command, err, r.passed, out[max(0, len(out)-8000):])
	}
}
