package broker_test

import (
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
)

// Replies to pipelined Produce requests may share a write. Whatever follows them must not hold them back.
func TestPipelinedWritesAreAnsweredWhateverFollows(t *testing.T) {
	encode := func(req kmsg.Request) []byte { return kmsg.NewRequestFormatter().AppendRequest(nil, req, 1) }
	for name, tail := range map[string][]byte{
		"nothing":              nil,
		"part of a size":       {0, 0},
		"part of a request":    encode(produceOne("t", -1, -1, "late"))[:40],
		"a fetch that waits":   encode(fetchFrom("empty", 0)),
		"a write with no acks": encode(produceOne("t", 0, -1, "quiet")),
		"a malformed request":  {0, 0, 0, 8, 0, 0, 0, 9, 0, 0, 0, 1},
	} {
		for _, size := range []int{1, 10_000} {
			conn := dialBroker(t, startCluster(t, config.Options{Topics: []config.TopicSpec{{Name: "t"}, {Name: "empty"}}}), 1)
			req := produceOne("t", -1, -1, strings.Repeat("x", size))
			const count = 5
			_, err := conn.Write(append([]byte(strings.Repeat(string(encode(req)), count)), tail...))
			must(t, err)
			for offset := range int64(count) {
				if got := produced(conn.receive(req)); got.ErrorCode != 0 || got.BaseOffset != offset {
					t.Fatalf("before %s, reply %d is %+v", name, offset, got)
				}
			}
		}
	}
}
