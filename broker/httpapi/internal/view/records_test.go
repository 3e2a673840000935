package view

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/brokertest"
	"github.com/kafsim/kafsim/broker/registry"
	"github.com/kafsim/kafsim/config"
)

// scatter produces the values 0 to n-1 to random partitions, in batches of random sizes.
func (r rig) scatter(n int, partitions int32, millisOf func(i int) int) {
	random, start := rand.New(rand.NewPCG(1, 2)), time.Now().Add(-time.Hour)
	var batch []broker.Record
	for i := range n {
		batch = append(batch, broker.Record{
			Value: fmt.Append(nil, i), Partition: new(random.Int32N(partitions)), Timestamp: start.Add(time.Duration(millisOf(i)) * time.Millisecond),
		})
		if i == n-1 || random.IntN(20) == 0 {
			r.produce(batch...)
			batch = nil
		}
	}
}

// readAll follows the cursors to one end, and returns the records with the newest first.
func (r rig) readAll(q RecordsQuery) (all []Record) {
	for forward := q.Oldest; ; {
		page := r.records(q)
		if len(page.Records) == 0 && !page.Partial {
			r.t.Errorf("a cursor led to an empty page")
		}
		if forward {
			all, q.Oldest, q.After = append(page.Records, all...), false, page.Newer
		} else {
			all, q.Before = append(all, page.Records...), page.Older
		}
		if q.Before+q.After == "" {
			return all
		}
	}
}

func TestPartitionsAreMergedByTimeInBothDirections(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 5))
	r.scatter(500, 5, func(i int) int { return i })
	var want []int
	for i := range 500 {
		want = append(want, 499-i)
	}
	for _, q := range []RecordsQuery{{Limit: 7}, {Limit: 7, Oldest: true}, {Limit: 500}, {Limit: 1}} {
		r.expect(fmt.Sprintf("%+v", q), valuesOf(RecordPage{Records: r.readAll(q)}), want)
	}
	newest := r.records(RecordsQuery{Limit: 10})
	second := r.records(RecordsQuery{Limit: 10, Before: newest.Older})
	back := r.records(RecordsQuery{Limit: 10, After: second.Newer})
	r.expect("back from the second page", valuesOf(back), valuesOf(newest))
	r.expect("the cursors at the ends", []string{newest.Newer, back.Newer, r.records(RecordsQuery{Oldest: true}).Older}, []string{"", "", ""})
	r.expect("from an offset", each(r.records(RecordsQuery{Partition: new(int32(2)), Offset: new(int64(5)), Limit: 2}).Records,
		func(r Record) [2]int64 { return [2]int64{int64(r.Partition), r.Offset} }), "[[2 6] [2 5]]")
}

func TestPagingMissesNothingWhenTimestampsAreInNoOrder(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 4))
	r.scatter(400, 4, func(i int) int { return i * 7919 % 50 })
	for _, oldest := range []bool{false, true} {
		offsets := map[int32][]int64{}
		all := r.readAll(RecordsQuery{Limit: 9, Oldest: oldest})
		for _, record := range slices.Backward(all) {
			r.expect("the next offset", record.Offset, len(offsets[record.Partition]))
			offsets[record.Partition] = append(offsets[record.Partition], record.Offset)
		}
		r.expect("the records", len(all), 400)
	}
}

func TestLargeValuesAreCutAndTheNewestAreShown(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 1))
	value := "x" + strings.Repeat("é", 450_000)
	for range 20 {
		r.produce(broker.Record{Value: []byte(value)})
	}
	page := r.records(RecordsQuery{})
	text, err := json.Marshal(page)
	r.must(err)
	newest := page.Records[0]
	r.expect("the page", []any{len(page.Records), newest.Offset, len(text) < 20_000}, "[20 19 true]")
	r.expect("the value", []any{newest.Value.Size, newest.Value.Cut, *newest.Value.Text}, []any{len(value), true, value[:511]})
	one, err := r.views.Record(RecordQuery{"orders", 0, 19})
	r.must(err)
	r.expect("the whole value", []bool{*one.Record.Value.Text == value, one.Record.Value.Cut}, "[true false]")
}

func TestAPageEndsAtItsBytes(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 1))
	long := bytes.Repeat([]byte("x"), 600)
	r.produce(slices.Repeat([]broker.Record{{Headers: slices.Repeat([]broker.Header{{Key: string(long), Value: long}}, 12)}}, 150)...)
	page := r.records(RecordsQuery{Limit: 500})
	r.expect("the page", []any{page.Partial, len(page.Records) < 100, page.Records[0].HeadersOmitted}, "[true true 2]")
	r.expect("all pages", len(r.readAll(RecordsQuery{Limit: 500})), 150)
}

