package sdk

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

var (
	root, _ = filepath.Abs("../../..")
	scratch string // lasts for the whole run
)

func TestMain(m *testing.M) {
	var err error
	scratch, err = os.MkdirTemp("", "kafsim-sdk-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

func runPackage(args ...string) error {
	cmd := exec.Command("go", append([]string{"run", "./sdk/cmd/package", "--platforms", "host"}, args...)...)
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd, err, out)
	}
	return nil
}

// binaries is a folder that holds this platform's binary.
var binaries = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("KAFSIM_BIN"); given != "" {
		return scratch, os.Symlink(given, filepath.Join(scratch, "kafsim-"+runtime.GOOS+"-"+runtime.GOARCH))
	}
	out := filepath.Join(scratch, "binaries")
	return filepath.Join(out, "bin"), runPackage("--languages=", "--out", out)
})

var packagings sync.Map // of language to func() error

// packages returns the folder of a language's packages, as dist/LANGUAGE. It builds them once.
func packages(t *testing.T, language string) string {
	t.Helper()
	bin, err := binaries()
	must(t, err)
	out := filepath.Join(scratch, language)
	once, _ := packagings.LoadOrStore(language, sync.OnceValue(func() error {
		return runPackage("--languages", language, "--binaries", bin, "--out", out)
	}))
	must(t, once.(func() error)())
	return filepath.Join(out, language)
}

// pathWithoutGo is the PATH, with each folder that holds go replaced by one of links to its other programs.
var pathWithoutGo = sync.OnceValues(func() (string, error) {
	dirs := filepath.SplitList(os.Getenv("PATH"))
	for i, dir := range dirs {
		if _, err := os.Stat(filepath.Join(dir, "go")); err != nil {
			continue
		}
		programs, err := os.ReadDir(dir)
		if err != nil {
			return "", err
		}
		dirs[i], err = os.MkdirTemp(scratch, "path-")
		if err != nil {
			return "", err
		}
		for _, program := range programs {
			if name := program.Name(); name != "go" {
				if err := os.Symlink(filepath.Join(dir, name), filepath.Join(dirs[i], name)); err != nil {
					return "", err
				}
			}
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator)), nil
})

// A project is a user's folder. Its commands see no Go, and none of kafsim's or Kafka's variables.
type project struct {
	dir string
	env []string
}

func newProject(t *testing.T) *project {
	t.Helper()
	path, err := pathWithoutGo()
	must(t, err)
	env := slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "KAFSIM_") || strings.HasPrefix(v, "KAFKA_")
	})
	p := &project{t.TempDir(), append(env, "PATH="+path, "KAFSIM_CRASH_ON_PANIC=1")}
	p.fail(t, "command -v go")
	return p
}

func (p *project) write(t *testing.T, name, text string) {
	t.Helper()
	path := filepath.Join(p.dir, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(text), 0o644))
}

// An example file is a fenced block after a paragraph that ends with its name in backquotes and a colon.
var exampleFile = regexp.MustCompile("(?ms)`([\\w./-]+\\.\\w+)`:\n\n```\\w*\n(.*?)^```$")

// examples returns the example files of a page such as docs/node.md, by name.
func examples(t *testing.T, page string) map[string]string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(root, page))
	must(t, err)
	files := map[string]string{}
	for _, block := range exampleFile.FindAllStringSubmatch(string(text), -1) {
		if _, ok := files[block[1]]; ok {
			t.Fatalf("%s has two files named %s", page, block[1])
		}
		files[block[1]] = block[2]
	}
	if len(files) == 0 {
		t.Fatalf("%s has no example file", page)
	}
	return files
}

// writeExamples writes the named example files of a page, or all of them if none is named.
func (p *project) writeExamples(t *testing.T, page string, names ...string) {
	t.Helper()
	files := examples(t, page)
	for _, name := range names {
		if _, ok := files[name]; !ok {
			t.Fatalf("%s has no file named %s", page, name)
		}
	}
	for name, text := range files {
		if len(names) == 0 || slices.Contains(names, name) {
			p.write(t, name, text)
		}
	}
}

// command is a line of bash in the project.
func (p *project) command(t *testing.T, line string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", line)
	cmd.Dir, cmd.Env, cmd.WaitDelay = p.dir, p.env, 10*time.Second
	return cmd
}

// run returns both outputs of a line that must succeed.
func (p *project) run(t *testing.T, line string) string {
	t.Helper()
	out, err := p.command(t, line).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", line, err, out)
	}
	return string(out)
}

// fail returns both outputs of a line that must fail.
func (p *project) fail(t *testing.T, line string) string {
	t.Helper()
	out, err := p.command(t, line).CombinedOutput()
	if err == nil {
		t.Fatalf("%s succeeded:\n%s", line, out)
	}
	return string(out)
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
