package clients

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/testdata/interop/clients/driver"
	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := gocmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("%s (-want +got):\n%.4000s", what, diff)
	}
}

// sameRecords requires each record once, and each partition's in order.
func sameRecords(t *testing.T, what string, got, want []job.Record) {
	t.Helper()
	byPartition := func(records []job.Record) []job.Record {
		return slices.SortedStableFunc(slices.Values(records), func(a, b job.Record) int {
			return cmp.Compare(a.Partition, b.Partition)
		})
	}
	got, want = byPartition(got), byPartition(want)
	if !slices.Equal(got, want) {
		equal(t, fmt.Sprintf("%s: %d records, want %d", what, len(got), len(want)), got, want)
	}
}

func stored(records []*kgo.Record) []job.Record {
	var out []job.Record
	for _, r := range records {
		out = append(out, job.Record{Partition: r.Partition, Key: string(r.Key), Value: string(r.Value)})
	}
	return out
}

// merged returns the jobs' events of those types in the order in which they happened.
func merged(jobs []*driver.Job, types ...job.Type) []job.Event {
	var events []job.Event
	for _, j := range jobs {
		events = append(events, j.Events(types...)...)
	}
	slices.SortFunc(events, func(a, b job.Event) int { return cmp.Compare(a.Order, b.Order) })
	return events
}

func received(jobs ...*driver.Job) []job.Record {
	var out []job.Record
	for _, e := range merged(jobs, job.Received) {
		out = append(out, job.Record{Partition: e.Partition, Key: e.Key, Value: e.Value})
	}
	return out
}

// awaitReceived requires that the jobs, between them, receive these records and no others.
func awaitReceived(t *testing.T, want []job.Record, jobs ...*driver.Job) {
	t.Helper()
	eventually(t, func() error {
		if n := len(merged(jobs, job.Received)); n < len(want) {
			return fmt.Errorf("received %d of %d records", n, len(want))
		}
		return nil
	})
	sameRecords(t, "received", received(jobs...), want)
}

// awaitOwned waits until the job's rebalance listener holds n partitions.
func awaitOwned(t *testing.T, j *driver.Job, n int) []int32 {
	t.Helper()
	var owned []int32
	eventually(t, func() error {
		owned = j.Owned()
		if len(owned) != n {
			return fmt.Errorf("%s owns %v, want %d partitions", j, owned, n)
		}
		return nil
	})
	return owned
}

// neverHeldTwice replays the rebalance listeners' calls. The jobs must be of one client.
func neverHeldTwice(t *testing.T, jobs ...*driver.Job) {
	t.Helper()
	held := map[int32]bool{}
	for _, e := range merged(jobs, job.Assigned, job.Revoked, job.Lost) {
		for _, p := range e.Partitions {
			if e.Type == job.Assigned && held[p] {
				t.Fatalf("partition %d was assigned while a member still held it", p)
			}
			held[p] = e.Type == job.Assigned
		}
	}
}

// startLoad passes numbered records to send, perSecond at most, until the function that it
// returns is called. That gives all the records.
func startLoad(t *testing.T, perSecond int, partitions int32, send func([]job.Record) error) func() []job.Record {
	var sent []job.Record
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(10 * time.Millisecond); ; {
			records := numbered(len(sent), perSecond/100, partitions)
			sent = append(sent, records...)
			if err := send(records); err != nil {
				if t.Context().Err() == nil {
					t.Errorf("load: %v", err)
				}
				return
			}
			select {
			case <-tick:
			case <-stop:
				return
			}
		}
	}()
	finish := sync.OnceValue(func() []job.Record {
		close(stop)
		<-stopped
		return sent
	})
	t.Cleanup(func() { finish() })
	return finish
}

// eachClient runs test for each client, in parallel.
func eachClient(t *testing.T, clients []*driver.Client, test func(*testing.T, *driver.Client)) {
	t.Parallel()
	for _, client := range clients {
		t.Run(testName(client), func(t *testing.T) {
			t.Parallel()
			test(t, client)
		})
	}
}

// eachProtocol runs test for each client and each of its rebalance protocols, in parallel.
func eachProtocol(t *testing.T, clients []*driver.Client, test func(*testing.T, *driver.Client, job.Protocol)) {
	t.Parallel()
	for _, client := range clients {
		for _, protocol := range client.Protocols {
			t.Run(testName(client)+"/"+string(protocol), func(t *testing.T) {
				t.Parallel()
				test(t, client, protocol)
			})
		}
	}
}

func testName(client *driver.Client) string {
	switch client {
	case driver.JavaOld, driver.Java, driver.JavaNew:
		return "java-" + client.Version
	case driver.Platformatic:
		return "platformatic"
	}
	return client.Name
}

// bigThree are the client implementations that most others wrap or follow.
var bigThree = []*driver.Client{driver.Java, driver.Librdkafka, driver.Franz}
