package view

import (
	"fmt"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/registry"
)

type rig struct {
	*broker.Cluster
	t     *testing.T
	views *Views
}

func newRig(t *testing.T, options ...brokertest.Option) rig {
	t.Parallel()
	c := brokertest.New(t, options...)
	return rig{c, t, New(c, registry.New(c))}
}

func (r rig) must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r rig) produce(records ...broker.Record) {
	r.t.Helper()
	_, err := r.Produce("orders", records...)
	r.must(err)
}

func (r rig) client(opts ...kgo.Opt) *kgo.Client {
	r.t.Helper()
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(r.Addrs()...), kgo.MetadataMinAge(10*time.Millisecond))...)
	r.must(err)
	r.t.Cleanup(client.Close)
	return client
}

func (r rig) records(q RecordsQuery) RecordPage {
	r.t.Helper()
	q.Topic = "orders"
	page, err := r.views.Records(r.t.Context(), q)
	r.must(err)
	return page
}

// expect compares what two values print as.
func (r rig) expect(what string, got, want any) {
	r.t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		r.t.Errorf("%s: got %.500v, want %.500v", what, got, want)
	}
}

func each[T, U any](list []T, f func(T) U) (out []U) {
	for _, item := range list {
		out = append(out, f(item))
	}
	return out
}

func valuesOf(page RecordPage) []string {
	return each(page.Records, func(r Record) string { return *r.Value.Text })
}
