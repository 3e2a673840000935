package sasl

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"crypto/sha512"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"hash"
	"regexp"
	"strings"
	"sync"
)

// This file is the server's side of RFC 5802, as Kafka's ScramSaslServer has it: with no channel
// binding and no SASLprep, whose Unicode tables a SCRAM library would build at every start.

// The SCRAM mechanisms, by their codes in the admin APIs.
const (
	codeSHA256 int8 = 1
	codeSHA512 int8 = 2
)

type scramHash func() hash.Hash

var scramHashes = map[int8]scramHash{codeSHA256: sha256.New, codeSHA512: sha512.New}

func (h scramHash) digest(data []byte) []byte {
	sum := h()
	sum.Write(data)
	return sum.Sum(nil)
}

func (h scramHash) sign(key []byte, text string) []byte {
	mac := hmac.New(h, key)
	mac.Write([]byte(text))
	return mac.Sum(nil)
}

// A verifier is what a server keeps of a password.
type verifier struct {
	salt                 string
	iterations           int
	storedKey, serverKey []byte
}

func (h scramHash) verifier(saltedPassword []byte, salt string, iterations int) verifier {
	return verifier{salt, iterations, h.digest(h.sign(saltedPassword, "Client Key")), h.sign(saltedPassword, "Server Key")}
}

var (
	errScramMessage = errors.New("the SCRAM message is malformed or has the wrong nonce, as those of old librdkafka releases have")
	errScramToken   = errors.New("the first SCRAM message must begin with \"n,\"")
)

const (
	scramName       = `((?:[^\x00=,]|=2C|=3D)+)`
	scramNonce      = `([\x21-\x2B\x2D-\x7E]+)`
	scramExtensions = `(?:,[A-Za-z]+=[^,]+)*`
)

var (
	// clientFirst captures the authorization id, the part that is signed, the user and the nonce.
	clientFirst = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^n,(?:a=` + scramName + `)?,(n=` + scramName + `,r=` + scramNonce + scramExtensions + `)$`)
	})
	// clientFinal captures the part that is signed, the nonce and the proof.
	clientFinal = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(c=[A-Za-z0-9+/=]*,r=` + scramNonce + scramExtensions + `),p=([^,]*)$`)
	})
)

type scramExchange struct {
	users     *Users
	mechanism int8

	// The rest is set by the first message.
	user, nonce string
	verifier    verifier
	// signed is the messages so far, which both sides sign.
	signed string
}

func (e *scramExchange) Step(token []byte) ([]byte, string, error) {
	if e.user == "" {
		challenge, err := e.challenge(string(token))
		return challenge, "", err
	}
	signature, err := e.verify(string(token))
	if err != nil {
		return nil, "", err
	}
	return signature, e.user, nil
}

func (e *scramExchange) challenge(message string) ([]byte, error) {
	if !strings.HasPrefix(message, "n,") { // RFC 5802 also allows "y,", which Kafka does not parse
		return nil, errScramToken
	}
	fields := clientFirst().FindStringSubmatch(message)
	if fields == nil {
		return nil, errScramMessage
	}
	actAs, bare, escapedUser, clientNonce := fields[1], fields[2], fields[3], fields[4]
	user := strings.NewReplacer("=2C", ",", "=3D", "=").Replace(escapedUser)
	v, known := e.users.credentials[credentialKey{user, e.mechanism}]
	switch {
	case !known:
		return nil, errCredentials
	case actAs != "" && actAs != escapedUser:
		return nil, errImpersonation
	}
	e.user, e.nonce, e.verifier = user, clientNonce+rand.Text(), v
	challenge := fmt.Sprintf("r=%s,s=%s,i=%d", e.nonce, base64.StdEncoding.EncodeToString([]byte(v.salt)), v.iterations)
	e.signed = bare + "," + challenge
	return []byte(challenge), nil
}

// verify checks the client's proof, and returns the server's.
func (e *scramExchange) verify(message string) ([]byte, error) {
	fields := clientFinal().FindStringSubmatch(message)
	if fields == nil || fields[2] != e.nonce {
		return nil, errScramMessage
	}
	proof, err := base64.StdEncoding.DecodeString(fields[3])
	if err != nil {
		return nil, errScramMessage
	}
	h, signed := scramHashes[e.mechanism], e.signed+","+fields[1]
	clientKey := h.sign(e.verifier.storedKey, signed)
	if len(proof) != len(clientKey) {
		return nil, errCredentials
	}
	subtle.XORBytes(clientKey, clientKey, proof)
	if !hmac.Equal(h.digest(clientKey), e.verifier.storedKey) {
		return nil, errCredentials
	}
	return base64.StdEncoding.AppendEncode([]byte("v="), h.sign(e.verifier.serverKey, signed)), nil
}
