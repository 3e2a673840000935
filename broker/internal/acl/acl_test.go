package acl

import (
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

const topic = kmsg.ACLResourceTypeTopic

var alice = Client{"User:alice", "10.0.0.1"}

// parse reads "allow User:alice write orders- [host]"; a trailing dash makes a prefix.
func parse(t *testing.T, rule string) Binding {
	t.Helper()
	f := append(strings.Fields(rule), "*")
	b := Binding{Pattern: Pattern{Resource{topic, f[3]}, literal}, Client: Client{f[1], f[4]}}
	if strings.HasSuffix(b.Name, "-") {
		b.Match = prefixed
	}
	if b.Permission.UnmarshalText([]byte(f[0])) != nil || b.Operation.UnmarshalText([]byte(f[2])) != nil {
		t.Fatalf("bad rule %q", rule)
	}
	return b
}

func with(t *testing.T, open bool, rules string) *Authorizer {
	t.Helper()
	a := New("User:root; User:admin", open)
	for rule := range strings.FieldsFuncSeq(rules, func(r rune) bool { return r == ';' }) {
		if err := a.Create(parse(t, rule)); err != nil {
			t.Fatal(err)
		}
	}
	return a
}

func TestDecisions(t *testing.T) {
	for _, c := range []struct {
		rules                 string
		open                  bool
		write, describe, some bool
	}{
		{"", false, false, false, false},
		{"", true, true, true, true},
		{"allow User:bob read a-b", true, false, false, true},
		{"allow User:bob read *", true, false, false, false},
		{"allow User:alice write a-b", false, true, true, true},
		{"allow User:alice read a-b", false, false, true, false},
		{"allow User:* all a-", false, true, true, true},
		{"allow User:alice write a", false, false, false, true},
		{"allow User:alice write * 10.0.0.1", false, true, true, true},
		{"allow User:alice write * 10.0.0.2", false, false, false, false},
		{"allow User:alice all *; deny User:alice write a-", false, false, true, true},
		{"allow User:alice write a-b; deny User:* all a-", false, false, false, false},
		{"allow User:alice write a-; deny User:alice write a-b", false, false, true, true},
		{"allow User:alice write a-; deny User:alice write *", false, false, true, false},
	} {
		a, r := with(t, c.open, c.rules), Resource{topic, "a-b"}
		got := [...]bool{
			a.Allows(alice, kmsg.ACLOperationWrite, r),
			a.Allows(alice, kmsg.ACLOperationDescribe, r),
			a.AllowsSome(alice, kmsg.ACLOperationWrite, topic),
			a.Allows(Client{Principal: "User:admin"}, kmsg.ACLOperationWrite, r),
			a.Allows(alice, kmsg.ACLOperationRead, Resource{kmsg.ACLResourceTypeGroup, "a-b"}),
		}
		if want := [...]bool{c.write, c.describe, c.some, true, c.open}; got != want {
			t.Errorf("%q, open %t: got %v, want %v", c.rules, c.open, got, want)
		}
	}
}

func TestFiltersAndDelete(t *testing.T) {
	a := with(t, false, "allow User:a read a-b; allow User:a read a-b; allow User:a read a-; allow User:b read *; allow User:b read z")
	everything := Filter{
		Type: kmsg.ACLResourceTypeAny, Match: kmsg.ACLResourcePatternTypeAny,
		Operation: kmsg.ACLOperationAny, Permission: kmsg.ACLPermissionTypeAny,
	}
	named := everything
	named.Name = new("a-b")
	covering := named
	covering.Match = kmsg.ACLResourcePatternTypeMatch
	got := a.Delete([]Filter{named, covering, {Type: 99}})
	if len(got[0].Bindings) != 1 || len(got[1].Bindings) != 3 || !got[2].Err.Has(kerr.InvalidRequest) {
		t.Errorf("deleted %+v", got)
	}
	if left := a.Find(everything); len(left) != 1 || left[0].Name != "z" || a.count != 1 {
		t.Errorf("left %+v, counted as %d", left, a.count)
	}
}

func TestLimits(t *testing.T) {
	a, b := New("", false), parse(t, "allow User:a read x")
	b.Name = strings.Repeat("x", maxBindingBytes)
	if err := a.Create(b); !err.Has(kerr.PolicyViolation) {
		t.Errorf("an oversized ACL got %v", err)
	}
	for i := range maxBindings + 1 {
		b.Name = strconv.Itoa(i)
		if err := a.Create(b); err.Has(kerr.PolicyViolation) != (i == maxBindings) {
			t.Fatalf("ACL %d got %v", i, err)
		}
	}
	all := b.Filter()
	all.Name = nil
	if got := a.Delete([]Filter{all, all}); !got[0].Err.Has(kerr.InvalidRequest) || a.count != maxBindings {
		t.Errorf("an oversized deletion got %v and left %d", got[0].Err, a.count)
	}
}
