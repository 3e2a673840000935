package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// The SASL mechanisms that kafsim speaks.
const (
	Plain       = "PLAIN"
	ScramSHA256 = "SCRAM-SHA-256"
	ScramSHA512 = "SCRAM-SHA-512"
)

var (
	// passwordMechanisms are those that a User can log in with.
	passwordMechanisms = []string{Plain, ScramSHA256, ScramSHA512}
	mechanisms         = []string{Plain, ScramSHA256, ScramSHA512, OAuthBearer}
)

const standardAuthorizer = "org.apache.kafka.metadata.authorizer.StandardAuthorizer"

// User is a SASL account.
type User struct {
	Name     string
	Password string `json:"-"`
}

// String leaves out the password, so that printing options cannot leak it.
func (u User) String() string { return u.Name }

// GoString does the same for the %#v verb.
func (u User) GoString() string { return fmt.Sprintf("config.User{Name:%q}", u.Name) }

// DefaultTLSDir is where a made CA goes, under the working directory.
const DefaultTLSDir = "kafsim-tls"

// TLS describes the brokers' certificate. Setting any field turns TLS on.
type TLS struct {
	// Enabled alone makes a CA and a certificate.
	Enabled bool
	// Dir holds the made CA (ca.pem) and a client certificate (client.pem);
	// DefaultTLSDir by default. A CA found there is kept, so clients go on trusting it.
	Dir string
	// Hosts are names and addresses for the made certificate, besides localhost,
	// the machine's own and those in Host and Advertise.
	Hosts []string
	// CertFile and KeyFile hold a certificate of your own, in PEM.
	CertFile, KeyFile string
	// ClientCAFile holds the CAs that clients' certificates are checked against, in PEM;
	// the made CA by default. It makes ssl.client.auth default to required.
	ClientCAFile string
}

func (t *TLS) fillDefaults() {
	t.Enabled = t.Enabled || len(t.Hosts) > 0 || t.Dir+t.CertFile+t.KeyFile+t.ClientCAFile != ""
	if t.Enabled && t.Dir == "" && t.CertFile == "" {
		t.Dir = DefaultTLSDir
	}
}

// Authenticates reports whether Kafka clients can be asked who they are, by SASL
// or by a client certificate.
func (o Options) Authenticates() bool {
	if len(o.Users) > 0 || o.TLS.ClientCAFile != "" {
		return true
	}
	value := trim(o.Settings[clientAuth])
	asks := value != "" && value != "none"
	if len(o.Listeners) == 0 && o.Settings[Listeners]+o.Settings[AdvertisedListeners]+o.Settings[protocolMap] == "" && !o.TLS.Enabled {
		return asks
	}
	_, store, err := o.Resolve()
	if err != nil {
		return asks
	}
	return slices.ContainsFunc(store.listeners, (*BrokerListener).Authenticates)
}

func checkUsers(users []User) error {
	for i, user := range users {
		if user.Name == "" || user.Password == "" {
			return fmt.Errorf("user %q needs both a name and a password", user.Name)
		}
		if slices.ContainsFunc(users[:i], func(u User) bool { return u.Name == user.Name }) {
			return fmt.Errorf("user %q is given twice", user.Name)
		}
	}
	return nil
}

func (o *Options) checkSecurity() error {
	switch own := o.TLS.CertFile != ""; {
	case own != (o.TLS.KeyFile != ""):
		return errors.New("a TLS certificate and its key must be given together")
	case own && (o.TLS.Dir != "" || len(o.TLS.Hosts) > 0):
		return errors.New("a TLS directory and hosts are for a made certificate: leave them out with your own")
	}
	if err := checkUsers(o.SCRAMUsers); err != nil {
		return err
	}
	return o.checkOAuth()
}

// securitySettings returns the broker settings that the options stand for.
func (o *Options) securitySettings() map[string]string {
	settings := map[string]string{}
	var offered []string
	if len(o.Users) > 0 {
		offered = append(offered, passwordMechanisms...)
	}
	if len(o.OAuthClients) > 0 {
		offered = append(offered, OAuthBearer)
	}
	if len(offered) > 0 {
		settings[enabledMechanisms] = strings.Join(offered, ",")
	}
	if o.ACLs {
		settings["authorizer.class.name"] = standardAuthorizer
	}
	if o.TLS.ClientCAFile != "" {
		settings["ssl.client.auth"] = "required"
	}
	return settings
}

// checkSecuritySettings refuses settings that promise a protection which the
// cluster would not give.
func (o *Options) checkSecuritySettings(settings map[string]string) error {
	if class := strings.TrimSpace(settings["authorizer.class.name"]); class != "" && class != standardAuthorizer {
		return fmt.Errorf("authorizer.class.name can only be %s, not %q", standardAuthorizer, class)
	}
	value := strings.TrimSpace(settings[clientAuth])
	switch verifies := value != "" && value != "none"; {
	case verifies && !o.TLS.Enabled && len(o.Listeners) == 0:
		return errors.New("ssl.client.auth needs TLS to be on")
	case !verifies && o.TLS.ClientCAFile != "":
		return errors.New("a client CA has no use with ssl.client.auth=none")
	}
	return nil
}
