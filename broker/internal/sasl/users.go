// Package sasl keeps a cluster's users and runs the server's side of the PLAIN
// and SCRAM exchanges.
//
// No error of this package quotes a client's token, so all are safe to log.
package sasl

import (
	"crypto/pbkdf2"
	"crypto/rand"
	"maps"

	"github.com/kafsim/kafsim/config"
)

// Kafka's bounds on a SCRAM credential's iterations.
const (
	minIterations = 4096
	maxIterations = 16384
)

type credentialKey struct {
	user      string
	mechanism int8
}

// Users holds the SCRAM credentials of a cluster. As in Kafka, PLAIN passwords belong
// to a listener and are fixed at start. It is not safe for concurrent use.
type Users struct {
	credentials map[credentialKey]verifier
}

// NewUsers gives each user a credential for both SCRAM mechanisms.
func NewUsers(users []config.User) *Users {
	u := &Users{credentials: map[credentialKey]verifier{}}
	for _, user := range users {
		for mechanism, hash := range scramHashes {
			salt := rand.Text()
			// Kafka salts the password as it is, without SASLprep.
			salted, _ := pbkdf2.Key(hash, user.Password, []byte(salt), minIterations, hash().Size()) // no error for these sizes
			u.credentials[credentialKey{user.Name, mechanism}] = hash.verifier(salted, salt, minIterations)
		}
	}
	return u
}

// Clone returns a copy that changes independently.
func (u *Users) Clone() *Users {
	return &Users{credentials: maps.Clone(u.credentials)}
}
