package sasl

import (
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

// Limits on the SCRAM credentials that a cluster stores.
const (
	maxCredentials     = 10_000
	maxCredentialBytes = 4096
)

// Description is one user's entry in a DescribeUserSCRAMCredentials reply.
type Description = kmsg.DescribeUserSCRAMCredentialsResponseResult

// Describe lists the SCRAM mechanisms of the named users, or of all if none is named.
func (u *Users) Describe(names []string) []Description {
	mentions := map[string]int{}
	for _, name := range names {
		mentions[name]++
	}
	if len(names) == 0 {
		for key := range u.credentials {
			mentions[key.user] = 1
		}
	}
	var described []Description
	for _, name := range slices.Sorted(maps.Keys(mentions)) {
		described = append(described, u.describe(name, mentions[name] > 1))
	}
	return described
}

func (u *Users) describe(name string, repeated bool) Description {
	refusal := func(err *wire.Error) Description {
		return Description{User: name, ErrorCode: err.Code(), ErrorMessage: err.Message()}
	}
	if repeated {
		return refusal(errRepeated())
	}
	d := Description{User: name, ErrorMessage: new("")}
	for _, mechanism := range [...]int8{codeSHA256, codeSHA512} {
		if credential, ok := u.credentials[credentialKey{name, mechanism}]; ok {
			d.CredentialInfos = append(d.CredentialInfos, kmsg.DescribeUserSCRAMCredentialsResponseResultCredentialInfo{
				Mechanism: mechanism, Iterations: int32(credential.iterations),
			})
		}
	}
	if d.CredentialInfos == nil {
		return refusal(errNoCredential())
	}
	return d
}

// Alter deletes and stores SCRAM credentials, and returns each user's result.
// A user with an error keeps its credentials as they were.
func (u *Users) Alter(req *kmsg.AlterUserSCRAMCredentialsRequest) map[string]*wire.Error {
	results := map[string]*wire.Error{}
	judge := func(user string, err *wire.Error) {
		if earlier, seen := results[user]; !seen {
			results[user] = err
		} else if earlier == nil {
			results[user] = errRepeated()
		}
	}
	for _, d := range req.Deletions {
		judge(d.Name, u.checkDeletion(credentialKey{d.Name, d.Mechanism}))
	}
	for _, s := range req.Upsertions {
		judge(s.Name, checkUpsertion(s))
	}
	for _, d := range req.Deletions {
		if results[d.Name] == nil {
			delete(u.credentials, credentialKey{d.Name, d.Mechanism})
		}
	}
	for _, s := range req.Upsertions {
		if results[s.Name] == nil {
			results[s.Name] = u.store(s)
		}
	}
	return results
}

func (u *Users) store(s kmsg.AlterUserSCRAMCredentialsRequestUpsertion) *wire.Error {
	key := credentialKey{s.Name, s.Mechanism}
	if _, replaces := u.credentials[key]; !replaces && len(u.credentials) >= maxCredentials {
		return wire.Errorf(kerr.PolicyViolation, "a cluster holds at most %d SCRAM credentials", maxCredentials)
	}
	if len(s.SaltedPassword) == 0 {
		return wire.Errorf(kerr.UnknownServerError, "the salted password is empty")
	}
	u.credentials[key] = scramHashes[s.Mechanism].verifier(s.SaltedPassword, string(s.Salt), int(s.Iterations))
	return nil
}

func (u *Users) checkDeletion(key credentialKey) *wire.Error {
	if err := key.check(); err != nil {
		return err
	}
	if _, ok := u.credentials[key]; !ok {
		return errNoCredential()
	}
	return nil
}

func checkUpsertion(s kmsg.AlterUserSCRAMCredentialsRequestUpsertion) *wire.Error {
	if err := (credentialKey{s.Name, s.Mechanism}).check(); err != nil {
		return err
	}
	switch {
	case s.Iterations < minIterations || s.Iterations > maxIterations:
		return wire.Errorf(kerr.UnacceptableCredential, "iterations must be from %d to %d", minIterations, maxIterations)
	case len(s.Name)+len(s.Salt) > maxCredentialBytes:
		return wire.Errorf(kerr.UnacceptableCredential, "a user name and its salt may take %d bytes together", maxCredentialBytes)
	}
	return nil
}

func (k credentialKey) check() *wire.Error {
	switch {
	case k.user == "":
		return wire.Errorf(kerr.UnacceptableCredential, "the user name is empty")
	case scramHashes[k.mechanism] == nil:
		return wire.Errorf(kerr.UnsupportedSaslMechanism, "%d is not the code of a SCRAM mechanism", k.mechanism)
	}
	return nil
}

func errRepeated() *wire.Error {
	return wire.Errorf(kerr.DuplicateResource, "a request may name a user only once")
}

func errNoCredential() *wire.Error {
	return wire.Errorf(kerr.ResourceNotFound, "the user has no such SCRAM credential")
}

// credentialBytes is a stored credential, without its user's name and its salt.
const credentialBytes = 300

// Bytes estimates the memory of the credentials.
func (u *Users) Bytes() (bytes int64) {
	for key, credential := range u.credentials {
		bytes += int64(credentialBytes + len(key.user) + len(credential.salt))
	}
	return bytes
}

// Growth estimates the most memory that Alter would add.
func Growth(req *kmsg.AlterUserSCRAMCredentialsRequest) (bytes int64) {
	for _, s := range req.Upsertions {
		bytes += int64(credentialBytes + len(s.Name) + len(s.Salt))
	}
	return bytes
}
