// Package quota stores client quotas and says how long to throttle a client that
// exceeds one. It is a state machine with no lock or clock of its own.
package quota

import (
	"cmp"
	"maps"
	"math"
	"net/netip"
	"slices"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/wire"
)

// The keys of quotas.
const (
	ProducerBytes = "producer_byte_rate"
	ConsumerBytes = "consumer_byte_rate"
	Mutations     = "controller_mutation_rate"
	RequestShare  = "request_percentage"
	connections   = "connection_creation_rate"
)

// maxEntities bounds the users, client ids and addresses that have quotas.
const maxEntities = 100_000

// The parts of an entity, as indexes into entityTypes.
const (
	user = iota
	clientID
	ip
)

var entityTypes = [...]string{"user", "client-id", "ip"}

// part is an entity's user, client id or address. One that is present with no name is the default.
type part struct {
	present bool
	name    string
}

type entity [len(entityTypes)]part

func (e entity) compare(other entity) int {
	return slices.CompareFunc(e[:], other[:], func(a, b part) int {
		if a.present == b.present {
			return cmp.Compare(a.name, b.name)
		} else if a.present {
			return 1
		}
		return -1
	})
}

// Quotas holds a cluster's quotas and its clients' recent use. The zero value has none.
type Quotas struct {
	limits map[entity]map[string]float64
	meters map[meterKey]*meter
	// sweepAt is the number of meters at which the idle ones are dropped.
	sweepAt int
	// meterBytes is the memory of the meters.
	meterBytes int
}

// Empty reports whether no quota is set.
func (q *Quotas) Empty() bool { return len(q.limits) == 0 }

func invalid(format string, args ...any) *wire.Error {
	return wire.Errorf(kerr.InvalidRequest, format, args...)
}

// Alter sets and removes the quotas of one entity: all of them, or none.
func (q *Quotas) Alter(change kmsg.AlterClientQuotasRequestEntry, validateOnly bool) *wire.Error {
	e, err := parseEntity(change.Entity)
	if err != nil {
		return err
	}
	limits, seen := map[string]float64{}, map[string]bool{}
	maps.Copy(limits, q.limits[e])
	for _, op := range change.Ops {
		if seen[op.Key] {
			return invalid("the request names quota %q more than once", op.Key)
		}
		seen[op.Key] = true
		if op.Remove {
			delete(limits, op.Key)
			continue
		}
		if err := checkLimit(e, op.Key, op.Value); err != nil {
			return err
		}
		limits[op.Key] = op.Value
	}
	switch {
	case validateOnly:
	case len(limits) == 0:
		delete(q.limits, e)
	case q.limits[e] == nil && len(q.limits) >= maxEntities:
		return wire.Errorf(kerr.PolicyViolation, "at most %d entities have quotas", maxEntities)
	case q.limits == nil:
		q.limits = map[entity]map[string]float64{e: limits}
	default:
		q.limits[e] = limits
	}
	return nil
}

func parseEntity(parts []kmsg.AlterClientQuotasRequestEntryEntity) (e entity, err *wire.Error) {
	for _, p := range parts {
		i := slices.Index(entityTypes[:], p.Type)
		switch {
		case i < 0:
			return e, invalid("an entity's type is user, client-id or ip, not %q", p.Type)
		case p.Name == nil:
			e[i] = part{present: true}
		case *p.Name == "":
			return e, invalid("the name of a %s cannot be empty; null means the default", p.Type)
		default:
			e[i] = part{true, *p.Name}
		}
	}
	if e[ip].present == (e[user].present || e[clientID].present) {
		return e, invalid("an entity is a user, a client-id, both, or an ip")
	}
	if _, err := netip.ParseAddr(e[ip].name); err != nil && e[ip].name != "" && e[ip].name != "localhost" {
		return e, invalid("%q is not an IP address", e[ip].name)
	}
	return e, nil
}

func checkLimit(e entity, key string, value float64) *wire.Error {
	known := slices.Contains([]string{ProducerBytes, ConsumerBytes, Mutations, RequestShare}, key)
	if e[ip].present {
		known = key == connections
	}
	largest := map[string]float64{ProducerBytes: math.MaxInt64, ConsumerBytes: math.MaxInt64, connections: math.MaxInt32}[key]
	switch {
	case !known:
		return invalid("this entity has no quota %q", key)
	case !(value > 0): // also refuses NaN
		return invalid("%s must be positive", key)
	case largest > 0 && (value > largest || math.Mod(value, 1) > 1e-6):
		return invalid("%s must be a whole number, at most %.0f", key, largest)
	}
	return nil
}

