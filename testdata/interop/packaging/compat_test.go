package packaging

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

// slimPrograms are those of debian:12-slim that the image's and Testcontainers' scripts use.
var slimPrograms = strings.Fields("bash cat cut dash grep hostname ln rm sed sleep sort")

// debianStandIn makes the compat target's base without a registry, from the machine's own programs and their libraries.
func (b buildah) debianStandIn(t *testing.T) {
	dockerfile, err := os.ReadFile(filepath.Join(root, "Dockerfile"))
	must(t, err)
	c := run(t, b.line("from", "scratch")...)
	files := run(t, b.line("mount", c)...)
	run(t, slices.Concat([]string{"bash", "-ec", `cd "$0"
		mkdir -p usr/bin etc && mkdir -m 1777 tmp && ln -s usr/bin bin && ln -s dash usr/bin/sh
		for program; do cp "$(type -P "$program")" usr/bin; done
		ldd usr/bin/* | grep -o '[[:space:]]/[^ ]*' | sort -u | xargs -I{} sh -c 'cp --parents -L $0 .' {}`, files}, slimPrograms)...)
	run(t, b.line("config", "--env=PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", c)...)
	run(t, b.line("commit", "--quiet", c, "docker.io/library/"+string(regexp.MustCompile(`debian:\S+`).Find(dockerfile)))...)
}

// compatContainer is a container of the compat image, on a bridge of its own.
type compatContainer struct {
	t *testing.T
	buildah
	bridge
	name, files string
}

const containerHost = "kafka-1a2b"

func newCompatContainer(t *testing.T, b buildah) compatContainer {
	name := run(t, b.line("from", "--pull-never", "kafsim:8.0.0")...)
	c := compatContainer{t, b, newBridge(t), name, run(t, b.line("mount", name)...)}
	c.copyIn("/etc/hosts", "127.0.0.1 localhost\n"+containerIP+" "+containerHost+" kafka\n", 0o644)
	return c
}

func (c compatContainer) copyIn(path, text string, mode os.FileMode) {
	draft := filepath.Join(c.files, path+".draft")
	must(c.t, os.MkdirAll(filepath.Dir(draft), 0o755))
	must(c.t, os.WriteFile(draft, []byte(text), mode))
	must(c.t, os.Rename(draft, filepath.Join(c.files, path)))
}

// on returns the line that runs a command in the image's files, on a machine's network.
func (c compatContainer) on(m machine, env []string, args ...string) []string {
	line := c.line("run", "--isolation=chroot", "--no-hosts", "--hostname="+containerHost)
	for _, variable := range env {
		line = append(line, "--env="+variable)
	}
	return m.line(slices.Concat(line, []string{c.name, "--"}, args)...)
}

// start runs the container's command until the test ends. The function that it returns waits for a line of its log.
func (c compatContainer) start(env []string, args ...string) (await func(pattern string)) {
	cmd := command(c.t, c.on(c.container, env, args...)...)
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	log, writer, err := os.Pipe()
	must(c.t, err)
	cmd.Stdout, cmd.Stderr = writer, writer
	must(c.t, cmd.Start())
	must(c.t, writer.Close())
	c.t.Cleanup(func() {
		// A container's other processes end with its first. Here they are those in the test's own network namespace.
		pids, _ := exec.Command("ip", "netns", "pids", c.container.name).Output()
		_ = exec.Command("kill", append([]string{"-KILL"}, strings.Fields(string(pids))...)...).Run() // there may be none
		_ = cmd.Wait()
		_ = log.Close()
	})
	lines := bufio.NewScanner(io.TeeReader(log, c.t.Output()))
	return func(pattern string) {
		must(c.t, log.SetReadDeadline(time.Now().Add(2*time.Minute)))
		for lines.Scan() {
			if regexp.MustCompile(pattern).MatchString(lines.Text()) {
				return
			}
		}
		c.t.Fatalf("no line of the log matched %s: %v", pattern, lines.Err())
	}
}

func TestTheCompatImage(t *testing.T) {
	needRoot(t, "buildah", "busybox", "ip", "nft", "nsenter", "kcat", "openssl")
	b := newBuildah(t)
	b.debianStandIn(t)
	run(t, b.line(slices.Concat([]string{"build", "--isolation=chroot", "--pull-never", "--format=docker", "--target=compat", "--tag=kafsim:8.0.0"}, b.standIn(t), []string{"."})...)...)
	var image struct {
		Docker struct {
			Config struct {
				Entrypoint, Cmd []string
				Healthcheck     struct{ Test []string }
			}
		}
	}
	must(t, json.Unmarshal([]byte(run(t, b.line("inspect", "--type=image", "kafsim:8.0.0")...)), &image))
	config := image.Docker.Config

	for _, module := range testcontainers {
		t.Run(module.name, func(t *testing.T) {
			module.try(newCompatContainer(t, b), config.Entrypoint, config.Healthcheck.Test[1:])
		})
	}
	t.Run("compose", func(t *testing.T) {
		tryComposeLines(newCompatContainer(t, b), slices.Concat(config.Entrypoint, config.Cmd))
	})
}

// tryComposeLines runs the health checks and init lines that compose files have.
func tryComposeLines(c compatContainer, start []string) {
	t := c.t
	shell := func(m machine, line string) *exec.Cmd { return command(t, c.on(m, nil, "/bin/sh", "-c", line)...) }
	if shell(c.container, "nc -z localhost 9092").Run() == nil {
		t.Error("nc -z passes before kafsim runs")
	}
	// An init service that starts first waits for the broker.
	var created strings.Builder
	early := shell(c.neighbour, "kafka-topics --bootstrap-server kafka:29092 --create --if-not-exists --topic orders --partitions 3 --replication-factor 1")
	early.Stdout, early.Stderr = &created, t.Output()
	must(t, early.Start())
	c.start([]string{
		"KAFKA_LISTENERS=INTERNAL://:29092,EXTERNAL://:9092", "KAFKA_ADVERTISED_LISTENERS=INTERNAL://kafka:29092,EXTERNAL://localhost:9092",
		"KAFKA_LISTENER_SECURITY_PROTOCOL_MAP=INTERNAL:PLAINTEXT,EXTERNAL:PLAINTEXT", "KAFKA_INTER_BROKER_LISTENER_NAME=INTERNAL",
	}, start...)("Kafka Server started")
	must(t, early.Wait())
	expect(t, "the init line", created.String(), "Created topic orders.")

	for line, want := range map[string]string{
		"nc -z localhost 9092 && echo open":                                              "open",
		"kafka-topics --bootstrap-server localhost:9092 --list":                          "orders",
		"kafka-topics.sh --list --bootstrap-server=kafka:29092":                          "orders",
		"/opt/bitnami/kafka/bin/kafka-topics.sh --bootstrap-server kafka:29092 --list":   "orders",
		"/opt/kafka/bin/kafka-broker-api-versions.sh --bootstrap-server localhost:9092":  "localhost:9092 (id: 1 rack: null",
		"/usr/bin/kafka-broker-api-versions --bootstrap-server PLAINTEXT://kafka:29092":  "Metadata(3): 0 to 13",
		"cub kafka-ready -b kafka:29092 1 20 && echo ready":                              "ready",
		"/opt/kafka/bin/kafka-cluster.sh cluster-id --bootstrap-server localhost:9092":   "Cluster ID: ",
		"kafka-topics --bootstrap-server kafka:29092 --create --topic orders || echo no": "no",
	} {
		out, err := shell(c.container, line).Output()
		expect(t, fmt.Sprint(line, " (", err, ")"), string(out), want)
	}
}
