package oauth

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"
)

const separator = "\x01"

var (
	// firstMessage is RFC 7628's, as far as OAuthBearerClientInitialResponse reads it.
	firstMessage = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`\An,(?:a=((?:[^\x00,=[:^ascii:]]|=2C|=3D)+))?,\x01((?:[A-Za-z]+=[ -~\t\r\n]+\x01)*)\x01\z`)
	})
	bearer = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\A(?i:bearer) +([\w.~+/-]+=*)\z`) })

	errMessage       = errors.New("the message is not an OAUTHBEARER one with a bearer token")
	errImpersonation = errors.New("the authorization id differs from the token's principal")
)

// Verdict is the answer to a client's message. With neither Refusal nor Err, the client has logged in.
type Verdict struct {
	Grant
	// Refusal says what is wrong with the token. The client is sent Challenge, and the login goes on.
	Refusal   error
	Challenge []byte
	// Err ends the login.
	Err error
	// Acknowledged says that Err only repeats the Refusal of the step before.
	Acknowledged bool
}

// Exchange is one attempt to log in, by the rules of OAuthBearerSaslServer.
type Exchange struct {
	Validator Validator
	last      Verdict
}

// Step judges the client's next message. After a refusal, a client acknowledges it and is then told that it failed.
func (e *Exchange) Step(message []byte, now time.Time) Verdict {
	if e.last.Refusal != nil && string(message) == separator {
		return Verdict{Err: fmt.Errorf("%s: %w", e.last.Challenge, e.last.Refusal), Acknowledged: true}
	}
	e.last = e.judge(string(message), now)
	return e.last
}

func (e *Exchange) judge(message string, now time.Time) Verdict {
	parts := firstMessage().FindStringSubmatch(message)
	if parts == nil {
		return Verdict{Err: errMessage}
	}
	var token []string
	for pair := range strings.SplitSeq(parts[2], separator) {
		if value, isAuth := strings.CutPrefix(pair, "auth="); isAuth {
			token = bearer().FindStringSubmatch(value)
		}
	}
	if token == nil {
		return Verdict{Err: errMessage}
	}
	grant, err := e.Validator.Validate(token[1], now)
	if scopes, lacksScope := errors.AsType[scopeError](err); lacksScope {
		return Verdict{Refusal: err, Challenge: fmt.Appendf(nil, `{"status":"insufficient_scope", "scope":"[%s]"}`, strings.Join(scopes, ", "))}
	}
	if err != nil {
		return Verdict{Refusal: err, Challenge: []byte(`{"status":"invalid_token"}`)}
	}
	if actAs := parts[1]; actAs != "" && actAs != grant.Principal {
		return Verdict{Err: errImpersonation}
	}
	return Verdict{Grant: grant}
}