func TestBatchesThatCannotAllBeOpenAreReadInTurn(t *testing.T) {
	const partitions = 80 // of a megabyte each
	r := newRig(t, brokertest.Topic("orders", partitions))
	producer := r.client(kgo.RecordPartitioner(kgo.ManualPartitioner()), kgo.ManualFlushing())
	value, now := make([]byte, 490_000), time.Now()
	for i := range int32(2 * partitions) {
		producer.Produce(t.Context(), &kgo.Record{Topic: "orders", Partition: i % partitions, Value: value, Timestamp: now.Add(time.Duration(i) * time.Millisecond)}, nil)
	}
	r.must(producer.Flush(t.Context()))
	m, _, err := r.views.beginMerge(RecordsQuery{Topic: "orders"}, search{})
	r.must(err)
	count, most := 0, 0
	for _, more := m.peek(); more; _, more = m.peek() {
		count, most = count+1, max(most, m.openBytes)
		m.advance()
	}
	r.expect("the records, and the memory", []any{count, most <= maxOpenBytes+1<<20}, []any{2 * partitions, true})
}

func TestACompactedTopicShowsEveryRecordThatIsLeft(t *testing.T) {
	r := newRig(t, brokertest.TopicSpec(config.TopicSpec{Name: "orders", Partitions: 1, Configs: map[string]string{
		"cleanup.policy": "compact", "segment.ms": "60000", "min.cleanable.dirty.ratio": "0",
	}}))
	for i := range 10 {
		r.produce(broker.Record{Key: fmt.Append(nil, i), Value: []byte("kept")})
	}
	for range 300 {
		r.produce(broker.Record{Key: []byte("busy"), Value: []byte("old")})
	}
	r.must(r.AdvanceClock(time.Hour))
	r.produce(broker.Record{Key: []byte("last"), Value: []byte("new")})
	r.must(r.AdvanceClock(time.Hour))
	r.expect("the offsets", each(r.readAll(RecordsQuery{Limit: 5}), func(r Record) int64 { return r.Offset }), "[310 309 9 8 7 6 5 4 3 2 1 0]")
	_, err := r.views.Record(RecordQuery{"orders", 0, 100})
	r.expect("a record that is gone", errors.Is(err, broker.ErrNotFound), true)
}

func TestTransactionsAreMarked(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 1))
	begin := func(c *kgo.Client, value string) {
		r.must(c.BeginTransaction())
		r.must(c.ProduceSync(t.Context(), &kgo.Record{Topic: "orders", Value: []byte(value)}).FirstErr())
	}
	marks := func(q RecordsQuery) []string {
		return each(r.readAll(q), func(r Record) string { return *r.Value.Text + ":" + r.Transaction })
	}
	a, b := r.client(kgo.TransactionalID("a")), r.client(kgo.TransactionalID("b"))
	for i, outcome := range []kgo.TransactionEndTry{kgo.TryCommit, kgo.TryAbort, kgo.TryCommit} {
		begin(a, strconv.Itoa(i))
		r.must(a.EndTransaction(t.Context(), outcome))
	}
	begin(a, "3")
	begin(b, "4")
	r.must(b.EndTransaction(t.Context(), kgo.TryCommit))
	begin(b, "5")
	r.produce(broker.Record{Value: []byte("6")})
	for _, oldest := range []bool{false, true} {
		r.expect("all", marks(RecordsQuery{Limit: 1, Oldest: oldest}), "[6: 5:open 4:committed 3:open 2:committed 1:aborted 0:committed]")
		r.expect("committed", marks(RecordsQuery{Limit: 1, Oldest: oldest, SearchQuery: SearchQuery{Committed: true}}), "[2:committed 0:committed]")
	}
	version := r.records(RecordsQuery{}).Version
	r.expect("unchanged", r.records(RecordsQuery{Unless: version}).Unchanged, true)
	r.must(a.EndTransaction(t.Context(), kgo.TryAbort))
	r.must(a.BeginTransaction()) // the next write waits for the marker
	r.must(a.ProduceSync(t.Context(), &kgo.Record{Topic: "orders"}).FirstErr())
	r.expect("after the abort", r.records(RecordsQuery{Unless: version}).Records[4].Transaction, aborted)
}