// Describe lists the entities that match a filter.
func (q *Quotas) Describe(filter []kmsg.DescribeClientQuotasRequestComponent, strict bool) ([]kmsg.DescribeClientQuotasResponseEntry, *wire.Error) {
	if err := checkFilter(filter); err != nil {
		return nil, err
	}
	entries := []kmsg.DescribeClientQuotasResponseEntry{}
	for _, e := range sorting.Sorted(maps.Keys(q.limits), entity.compare) {
		entry := kmsg.DescribeClientQuotasResponseEntry{Entity: e.describe()}
		if slices.ContainsFunc(filter, e.fails) || (strict && len(entry.Entity) != len(filter)) {
			continue
		}
		for _, key := range slices.Sorted(maps.Keys(q.limits[e])) {
			entry.Values = append(entry.Values, kmsg.DescribeClientQuotasResponseEntryValue{Key: key, Value: q.limits[e][key]})
		}
		entries = append(entries, entry)
	}
	return entries, nil
}

func checkFilter(filter []kmsg.DescribeClientQuotasRequestComponent) *wire.Error {
	var seen [len(entityTypes)]bool
	for _, f := range filter {
		i := slices.Index(entityTypes[:], f.EntityType)
		switch {
		case f.EntityType == "" || (i >= 0 && seen[i]):
			return invalid("each part of a filter needs an entity type of its own")
		case i < 0:
			return wire.Errorf(kerr.UnsupportedVersion, "an entity's type is user, client-id or ip, not %q", f.EntityType)
		case f.MatchType < kmsg.QuotasMatchTypeExact || f.MatchType > kmsg.QuotasMatchTypeAny:
			return invalid("there is no match type %d", f.MatchType)
		case (f.Match != nil) != (f.MatchType == kmsg.QuotasMatchTypeExact):
			return invalid("an exact match needs a name, and the others take none")
		}
		seen[i] = true
	}
	if seen[ip] && (seen[user] || seen[clientID]) {
		return invalid("a filter on ip cannot also be on user or client-id")
	}
	return nil
}

func (e entity) fails(f kmsg.DescribeClientQuotasRequestComponent) bool {
	p := e[slices.Index(entityTypes[:], f.EntityType)]
	switch f.MatchType {
	case kmsg.QuotasMatchTypeExact:
		return p.name == "" || p.name != *f.Match
	case kmsg.QuotasMatchTypeDefault:
		return p != part{present: true}
	default:
		return !p.present
	}
}

func (e entity) describe() []kmsg.DescribeClientQuotasResponseEntryEntity {
	var parts []kmsg.DescribeClientQuotasResponseEntryEntity
	for i, p := range e {
		if p.present {
			described := kmsg.DescribeClientQuotasResponseEntryEntity{Type: entityTypes[i]}
			if p.name != "" {
				described.Name = &p.name
			}
			parts = append(parts, described)
		}
	}
	return parts
}

// EntityName names the entity of a change for a person, the same whatever the order of its parts.
func EntityName(change kmsg.AlterClientQuotasRequestEntry) string {
	names := make([]string, len(change.Entity))
	for i, p := range change.Entity {
		if p.Name == nil {
			names[i] = "the default " + p.Type
		} else {
			names[i] = p.Type + " " + strconv.Quote(*p.Name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, " and ")
}

func (e entity) bytes() int64 {
	const entityBytes = 500 // with the map of its limits
	return int64(entityBytes + len(e[user].name) + len(e[clientID].name) + len(e[ip].name))
}

// Bytes estimates the memory of the quotas.
func (q *Quotas) Bytes() (bytes int64) {
	for e := range q.limits {
		bytes += e.bytes()
	}
	return bytes
}

// Growth estimates the memory that Alter would add.
func (q *Quotas) Growth(change kmsg.AlterClientQuotasRequestEntry) int64 {
	e, err := parseEntity(change.Entity)
	if err != nil || q.limits[e] != nil {
		return 0
	}
	return e.bytes()
}
