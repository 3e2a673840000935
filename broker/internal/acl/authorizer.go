// Package acl stores access control lists and decides requests by them, as
// Kafka's StandardAuthorizer does.
//
// A super user may do anything. For anyone else a matching deny wins over a
// matching allow, and without either the answer is no, unless the resource has
// no ACL at all and allow.everyone.if.no.acl.found is set.
package acl

import (
	"iter"
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

const (
	// ClusterName is the name of the one cluster resource.
	ClusterName = "kafka-cluster"
	// Anonymous is the principal of a connection that has not authenticated.
	Anonymous = "User:ANONYMOUS"

	wildcard = "*"
	anyUser  = "User:*"
)

// Client is who asks: a principal such as "User:alice", and its IP address.
type Client struct{ Principal, Host string }

// Resource is what is asked for.
type Resource struct {
	Type kmsg.ACLResourceType
	Name string
}

// Authorizer holds a cluster's ACLs. It is not safe for concurrent use.
type Authorizer struct {
	superUsers    []string
	allowIfNoACLs bool
	// literal is indexed by name, because every Produce and Fetch looks there.
	literal  map[Resource][]Binding
	prefixed []Binding
	count    int
}

// New returns an authorizer with no ACLs. superUsers is a list of principals
// separated by semicolons.
func New(superUsers string, allowIfNoACLs bool) *Authorizer {
	a := &Authorizer{allowIfNoACLs: allowIfNoACLs, literal: map[Resource][]Binding{}}
	for principal := range strings.SplitSeq(superUsers, ";") {
		a.superUsers = append(a.superUsers, strings.TrimSpace(principal))
	}
	return a
}

// Allows reports whether a client may perform an operation on a resource.
func (a *Authorizer) Allows(who Client, op kmsg.ACLOperation, r Resource) bool {
	if slices.Contains(a.superUsers, who.Principal) {
		return true
	}
	guarded, allowed := false, false
	for b := range a.covering(r) {
		guarded = true
		if !b.concerns(who) || !b.governs(op) {
			continue
		}
		if b.Permission == kmsg.ACLPermissionTypeDeny {
			return false
		}
		allowed = true
	}
	return allowed || (!guarded && a.allowIfNoACLs)
}

// AllowsSome reports whether a client may perform an operation on at least one
// resource of a type.
func (a *Authorizer) AllowsSome(who Client, op kmsg.ACLOperation, kind kmsg.ACLResourceType) bool {
	// No ACL has an empty name, so this stands for a resource that none singles out.
	if a.Allows(who, op, Resource{Type: kind}) {
		return true
	}
	var allows, denies []Binding
	for b := range a.all {
		switch {
		case b.Type != kind || !b.concerns(who) || !b.governs(op):
		case b.Permission == kmsg.ACLPermissionTypeAllow:
			allows = append(allows, b)
		default:
			denies = append(denies, b)
		}
	}
	return slices.ContainsFunc(allows, func(allow Binding) bool {
		return !slices.ContainsFunc(denies, func(deny Binding) bool { return deny.includes(allow.Pattern) })
	})
}

// covering yields the ACLs that apply to a resource, whoever they are for.
func (a *Authorizer) covering(r Resource) iter.Seq[Binding] {
	return func(yield func(Binding) bool) {
		for _, list := range [...][]Binding{a.literal[r], a.literal[Resource{r.Type, wildcard}], a.prefixed} {
			for _, b := range list {
				if b.Type == r.Type && b.covers(r.Name) && !yield(b) {
					return
				}
			}
		}
	}
}

// Operations returns the operations that apply to a type of resource.
func Operations(kind kmsg.ACLResourceType) []kmsg.ACLOperation { return operations[kind] }

var operations = map[kmsg.ACLResourceType][]kmsg.ACLOperation{
	kmsg.ACLResourceTypeTopic: {
		kmsg.ACLOperationRead, kmsg.ACLOperationWrite, kmsg.ACLOperationCreate, kmsg.ACLOperationDelete,
		kmsg.ACLOperationAlter, kmsg.ACLOperationDescribe, kmsg.ACLOperationDescribeConfigs, kmsg.ACLOperationAlterConfigs,
	},
	kmsg.ACLResourceTypeGroup: {
		kmsg.ACLOperationRead, kmsg.ACLOperationDelete, kmsg.ACLOperationDescribe,
		kmsg.ACLOperationDescribeConfigs, kmsg.ACLOperationAlterConfigs,
	},
	kmsg.ACLResourceTypeCluster: {
		kmsg.ACLOperationCreate, kmsg.ACLOperationAlter, kmsg.ACLOperationDescribe, kmsg.ACLOperationClusterAction,
		kmsg.ACLOperationDescribeConfigs, kmsg.ACLOperationAlterConfigs, kmsg.ACLOperationIdempotentWrite,
	},
}
