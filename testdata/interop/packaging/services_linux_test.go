package packaging

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"go.yaml.in/yaml/v3"
	"golang.org/x/sys/unix"
)

// service is a document of testdata/services.yaml.
type service struct {
	Name        string            `yaml:"name"`
	Ports       []string          `yaml:"ports"`
	Volumes     []string          `yaml:"volumes"`
	Files       map[string]string `yaml:"files"`
	Environment map[string]string `yaml:"environment"`

	Refusal     string         `yaml:"refusal"`
	Logs        []string       `yaml:"logs"`
	Guarded     bool           `yaml:"guarded"` // the control API stays on loopback
	ClusterID   string         `yaml:"clusterId"`
	FirstBroker *int32         `yaml:"firstBroker"`
	Topics      map[string]int `yaml:"topics"`
	Clients     []visitor      `yaml:"clients"`
}

// visitor is a client of a service.
type visitor struct {
	credentials  `yaml:",inline"`
	From         string   `yaml:"from"`
	At           string   `yaml:"at"`
	Told         []string `yaml:"told"`
	Refused      bool     `yaml:"refused"`
	OnlyMetadata bool     `yaml:"onlyMetadata"`
}

var serviceNames = []string{"kafka", "kafka-1", "kafka-2", "kafka-3"}

func TestServicesOfTheKafkaImagesNeedNoEdit(t *testing.T) {
	needRoot(t, "ip", "nft", "nsenter", "unshare", "chroot", "openssl", "keytool")
	kafsim, stores, b := build(t, "linux", runtime.GOARCH), makeStores(t), newBridge(t)
	text, err := os.ReadFile("testdata/services.yaml")
	must(t, err)
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	decoder.KnownFields(true)
	for {
		var s service
		err := decoder.Decode(&s)
		if errors.Is(err, io.EOF) {
			return
		}
		must(t, err)
		t.Run(s.Name, func(t *testing.T) {
			b.host.t, b.container.t, b.neighbour.t = t, t, t
			c := chrooted{b, s, t.TempDir(), stores}
			c.fill(t, kafsim)
			if s.Refusal != "" {
				c.expectRefusal(t)
			}
			if s.Refusal == "" || len(s.Clients) > 0 {
				c.try(t)
			}
		})
	}
}

// chrooted is a container that holds what the image and a service's volumes would put there.
type chrooted struct {
	bridge
	service
	dir, stores string
}

func (c *chrooted) fill(t *testing.T, kafsim string) {
	write := func(path string, data []byte) {
		must(t, os.MkdirAll(filepath.Dir(c.dir+path), 0o755))
		must(t, os.WriteFile(c.dir+path, data, 0o644))
	}
	must(t, os.Chmod(c.dir, 0o755))
	must(t, os.Link(kafsim, c.dir+"/kafsim"))
	must(t, os.Mkdir(c.dir+"/proc", 0o755))
	write("/etc/hosts", fmt.Appendf(nil, "127.0.0.1 localhost\n%s %s\n", containerIP, strings.Join(serviceNames, " ")))
	for _, volume := range c.Volumes {
		name, path, _ := strings.Cut(volume, ":")
		data := []byte(c.Files[name])
		if len(data) == 0 {
			var err error
			data, err = os.ReadFile(filepath.Join(c.stores, name))
			must(t, err)
		}
		write(path, data)
	}
}

