package group

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
)

func (c *Coordinator) randomBytes() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, c.random.Uint64()), c.random.Uint64())
}

// classicMemberID is the prefix and a version 4 UUID.
func (c *Coordinator) classicMemberID(prefix string) string {
	b := c.randomBytes()
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%s-%x-%x-%x-%x-%x", prefix, b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

// consumerMemberID is a UUID in Kafka's own notation, which never starts with a dash.
func (c *Coordinator) consumerMemberID() string {
	b := c.randomBytes()
	b[0] &= 0x7f
	return base64.RawURLEncoding.EncodeToString(b)
}
