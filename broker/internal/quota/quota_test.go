package quota

import (
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"
)

var (
	window = Window{Samples: 11, Size: time.Second}
	start  = time.Unix(1e9, 0)
)

// set gives a quota to an entity. A name is "" for none, or "*" for the default.
func set(t *testing.T, q *Quotas, user, id, key string, limit float64) {
	t.Helper()
	change := kmsg.AlterClientQuotasRequestEntry{Ops: []kmsg.AlterClientQuotasRequestEntryOp{{Key: key, Value: limit}}}
	for kind, name := range map[string]string{"user": user, "client-id": id} {
		if name == "*" {
			change.Entity = append(change.Entity, kmsg.AlterClientQuotasRequestEntryEntity{Type: kind})
		} else if name != "" {
			change.Entity = append(change.Entity, kmsg.AlterClientQuotasRequestEntryEntity{Type: kind, Name: &name})
		}
	}
	if err := q.Alter(change, false); err != nil {
		t.Fatal(err)
	}
}

func account(t *testing.T, q *Quotas, key string, c Client, after time.Duration) Account {
	t.Helper()
	a, found := q.Account(key, c, window, start.Add(after))
	if !found {
		t.Fatalf("no %s for %v", key, c)
	}
	return a
}

func expect[T comparable](t *testing.T, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTheMostSpecificQuotaWins(t *testing.T) {
	var q Quotas
	weakestFirst := [][2]string{{"", "*"}, {"", "c"}, {"*", ""}, {"*", "*"}, {"*", "c"}, {"u", ""}, {"u", "*"}, {"u", "c"}}
	for i, e := range weakestFirst {
		set(t, &q, e[0], e[1], ProducerBytes, float64(i+1))
		expect(t, account(t, &q, ProducerBytes, Client{1, "u", "c"}, 0).limit, float64(i+1))
	}
	_, found := q.Account(ConsumerBytes, Client{1, "u", "c"}, window, start)
	expect(t, found, false)
}

func TestByteRate(t *testing.T) {
	var q Quotas
	set(t, &q, "u", "", ProducerBytes, 1000)
	use := func(c Client, after time.Duration, bytes int) time.Duration {
		return account(t, &q, ProducerBytes, c, after).Use(bytes)
	}
	expect(t, account(t, &q, ProducerBytes, Client{1, "u", "a"}, 0).Burst(), 10_000)
	expect(t, use(Client{1, "u", "a"}, 0, 10_000), 0)
	expect(t, use(Client{1, "u", "b"}, 0, 2500), 2500*time.Millisecond) // one user's clients share
	expect(t, use(Client{2, "u", "a"}, 0, 2500), 0)                     // brokers do not
	expect(t, use(Client{1, "u", "a"}, 10500*time.Millisecond, 0), 2*time.Second)
	expect(t, use(Client{1, "u", "a"}, 11*time.Second, 5000), 0)
}

func TestMutationsOverdrawAndRefill(t *testing.T) {
	var q Quotas
	set(t, &q, "", "*", Mutations, 2)
	c := Client{ID: "c"}
	expect(t, account(t, &q, Mutations, c, 0).Spend(22), 0)
	expect(t, account(t, &q, Mutations, c, 0).Spend(8), 4*time.Second)
	expect(t, account(t, &q, Mutations, Client{ID: "other"}, 0).Spend(8), 0)
	expect(t, account(t, &q, Mutations, c, 3*time.Second).Spend(0), time.Second)
	expect(t, account(t, &q, Mutations, c, time.Hour).Spend(24), time.Second)
}

func TestRequestTimeIsAShareOfOneThread(t *testing.T) {
	var q Quotas
	set(t, &q, "*", "", RequestShare, 10)
	a := account(t, &q, RequestShare, Client{User: "u"}, 0)
	expect(t, a.Work(time.Second), 0)
	expect(t, a.Work(50*time.Millisecond), 500*time.Millisecond)
	expect(t, a.Work(time.Second), time.Second)
}

func TestConnectionsAreMeteredByAddressAndBroker(t *testing.T) {
	var q Quotas
	if err := q.Alter(kmsg.AlterClientQuotasRequestEntry{
		Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "ip"}},
		Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: connections, Value: 2}},
	}, false); err != nil {
		t.Fatal(err)
	}
	for range 20 {
		expect(t, q.Connect(1, "192.0.2.1", window, start), 0)
	}
	for range 2 { // a refused connection does not count
		expect(t, q.Connect(1, "192.0.2.1", window, start), 500*time.Millisecond)
	}
	expect(t, q.Connect(2, "192.0.2.1", window, start), 0)
	expect(t, q.Connect(1, "192.0.2.2", window, start), 0)
	expect(t, q.Connect(1, "192.0.2.1", window, start.Add(11*time.Second)), 0)
}