// kafsim runs in the container as the image's user, with the service's variables.
func (c *chrooted) kafsim(t *testing.T, args ...string) *exec.Cmd {
	cmd := command(t, c.container.line(slices.Concat([]string{
		"unshare", "--mount-proc=" + c.dir + "/proc", "chroot", "--userspec=65532:65532", c.dir, "/kafsim",
	}, args)...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "KAFSIM_CONTAINER=true", "KAFSIM_CRASH_ON_PANIC=1"}
	for name, value := range c.Environment {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd
}

// expectRefusal also turns the service into the one that the refusal prints, if it prints one.
func (c *chrooted) expectRefusal(t *testing.T) {
	cmd := c.kafsim(t)
	limit := time.AfterFunc(time.Minute, func() { _ = cmd.Cancel() })
	defer limit.Stop()
	out, err := cmd.CombinedOutput()
	if err == nil || !bytes.Contains(out, []byte(c.Refusal)) || bytes.Contains(out, []byte("hunter2")) {
		t.Fatalf("got %v and %q, want %q", err, out, c.Refusal)
	}
	_, printed, _ := bytes.Cut(out, []byte("\n\n"))
	var equivalent struct{ Kafka service }
	must(t, yaml.Unmarshal(printed, &equivalent))
	maps.Copy(c.Environment, equivalent.Kafka.Environment)
	c.Ports = equivalent.Kafka.Ports
}

func (c *chrooted) try(t *testing.T) {
	c.host.sh("nft flush chain ip nat published")
	for _, mapping := range c.Ports {
		var outside, inside int
		_, err := fmt.Sscanf(mapping, "%d:%d", &outside, &inside)
		must(t, err)
		c.publish(outside, inside)
	}
	c.start(t)
	if out, err := c.kafsim(t, "health").CombinedOutput(); err != nil {
		t.Errorf("the health check: %v: %s", err, out)
	}
	port := "9080"
	if moved := c.Environment["KAFSIM_HTTP_PORT"]; moved != "" && !strings.HasPrefix(moved, "tcp://") {
		port = moved
	}
	control, err := c.neighbour.dial(t.Context(), net.JoinHostPort(containerIP, port))
	if (err != nil) != c.Guarded {
		t.Errorf("a neighbour dials the control API: %v", err)
	}
	if err == nil {
		must(t, control.Close())
	}
	for i, v := range c.Clients {
		c.visit(t, v, fmt.Sprint("visit-", i))
	}
}

// start returns once kafsim has printed its addresses, and checks its log when the test ends.
func (c *chrooted) start(t *testing.T) {
	cmd := c.kafsim(t)
	var log strings.Builder
	cmd.Stderr = io.MultiWriter(&log, t.Output())
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() {
		_ = cmd.Wait()
		for _, text := range c.Logs {
			expect(t, "the log", log.String(), text)
		}
		if strings.Contains(log.String(), "hunter2") || strings.Contains(log.String(), "stays on loopback") != c.Guarded {
			t.Error("the log holds a secret, or is wrong about the control API")
		}
	})
	if first, err := bufio.NewReader(stdout).ReadString('\n'); !strings.HasPrefix(first, "bootstrap") {
		t.Fatalf("kafsim printed %q: %v", first, err)
	}
}

// dial opens a socket in the machine's namespace. The services' names lead to the container.
func (m machine) dial(ctx context.Context, address string) (conn net.Conn, err error) {
	host, port, _ := net.SplitHostPort(address)
	if slices.Contains(serviceNames, host) {
		host = containerIP
	} else if host == "localhost" {
		host = "127.0.0.1"
	}
	if net.ParseIP(host) == nil {
		return nil, fmt.Errorf("no machine is named %q", host)
	}
	namespace, err := os.Open("/run/netns/" + m.name)
	if err != nil {
		return nil, err
	}
	defer namespace.Close()
	done := make(chan struct{})
	go func() {
		defer close(done)
		runtime.LockOSThread() // the thread ends with the goroutine
		err = unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET)
		if err == nil {
			conn, err = new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(host, port))
		}
	}()
	<-done
	return conn, err
}

func (c *chrooted) client(t *testing.T, v visitor, opts ...kgo.Opt) *kgo.Client {
	from := map[string]machine{"host": c.host, "neighbour": c.neighbour}[v.From]
	secured := v.tlsConfig(t, c.stores)
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(v.At), v.sasl(), kgo.Dialer(func(ctx context.Context, _, address string) (net.Conn, error) {
		conn, err := from.dial(ctx, address)
		if err != nil || secured == nil {
			return conn, err
		}
		named := secured.Clone()
		named.ServerName, _, _ = net.SplitHostPort(address)
		return tls.Client(conn, named), nil
	}))...)
	must(t, err)
	t.Cleanup(client.Close)
	return client
}

// visit checks what a client is told, and passes a record through each broker to a consumer group.
func (c *chrooted) visit(t *testing.T, v visitor, topic string) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	first := c.client(t, v, kgo.RequestRetries(0))
	metadata, err := kadm.NewClient(first).Metadata(ctx)
	if (err != nil) != v.Refused || ctx.Err() != nil {
		t.Fatalf("%+v: %v", v, err)
	}
	if v.Refused {
		return
	}
	if len(v.Told) == 0 {
		v.Told = []string{v.At}
	}
	var told []string
	for _, b := range metadata.Brokers {
		told = append(told, net.JoinHostPort(b.Host, fmt.Sprint(b.Port)))
	}
	if !slices.Equal(told, v.Told) || metadata.Brokers[0].NodeID != *cmp.Or(c.FirstBroker, new(int32(1))) || metadata.Cluster != cmp.Or(c.ClusterID, metadata.Cluster) {
		t.Fatalf("%+v is told %v of the cluster %s", v, metadata.Brokers, metadata.Cluster)
	}
	for name, partitions := range c.Topics {
		if got := len(metadata.Topics[name].Partitions); got != partitions {
			t.Errorf("topic %s has %d partitions", name, got)
		}
	}
	if v.OnlyMetadata {
		return
	}
	_, err = kadm.NewClient(first).CreateTopic(ctx, int32(len(told)), 1, nil, topic)
	must(t, err)
	client := c.client(t, v, kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ProducerLinger(0), kgo.ConsumerGroup(topic), kgo.ConsumeTopics(topic))
	for partition := range int32(len(told)) {
		must(t, client.ProduceSync(ctx, &kgo.Record{Topic: topic, Partition: partition}).FirstErr())
	}
	for left := len(told); left > 0; {
		fetches := client.PollFetches(ctx)
		must(t, fetches.Err())
		left -= fetches.NumRecords()
	}
	must(t, client.CommitUncommittedOffsets(ctx))
	client.Close()
}
