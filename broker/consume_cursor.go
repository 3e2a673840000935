package broker

import (
	"encoding/base64"
	"encoding/json"
	"errors"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

// cursor is what remains to be read of a topic. Fixing the ends keeps a busy partition from starving the others.
type cursor struct {
	Topic [16]byte
	// Next and End are by partition. A negative Next counts back from the end, once there is a leader to ask.
	Next, End []int64
}

func decodeCursor(encoded string) (cursor, error) {
	var at cursor
	if encoded == "" {
		return at, nil
	}
	text, err := base64.RawURLEncoding.DecodeString(encoded)
	if err != nil || json.Unmarshal(text, &at) != nil || len(at.Next) != len(at.End) {
		return cursor{}, errors.New("the cursor is not one that a page gave")
	}
	return at, nil
}

func (c *cursor) unfinished() bool {
	for i, next := range c.Next {
		if next < c.End[i] {
			return true
		}
	}
	return false
}

// updateCursor fits the cursor to the topic as it is now. One that has reached its ends gets new ones.
func (r *reading) updateCursor(t *replication.Topic) {
	var from int64
	if r.at.Next == nil {
		from = r.opts.Offset
	}
	if r.at.Topic != t.ID || len(r.at.Next) > len(t.Partitions) {
		r.at = cursor{Topic: t.ID}
		r.page.Records, r.found, r.bytes = r.page.Records[:0], 0, 0
	}
	renew := !r.at.unfinished()
	for len(r.at.Next) < len(t.Partitions) {
		r.at.Next = append(r.at.Next, from)
		r.at.End = append(r.at.End, from)
	}
	r.page.Leaderless = nil
	for i, p := range t.Partitions {
		l := p.LeaderLog()
		switch {
		case r.opts.Partition != nil && *r.opts.Partition != p.Index:
			r.at.End[i] = r.at.Next[i]
		case l == nil:
			r.at.End[i] = r.at.Next[i]
			r.page.Leaderless = append(r.page.Leaderless, p.Index)
		default:
			r.updatePartitionCursor(i, l, renew)
		}
	}
}

// updatePartitionCursor fits one partition's part of the cursor to its leader's log.
func (r *reading) updatePartitionCursor(partition int, l *log.Log, renew bool) {
	visible := l.HighWatermark()
	if r.opts.ReadCommitted {
		visible = l.LastStableOffset()
	}
	if renew || r.at.End[partition] > visible {
		r.at.End[partition] = visible
	}
	next := r.at.Next[partition]
	if next < 0 {
		next += visible
	}
	r.at.Next[partition] = min(max(next, l.StartOffset()), l.EndOffset())
}
