package sdk

import (
	"archive/zip"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

const pythonPage = "docs/python.md"

// newPythonProject is a project with an active virtual environment, and the folder clone beside it as ../kafsim.
func newPythonProject(t *testing.T) (p *project, clone string) {
	p = newProject(t)
	p.run(t, "python3 -m venv .venv")
	p.env = append(p.env, "PYTHONDONTWRITEBYTECODE=", "PIP_DISABLE_PIP_VERSION_CHECK=1",
		"PATH="+filepath.Join(p.dir, ".venv/bin")+":"+strings.TrimSpace(p.run(t, `echo "$PATH"`)))
	return p, filepath.Join(p.dir, "../kafsim")
}

// pythonInstall returns the manual's command that installs in a certain way.
func pythonInstall(t *testing.T, way string) string {
	page, err := os.ReadFile(filepath.Join(root, pythonPage))
	must(t, err)
	line := regexp.MustCompile(`(?m)^pip install .*` + way + `.*$`).Find(page)
	if line == nil {
		t.Fatalf("%s does not install with %s", pythonPage, way)
	}
	return string(line)
}

func TestPythonManual(t *testing.T) {
	t.Parallel()
	p, clone := newPythonProject(t)
	must(t, os.CopyFS(filepath.Join(clone, "dist/python"), os.DirFS(packages(t, "python"))))
	p.run(t, pythonInstall(t, "--find-links"))
	p.writeExamples(t, pythonPage, "demo.py")
	contains(t, p.run(t, "python demo.py"), "paid") // with no other package
	contains(t, p.run(t, "kafsim version"), "1.")

	p.run(t, "pip install --no-compile --constraint "+filepath.Join(root, "sdk/python/requirements.txt")+" pytest confluent-kafka")
	p.writeExamples(t, pythonPage, "billing.py", "test_billing.py", "test_shipping.py", "test_failures.py", "lost-response.yaml", "test_regressions.py")
	contains(t, p.run(t, "pytest -Werror"), "= 6 passed in")
	contains(t, p.fail(t, "pytest --kafsim-explore test_billing.py -o kafsim_explore_flags=--only=lost-response"),
		"test_charges_once fails when the answer to the first Produce of client billing to charges is lost.")

	p.writeExamples(t, pythonPage)
	contains(t, p.run(t, "pytest test_shop.py"), "= 1 passed in")
}

func TestPythonInstallsFromAClone(t *testing.T) {
	t.Parallel()
	_, err := binaries() // so that Go's cache has all that pip will build
	must(t, err)
	p, clone := newPythonProject(t)
	must(t, os.Symlink(root, clone))
	goCommand, err := exec.LookPath("go")
	must(t, err)
	p.run(t, `PATH="$PATH:`+filepath.Dir(goCommand)+`" `+pythonInstall(t, `git\+file`))
	p.writeExamples(t, pythonPage, "demo.py")
	contains(t, p.run(t, "python demo.py"), "paid")
}

func TestPythonHasAWheelForEachPlatform(t *testing.T) {
	t.Parallel()
	wheels := map[string]string{
		"linux-amd64": "manylinux_2_17_x86_64.musllinux_1_1_x86_64", "linux-arm64": "manylinux_2_17_aarch64.musllinux_1_1_aarch64",
		"darwin-amd64": "macosx_12_0_x86_64", "darwin-arm64": "macosx_12_0_arm64",
		"windows-amd64.exe": "win_amd64", "windows-arm64.exe": "win_arm64",
	}
	standIns, out := t.TempDir(), t.TempDir()
	args := []string{"--languages", "python", "--binaries", standIns, "--out", out}
	for platform := range wheels {
		must(t, os.WriteFile(filepath.Join(standIns, "kafsim-"+platform), []byte(platform), 0o644))
		args = append(args, "--platforms", strings.TrimSuffix(platform, ".exe"))
	}
	must(t, runPackage(args...))
	for platform, tag := range wheels {
		paths, _ := filepath.Glob(filepath.Join(out, "python", "kafsim-*-py3-none-"+tag+".whl"))
		if len(paths) != 1 {
			t.Fatalf("%s has the wheels %v", platform, paths)
		}
		wheel, err := zip.OpenReader(paths[0])
		must(t, err)
		defer wheel.Close()
		scripts, _ := fs.Glob(wheel, "*.data/scripts/kafsim"+filepath.Ext(platform))
		if len(scripts) != 1 {
			t.Fatalf("%s has the programs %v", paths[0], scripts)
		}
		if program, _ := fs.ReadFile(wheel, scripts[0]); string(program) != platform {
			t.Errorf("%s holds the binary of %s", paths[0], program)
		}
		_, err = fs.Stat(wheel, "kafsim/py.typed")
		must(t, err)
	}
}
