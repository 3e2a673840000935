package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/kafsim/kafsim/broker/httpapi"
	"github.com/kafsim/kafsim/config"
)

func (f *startFlags) addSecurityFlags() {
	s, tls := f.set, &f.opts.TLS
	s.StringArrayVar(&f.users, "user", nil, "turn on SASL PLAIN and SCRAM with this user, as `NAME:PASSWORD`; repeatable")
	s.StringArrayVar(&f.scramUsers, "scram-user", nil, "SCRAM credentials for a listener that is declared SASL, as `NAME:PASSWORD`; repeatable")
	s.StringArrayVar(&f.oauthClients, "oauth-client", nil, "turn on SASL OAUTHBEARER, and issue tokens on the control port to this `ID:SECRET`; repeatable")
	s.DurationVar(&f.opts.OAuthTokenLifetime, "oauth-token-lifetime", 0, "`DURATION` for which those tokens last (default 1h)")
	s.BoolVar(&f.opts.ACLs, "acls", false, "enforce ACLs; name an administrator with --set super.users=User:NAME")
	s.BoolVar(&tls.Enabled, "tls", false, "encrypt the brokers' ports, with a made certificate unless --tls-cert is given")
	s.StringVar(&tls.Dir, "tls-dir", "", "`DIRECTORY` that keeps the made CA and a client certificate (default "+config.DefaultTLSDir+")")
	s.StringSliceVar(&tls.Hosts, "tls-host", nil, "further `NAME` or address for the made certificate; repeatable")
	s.StringVar(&tls.CertFile, "tls-cert", "", "PEM `FILE` with your own certificate chain")
	s.StringVar(&tls.KeyFile, "tls-key", "", "PEM `FILE` with the key of --tls-cert")
	s.StringVar(&tls.ClientCAFile, "tls-client-ca", "", "require client certificates from a CA in this PEM `FILE`")
}

func (f *startFlags) parseUsers() (err error) {
	f.opts.Users, err = parseCredentials("--user takes NAME:PASSWORD", f.users)
	return err
}

// parseLogins reads the credentials that a settings file gives as flags, so it comes after that is loaded.
func (f *startFlags) parseLogins() error {
	users, usersErr := parseCredentials("--scram-user takes NAME:PASSWORD", f.scramUsers)
	clients, clientsErr := parseCredentials("--oauth-client takes ID:SECRET", f.oauthClients)
	f.opts.SCRAMUsers = users
	for _, client := range clients {
		f.opts.OAuthClients = append(f.opts.OAuthClients, config.OAuthClient{ID: client.Name, Secret: client.Password})
	}
	return cmp.Or(usersErr, clientsErr)
}

func parseCredentials(usage string, texts []string) (users []config.User, err error) {
	for _, text := range texts {
		name, password, _ := strings.Cut(text, ":")
		if name == "" || password == "" {
			return nil, errors.New(usage) // the text may be a password
		}
		users = append(users, config.User{Name: name, Password: password})
	}
	return users, nil
}

// logOAuth tells the user where clients get their tokens.
func logOAuth(opts config.Options, url string, guards httpapi.Options) {
	if len(opts.OAuthClients) == 0 {
		return
	}
	opts.Logger.Info(fmt.Sprintf("OAuth clients need sasl.oauthbearer.token.endpoint.url=%s/oauth/token; "+
		"Java also needs that URL in the system property org.apache.kafka.sasl.oauthbearer.allowed.urls", url))
	if guards.LocalControl {
		opts.Logger.Info("beyond loopback the control port serves only /oauth and /healthz; --http-token opens the rest to those who have it")
	}
}

// runVariables tells a command that "kafsim run" starts where the made CA and the token endpoint are.
// They are empty otherwise, so that an outer run's do not mislead it.
func runVariables(given config.Options, url string) []string {
	var caFile, tokenURL string
	_, settings, _ := given.Resolve() // the cluster has started from them
	for _, l := range settings.Listeners() {
		if l.Protocol.UsesTLS() && !l.KeyStore && l.TLS.Dir != "" {
			caFile, _ = filepath.Abs(filepath.Join(l.TLS.Dir, "ca.pem")) // the file was written by this path
		}
	}
	if len(given.OAuthClients) > 0 {
		tokenURL = url + "/oauth/token"
	}
	return []string{"KAFSIM_CA_FILE=" + caFile, "KAFSIM_OAUTH_TOKEN_URL=" + tokenURL}
}
