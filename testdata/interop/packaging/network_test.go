package packaging

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
)

// machine is a network namespace.
type machine struct {
	t    *testing.T
	name string
}

func newMachine(t *testing.T, role string) machine {
	m := machine{t, fmt.Sprintf("kafsim-%d-%s", os.Getpid(), role)}
	run(t, "ip", "netns", "add", m.name)
	t.Cleanup(func() { must(t, exec.Command("ip", "netns", "delete", m.name).Run()) })
	m.sh("ip link set lo up")
	return m
}

func (m machine) line(args ...string) []string {
	return slices.Concat([]string{"nsenter", "--net=/run/netns/" + m.name}, args)
}

func (m machine) sh(format string, args ...any) string {
	m.t.Helper()
	return run(m.t, m.line("sh", "-ec", fmt.Sprintf(format, args...))...)
}

// bridge is what Docker makes: a host, and two containers on its bridge. None has a way out.
type bridge struct{ host, container, neighbour machine }

const containerIP = "192.0.2.2"

func newBridge(t *testing.T) bridge {
	b := bridge{newMachine(t, "host"), newMachine(t, "container"), newMachine(t, "neighbour")}
	b.host.sh(`ip link add br0 type bridge; ip addr add 192.0.2.1/24 dev br0; ip link set br0 up
		echo 1 > /proc/sys/net/ipv4/conf/br0/route_localnet
		nft 'add table ip nat
			add chain ip nat published { type nat hook output priority -100; }
			add chain ip nat leaving { type nat hook postrouting priority 100; }
			add rule ip nat leaving ip saddr 127.0.0.0/8 oifname br0 masquerade'`)
	for i, m := range []machine{b.container, b.neighbour} {
		b.host.sh("ip link add veth%d type veth peer name eth0 netns %s; ip link set veth%[1]d master br0 up", i, m.name)
		m.sh("ip addr add 192.0.2.%d/24 dev eth0; ip link set eth0 up; ip route add default via 192.0.2.1", i+2)
	}
	return b
}

// publish is docker run's -p.
func (b bridge) publish(hostPort, containerPort int) {
	b.host.sh("nft add rule ip nat published ip daddr 127.0.0.1 tcp dport %d dnat to %s:%d", hostPort, containerIP, containerPort)
}

// serve runs kafsim in the container until the test ends, and returns once it has printed its addresses.
func (b bridge) serve(line ...string) {
	t := b.container.t
	cmd := command(t, b.container.line(line...)...)
	cmd.Stderr = t.Output()
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	must(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() })
	first, err := bufio.NewReader(stdout).ReadString('\n')
	if !strings.HasPrefix(first, "bootstrap") {
		t.Fatalf("kafsim printed %q: %v", first, err)
	}
}

// expectTold checks the addresses that a client on a machine is told, and passes a record through each.
func (m machine) expectTold(bootstrap string, brokers ...string) {
	m.t.Helper()
	kcat := "timeout 60 kcat -X broker.address.family=v4 -t orders -b " + bootstrap
	metadata := m.sh("%s -L", kcat)
	for i, address := range brokers {
		expect(m.t, m.name, metadata, fmt.Sprintf("broker %d at %s", i+1, address))
		value := fmt.Sprintf("from %s to %s", m.name, address)
		expect(m.t, "the record", m.sh("echo %s | %s -P -p %d; %[2]s -C -p %[3]d -o -1 -c 1", value, kcat, i), value)
	}
}

func TestTheHostAndANeighbourAreEachToldAnAddressThatWorks(t *testing.T) {
	needRoot(t, "ip", "nft", "nsenter", "kcat")
	kafsim, b := build(t, "linux", runtime.GOARCH), newBridge(t)
	for _, port := range []int{9092, 9093, 9080} {
		b.publish(port, port)
	}
	b.serve(kafsim, "--container", "--brokers=2", "--topic=orders:2")
	direct := []string{containerIP + ":9092", containerIP + ":9093"}

	b.host.expectTold("localhost:9092", "localhost:9092", "localhost:9093")
	b.neighbour.expectTold(direct[0], direct...)
	b.container.expectTold(direct[0], "localhost:9092", "localhost:9093")
	expect(t, "health", b.neighbour.sh("%s health --url http://%s:9080", kafsim, containerIP), "ok")

	// Ports that are mapped at random are known only once the container runs.
	b.host.sh("nft flush chain ip nat published")
	b.publish(9080, 9080)
	b.publish(31007, 9092)
	b.publish(31002, 9093)
	b.host.sh("%s advertise 1=localhost:31007 2=localhost:31002", kafsim)
	b.host.expectTold("localhost:31007", "localhost:31007", "localhost:31002")
	b.neighbour.expectTold(direct[0], direct...)
}
