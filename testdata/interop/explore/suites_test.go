package explore

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/maven"
)

// A suite installs or builds one language's applications, and returns the command that runs a test.
type suite func(test string) ([]string, error)

func pytest(test string) ([]string, error) {
	python := driver.Path("python/.venv/bin/python")
	return []string{python, "-m", "pytest", "-q", "-p", "no:cacheprovider", "python/" + test}, driver.Install("python")
}

func nodeTest(test string) ([]string, error) {
	return []string{driver.Path("node/node_modules/.bin/node"), "node/" + test}, driver.Install("node")
}

func goTest(test string) ([]string, error) {
	binary, err := goApplications()
	return []string{binary, "-test.run", "^" + test + "$"}, err
}

var (
	junit = javaSuite("clients", "org.apache.kafka:kafka-clients:"+maven.KafkaVersion,
		"org.slf4j:slf4j-api:2.0.17", "org.slf4j:slf4j-simple:2.0.17")
	springTest = javaSuite("spring", "org.springframework.boot:spring-boot-starter-kafka:"+driver.Spring.Version)
)

func javaSuite(dir string, artifacts ...string) suite {
	classPath := sync.OnceValues(func() (string, error) {
		jars, err := maven.ClassPath(context.Background(), append(artifacts, "junit:junit:4.13.2")...)
		if err != nil {
			return "", err
		}
		classes, err := driver.Compile("java", dir, jars)
		return classes + string(os.PathListSeparator) + jars, err
	})
	return func(test string) ([]string, error) {
		path, err := classPath()
		return slices.Concat([]string{"java"}, driver.JVMFlags, []string{
			"-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-cp", path, "org.junit.runner.JUnitCore", "apps." + test,
		}), err
	}
}

// binaries holds what the tests build.
var binaries string

var (
	goApplications = build("goapps", "./goapps", "test", "-c")
	kafsim         = build("kafsim", "./cmd/kafsim", "build", "-C", "../../..")
)

func build(name, pkg string, verb ...string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		binary := filepath.Join(binaries, name)
		if out, err := exec.Command("go", append(verb, "-o", binary, pkg)...).CombinedOutput(); err != nil {
			return "", fmt.Errorf("build %s: %w\n%s", pkg, err, out)
		}
		return binary, nil
	})
}

func TestMain(m *testing.M) {
	var err error
	binaries, err = os.MkdirTemp("", "kafsim-explore-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(binaries)
	m.Run()
}

// under returns kafsim with the arguments, around the test of the application or of its twin.
func (a application) under(t *testing.T, mended bool, args ...string) *exec.Cmd {
	t.Helper()
	binary, err := kafsim()
	must(t, err)
	test, err := a.suite(a.test)
	must(t, err)
	cmd := exec.Command(binary, slices.Concat(args, []string{"--"}, test)...)
	cmd.Env = append(os.Environ(), "MENDED=0")
	if mended {
		cmd.Env = append(cmd.Env, "MENDED=1")
	}
	return cmd
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
