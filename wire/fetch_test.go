package wire

import (
	"bytes"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// sampleFetch has chunks in its first partition, and every optional field in its second.
func sampleFetch(version int16, chunks [][]byte) *FetchResponse {
	full, failed := kmsg.NewFetchResponseTopicPartition(), kmsg.NewFetchResponseTopicPartition()
	full.Partition, full.HighWatermark, full.LastStableOffset, full.LogStartOffset = 1, 9, 8, 7
	full.AbortedTransactions = []kmsg.FetchResponseTopicPartitionAbortedTransaction{{ProducerID: 5, FirstOffset: 6}}
	full.RecordBatches = append([]byte{}, bytes.Join(chunks, nil)...)
	failed.ErrorCode, failed.PreferredReadReplica, failed.RecordBatches = 6, 2, []byte{}
	failed.DivergingEpoch.Epoch, failed.DivergingEpoch.EndOffset = 3, 4
	failed.CurrentLeader.LeaderID, failed.CurrentLeader.LeaderEpoch = 2, 11
	r := &FetchResponse{Records: [][][]byte{chunks, nil, chunks}}
	r.FetchResponse = kmsg.FetchResponse{Version: version, ThrottleMillis: 10, ErrorCode: 1, SessionID: 77}
	r.Topics = []kmsg.FetchResponseTopic{
		{Topic: "a", TopicID: [16]byte{1}, Partitions: []kmsg.FetchResponseTopicPartition{full, failed}},
		{Topic: "b", TopicID: [16]byte{2}, Partitions: []kmsg.FetchResponseTopicPartition{full}},
	}
	if version >= 16 {
		r.Brokers = []kmsg.FetchResponseBroker{{NodeID: 2, Host: "h", Port: 9093}, {NodeID: 3, Rack: new("r")}}
	}
	return r
}

func TestFetchSendsLargeChunksInPlace(t *testing.T) {
	slab := bytes.Repeat([]byte("stored"), 1000)
	buffers := sampleFetch(12, [][]byte{slab[:600], slab[600:1200], slab[3000:3010], slab[4000:]}).AppendBuffers(nil)
	if len(buffers) != 9 || &buffers[1][0] != &slab[0] || len(buffers[1]) != 1200 || &buffers[3][0] != &slab[4000] {
		t.Errorf("got %d buffers; want neighbours merged, small chunks copied and large ones not", len(buffers))
	}
}

// FuzzFetchResponse cuts one slab into chunks, by pairs of a gap and a length.
func FuzzFetchResponse(f *testing.F) {
	for version := range uint8(15) {
		f.Add([]byte{0, 3, 0, 200, 1, 1, 0, 0, 5, 255}, version)
		f.Add([]byte{}, version)
	}
	slab := make([]byte, 1<<15)
	for i := range slab {
		slab[i] = byte(i % 251)
	}
	f.Fuzz(func(t *testing.T, cuts []byte, v uint8) {
		var chunks [][]byte
		for at := 0; len(cuts) >= 2 && at < len(slab)-4096; cuts = cuts[2:] {
			from := at + int(cuts[0])
			at = from + 8*int(cuts[1])
			chunks = append(chunks, slab[from:at])
		}
		r := sampleFetch(int16(4+v%15), chunks)
		got, want := bytes.Join(r.AppendBuffers([]byte("head")), nil), r.FetchResponse.AppendTo([]byte("head"))
		if !bytes.Equal(got, want) {
			t.Fatalf("v%d: got %x, want %x", r.Version, got, want)
		}
	})
}
