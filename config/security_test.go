package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestSecurityThatWouldNotHoldIsRefused(t *testing.T) {
	users, own := []User{{"alice", "hunter2"}}, TLS{CertFile: "c", KeyFile: "k"}
	for want, o := range map[string]Options{
		"together":          {TLS: TLS{CertFile: "c"}},
		"leave them out":    {TLS: TLS{CertFile: "c", KeyFile: "k", Dir: "d"}},
		"TLS to be on":      {Settings: map[string]string{"ssl.client.auth": "required"}},
		"needs a client CA": {TLS: own, Settings: map[string]string{"ssl.client.auth": "requested"}},
		"no use":            {TLS: TLS{ClientCAFile: "ca"}, Settings: map[string]string{"ssl.client.auth": "none"}},
		"can only be":       {Settings: map[string]string{"authorizer.class.name": "my.Authorizer"}},
		"GSSAPI":            {Users: users, Settings: map[string]string{"sasl.enabled.mechanisms": "PLAIN, GSSAPI"}},
		"twice":             {Users: append(users, users...)},
	} {
		if _, _, err := o.Resolve(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestPrintedOptionsHoldNoPassword(t *testing.T) {
	o := Options{Users: []User{{"alice", "hunter2"}}}
	if text := fmt.Sprintf("%v %+v %#v", o, o, o); strings.Contains(text, "hunter2") || !strings.Contains(text, "alice") {
		t.Errorf("printed %s", text)
	}
}
