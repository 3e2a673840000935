// Package sasl keeps a cluster's users and runs the server's side of the PLAIN
// and SCRAM exchanges.
//
// No error of this package quotes a client's token, so all are safe to log.
package sasl

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"maps"

	"github.com/xdg-go/scram"

	"github.com/kafsim/kafsim/config"
)

// The SCRAM mechanisms, by their codes in the admin APIs.
const (
	codeSHA256 int8 = 1
	codeSHA512 int8 = 2
)

var scramHashes = map[int8]scram.HashGeneratorFcn{codeSHA256: scram.SHA256, codeSHA512: scram.SHA512}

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
	credentials map[credentialKey]scram.StoredCredentials
}

// NewUsers gives each user a credential for both SCRAM mechanisms.
func NewUsers(users []config.User) *Users {
	u := &Users{credentials: map[credentialKey]scram.StoredCredentials{}}
	for _, user := range users {
		for mechanism, hash := range scramHashes {
			salt := rand.Text()
			// Kafka salts the password as it is, without SASLprep.
			salted, _ := pbkdf2.Key(hash, user.Password, []byte(salt), minIterations, hash().Size()) // no error for these sizes
			u.credentials[credentialKey{user.Name, mechanism}] = derive(hash, salted, salt, minIterations)
		}
	}
	return u
}

// Clone returns a copy that changes independently.
func (u *Users) Clone() *Users {
	return &Users{credentials: maps.Clone(u.credentials)}
}

// derive turns a salted password into the keys that a server keeps (RFC 5802).
func derive(hash scram.HashGeneratorFcn, salted []byte, salt string, iterations int) scram.StoredCredentials {
	sign := func(label string) []byte {
		mac := hmac.New(hash, salted)
		mac.Write([]byte(label))
		return mac.Sum(nil)
	}
	stored := hash()
	stored.Write(sign("Client Key"))
	return scram.StoredCredentials{
		KeyFactors: scram.KeyFactors{Salt: salt, Iters: iterations},
		StoredKey:  stored.Sum(nil),
		ServerKey:  sign("Server Key"),
	}
}
