//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/kafsim/kafsim/testdata/interop/kafka"
)

// patience bounds every wait.
const patience = 5 * time.Minute

// cluster is a target's running processes.
type cluster struct {
	addrs      []string
	controller string // known once ready
	raw        bool   // the baseline, which does not speak Kafka
	pids       []int
	launched   time.Time
	stop       func()
}

func (b *bench) build(ctx context.Context) error {
	// kafsim is built in its own module, with the versions that its users get.
	for _, args := range [][]string{
		{"build", "-C", "../..", "-o", b.binaries + "/", "./cmd/kafsim"},
		{"build", "-o", b.binaries + "/", "./cmd/bench/kfake", "./cmd/bench/baseline"},
	} {
		if out, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("go %s: %w\n%s", strings.Join(args, " "), err, out)
		}
	}
	return nil
}

// launch starts a target and returns without waiting for it.
func (b *bench) launch(ctx context.Context, target string, brokers int) (*cluster, error) {
	if isKafka(target) {
		return launchKafka(ctx, brokers)
	}
	ports, err := freePorts(brokers)
	if err != nil {
		return nil, err
	}
	c, args := &cluster{raw: target == baseline}, ports
	for _, port := range ports {
		c.addrs = append(c.addrs, "127.0.0.1:"+port)
	}
	if target == kafsim {
		args = []string{"--brokers", strconv.Itoa(brokers), "--port", ports[0], "--http-port", "0"}
	}
	cmd := exec.CommandContext(ctx, filepath.Join(b.binaries, target), args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	c.launched = time.Now()
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	c.pids = []int{cmd.Process.Pid}
	c.stop = func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait() // reports the kill
	}
	return c, nil
}

func launchKafka(ctx context.Context, brokers int) (*cluster, error) {
	k, err := kafka.Stock(ctx, brokers)
	if err != nil {
		return nil, err
	}
	c := &cluster{addrs: k.Addrs(), launched: time.Now(), stop: k.Close}
	c.pids, err = k.Launch()
	if err != nil {
		k.Close()
		return nil, err
	}
	return c, nil
}

// freePorts finds consecutive ports below the range that the kernel gives to clients.
func freePorts(n int) (ports []string, err error) {
	for port := 12000 + rand.IntN(19000); len(ports) < n && port < 32000; port++ {
		listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		if err != nil {
			ports = nil
			continue
		}
		_ = listener.Close()
		ports = append(ports, strconv.Itoa(port))
	}
	if len(ports) < n {
		return nil, errors.New("no free ports")
	}
	return ports, nil
}

// cpu returns the user and system time of all the cluster's threads so far.
func (c *cluster) cpu() (total time.Duration, err error) {
	for _, pid := range c.pids {
		var t unix.Timespec
		if err := unix.ClockGettime(int32(^pid<<3|2), &t); err != nil { // what clock_getcpuclockid gives
			return 0, fmt.Errorf("process %d has gone: %w", pid, err)
		}
		total += time.Duration(t.Nano())
	}
	return total, nil
}

// spend returns the milliseconds of CPU that the cluster uses while work runs.
func (c *cluster) spend(work func() error) (float64, error) {
	before, err := c.cpu()
	if err == nil {
		err = work()
	}
	after, afterErr := c.cpu()
	return milliseconds(after - before), errors.Join(err, afterErr)
}

// mebibytes sums a memory figure of the kernel's over the processes: VmRSS, RssAnon or the peak, VmHWM.
func (c *cluster) mebibytes(field string) (total float64, err error) {
	for _, pid := range c.pids {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		if err != nil {
			return 0, err
		}
		_, value, _ := strings.Cut(string(status), field+":")
		var kibibytes float64
		if _, err := fmt.Sscan(value, &kibibytes); err != nil {
			return 0, fmt.Errorf("%s of process %d: %w", field, pid, err)
		}
		total += kibibytes / 1024
	}
	return total, nil
}

// retry repeats an attempt until it succeeds. The pause is a fiftieth of the time
// so far, so that it neither blurs a quick start nor slows a long one.
func retry(ctx context.Context, attempt func() error) error {
	for began := time.Now(); ; time.Sleep(time.Since(began) / 50) {
		if err := attempt(); err == nil || time.Since(began) > patience {
			return err
		} else if ctx.Err() != nil {
			return ctx.Err()
		}
	}
}
