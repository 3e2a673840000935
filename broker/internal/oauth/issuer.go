package oauth

import (
	"cmp"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"

	"github.com/kafsim/kafsim/config"
)

// ErrCredentials refuses a request for a token.
var ErrCredentials = errors.New("wrong client id or secret")

// defaultLifetime is how long a token lasts.
const defaultLifetime = time.Hour

// keyIterations makes a guess at the secrets, checked against the public key, as slow as one at a SCRAM password.
const keyIterations = 4096

// Issuer signs tokens for a cluster's OAuth clients. It is safe for concurrent use.
type Issuer struct {
	clients  []config.OAuthClient
	lifetime time.Duration
	rules    claimRules // which its tokens meet
	key      func() (jose.JSONWebKey, error)
}

// newIssuer derives its key from the secrets and the cluster's id. So tokens outlive a
// process whose cluster does, though no key is stored.
func newIssuer(opts config.Options, rules claimRules, clusterID func() string) *Issuer {
	derive := func() (jose.JSONWebKey, error) {
		var secrets []byte
		for _, client := range opts.OAuthClients {
			secrets = fmt.Appendf(secrets, "%q%q", client.ID, client.Secret)
		}
		seed, _ := pbkdf2.Key(sha256.New, string(secrets), []byte("kafsim OAuth key "+clusterID()), keyIterations, 32) // no error for these sizes
		private, err := ecdsa.ParseRawPrivateKey(elliptic.P256(), seed)
		if err != nil {
			return jose.JSONWebKey{}, err
		}
		public, err := private.PublicKey.Bytes()
		return jose.JSONWebKey{Key: private, KeyID: fmt.Sprintf("kafsim-%.8x", sha256.Sum256(public)), Algorithm: string(jose.ES256), Use: "sig"}, err
	}
	return &Issuer{
		clients: opts.OAuthClients, lifetime: cmp.Or(opts.OAuthTokenLifetime, defaultLifetime).Truncate(time.Second),
		rules: rules, key: sync.OnceValues(derive),
	}
}

// Issue returns a JWT for a client, and how long it lasts. scope may be empty.
func (i *Issuer) Issue(id, secret, scope string, now time.Time) (token string, lifetime time.Duration, err error) {
	offered := sha256.Sum256([]byte(secret))
	if !slices.ContainsFunc(i.clients, func(c config.OAuthClient) bool {
		known := sha256.Sum256([]byte(c.Secret))
		return subtle.ConstantTimeCompare(offered[:], known[:]) == 1 && c.ID == id
	}) {
		return "", 0, ErrCredentials
	}
	claims := map[string]any{
		"sub": id, "iss": cmp.Or(i.rules.issuer, "kafsim"), "jti": rand.Text(), "iat": now.Unix(), "exp": now.Add(i.lifetime).Unix(),
	}
	claims[i.rules.subjectClaim] = id
	if len(i.rules.audiences) > 0 {
		claims["aud"] = i.rules.audiences
	}
	if scope != "" {
		claims[i.rules.scopeClaim] = scope
	}
	token, err = i.sign(claims)
	return token, i.lifetime, err
}

func (i *Issuer) sign(claims map[string]any) (string, error) {
	k, keyErr := i.key()
	payload, payloadErr := json.Marshal(claims)
	signer, signerErr := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: k}, new(jose.SignerOptions).WithType("JWT"))
	if err := cmp.Or(keyErr, payloadErr, signerErr); err != nil {
		return "", err
	}
	jws, err := signer.Sign(payload)
	if err != nil {
		return "", err
	}
	return jws.CompactSerialize()
}

// JWKS returns the public key as JSON.
func (i *Issuer) JWKS() ([]byte, error) {
	k, err := i.key()
	if err != nil {
		return nil, err
	}
	return json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{k.Public()}})
}

func (i *Issuer) keys() []key {
	k, err := i.key()
	if err != nil {
		return nil // and no token has been issued
	}
	return []key{{k.Public(), "EC"}}
}

func (*Issuer) missed(string) {}
