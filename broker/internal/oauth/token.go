// Package oauth is the server's side of SASL OAUTHBEARER (KIP-255, KIP-768), and an issuer of tokens for it.
//
// No error of this package quotes a token or a claim, so all are safe to log.
package oauth

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// Grant is what a valid token says.
type Grant struct {
	Principal string
	Expires   time.Time
}

// Validator checks tokens. It is safe for concurrent use, and may read a file.
type Validator interface {
	Validate(token string, now time.Time) (Grant, error)
}

var errNotJWT = errors.New("the token is not a JWT")

// object is a JWT's header or claims.
type object map[string]json.RawMessage

func decodeObject(part string) (o object, err error) {
	text, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(part, "="))
	if err != nil || json.Unmarshal(text, &o) != nil {
		return nil, errNotJWT
	}
	return o, nil
}

// member returns nil for a name that is absent or null.
func member[T any](o object, name string) (value *T, err error) {
	if raw, present := o[name]; present && json.Unmarshal(raw, &value) != nil {
		return nil, fmt.Errorf("the token's %q has the wrong type", name)
	}
	return value, nil
}

// required is member for a name that must be present.
func required[T any](o object, name string) (value T, err error) {
	found, err := member[T](o, name)
	if found != nil {
		return *found, nil
	}
	if err == nil {
		err = fmt.Errorf("the token has no %q", name)
	}
	return value, err
}

// texts returns a claim that is one string or a list of them.
func (o object) texts(name string) ([]string, error) {
	if one, _ := member[string](o, name); one != nil {
		return []string{*one}, nil
	}
	list, err := member[[]string](o, name)
	if list == nil {
		return nil, err
	}
	return *list, nil
}

func (o object) principal(claim string) (string, error) {
	name, err := required[string](o, claim)
	if err == nil && strings.TrimSpace(name) == "" {
		err = fmt.Errorf("the token's %q is blank", claim)
	}
	return name, err
}

// instant converts a JWT's seconds, up to the year 33658.
func instant(seconds float64) time.Time {
	return time.UnixMilli(int64(math.Round(1000 * max(min(seconds, 1e12), -1e12))))
}

func checkExpiry(expires, now time.Time, skew time.Duration) error {
	if !now.Add(-skew).Before(expires) {
		return fmt.Errorf("the token expired %s ago", now.Sub(expires).Round(time.Second))
	}
	return nil
}