func TestNullTextAndBytesAreToldApart(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 1))
	for value, want := range map[*[]byte]string{
		new([]byte(nil)):        `null`,
		{}:                      `{"size":0,"text":""}`,
		new([]byte("null")):     `{"size":4,"text":"null"}`,
		new([]byte("AAAAAQ==")): `{"size":8,"text":"AAAAAQ=="}`,
		{0, 0, 0, 1}:            `{"size":4,"base64":"AAAAAQ=="}`,
		{0xff}:                  `{"size":1,"base64":"/w=="}`,
		new([]byte("a\n\tb")):   `{"size":4,"text":"a\n\tb"}`,
	} {
		r.produce(broker.Record{Key: *value, Value: *value, Headers: []broker.Header{{Key: "h", Value: *value}}})
		record := r.records(RecordsQuery{}).Records[0]
		text, err := json.Marshal([]*Data{record.Key, record.Value, record.Headers[0].Value})
		r.must(err)
		r.expect("the data", string(text), "["+want+","+want+","+want+"]")
	}
}

func TestSearch(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 3))
	schemas, w := registry.New(r.Cluster), httptest.NewRecorder()
	req := httptest.NewRequest(http.MethodPost, "/subjects/n/versions", strings.NewReader(`{"schema":"\"long\""}`))
	req.Header.Set("Content-Type", "application/json")
	schemas.ServeHTTP(w, req)
	const large = "9007199254740993"
	records, err := schemas.Encode(config.Encoding{KeySchema: "n"}, broker.Record{Key: []byte(large), Value: []byte("d")})
	r.must(err)
	records = append([]broker.Record{
		{Key: []byte("k1"), Value: []byte("Paid"), Headers: []broker.Header{{Key: "trace", Value: []byte("T1")}}},
		{Key: []byte("k11"), Value: []byte("unpaid"), Headers: []broker.Header{{Key: "trace"}}},
		{Key: []byte{}, Value: []byte("c")},
	}, records...)
	start := time.Now().Add(-time.Hour).UnixMilli()
	for i := range records {
		records[i].Timestamp = time.UnixMilli(start + int64(i))
		r.produce(records[i])
	}
	for q, want := range map[*SearchQuery]string{
		{Key: new("k1")}: "[Paid]", {Key: new("")}: "[c]", {Key: new(large)}: "[d]",
		{Text: "PAID"}: "[unpaid Paid]", {Text: "k11"}: "[unpaid]", {Text: "t1"}: "[Paid]", {Text: "740993"}: "[d]", {Text: "none"}: "[]",
		{Header: []string{"trace"}}: "[unpaid Paid]", {Header: []string{"trace=T1"}}: "[Paid]", {Header: []string{"trace="}}: "[]",
		{Since: fmt.Sprint(start + 1), Until: fmt.Sprint(start + 3)}: "[c unpaid]",
	} {
		r.expect(fmt.Sprintf("%+v", q), valuesOf(r.records(RecordsQuery{SearchQuery: *q})), want)
	}
	key := r.records(RecordsQuery{}).Records[0].Key
	r.expect("the decoded key", []any{key.Decoded, key.Schema.Subject}, []any{large, "n"})
}

func TestRecordsThatConsumersCannotRead(t *testing.T) {
	r := newRig(t, brokertest.Brokers(2), brokertest.Topic("orders", 1))
	topic, err := r.Topic("orders")
	r.must(err)
	leader := topic.Partitions[0].Leader
	r.produce(broker.Record{})
	r.must(r.PauseReplication(3 - leader))
	r.produce(broker.Record{})
	r.expect("unreplicated", each(r.records(RecordsQuery{}).Records, func(r Record) bool { return r.Unreplicated }), "[true false]")
	r.must(errors.Join(r.KillBroker(3-leader), r.KillBroker(leader)))
	page := r.records(RecordsQuery{})
	r.expect("with no leader", []any{page.Records, page.Leaderless}, "[[] [0]]")
}

func TestBadPlacesAreRefused(t *testing.T) {
	r := newRig(t, brokertest.Topic("orders", 1))
	r.produce(broker.Record{}, broker.Record{})
	cursor := r.records(RecordsQuery{Limit: 1}).Older
	refused := func(q RecordsQuery, want string) {
		t.Helper()
		q.Topic = "orders"
		if _, err := r.views.Records(t.Context(), q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", q, err, want)
		}
	}
	refused(RecordsQuery{Before: "?"}, "not one that a page gave")
	refused(RecordsQuery{Before: cursor[:8] + "BQE"}, "not one that a page gave") // of five partitions
	refused(RecordsQuery{Before: cursor, Oldest: true}, "only one of")
	refused(RecordsQuery{Offset: new(int64(1))}, "needs its partition")
	refused(RecordsQuery{Partition: new(int32(-1))}, "partitions 0 to 0")
	refused(RecordsQuery{Limit: 501}, "1 to 500")
	refused(RecordsQuery{SearchQuery: SearchQuery{Since: "soon"}}, "since: ")
	r.must(r.DeleteTopic("orders"))
	r.produce(broker.Record{})
	refused(RecordsQuery{Before: cursor}, "created again")
}
