// Package kafka runs Apache Kafka in KRaft mode on loopback, as a target for scenarios.
package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/interop/maven"
)

// Cluster is one combined node, or a controller and its brokers.
type Cluster struct {
	Remote
	shape   engine.Shape
	java    *java
	dir     string
	quorum  string // the controller's address
	nodes   map[int32]*node
	release func()
}

// Remote is a Kafka that some other process runs, so its brokers cannot be acted on.
type Remote struct{ Brokers []string }

// Addrs returns the brokers' addresses in id order.
func (r Remote) Addrs() []string { return r.Brokers }

// Act refuses every action.
func (Remote) Act(action engine.Action, _ int32) error {
	return fmt.Errorf("cannot %s a broker of a shared Kafka", action)
}

// Pass waits.
func (Remote) Pass(d time.Duration) error {
	time.Sleep(d)
	return nil
}

// Asynchronous is true of Kafka.
func (Remote) Asynchronous() bool { return true }

// Absorb allows time for the request, since Kafka shows no sign of having read it.
func (Remote) Absorb(send func()) {
	send()
	time.Sleep(400 * time.Millisecond)
}

// Release returns the release of Kafka that a shape runs on.
func Release(shape engine.Shape) string { return cmp.Or(shape.Release, maven.KafkaVersion) }

// Start returns a cluster that is ready for scenarios. Clusters of several
// brokers take turns across processes, because two would starve each other.
func Start(ctx context.Context, shape engine.Shape) (_ *Cluster, err error) {
	c := &Cluster{shape: shape, nodes: map[int32]*node{}, release: func() {}}
	defer func() {
		if err != nil {
			err = errors.Join(err, c.Complaints())
			c.Close()
		}
	}()
	c.java, err = findJava(ctx, Release(shape))
	if err != nil {
		return nil, err
	}
	if err := archiveClasses(ctx, c.java); err != nil {
		return nil, err
	}
	if shape.Brokers > 1 {
		c.release, err = lock("cluster")
		if err != nil {
			return nil, err
		}
	}
	if err := c.layOut(); err != nil {
		return nil, err
	}
	for _, n := range c.nodes {
		if err := n.start(); err != nil {
			return nil, err
		}
	}
	return c, c.prepare(ctx)
}

// prepare ends early if a node exits, as it does on a bad setting.
func (c *Cluster) prepare(ctx context.Context) error {
	result := make(chan error, 1+len(c.nodes))
	go func() { result <- engine.Prepare(c.shape, c) }()
	for id, n := range c.nodes {
		go func(exited <-chan struct{}) {
			<-exited
			result <- fmt.Errorf("node %d exited", id)
		}(n.exited)
	}
	select {
	case err := <-result:
		return err
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (c *Cluster) layOut() error {
	addrs, err := FreeAddrs(2*c.shape.Brokers + 1)
	if err != nil {
		return err
	}
	c.dir, err = os.MkdirTemp(scratchDir(), "kafsim-kafka-")
	if err != nil {
		return err
	}
	c.quorum, c.Brokers = addrs[0], addrs[1:1+c.shape.Brokers]
	add := func(id int32, settings map[string]string) {
		c.nodes[id] = &node{java: c.java, dir: filepath.Join(c.dir, fmt.Sprint(id)), settings: settings}
	}
	for i, addr := range c.Brokers {
		add(int32(i+1), c.brokerSettings(i+1, addr, addrs[1+c.shape.Brokers+i]))
	}
	if c.shape.Brokers > 1 {
		add(controllerID, c.controllerSettings())
	}
	for _, n := range c.nodes {
		if err := n.format(); err != nil {
			return err
		}
	}
	return nil
}

// Act does something to a broker's process.
func (c *Cluster) Act(action engine.Action, broker int32) error {
	n := c.nodes[broker]
	switch action {
	case engine.Kill:
		return n.end(syscall.SIGKILL)
	case engine.Stop:
		return n.end(syscall.SIGTERM)
	case engine.Freeze:
		return n.process.Signal(syscall.SIGSTOP)
	case engine.Thaw:
		return n.process.Signal(syscall.SIGCONT)
	case engine.Wipe:
		if err := n.format(); err != nil {
			return err
		}
	}
	return n.start()
}

// Close kills every node and removes its files.
func (c *Cluster) Close() {
	for _, n := range c.nodes {
		_ = n.end(syscall.SIGKILL) // fails only if it is not running
	}
	_ = os.RemoveAll(c.dir)
	c.release()
}

// Complaints returns the end of what each node logged.
func (c *Cluster) Complaints() error {
	var all []error
	for id, n := range c.nodes {
		if text, _ := os.ReadFile(n.logPath()); len(text) > 0 {
			all = append(all, fmt.Errorf("node %d logged: %s", id, text[max(0, len(text)-3000):]))
		}
	}
	return errors.Join(all...)
}

// scratchDir prefers memory, where Kafka's fsyncs cost nothing.
func scratchDir() string {
	if _, err := os.Stat("/dev/shm"); err == nil {
		return "/dev/shm"
	}
	return os.TempDir()
}

// FreeAddrs picks ports below the range that the kernel gives to clients and to
// port 0, so that nothing takes a broker's port while it is down.
func FreeAddrs(n int) ([]string, error) {
	const lowest, highest = 12000, 32000
	var addrs []string
	for port := lowest + rand.IntN(highest-lowest-1000); len(addrs) < n && port < highest; port++ {
		if l, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err == nil {
			addrs = append(addrs, l.Addr().String())
			_ = l.Close()
		}
	}
	if len(addrs) < n {
		return nil, errors.New("no free ports")
	}
	return addrs, nil
}

// lock waits for the lock of that name, which all of the user's processes share.
func lock(name string) (release func(), err error) {
	dir, err := maven.CacheDir("kafka")
	if err != nil {
		return func() {}, err
	}
	f, err := os.Create(filepath.Join(dir, name+".lock"))
	if err != nil {
		return func() {}, err
	}
	if syscall.Flock(int(f.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		fmt.Fprintf(os.Stderr, "waiting for another process to finish with its %s\n", name)
		err = syscall.Flock(int(f.Fd()), syscall.LOCK_EX)
	}
	return func() { _ = f.Close() }, err
}

// archiveClasses runs a broker once, so that later JVMs map its classes instead of loading them.
func archiveClasses(ctx context.Context, j *java) error {
	unlock, err := lock("archive")
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := os.Stat(j.archive()); err == nil {
		return nil
	}
	c := &Cluster{shape: engine.Shape{Brokers: 1}, java: j, nodes: map[int32]*node{}, release: func() {}}
	defer c.Close()
	if err := c.layOut(); err != nil {
		return err
	}
	if err := c.nodes[1].launch("-XX:ArchiveClassesAtExit=" + j.archive()); err != nil {
		return err
	}
	if err := c.prepare(ctx); err != nil {
		return errors.Join(err, c.Complaints())
	}
	return c.nodes[1].end(syscall.SIGTERM)
}
