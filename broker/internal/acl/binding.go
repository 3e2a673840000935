package acl

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	literal  = kmsg.ACLResourcePatternTypeLiteral
	prefixed = kmsg.ACLResourcePatternTypePrefixed
)

// Pattern selects resources: one by name, all by "*", or those with a prefix.
type Pattern struct {
	Resource
	Match kmsg.ACLResourcePatternType
}

// Binding is one ACL.
type Binding struct {
	Pattern
	Client
	Operation  kmsg.ACLOperation
	Permission kmsg.ACLPermissionType
}

func (b Binding) String() string {
	return fmt.Sprintf("%s %q from %q to %s on %s %s %q", b.Permission, b.Principal, b.Host, b.Operation, b.Match, b.Type, b.Name)
}

func (p Pattern) covers(name string) bool {
	if p.Match == prefixed {
		return strings.HasPrefix(name, p.Name)
	}
	return p.Name == name || p.Name == wildcard
}

// includes reports whether p covers every name that other covers.
func (p Pattern) includes(other Pattern) bool {
	return p.covers(other.Name) && (p.Match == prefixed || p.Name == wildcard || other.Match == literal)
}

func (b Binding) concerns(who Client) bool {
	return (b.Principal == who.Principal || b.Principal == anyUser) && (b.Host == who.Host || b.Host == wildcard)
}

// governs reports whether b speaks about an operation. Allowing a change also
// allows describing; denying one does not deny describing.
func (b Binding) governs(op kmsg.ACLOperation) bool {
	switch {
	case b.Operation == op, b.Operation == kmsg.ACLOperationAll:
		return true
	case b.Permission == kmsg.ACLPermissionTypeDeny:
		return false
	}
	switch b.Operation {
	case kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLOperationDelete, kmsg.ACLOperationAlter:
		return op == kmsg.ACLOperationDescribe
	case kmsg.ACLOperationAlterConfigs:
		return op == kmsg.ACLOperationDescribeConfigs
	}
	return false
}

func compare(a, b Binding) int {
	return cmp.Or(cmp.Compare(a.Type, b.Type), cmp.Compare(a.Name, b.Name), cmp.Compare(a.Match, b.Match),
		cmp.Compare(a.Principal, b.Principal), cmp.Compare(a.Host, b.Host),
		cmp.Compare(a.Operation, b.Operation), cmp.Compare(a.Permission, b.Permission))
}

// Filter selects ACLs. A nil string and an "any" code match everything.
type Filter struct {
	Type            kmsg.ACLResourceType
	Name            *string
	Match           kmsg.ACLResourcePatternType
	Principal, Host *string
	Operation       kmsg.ACLOperation
	Permission      kmsg.ACLPermissionType
}

func (f Filter) matches(b Binding) bool {
	return (f.Type == kmsg.ACLResourceTypeAny || f.Type == b.Type) &&
		f.matchesName(b.Pattern) &&
		(f.Principal == nil || *f.Principal == b.Principal) &&
		(f.Host == nil || *f.Host == b.Host) &&
		(f.Operation == kmsg.ACLOperationAny || f.Operation == b.Operation) &&
		(f.Permission == kmsg.ACLPermissionTypeAny || f.Permission == b.Permission)
}

func (f Filter) matchesName(p Pattern) bool {
	switch f.Match {
	case kmsg.ACLResourcePatternTypeMatch:
		return f.Name == nil || p.covers(*f.Name)
	case kmsg.ACLResourcePatternTypeAny, p.Match:
		return f.Name == nil || *f.Name == p.Name
	}
	return false
}

// The highest codes that Kafka 4.3 knows.
const (
	lastType       = kmsg.ACLResourceTypeUser
	lastMatch      = prefixed
	lastOperation  = kmsg.ACLOperation(15) // two-phase commit
	lastPermission = kmsg.ACLPermissionTypeAllow
)

// Filter returns the filter that matches b alone.
func (b Binding) Filter() Filter {
	return Filter{b.Type, &b.Name, b.Match, &b.Principal, &b.Host, b.Operation, b.Permission}
}

// Malformed reports whether a code in f is 0, which Kafka refuses while it
// parses a request, by closing the connection.
func (f Filter) Malformed() bool {
	return f.Type == 0 || f.Match == 0 || f.Operation == 0 || f.Permission == 0
}

func (f Filter) known() bool {
	return f.Type > 0 && f.Type <= lastType && f.Match > 0 && f.Match <= lastMatch &&
		f.Operation > 0 && f.Operation <= lastOperation && f.Permission > 0 && f.Permission <= lastPermission
}

// Concrete reports whether b avoids the codes that only a filter may use.
func (b Binding) Concrete() bool {
	return b.Type != kmsg.ACLResourceTypeAny &&
		b.Match != kmsg.ACLResourcePatternTypeAny && b.Match != kmsg.ACLResourcePatternTypeMatch &&
		b.Operation != kmsg.ACLOperationAny && b.Permission != kmsg.ACLPermissionTypeAny
}
