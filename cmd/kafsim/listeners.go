package main

import (
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/load"
	"github.com/kafsim/kafsim/config"
)

// listenersFlag is --listener.
type listenersFlag struct{ specs *[]config.ListenerSpec }

func (listenersFlag) Type() string   { return "LISTENER" }
func (listenersFlag) String() string { return "" }

func (f listenersFlag) Set(text string) error {
	specs, err := load.ParseListeners(text)
	*f.specs = append(*f.specs, specs...)
	return err
}

// declaresLogins reports whether some listener authenticates its clients by its own declaration.
// Options that do not resolve count as doing so: a saved state may yet complete them.
func declaresLogins(opts config.Options) bool {
	if len(opts.Listeners) == 0 {
		return false
	}
	opts.Topics, opts.Racks = nil, nil // they may need more brokers, and do not bear on it
	_, settings, err := opts.Resolve()
	return err != nil || slices.ContainsFunc(settings.Listeners(), func(l *config.BrokerListener) bool {
		return l.Declared.UsesSASL() || (l.Declared.UsesTLS() && l.Authenticates())
	})
}

// logListeners tells the user where to point a client, and how to configure it.
func logListeners(opts config.Options, status broker.Status) {
	if len(opts.Listeners) == 0 && status.Listeners[0].Protocol == config.Plaintext {
		return
	}
	_, settings, err := opts.Resolve()
	if err != nil {
		return
	}
	for i, l := range settings.Listeners() {
		line := "clients need security.protocol=" + string(l.Protocol)
		if len(opts.Listeners) > 0 {
			line = describeAddresses(l, status.Listeners[i]) + ": " + line
		}
		if l.Protocol.UsesSASL() {
			line += "; mechanisms: " + strings.Join(l.Mechanisms, ", ")
		}
		if slices.Contains(l.Mechanisms, config.Plain) && l.Declared.UsesSASL() {
			line += "; " + plural(len(l.PlainUsers), "PLAIN user")
		}
		if l.ClientAuth != "none" {
			line += "; a client certificate is " + l.ClientAuth
		}
		if !l.KeyStore && l.TLS.Dir != "" {
			line += "; CA: " + filepath.Join(l.TLS.Dir, "ca.pem")
		}
		opts.Logger.Info(line)
	}
}

func describeAddresses(l *config.BrokerListener, status broker.ListenerStatus) string {
	var bound, told []string
	for i, address := range status.Addresses {
		_, port, _ := net.SplitHostPort(address)
		bound = append(bound, net.JoinHostPort(l.Host, port))
		if b := l.Brokers[i]; b.AdvertisedPort != 0 {
			told = append(told, net.JoinHostPort(b.AdvertisedHost, strconv.Itoa(b.AdvertisedPort)))
		} else {
			told = append(told, net.JoinHostPort(b.AdvertisedHost, port))
		}
	}
	advertised := strings.Join(told, ",")
	if l.Guess {
		advertised += ", or to a neighbour the address that it reached"
	} else if l.Brokers[0].AdvertisedHost == "" {
		advertised += " on the host that a client reached"
	}
	return fmt.Sprintf("listener %s on %s advertises %s", l.Name, strings.Join(bound, ","), advertised)
}
