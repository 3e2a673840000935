package acl

import (
	"net/netip"
	"testing"
)

func TestHostsAreSpelledAsJavaSpellsThem(t *testing.T) {
	for addr, want := range map[string]string{
		"127.0.0.1": "127.0.0.1", "::ffff:10.0.0.1": "10.0.0.1", "::1": "0:0:0:0:0:0:0:1", "2001:DB8::0A:1": "2001:db8:0:0:0:0:a:1",
	} {
		if got := Host(netip.MustParseAddr(addr)); got != want {
			t.Errorf("%s is spelled %s, want %s", addr, got, want)
		}
	}
}
