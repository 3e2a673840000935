package kafka

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/kafsim/kafsim/testdata/interop/maven"
)

const (
	clusterID     = "a2Fmc2ltLXJlZmVyZW5jZQ"
	bootstrapFile = "bootstrap.checkpoint"
)

// java runs one release's classes.
type java struct {
	classPath string
	// cache holds the release's bootstrap metadata and its archive of loaded classes.
	cache string
}

func (j *java) archive() string { return filepath.Join(j.cache, "classes.jsa") }

func (j *java) command(extra ...string) *exec.Cmd {
	return exec.Command("java", append([]string{
		"-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xms128m", "-Xmx768m", "-Xshare:auto",
		"-Dlog4j2.disableJmx=true", "-cp", j.classPath,
	}, extra...)...)
}

// findJava fetches a release, and on first use has Kafka's storage tool write
// its bootstrap metadata, which every later node copies to save a JVM's start.
func findJava(ctx context.Context, release string) (*java, error) {
	classPath, err := maven.Kafka(ctx, release)
	if err != nil {
		return nil, err
	}
	cache, err := maven.CacheDir(filepath.Join("kafka", release))
	if err != nil {
		return nil, err
	}
	j := &java{classPath: classPath, cache: cache}
	unlock, err := lock("format")
	if err != nil {
		return nil, err
	}
	defer unlock()
	if _, err := os.Stat(filepath.Join(cache, "data", bootstrapFile)); err == nil {
		return j, nil
	}
	n := &node{dir: cache, settings: map[string]string{
		"node.id": "1", "process.roles": "controller", "listeners": "CONTROLLER://127.0.0.1:1",
		"controller.listener.names": "CONTROLLER", "controller.quorum.voters": "1@127.0.0.1:1",
	}}
	if err := n.writeSettings(); err != nil {
		return nil, err
	}
	out, err := j.command("kafka.tools.StorageTool", "format", "-t", clusterID, "-c", n.settingsPath()).CombinedOutput()
	if err != nil {
		return nil, fmt.Errorf("format Kafka's storage: %w\n%s", err, out)
	}
	return j, nil
}

// node is one Kafka process and its files.
type node struct {
	java     *java
	dir      string
	settings map[string]string
	process  *os.Process
	exited   chan struct{}
}

func (n *node) dataDir() string      { return filepath.Join(n.dir, "data") }
func (n *node) settingsPath() string { return filepath.Join(n.dir, "server.properties") }
func (n *node) logPath() string      { return filepath.Join(n.dir, "kafka.log") }

func (n *node) writeSettings() error {
	text := "log.dirs=" + n.dataDir() + "\n"
	for key, value := range n.settings {
		text += key + "=" + strings.ReplaceAll(value, `\`, `\\`) + "\n"
	}
	return os.WriteFile(n.settingsPath(), []byte(text), 0o644)
}

// format gives the node an empty disk.
func (n *node) format() error {
	bootstrap, err := os.ReadFile(filepath.Join(n.java.cache, "data", bootstrapFile))
	if err != nil {
		return err
	}
	directoryID := base64.RawURLEncoding.EncodeToString([]byte(rand.Text()[:16]))
	meta := fmt.Sprintf("version=1\ncluster.id=%s\nnode.id=%s\ndirectory.id=%s\n", clusterID, n.settings["node.id"], directoryID)
	return errors.Join(
		os.RemoveAll(n.dataDir()),
		os.MkdirAll(n.dataDir(), 0o755),
		os.WriteFile(filepath.Join(n.dataDir(), bootstrapFile), bootstrap, 0o644),
		os.WriteFile(filepath.Join(n.dataDir(), "meta.properties"), []byte(meta), 0o644),
		n.writeSettings(),
	)
}

func (n *node) running() bool {
	select {
	case <-n.exited:
		return false
	default:
		return n.process != nil
	}
}

func (n *node) start() error {
	return n.launch("-XX:SharedArchiveFile=" + n.java.archive())
}

func (n *node) launch(javaFlags ...string) error {
	if n.running() {
		return errors.New("the broker is already running")
	}
	log, err := os.OpenFile(n.logPath(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := n.java.command(append(javaFlags, "kafka.Kafka", n.settingsPath())...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.SysProcAttr = diesWithParent()
	if err := cmd.Start(); err != nil {
		return err
	}
	exited := make(chan struct{})
	n.process, n.exited = cmd.Process, exited
	go func() {
		_ = cmd.Wait() // a node only ever ends by a signal or with a complaint in its log
		close(exited)
	}()
	return nil
}

func (n *node) end(signal syscall.Signal) error {
	if !n.running() {
		return errors.New("the broker is not running")
	}
	if err := n.process.Signal(signal); err != nil {
		return err
	}
	<-n.exited
	return nil
}
