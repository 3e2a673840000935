package sasl

import (
	"crypto/pbkdf2"
	"crypto/sha256"
	"errors"
	"strconv"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/kafsim/kafsim/config"
)

const name, secret = "al,ice=", "pä:ss wörd"

var given = []config.User{{Name: name, Password: secret}}

func newUsers() *Users { return NewUsers(given) }

// login runs franz-go's client against the server and returns who logged in.
func login(t *testing.T, users *Users, mechanism sasl.Mechanism) string {
	t.Helper()
	session, token, err := mechanism.Authenticate(t.Context(), "")
	exchange := users.Begin(mechanism.Name(), given)
	for err == nil {
		answer, user, refusal := exchange.Step(token)
		if refusal != nil {
			return ""
		}
		_, token, err = session.Challenge(answer)
		if err == nil && user != "" {
			return user
		}
	}
	t.Fatal(err)
	return ""
}

func TestLogin(t *testing.T) {
	users := newUsers()
	for _, c := range []struct{ actAs, user, password, want string }{
		{"", name, secret, name},
		{name, name, secret, name},
		{"root", name, secret, ""},
		{"", name, "wrong", ""},
		{"", "nobody", secret, ""},
	} {
		auth := scram.Auth{Zid: c.actAs, User: c.user, Pass: c.password}
		for _, m := range []sasl.Mechanism{
			plain.Auth{Zid: c.actAs, User: c.user, Pass: c.password}.AsMechanism(),
			auth.AsSha256Mechanism(), auth.AsSha512Mechanism(),
		} {
			if got := login(t, users, m); got != c.want {
				t.Errorf("%s with %+v logged in as %q", m.Name(), c, got)
			}
		}
	}
}

func TestErrorsNeverQuoteTheToken(t *testing.T) {
	users := newUsers()
	for _, mechanism := range []string{config.Plain, config.ScramSHA256} {
		for _, token := range []string{"", secret, "n,," + secret + ",r=x", "\x00a\x00" + secret, "y,,n=al=2Cice=3D,r=x"} {
			if _, _, err := users.Begin(mechanism, given).Step([]byte(token)); err == nil || strings.Contains(err.Error(), secret) {
				t.Errorf("%s token %q got %v", mechanism, token, err)
			}
		}
	}
}

func upsertion(t *testing.T, user string) kmsg.AlterUserSCRAMCredentialsRequestUpsertion {
	salted, err := pbkdf2.Key(sha256.New, "new", []byte("salt"), 5000, sha256.Size)
	if err != nil {
		t.Fatal(err)
	}
	return kmsg.AlterUserSCRAMCredentialsRequestUpsertion{
		Name: user, Mechanism: codeSHA256, Iterations: 5000, Salt: []byte("salt"), SaltedPassword: salted,
	}
}

func TestAlterLeavesTheOriginalOfACloneAlone(t *testing.T) {
	original := newUsers()
	users := original.Clone()
	users.Alter(&kmsg.AlterUserSCRAMCredentialsRequest{
		Deletions:  []kmsg.AlterUserSCRAMCredentialsRequestDeletion{{Name: name, Mechanism: codeSHA256}},
		Upsertions: []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{upsertion(t, "bob"), upsertion(t, "twice"), upsertion(t, "twice")},
	})
	everyone := func() string {
		return login(t, users, scram.Auth{User: name, Pass: secret}.AsSha256Mechanism()) +
			login(t, users, scram.Auth{User: "bob", Pass: "new"}.AsSha256Mechanism()) +
			login(t, users, scram.Auth{User: "twice", Pass: "new"}.AsSha256Mechanism())
	}
	if got := everyone(); got != "bob" {
		t.Errorf("after the change %q can log in", got)
	}
	users = original
	if got := everyone(); got != name {
		t.Errorf("with the original %q can log in", got)
	}
}

func TestCredentialLimit(t *testing.T) {
	users, s := newUsers(), upsertion(t, "")
	for i := len(scramHashes); i <= maxCredentials; i++ {
		s.Name = strconv.Itoa(i)
		err := users.Alter(&kmsg.AlterUserSCRAMCredentialsRequest{Upsertions: []kmsg.AlterUserSCRAMCredentialsRequestUpsertion{s}})[s.Name]
		if err.Has(kerr.PolicyViolation) != (i == maxCredentials) {
			t.Fatalf("credential %d got %v", i, err)
		}
	}
}

func TestRepeatedNonceIsNotBlamedOnThePassword(t *testing.T) {
	exchange := newUsers().Begin(config.ScramSHA256, given)
	first, _, err := exchange.Step([]byte("n,,n=al=2Cice=3D,r=mine"))
	if err != nil {
		t.Fatal(err)
	}
	nonce, _, _ := strings.Cut(strings.TrimPrefix(string(first), "r="), ",")
	if _, _, err := exchange.Step([]byte("c=biws,r=mine" + nonce + ",p=AAAA")); !errors.Is(err, errScramMessage) {
		t.Errorf("got %v", err)
	}
}

func TestOnlyTheRightProofLogsIn(t *testing.T) {
	for _, proof := range []string{"", "AAAA", "not base64", strings.Repeat("A", 43) + "=", strings.Repeat("A", 88)} {
		exchange := newUsers().Begin(config.ScramSHA256, given)
		first, _, err := exchange.Step([]byte("n,,n=al=2Cice=3D,r=mine,extension=ignored"))
		if err != nil {
			t.Fatal(err)
		}
		nonce, _, _ := strings.Cut(string(first), ",")
		if _, user, err := exchange.Step([]byte("c=biws," + nonce + ",p=" + proof)); err == nil || user != "" {
			t.Errorf("proof %q logged in as %q", proof, user)
		}
	}
}
