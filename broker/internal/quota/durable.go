package quota

import (
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Durable is one entity's quotas as plain data. A part is nil if the entity lacks it, and
// empty for the default. The tags number the fields in saved files, and never change.
type Durable struct {
	User     *string            `cbor:"1,keyasint,omitzero"`
	ClientID *string            `cbor:"2,keyasint,omitzero"`
	IP       *string            `cbor:"3,keyasint,omitzero"`
	Limits   map[string]float64 `cbor:"4,keyasint,omitzero"`
}

// Export returns the quotas in no particular order. What clients have used is left out, as at a restart of Kafka.
func (q *Quotas) Export() []Durable {
	var all []Durable
	for e, limits := range q.limits { // Alter replaces a map of limits, and never edits it
		all = append(all, Durable{e[user].export(), e[clientID].export(), e[ip].export(), limits})
	}
	return all
}

func (p part) export() *string {
	if !p.present {
		return nil
	}
	return new(p.name)
}

func (d Durable) entity() (e entity) {
	for i, name := range [...]*string{user: d.User, clientID: d.ClientID, ip: d.IP} {
		if name != nil {
			e[i] = part{present: true, name: *name}
		}
	}
	return e
}

// Compare orders quotas by entity.
func (d Durable) Compare(other Durable) int { return d.entity().compare(other.entity()) }

// Restore sets the quotas that Export returned.
func (q *Quotas) Restore(all []Durable) error {
	for _, d := range all {
		var change kmsg.AlterClientQuotasRequestEntry
		for _, p := range d.entity().describe() {
			change.Entity = append(change.Entity, kmsg.AlterClientQuotasRequestEntryEntity(p))
		}
		for key, value := range d.Limits {
			change.Ops = append(change.Ops, kmsg.AlterClientQuotasRequestEntryOp{Key: key, Value: value})
		}
		if err := q.Alter(change, false); err != nil {
			return err
		}
	}
	return nil
}
