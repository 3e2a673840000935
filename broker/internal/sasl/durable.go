package sasl

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// Durable is the SCRAM verifiers as plain data. It holds nothing of PLAIN.
// The tags number the fields in saved files, and never change.
type Durable struct {
	Verifiers []DurableVerifier `cbor:"1,keyasint,omitzero"`
	// Configured names the users that the options gave.
	Configured []string `cbor:"2,keyasint,omitzero"`
}

// DurableVerifier is what a server keeps of one user's password for one mechanism (RFC 5802).
type DurableVerifier struct {
	User       string `cbor:"1,keyasint,omitzero"`
	Mechanism  int8   `cbor:"2,keyasint,omitzero"`
	Salt       []byte `cbor:"3,keyasint,omitzero"`
	Iterations int    `cbor:"4,keyasint,omitzero"`
	StoredKey  []byte `cbor:"5,keyasint,omitzero"`
	ServerKey  []byte `cbor:"6,keyasint,omitzero"`
	// Configured says that it comes from the options, and not from an admin client.
	Configured bool `cbor:"7,keyasint,omitzero"`
}

// Export returns the verifiers in order. configured is the users as the options gave them.
func (u *Users) Export(configured *Users) Durable {
	var d Durable
	for key := range configured.credentials {
		d.Configured = append(d.Configured, key.user)
	}
	slices.Sort(d.Configured)
	d.Configured = slices.Compact(d.Configured)
	for key, c := range u.credentials {
		d.Verifiers = append(d.Verifiers, DurableVerifier{
			User: key.user, Mechanism: key.mechanism, Salt: []byte(c.salt), Iterations: c.iterations, StoredKey: c.storedKey, ServerKey: c.serverKey,
			Configured: slices.Equal(c.storedKey, configured.credentials[key].storedKey),
		})
	}
	sorting.Sort(d.Verifiers, func(a, b DurableVerifier) int {
		return cmp.Or(cmp.Compare(a.User, b.User), cmp.Compare(a.Mechanism, b.Mechanism))
	})
	return d
}

// Restore returns the users of the options, u, with what Export returned. What an admin
// client stored or deleted wins over the options, which win over earlier options.
func (u *Users) Restore(d Durable) (*Users, error) {
	r := u.Clone()
	for _, name := range d.Configured {
		for mechanism := range scramHashes {
			delete(r.credentials, credentialKey{name, mechanism})
		}
	}
	for _, v := range d.Verifiers {
		key := credentialKey{v.User, v.Mechanism}
		if err := key.check(); err != nil {
			return nil, err
		}
		if size := scramHashes[v.Mechanism]().Size(); len(v.StoredKey) != size || len(v.ServerKey) != size {
			return nil, fmt.Errorf("the SCRAM keys of user %q have the wrong size", v.User)
		}
		credential, configured := u.credentials[key]
		if !configured || !v.Configured {
			credential = verifier{salt: string(v.Salt), iterations: v.Iterations, storedKey: v.StoredKey, serverKey: v.ServerKey}
		}
		r.credentials[key] = credential
	}
	return r, nil
}
