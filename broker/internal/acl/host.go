package acl

import (
	"encoding/binary"
	"fmt"
	"net/netip"
	"strings"
)

// Host spells an address as Java's InetAddress.getHostAddress does, which is the text that
// StandardAuthorizerData compares with an ACL's host. So IPv6 loopback is 0:0:0:0:0:0:0:1, never ::1.
func Host(addr netip.Addr) string {
	if !addr.Is6() || addr.Is4In6() {
		return addr.Unmap().String()
	}
	bytes := addr.As16()
	groups := make([]string, 8)
	for i := range groups {
		groups[i] = fmt.Sprintf("%x", binary.BigEndian.Uint16(bytes[2*i:]))
	}
	return strings.Join(groups, ":")
}
