package broker_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

func fill(t *testing.T, c *broker.Cluster, topic string, records ...broker.Record) {
	t.Helper()
	_, err := c.Produce(topic, records...)
	must(t, err)
}

func TestAFilterSearchesEveryPartition(t *testing.T) {
	c := startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t", Partitions: 2}}})
	now := time.Now()
	web := broker.Header{Key: "source", Value: []byte("web")}
	fill(t, c, "t",
		broker.Record{Partition: new(int32(0)), Key: []byte("k"), Value: []byte("paid"), Timestamp: now.Add(-time.Hour), Headers: []broker.Header{{Key: "source"}, web}},
		broker.Record{Partition: new(int32(0)), Key: []byte("k2"), Value: []byte("unpaid"), Timestamp: now, Headers: []broker.Header{{Key: "source"}}},
		broker.Record{Partition: new(int32(1)), Key: []byte{}, Value: []byte("Paid"), Timestamp: now.Add(-time.Minute)},
		broker.Record{Partition: new(int32(1)), Value: []byte("paid again"), Timestamp: now.Add(-2 * time.Hour), Headers: []broker.Header{web}},
	)
	for filter, want := range map[*broker.RecordFilter][]string{
		{Key: []byte("k")}:                          {"paid"},
		{Key: []byte{}}:                             {"Paid"},
		{Grep: "paid"}:                              {"paid", "unpaid", "paid again"},
		{Grep: "p.id"}:                              nil,
		{Headers: []broker.Header{web}}:             {"paid", "paid again"},
		{Headers: []broker.Header{{Key: "source"}}}: {"paid", "unpaid", "paid again"},
		{Headers: []broker.Header{{Key: "source", Value: []byte{}}}}: nil,
		{Since: now.Add(-time.Hour), Until: now}:                     {"paid", "Paid"},
		{Grep: "again", Since: now.Add(-time.Hour)}:                  nil,
	} {
		for _, limit := range []int{0, 1} {
			expectPages(t, c, "t", broker.ConsumeOptions{Filter: filter, Limit: limit}, want...)
		}
	}
	_, err := c.Consume(t.Context(), "t", broker.ConsumeOptions{Filter: &broker.RecordFilter{Since: now, Until: now}})
	expectError(t, err, "since must be earlier")
}

func TestOnePageHoldsMatchesThatLieFarApart(t *testing.T) {
	c := startCluster(t, config.Options{})
	for i := range 3 {
		fill(t, c, "t", append(slices.Repeat(recordsOf("other"), 25_000), recordsOf(fmt.Sprint("match ", i))...)...)
	}
	page, err := c.Consume(t.Context(), "t", broker.ConsumeOptions{Filter: &broker.RecordFilter{Grep: "match"}})
	if err != nil || len(page.Records) != 3 || page.More {
		t.Errorf("got %+v, %v", page, err)
	}
	all, err := c.WaitRecords(t.Context(), "t", 75_003, broker.ConsumeOptions{})
	if err != nil || len(all) != 75_003 || all[75_002].Offset != 75_002 {
		t.Errorf("got %d records, %v", len(all), err)
	}
}

func TestWaitRecordsWaitsForTheTopicAndTheCount(t *testing.T) {
	c := startCluster(t, config.Options{})
	brief, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err := c.WaitRecords(brief, "t", 1, broker.ConsumeOptions{})
	expectError(t, err, "has 0 of 1 records, and does not exist")
	if _, err := c.Consume(t.Context(), "t", broker.ConsumeOptions{Wait: time.Millisecond}); !errors.Is(err, broker.ErrNotFound) {
		t.Errorf("after a wait for a topic that never came: %v", err)
	}
	_, err = c.WaitRecords(t.Context(), "no such name", 1, broker.ConsumeOptions{})
	expectError(t, err, "not found")

	time.AfterFunc(10*time.Millisecond, func() { // the test passes in either order, and usually takes this one
		for _, value := range []string{"a1", "b", "a2", "a3"} {
			_, _ = c.Produce("t", recordsOf(value)...)
		}
	})
	filter := &broker.RecordFilter{Grep: "a"}
	got, err := c.WaitRecords(t.Context(), "t", 3, broker.ConsumeOptions{Filter: filter, Limit: 2})
	if err != nil || len(got) != 2 || string(got[1].Value) != "a2" {
		t.Errorf("got %v, %v", got, err)
	}
	got, err = c.WaitRecords(brief, "t", 4, broker.ConsumeOptions{Filter: filter})
	if len(got) != 3 || !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v, %v", got, err)
	}
	expectError(t, err, "has 3 of 4 records")
	go c.Close()
	if _, err := c.WaitRecords(t.Context(), "never", 1, broker.ConsumeOptions{}); !errors.Is(err, broker.ErrNotFound) {
		t.Errorf("a wait that Close ends: %v", err)
	}
}

func TestEverySpellingOfATime(t *testing.T) {
	want := time.Date(2030, 1, 31, 0, 0, 0, 0, time.UTC)
	for _, text := range []string{"2030-01-31", "2030-01-31T01:00:00+01:00", "2030-01-31 00:00", "2030-01-31T00:00:00.000", fmt.Sprint(want.UnixMilli())} {
		if got, err := broker.ParseTime(text); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %s, %v", text, got, err)
		}
	}
	if got, err := broker.ParseTime("2d"); err != nil || time.Since(got).Round(time.Hour) != 48*time.Hour {
		t.Errorf("got %s, %v", got, err)
	}
	for _, text := range []string{"", "01/02/2030", "yesterday", "-5"} {
		_, err := broker.ParseTime(text)
		expectError(t, err, "is not a time")
	}
	_, err := broker.ParseTime(fmt.Sprint(want.Unix()))
	expectError(t, err, fmt.Sprintf("looks like seconds after 1970: give milliseconds, as in %d", want.UnixMilli()))
}
