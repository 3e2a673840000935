package wire

import (
	"encoding/binary"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

func TestEachAPIHasItsFrameLimit(t *testing.T) {
	for key, limit := range map[kmsg.Key]uint32{
		kmsg.Produce: 100 << 20, kmsg.Fetch: 16 << 20, kmsg.JoinGroup: 16 << 20,
		kmsg.ApiVersions: 1 << 20, kmsg.Heartbeat: 1 << 20, kmsg.SASLHandshake: 1 << 20, kmsg.SASLAuthenticate: 1 << 20,
	} {
		for _, size := range []uint32{limit, limit + 1} {
			_, err := ParsePrefix(append(binary.BigEndian.AppendUint32(nil, size), 0, byte(key), 0, 0), 100<<20)
			if (err == nil) != (size == limit) {
				t.Errorf("%s of %d bytes: %v", key.Name(), size, err)
			}
		}
	}
}
