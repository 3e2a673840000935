package server

import (
	"net/netip"
	"testing"
)

func TestWhoIsANeighbour(t *testing.T) {
	const v4 = "Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\n" +
		"eth0\t00000000\t010012AC\t0003\t0\t0\t0\t00000000\n" +
		"eth0\t000012AC\t00000000\t0001\t0\t0\t0\t0000FFFF\n"
	const v6 = "00000000000000000000000000000000 00 00000000000000000000000000000000 00 fd000000000000000000000000000001 00000400 00000001 00000000 00000003 eth0\n"
	n := network{gateways: parseGateways(v4, v6)}
	for _, own := range []string{"127.0.0.1/8", "172.18.0.2/16", "10.5.0.9/24", "fd00::2/64"} {
		n.own = append(n.own, netip.MustParsePrefix(own))
	}
	for client, want := range map[string]bool{
		"172.18.0.3": true, "172.18.200.1": true, "10.5.0.10": true, "fd00::3": true,
		"172.18.0.1": false, "fd00::1": false, // the gateways
		"172.18.0.2": false, "10.5.0.9": false, "127.0.0.1": false, "127.0.0.6": false, // the container itself
		"172.19.0.3": false, "192.168.65.1": false,
	} {
		if got := n.holds(netip.MustParseAddr(client)); got != want {
			t.Errorf("%s: got %v, want %v", client, got, want)
		}
	}
}
