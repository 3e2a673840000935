package broker

import (
	"fmt"
	"time"

	"github.com/kafsim/kafsim/broker/internal/oauth"
)

// ErrClientCredentials is the error of [Cluster.IssueToken] for a wrong id or secret.
var ErrClientCredentials = oauth.ErrCredentials

var errNoIssuer = fmt.Errorf("token issuer %w: the cluster was started with no OAuth client", ErrNotFound)

// Token is an OAuth 2 access token, with the fields of RFC 6749.
type Token struct {
	// AccessToken is a JWT with which a client logs in by OAUTHBEARER.
	AccessToken string `json:"access_token"`
	TokenType   string `json:"token_type"`
	// ExpiresIn is in seconds of real time.
	ExpiresIn int64  `json:"expires_in"`
	Scope     string `json:"scope,omitempty"`
}

// IssueToken signs a token for one of the options' OAuthClients. scope may be empty.
func (c *Cluster) IssueToken(clientID, secret, scope string) (Token, error) {
	if c.tokens.Issuer == nil {
		return Token{}, errNoIssuer
	}
	jwt, lifetime, err := c.tokens.Issuer.Issue(clientID, secret, scope, time.Now())
	if err != nil {
		return Token{}, err
	}
	return Token{AccessToken: jwt, TokenType: "Bearer", ExpiresIn: int64(lifetime / time.Second), Scope: scope}, nil
}

// JWKS returns the public key that checks the tokens of [Cluster.IssueToken], as a JSON Web Key Set.
func (c *Cluster) JWKS() ([]byte, error) {
	if c.tokens.Issuer == nil {
		return nil, errNoIssuer
	}
	return c.tokens.Issuer.JWKS()
}
