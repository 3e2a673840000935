package meter

import (
	"slices"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

func TestErrorsAreFoundAtEveryDepth(t *testing.T) {
	for _, test := range []struct {
		resp kmsg.Response
		want codes
	}{
		{&kmsg.HeartbeatResponse{}, nil},
		{&kmsg.HeartbeatResponse{ErrorCode: 27}, codes{27}},
		{&kmsg.MetadataResponse{Topics: []kmsg.MetadataResponseTopic{
			{ErrorCode: 3}, {Partitions: []kmsg.MetadataResponseTopicPartition{{}, {ErrorCode: 5}}},
		}}, codes{3, 5}},
		{&kmsg.ProduceResponse{Topics: []kmsg.ProduceResponseTopic{{Partitions: []kmsg.ProduceResponseTopicPartition{{ErrorCode: 19}, {}}}}}, codes{19}},
		{&wire.FetchResponse{FetchResponse: kmsg.FetchResponse{
			ErrorCode: 70, Topics: []kmsg.FetchResponseTopic{{Partitions: []kmsg.FetchResponseTopicPartition{{ErrorCode: 1}}}},
		}}, codes{70, 1}},
	} {
		if got := ErrorCodes(test.resp); !slices.Equal(got, test.want) {
			t.Errorf("%T: got %v, want %v", test.resp, got, test.want)
		}
	}
	for key := range int16(kmsg.MaxKey + 1) {
		if resp := kmsg.ResponseForKey(key); resp != nil && ErrorCodes(resp) != nil {
			t.Errorf("an empty %T has errors", resp)
		}
	}
}

func TestBucketsIncludeTheirBound(t *testing.T) {
	var h Histogram
	for _, d := range []time.Duration{time.Second, 2 * time.Second, time.Hour} {
		h.Observe(d)
	}
	count, seconds, atMost := h.Read()
	if count != 3 || seconds != 3603 || atMost[0.5] != 0 || atMost[1] != 1 || atMost[5] != 2 || atMost[300] != 2 {
		t.Errorf("got %d durations, %v s, %v", count, seconds, atMost)
	}
}
