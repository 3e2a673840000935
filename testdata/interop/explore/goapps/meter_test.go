package goapps

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"
)

func TestMeter(t *testing.T) {
	topic := randomName("usage")
	ctx, client := begin(t)
	must(t, createTopic(ctx, client, topic, 1))
	var readings []string
	for range 300 {
		readings = append(readings, randomName("reading"))
	}
	must(t, reportUsage(ctx, topic, readings))

	client.AddConsumeTopics(topic)
	for len(readings) > 0 {
		if ctx.Err() != nil {
			t.Fatalf("%d readings did not arrive", len(readings))
		}
		client.PollFetches(ctx).EachRecord(func(record *kgo.Record) {
			readings = slices.DeleteFunc(readings, func(reading string) bool { return reading == string(record.Value) })
		})
	}
}
