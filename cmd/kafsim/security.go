package main

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kafsim/kafsim/config"
)

func (f *startFlags) addSecurityFlags() {
	s, tls := f.set, &f.opts.TLS
	s.StringArrayVar(&f.users, "user", nil, "turn on SASL PLAIN and SCRAM with this user, as `NAME:PASSWORD`; repeatable")
	s.BoolVar(&f.opts.ACLs, "acls", false, "enforce ACLs; name an administrator with --set super.users=User:NAME")
	s.BoolVar(&tls.Enabled, "tls", false, "encrypt the brokers' ports, with a made certificate unless --tls-cert is given")
	s.StringVar(&tls.Dir, "tls-dir", "", "`DIRECTORY` that keeps the made CA and a client certificate (default "+config.DefaultTLSDir+")")
	s.StringSliceVar(&tls.Hosts, "tls-host", nil, "further `NAME` or address for the made certificate; repeatable")
	s.StringVar(&tls.CertFile, "tls-cert", "", "PEM `FILE` with your own certificate chain")
	s.StringVar(&tls.KeyFile, "tls-key", "", "PEM `FILE` with the key of --tls-cert")
	s.StringVar(&tls.ClientCAFile, "tls-client-ca", "", "require client certificates from a CA in this PEM `FILE`")
}

func (f *startFlags) parseUsers() error {
	for _, text := range f.users {
		name, password, _ := strings.Cut(text, ":")
		if name == "" || password == "" {
			return errors.New("--user takes NAME:PASSWORD") // the text may be a password
		}
		f.opts.Users = append(f.opts.Users, config.User{Name: name, Password: password})
	}
	return nil
}

// logSecurity tells the user how to configure a client.
func logSecurity(given config.Options) {
	opts, settings, err := given.Resolve()
	if err != nil || len(opts.Users) == 0 && !opts.TLS.Enabled {
		return
	}
	protocol, details := "PLAINTEXT", ""
	if opts.TLS.Enabled {
		protocol = "SSL"
	}
	if len(opts.Users) > 0 {
		protocol = "SASL_" + protocol
		details = "; mechanisms: " + strings.Join(settings.Broker().SASLEnabledMechanisms, ", ")
	}
	if opts.TLS.Dir != "" {
		details += "; CA: " + filepath.Join(opts.TLS.Dir, "ca.pem")
	}
	opts.Logger.Info(fmt.Sprintf("clients need security.protocol=%s%s", protocol, details))
}
