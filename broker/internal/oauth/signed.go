package oauth

import (
	"cmp"
	"crypto/rsa"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
)

// keyTypes gives the "kty" that each signature algorithm needs.
var keyTypes = map[jose.SignatureAlgorithm]string{
	jose.RS256: "RSA", jose.RS384: "RSA", jose.RS512: "RSA", jose.PS256: "RSA", jose.PS384: "RSA", jose.PS512: "RSA",
	jose.ES256: "EC", jose.ES384: "EC", jose.ES512: "EC", jose.EdDSA: "OKP", jose.HS256: "oct", jose.HS384: "oct", jose.HS512: "oct",
}

// minRSABits is the shortest key that jose4j, Kafka's library, verifies with.
const minRSABits = 2048

// claimRules are a listener's sasl.oauthbearer settings about claims.
type claimRules struct {
	subjectClaim, scopeClaim string
	issuer                   string
	audiences                []string
	skew                     time.Duration
}

// signed takes JWTs that a known key has signed, by the rules of BrokerJwtValidator.
type signed struct {
	claimRules
	sources []keySource
}

func (s *signed) Validate(token string, now time.Time) (Grant, error) {
	first, _, _ := strings.Cut(token, ".")
	header, err := decodeObject(first)
	if err != nil {
		return Grant{}, err
	}
	algorithm, _ := required[jose.SignatureAlgorithm](header, "alg")
	if keyTypes[algorithm] == "" {
		return Grant{}, errors.New("the token is unsecured or has an unknown algorithm, and this listener takes only signed ones")
	}
	jws, err := jose.ParseSignedCompact(token, []jose.SignatureAlgorithm{algorithm})
	if err != nil {
		return Grant{}, errNotJWT
	}
	key, err := s.keyFor(jws.Signatures[0].Header.KeyID, algorithm)
	if err != nil {
		return Grant{}, err
	}
	payload, err := jws.Verify(key)
	if err != nil {
		return Grant{}, errors.New("the token's signature is wrong")
	}
	var claims object
	if json.Unmarshal(payload, &claims) != nil {
		return Grant{}, errNotJWT
	}
	return s.check(claims, now)
}

// keyFor picks one key and tries no other, as jose4j's VerificationJwkSelector does.
func (s *signed) keyFor(id string, algorithm jose.SignatureAlgorithm) (*jose.JSONWebKey, error) {
	var fitting []key
	for _, source := range s.sources {
		for _, k := range source.keys() {
			if (id == "" || id == k.KeyID) && k.kind == keyTypes[algorithm] && (k.Use == "" || k.Use == "sig") {
				fitting = append(fitting, k)
			}
		}
	}
	if len(fitting) > 1 {
		fitting = slices.DeleteFunc(fitting, func(k key) bool { return k.Algorithm != "" && k.Algorithm != string(algorithm) })
	}
	if len(fitting) == 0 {
		for _, source := range s.sources {
			source.missed(id)
		}
		return nil, errors.New(`no key of the JWKS fits the token's "kid" and "alg"`)
	}
	if public, ok := fitting[0].Key.(*rsa.PublicKey); ok && public.N.BitLen() < minRSABits {
		return nil, fmt.Errorf("the token's RSA key has fewer than %d bits", minRSABits)
	}
	return &fitting[0].JSONWebKey, nil
}

func (r *claimRules) check(claims object, now time.Time) (Grant, error) {
	name, nameErr := claims.principal(r.subjectClaim)
	expires, expiresErr := required[float64](claims, "exp")
	issued, issuedErr := required[float64](claims, "iat")
	notBefore, notBeforeErr := member[float64](claims, "nbf")
	if err := cmp.Or(nameErr, expiresErr, issuedErr, notBeforeErr, r.checkParties(claims), r.checkScopes(claims)); err != nil {
		return Grant{}, err
	}
	grant := Grant{strings.TrimSpace(name), instant(math.Trunc(expires))}
	switch {
	case issued < 0 || expires < issued || notBefore != nil && expires < *notBefore:
		return Grant{}, errors.New(`the token's "iat", "nbf" and "exp" are out of order`)
	case notBefore != nil && now.Add(r.skew).Before(instant(math.Trunc(*notBefore))):
		return Grant{}, errors.New(`the token's "nbf" is in the future`)
	}
	return grant, checkExpiry(grant.Expires, now, r.skew)
}

func (r *claimRules) checkParties(claims object) error {
	issuer, issuerErr := member[string](claims, "iss")
	audiences, audienceErr := claims.texts("aud")
	_, subjectErr := member[string](claims, "sub")
	_, idErr := member[string](claims, "jti")
	switch err := cmp.Or(issuerErr, audienceErr, subjectErr, idErr); {
	case err != nil:
		return err
	case r.issuer != "" && (issuer == nil || *issuer != r.issuer):
		return errors.New(`the token's "iss" is not sasl.oauthbearer.expected.issuer`)
	case len(r.audiences) == 0 && audiences != nil:
		return errors.New(`the token has an "aud", so sasl.oauthbearer.expected.audience must be set`)
	case len(r.audiences) > 0 && !slices.ContainsFunc(audiences, func(a string) bool { return slices.Contains(r.audiences, a) }):
		return errors.New(`the token's "aud" has none of sasl.oauthbearer.expected.audience`)
	}
	return nil
}

func (r *claimRules) checkScopes(claims object) error {
	scopes, _ := claims.texts(r.scopeClaim) // a claim of another type counts as no scope
	seen := map[string]bool{"": true}
	for _, scope := range scopes {
		scope = strings.TrimSpace(scope)
		if seen[scope] {
			return fmt.Errorf("the token's %q has a blank or repeated scope", r.scopeClaim)
		}
		seen[scope] = true
	}
	return nil
}
