package oauth

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// unsecured takes tokens that have no signature, by the rules of OAuthBearerUnsecuredValidatorCallbackHandler.
type unsecured struct {
	principalClaim, scopeClaim string
	requiredScope              []string
	skew                       time.Duration
}

// newUnsecured reads the options of a listener's JAAS login module.
func newUnsecured(options map[string]string) (*unsecured, error) {
	const prefix = "unsecuredValidator"
	option := func(name, fallback string) string { return cmp.Or(strings.TrimSpace(options[prefix+name]), fallback) }
	skew, err := strconv.ParseUint(option("AllowableClockSkewMs", "0"), 10, 31)
	if err != nil {
		return nil, errors.New("the JAAS option " + prefix + "AllowableClockSkewMs must be a number of milliseconds")
	}
	return &unsecured{
		principalClaim: option("PrincipalClaimName", "sub"), scopeClaim: option("ScopeClaimName", "scope"),
		requiredScope: strings.Fields(option("RequiredScope", "")), skew: time.Duration(skew) * time.Millisecond,
	}, nil
}

// scopeError lists the scopes that a token needs.
type scopeError []string

func (e scopeError) Error() string {
	return fmt.Sprintf("the token lacks one of the scopes %q", []string(e))
}

func (u *unsecured) Validate(token string, now time.Time) (Grant, error) {
	parts := strings.Split(token, ".")
	if len(parts) != 3 {
		return Grant{}, errNotJWT
	}
	header, headerErr := decodeObject(parts[0])
	claims, claimsErr := decodeObject(parts[1])
	if err := cmp.Or(headerErr, claimsErr); err != nil {
		return Grant{}, err
	}
	if algorithm, _ := required[string](header, "alg"); algorithm != "none" || parts[2] != "" {
		return Grant{}, errors.New("the token is signed, and this listener takes only unsecured ones")
	}
	name, nameErr := claims.principal(u.principalClaim)
	expires, expiresErr := required[float64](claims, "exp")
	issued, issuedErr := member[float64](claims, "iat")
	scopes, scopeErr := claims.texts(u.scopeClaim)
	if err := cmp.Or(nameErr, expiresErr, issuedErr, scopeErr, checkExpiry(instant(expires), now, u.skew)); err != nil {
		return Grant{}, err
	}
	if issued != nil && (instant(*issued).After(now.Add(u.skew)) || *issued >= expires) {
		return Grant{}, errors.New(`the token's "iat" is in the future, or not before its "exp"`)
	}
	for _, needed := range u.requiredScope {
		// Kafka does not split a string of several scopes.
		if !slices.ContainsFunc(scopes, func(scope string) bool { return strings.TrimSpace(scope) == needed }) {
			return Grant{}, scopeError(u.requiredScope)
		}
	}
	return Grant{name, instant(expires)}, nil
}
