package config

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

// ConnectionsAllowed returns how many connections a broker takes from one address.
// An override names an address or localhost; no other host name is looked up.
func (b *Broker) ConnectionsAllowed(from netip.Addr) int {
	for _, override := range splitList(b.MaxConnectionsPerIPOverrides) {
		host, limit, _ := splitConnectionOverride(override)
		if host == "localhost" {
			host = "127.0.0.1"
		}
		if address, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil && address == from.Unmap() {
			return limit
		}
	}
	return int(b.MaxConnectionsPerIP)
}

func splitConnectionOverride(override string) (host string, limit int, ok bool) {
	i := strings.LastIndex(override, ":")
	n, err := strconv.ParseInt(trim(override[i+1:]), 10, 32)
	return trim(override[:max(i, 0)]), int(n), i >= 0 && err == nil
}

func (s *Store) checkConnectionsPerIP(id int32) error {
	overrides := splitList(s.brokerValue(id, "max.connections.per.ip.overrides"))
	for _, override := range overrides {
		if _, _, ok := splitConnectionOverride(override); !ok {
			return fmt.Errorf("max.connections.per.ip.overrides takes HOST:COUNT pairs, not %q", override)
		}
	}
	if len(overrides) == 0 && s.brokerValue(id, "max.connections.per.ip") == "0" {
		return errors.New("max.connections.per.ip can be 0 only with max.connections.per.ip.overrides")
	}
	return nil
}
