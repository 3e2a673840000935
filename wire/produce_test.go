package wire

import (
	"bytes"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func sampleProduce(version int16) []byte {
	req := kmsg.ProduceRequest{Version: version, TransactionID: new("txn"), Acks: -1, TimeoutMillis: 1500}
	req.Topics = []kmsg.ProduceRequestTopic{
		{Topic: "one", TopicID: [16]byte{1}, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: 4, Records: []byte("records")}}},
		{Topic: "none", TopicID: [16]byte{2}},
		{Topic: "two", TopicID: [16]byte{3}, Partitions: []kmsg.ProduceRequestTopicPartition{{Partition: 1}, {Records: []byte{}}}},
	}
	return req.AppendTo(nil)
}

func TestParseProduceAgreesWithKmsg(t *testing.T) {
	for version := int16(3); version <= 13; version++ {
		body := sampleProduce(version)
		req, err := parseProduce(body, version)
		if err != nil || !bytes.Equal(req.AppendTo(nil), body) {
			t.Fatalf("v%d: got %+v, %v", version, req, err)
		}
		if &req.Topics[0].Partitions[0].Records[0] != &body[bytes.Index(body, []byte("records"))] {
			t.Errorf("v%d: the records were copied", version)
		}
		for n := range body {
			if _, err := parseProduce(body[:n], version); err == nil {
				t.Errorf("v%d: accepted the first %d of %d bytes", version, n, len(body))
			}
		}
	}
}

func TestParseProduceSkipsUnknownTags(t *testing.T) {
	want := kmsg.ProduceRequest{Version: 12}
	_ = want.ReadFrom(sampleProduce(12))
	want.Topics[0].Partitions[0].UnknownTags.Set(9, []byte("tag"))
	want.Topics[0].UnknownTags.Set(300, nil)
	req, err := parseProduce(want.AppendTo(nil), 12)
	if err != nil || !bytes.Equal(req.AppendTo(nil), sampleProduce(12)) {
		t.Fatalf("got %+v, %v", req, err)
	}
}

func TestParseProduceLimitsEntries(t *testing.T) {
	req := kmsg.ProduceRequest{Version: 9, Topics: make([]kmsg.ProduceRequestTopic, maxProduceEntries+1)}
	if _, err := parseProduce(req.AppendTo(nil), 9); err == nil {
		t.Error("accepted too many topics")
	}
}

func FuzzParseProduce(f *testing.F) {
	for version := int16(3); version <= 13; version++ {
		f.Add(sampleProduce(version), uint8(version-3))
	}
	f.Fuzz(func(t *testing.T, body []byte, v uint8) {
		version := int16(3 + v%11)
		got, err := parseProduce(body, version)
		if err != nil {
			return
		}
		want := kmsg.ProduceRequest{Version: version}
		if err := want.ReadFrom(body); err != nil {
			t.Fatalf("accepted what kmsg refuses: %v", err)
		}
		want.UnknownTags = kmsg.Tags{}
		for i := range want.Topics {
			want.Topics[i].UnknownTags = kmsg.Tags{}
			for j := range want.Topics[i].Partitions {
				want.Topics[i].Partitions[j].UnknownTags = kmsg.Tags{}
			}
		}
		if !bytes.Equal(got.AppendTo(nil), want.AppendTo(nil)) {
			t.Fatalf("got %+v, want %+v", got, want)
		}
	})
}
