package driver

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"sync"

	"github.com/kafsim/kafsim/testdata/interop/maven"
)

// JVMFlags make a short-lived JVM start quickly and stay small.
var JVMFlags = []string{"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m"}

var (
	python = &process{command: func() (*exec.Cmd, error) {
		return exec.Command(Path("python/.venv/bin/python"), Path("python/main.py")), Install("python")
	}}
	node = &process{command: func() (*exec.Cmd, error) {
		return exec.Command(Path("node/node_modules/.bin/node"), Path("node/main.ts")), Install("node")
	}}
)

// Path returns the absolute path of a file of the client suite.
func Path(name string) string {
	_, source, _, _ := runtime.Caller(0)
	return filepath.Join(filepath.Dir(source), "..", name)
}

var installs sync.Map // of func() error, by part

// Install runs install.sh for one of its parts, once.
func Install(part string) error {
	once, _ := installs.LoadOrStore(part, sync.OnceValue(func() error {
		if out, err := exec.Command(Path("install.sh"), part).CombinedOutput(); err != nil {
			return fmt.Errorf("install %s: %w\n%s", part, err, out)
		}
		return nil
	}))
	return once.(func() error)()
}

func withLogging(artifacts ...string) []string {
	return append(artifacts, "org.slf4j:slf4j-api:2.0.17", "org.slf4j:slf4j-simple:2.0.17")
}

// building keeps tests from fetching or compiling the same thing at once.
var building sync.Mutex

// java is the program in java/<dir>, compiled against artifacts.
func java(dir string, artifacts ...string) *process {
	return &process{command: func() (*exec.Cmd, error) {
		building.Lock()
		defer building.Unlock()
		jars, err := maven.ClassPath(context.Background(), append(artifacts, "com.google.code.gson:gson:2.13.2")...)
		if err != nil {
			return nil, err
		}
		classes, err := Compile(Path("java"), dir, jars)
		if err != nil {
			return nil, err
		}
		cmd := exec.Command("java", JVMFlags...)
		cmd.Args = append(cmd.Args, "-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dorg.slf4j.simpleLogger.showDateTime=true",
			"-cp", classes+string(os.PathListSeparator)+jars, "kafsim."+dir+".Main")
		return cmd, nil
	}}
}

// Compile returns a directory with the classes of tree/common and tree/dir, which is reused until
// the sources or the jars change.
// Every warning is an error, so this is also the Java code's lint.
func Compile(tree, dir, jars string) (string, error) {
	common, _ := filepath.Glob(filepath.Join(tree, "common", "*.java"))
	own, _ := filepath.Glob(filepath.Join(tree, dir, "*.java"))
	sources := append(common, own...)
	content := []byte(jars)
	for _, source := range sources {
		text, err := os.ReadFile(source)
		if err != nil {
			return "", err
		}
		content = append(content, text...)
	}
	root, err := maven.CacheDir("classes")
	if err != nil {
		return "", err
	}
	classes := filepath.Join(root, fmt.Sprintf("%s-%.6x", dir, sha256.Sum256(content)))
	if _, err := os.Stat(classes); err == nil {
		return classes, nil
	}
	work, err := os.MkdirTemp(root, "javac-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	args := []string{"-J-XX:TieredStopAtLevel=1", "-Xlint:all,-path,-classfile", "-Werror", "-proc:none", "-parameters", "-cp", jars, "-d", work}
	if out, err := exec.Command("javac", append(args, sources...)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("compile java/%s: %w\n%s", dir, err, out)
	}
	if err := os.Rename(work, classes); err != nil && !os.IsExist(err) {
		return "", err
	}
	return classes, nil
}

func pythonVersion(name string) string { return pinned("python/requirements.txt", name, `==(\S+)`) }
func nodeVersion(name string) string   { return pinned("node/package.json", name, `": "([^"]+)"`) }
func goVersion(module string) string   { return pinned("../go.mod", module, ` v(\S+)`) }

func pinned(file, name, version string) string {
	text, err := os.ReadFile(Path(file))
	if err != nil {
		panic(err)
	}
	match := regexp.MustCompile(regexp.QuoteMeta(name) + version).FindSubmatch(text)
	if match == nil {
		panic(file + " does not pin " + name)
	}
	return string(match[1])
}
