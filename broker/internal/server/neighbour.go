package server

import (
	"encoding/binary"
	"encoding/hex"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"strings"
)

// network is a container's place among its neighbours.
type network struct {
	own      []netip.Prefix // each address, with the length of its subnet
	gateways []netip.Addr
}

// isNeighbour reports whether a client is another container on a network of this one.
// It looks for each connection, because a running container can join a network.
func isNeighbour(client *net.TCPAddr) bool {
	var n network
	addrs, _ := net.InterfaceAddrs() // without them nobody is a neighbour, and all are told the advertised address
	for _, addr := range addrs {
		if prefix, err := netip.ParsePrefix(addr.String()); err == nil {
			n.own = append(n.own, prefix)
		}
	}
	v4, _ := os.ReadFile("/proc/net/route") // Linux only, as containers are
	v6, _ := os.ReadFile("/proc/net/ipv6_route")
	n.gateways = parseGateways(string(v4), string(v6))
	return n.holds(client.AddrPort().Addr().Unmap().WithZone(""))
}

// holds leaves out the gateway and the container itself, since that is where
// connections to a published port seem to come from.
func (n network) holds(client netip.Addr) bool {
	itself := slices.ContainsFunc(n.own, func(p netip.Prefix) bool { return p.Addr() == client })
	if itself || client.IsLoopback() || slices.Contains(n.gateways, client) {
		return false
	}
	return slices.ContainsFunc(n.own, func(p netip.Prefix) bool { return p.Contains(client) })
}

// parseGateways returns the next hops in Linux's two routing tables.
func parseGateways(v4, v6 string) (gateways []netip.Addr) {
	for line := range strings.Lines(v4) {
		if columns := strings.Fields(line); len(columns) > 2 {
			if word, err := strconv.ParseUint(columns[2], 16, 32); err == nil && word != 0 {
				gateways = append(gateways, netip.AddrFrom4([4]byte(binary.NativeEndian.AppendUint32(nil, uint32(word)))))
			}
		}
	}
	for line := range strings.Lines(v6) {
		if columns := strings.Fields(line); len(columns) > 4 {
			raw, _ := hex.DecodeString(columns[4])
			if addr, ok := netip.AddrFromSlice(raw); ok && !addr.IsUnspecified() {
				gateways = append(gateways, addr)
			}
		}
	}
	return gateways
}
