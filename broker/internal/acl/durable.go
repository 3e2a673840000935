package acl

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sorting"
)

// Durable is one ACL as plain data, with Kafka's codes. The tags number the fields in saved files, and never change.
type Durable struct {
	Type       int8   `cbor:"1,keyasint,omitzero"`
	Name       string `cbor:"2,keyasint,omitzero"`
	Match      int8   `cbor:"3,keyasint,omitzero"`
	Principal  string `cbor:"4,keyasint,omitzero"`
	Host       string `cbor:"5,keyasint,omitzero"`
	Operation  int8   `cbor:"6,keyasint,omitzero"`
	Permission int8   `cbor:"7,keyasint,omitzero"`
}

// Export returns the ACLs in order.
func (a *Authorizer) Export() []Durable {
	var all []Durable
	for _, b := range sorting.Sorted(a.all, compare) {
		all = append(all, Durable{int8(b.Type), b.Name, int8(b.Match), b.Principal, b.Host, int8(b.Operation), int8(b.Permission)})
	}
	return all
}

// Restore adds the ACLs that Export returned.
func (a *Authorizer) Restore(all []Durable) error {
	for _, d := range all {
		pattern := Pattern{Resource{kmsg.ACLResourceType(d.Type), d.Name}, kmsg.ACLResourcePatternType(d.Match)}
		if err := a.Create(Binding{pattern, Client{d.Principal, d.Host}, kmsg.ACLOperation(d.Operation), kmsg.ACLPermissionType(d.Permission)}); err != nil {
			return err
		}
	}
	return nil
}
