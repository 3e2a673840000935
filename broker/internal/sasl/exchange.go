package sasl

import (
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"slices"
	"strings"

	"github.com/kafsim/kafsim/config"
)

var (
	errCredentials   = errors.New("wrong user name or password")
	errImpersonation = errors.New("the authorization id differs from the user name")
	errPlainToken    = errors.New("a PLAIN token is an authorization id, a user name and a password, separated by NUL")
)

// Exchange is one attempt to log in.
type Exchange interface {
	// Step answers the client's next token, never with nil. user is set by the
	// step that succeeds. After an error the exchange is over.
	Step(token []byte) (answer []byte, user string, err error)
}

// Begin starts an exchange, or returns nil for a mechanism it does not know.
// plain are the users whom the listener lets in by PLAIN.
func (u *Users) Begin(mechanism string, plain []config.User) Exchange {
	switch mechanism {
	case config.Plain:
		return plainExchange{plain}
	case config.ScramSHA256:
		return &scramExchange{users: u, mechanism: codeSHA256}
	case config.ScramSHA512:
		return &scramExchange{users: u, mechanism: codeSHA512}
	}
	return nil
}

type plainExchange struct{ users []config.User }

func (e plainExchange) Step(token []byte) ([]byte, string, error) {
	fields := strings.SplitN(string(token), "\x00", 4)
	if len(fields) != 3 {
		return nil, "", errPlainToken
	}
	actAs, user, offered := fields[0], fields[1], sha256.Sum256([]byte(fields[2]))
	known := slices.ContainsFunc(e.users, func(u config.User) bool {
		if u.Name != user {
			return false
		}
		password := sha256.Sum256([]byte(u.Password))
		return subtle.ConstantTimeCompare(offered[:], password[:]) == 1
	})
	switch {
	case !known || fields[2] == "":
		return nil, "", errCredentials
	case actAs != "" && actAs != user:
		return nil, "", errImpersonation
	}
	return []byte{}, user, nil
}
