package config

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// OAuthBearer is the SASL mechanism by which a client presents a token.
const OAuthBearer = "OAUTHBEARER"

const (
	jwksURL         = "sasl.oauthbearer.jwks.endpoint.url"
	callbackHandler = "sasl.server.callback.handler.class"
)

// OAuthClient may ask the cluster for tokens, with which it logs in as User:ID.
type OAuthClient struct {
	ID     string
	Secret string `json:"-"`
}

// String leaves out the secret, so that printing options cannot leak it.
func (c OAuthClient) String() string { return c.ID }

// GoString does the same for the %#v verb.
func (c OAuthClient) GoString() string { return fmt.Sprintf("config.OAuthClient{ID:%q}", c.ID) }

// TokenRules says which OAUTHBEARER tokens a listener takes. With neither field set, it takes unsecured ones.
type TokenRules struct {
	// JWKS names the setting that holds the URL of the keys that sign them, if they come from one.
	JWKS string
	// Own says that it takes those that the cluster issues to Options.OAuthClients.
	Own bool
}

func (o *Options) checkOAuth() error {
	for i, client := range o.OAuthClients {
		if strings.TrimSpace(client.ID) == "" || client.Secret == "" {
			return fmt.Errorf("OAuth client %q needs both an id and a secret", client.ID)
		}
		if slices.ContainsFunc(o.OAuthClients[:i], func(c OAuthClient) bool { return c.ID == client.ID }) {
			return fmt.Errorf("OAuth client %q is given twice", client.ID)
		}
	}
	switch lifetime := o.OAuthTokenLifetime; {
	case lifetime != 0 && len(o.OAuthClients) == 0:
		return errors.New("an OAuth token lifetime has no use without an OAuth client")
	case lifetime != 0 && lifetime < time.Second:
		return fmt.Errorf("an OAuth token lasts at least a second, not %s", lifetime)
	}
	return nil
}

// resolveTokens follows SaslChannelBuilder, in which the callback handler's class decides whether
// signatures are checked. Where Kafka would lack a JAAS configuration and not start, the JWKS URL decides.
func (o *Options) resolveTokens(l *BrokerListener) error {
	if !slices.Contains(l.Mechanisms, OAuthBearer) {
		if len(o.OAuthClients) > 0 && !l.Declared.UsesSASL() {
			return fmt.Errorf("%s leaves out %s, so OAuth clients could not log in to the listener %s", enabledMechanisms, OAuthBearer, l.Name)
		}
		return nil
	}
	url, urlSetting := l.Setting(OAuthBearer, jwksURL)
	handler := l.prefixed(OAuthBearer, callbackHandler)
	class := strings.TrimSpace(l.store.static[handler])
	isKafkas := strings.HasPrefix(class, "org.apache.kafka.")
	unsecured := isKafkas && strings.HasSuffix(class, "UnsecuredValidatorCallbackHandler") ||
		class == "" && l.jaas[OAuthBearer] != nil && len(o.OAuthClients) == 0
	notice := func(format string, args ...any) {
		l.store.notices = append(l.store.notices, fmt.Sprintf(format, args...))
	}
	switch {
	case unsecured && url != "":
		notice("the listener %s takes only unsecured tokens, as Kafka's would: %s needs %s set to Kafka's OAuthBearerValidatorCallbackHandler", l.Name, urlSetting, handler)
	case unsecured:
	case url != "" || len(o.OAuthClients) > 0:
		l.Tokens.Own = len(o.OAuthClients) > 0
		if url != "" {
			l.Tokens.JWKS = urlSetting
		}
		if class != "" && !isKafkas {
			notice("%s: kafsim cannot run the Java class %q, and checks tokens by the sasl.oauthbearer settings", handler, class)
		}
	case isKafkas:
		return fmt.Errorf("%s checks signatures, so the listener %s needs %s", handler, l.Name, jwksURL)
	case class != "":
		return fmt.Errorf("%s: kafsim cannot run the Java class %q to check tokens; give %s or an OAuth client", handler, class, jwksURL)
	default:
		return fmt.Errorf("the listener %s offers %s, and nothing says which tokens it takes: give an OAuth client, %s, or for unsecured tokens %s",
			l.Name, OAuthBearer, jwksURL, l.prefixed(OAuthBearer, jaasConfig))
	}
	return nil
}

// readsForTokens reports whether a setting, named without a prefix, has an effect on the listener's tokens.
func (l *BrokerListener) readsForTokens(name string) bool {
	if name == callbackHandler {
		return slices.Contains(l.Mechanisms, OAuthBearer)
	}
	return l.Tokens != TokenRules{} && slices.Contains(signedTokenSettings, name)
}

var signedTokenSettings = []string{
	"sasl.oauthbearer.clock.skew.seconds", "sasl.oauthbearer.expected.audience", "sasl.oauthbearer.expected.issuer",
	"sasl.oauthbearer.jwks.endpoint.refresh.ms", jwksURL, "sasl.oauthbearer.scope.claim.name", "sasl.oauthbearer.sub.claim.name",
}
