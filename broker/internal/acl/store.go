package acl

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/wire"
)

// Limits on what a cluster stores.
const (
	maxBindings     = 10_000
	maxBindingBytes = 4096
	// maxDeleteEntries bounds one Delete: its filters and their matches together.
	maxDeleteEntries = 20_000
)

// Create adds an ACL. Adding one that exists succeeds and changes nothing.
func (a *Authorizer) Create(b Binding) *wire.Error {
	if err := b.validate(); err != nil {
		return err
	}
	switch {
	case slices.Contains(a.literal[b.Resource], b), slices.Contains(a.prefixed, b):
		return nil
	case a.count == maxBindings:
		return wire.Errorf(kerr.PolicyViolation, "a cluster holds at most %d ACLs", maxBindings)
	case b.Match == prefixed:
		a.prefixed = append(a.prefixed, b)
	default:
		a.literal[b.Resource] = append(a.literal[b.Resource], b)
	}
	a.count++
	return nil
}

func (b Binding) validate() *wire.Error {
	switch {
	case b.Type == kmsg.ACLResourceTypeCluster && b.Name != ClusterName:
		return wire.Errorf(kerr.InvalidRequest, "the cluster resource is named %s, not %q", ClusterName, b.Name)
	case b.Name == "":
		return wire.Errorf(kerr.InvalidRequest, "an ACL needs a resource name; * stands for all")
	case !b.Filter().known() || !b.Concrete():
		return wire.Errorf(kerr.InvalidRequest, "an ACL needs a definite resource type, pattern type, operation and permission")
	case !strings.Contains(b.Principal, ":"):
		return wire.Errorf(kerr.InvalidRequest, "principal %q lacks a type, as in User:alice", b.Principal)
	case len(b.Name)+len(b.Principal)+len(b.Host) > maxBindingBytes:
		return wire.Errorf(kerr.PolicyViolation, "an ACL's name, principal and host may take %d bytes together", maxBindingBytes)
	}
	return nil
}

// Find returns the ACLs that match a filter, ordered by resource.
func (a *Authorizer) Find(f Filter) []Binding {
	var found []Binding
	for b := range a.all {
		if f.matches(b) {
			found = append(found, b)
		}
	}
	sorting.Sort(found, compare)
	return found
}

// Deletion is what one filter of a Delete matched.
type Deletion struct {
	Bindings []Binding
	Err      *wire.Error
}

// Delete removes the ACLs that match any filter. Every filter sees the ACLs as
// they were before the call, so two filters may report the same one.
func (a *Authorizer) Delete(filters []Filter) []Deletion {
	deletions, entries := make([]Deletion, len(filters)), len(filters)
	for i, f := range filters {
		if f.known() {
			deletions[i].Bindings = a.Find(f)
		} else {
			deletions[i].Err = wire.Errorf(kerr.InvalidRequest, "the filter has a code that Kafka does not define")
		}
		entries += len(deletions[i].Bindings)
		if entries > maxDeleteEntries {
			err := wire.Errorf(kerr.InvalidRequest, "a request's filters and their matches may number %d together", maxDeleteEntries)
			return slices.Repeat([]Deletion{{Err: err}}, len(filters))
		}
	}
	for _, d := range deletions {
		for _, b := range d.Bindings {
			a.remove(b)
		}
	}
	return deletions
}

func (a *Authorizer) remove(b Binding) {
	if i := slices.Index(a.prefixed, b); i >= 0 {
		a.prefixed = slices.Delete(a.prefixed, i, i+1)
		a.count--
	}
	if i := slices.Index(a.literal[b.Resource], b); i >= 0 {
		a.literal[b.Resource] = slices.Delete(a.literal[b.Resource], i, i+1)
		a.count--
	}
	if len(a.literal[b.Resource]) == 0 {
		delete(a.literal, b.Resource)
	}
}

// all yields every ACL, in no particular order.
func (a *Authorizer) all(yield func(Binding) bool) {
	for _, b := range a.prefixed {
		if !yield(b) {
			return
		}
	}
	for _, list := range a.literal {
		for _, b := range list {
			if !yield(b) {
				return
			}
		}
	}
}

// Bytes estimates the memory of a stored ACL.
func (b Binding) Bytes() int64 {
	const bindingBytes = 200
	return int64(bindingBytes + len(b.Name) + len(b.Principal) + len(b.Host))
}

// Bytes estimates the memory of the ACLs. a may be nil.
func (a *Authorizer) Bytes() (bytes int64) {
	if a == nil {
		return 0
	}
	for b := range a.all {
		bytes += b.Bytes()
	}
	return bytes
}
