package engine

import (
	"encoding/binary"
	"encoding/hex"
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// apply computes a call whose arguments are evaluated.
func (r *run) apply(c *value) *value {
	switch c.text {
	case "add":
		return number(r.arg(c, 0).int() + r.arg(c, 1).int())
	case "var":
		return r.lookup("$" + r.arg(c, 0).text)
	case "now":
		if len(c.items) == 0 {
			return number(r.names.time(0))
		}
		return number(r.names.time(r.arg(c, 0).int()))
	case "versions":
		oldest, newest := r.versions(apiNamed(r.arg(c, 0).text))
		return scalar(number(oldest).text + ".." + number(newest).text)
	case "id":
		return uuidValue(r.topicID(r.arg(c, 0).text))
	case "leader":
		return number(r.leader(r.arg(c, 0).text, int32(r.arg(c, 1).int())))
	case "coordinator":
		return number(r.coordinator(groupKey, r.arg(c, 0).text))
	case "txncoordinator":
		return number(r.coordinator(transactionKey, r.arg(c, 0).text))
	}
	return scalar(string(r.build(c)))
}

// build computes a call that gives bytes.
func (r *run) build(c *value) []byte {
	switch c.text {
	case "batch":
		return r.batch(c)
	case "message":
		return legacyMessage(int8(r.arg(c, 0).int()), bytesOf(r.arg(c, 1)))
	case "subscription":
		metadata := kmsg.NewConsumerMemberMetadata()
		r.fillMessage(&metadata, c.items)
		return metadata.AppendTo(nil)
	case "assignment":
		assignment := kmsg.NewConsumerMemberAssignment()
		r.fillMessage(&assignment, c.items)
		return assignment.AppendTo(nil)
	case "fill":
		return []byte(strings.Repeat("x", int(r.arg(c, 0).int())))
	case "noise":
		return noise(int(r.arg(c, 0).int()))
	case "hex":
		data, err := hex.DecodeString(string(joined(c.items)))
		check(err)
		return data
	case "i8", "i16", "i32", "i64":
		size := scalar(c.text[1:]).int() / 8
		return binary.BigEndian.AppendUint64(nil, uint64(r.arg(c, 0).int()))[8-size:]
	case "str":
		data := joined(c.items)
		return append(binary.BigEndian.AppendUint16(nil, uint16(len(data))), data...)
	case "frame":
		return framed(joined(c.items))
	case "join":
		return joined(c.items)
	case "cut":
		data := bytesOf(r.arg(c, 0))
		return data[:max(0, len(data)-int(r.arg(c, 1).int()))]
	}
	fail("unknown function %q", c.text)
	return nil
}

func framed(data []byte) []byte {
	return append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...)
}

// bytesOf returns a scalar's bytes, a list's items joined, or nil for null.
func bytesOf(v *value) []byte {
	switch v.kind {
	case null:
		return nil
	case list:
		return joined(v.items)
	case object:
		fail("%s is not bytes", v)
	}
	return append([]byte{}, v.text...)
}

func joined(items []*value) []byte {
	data := []byte{}
	for _, item := range items {
		data = append(data, bytesOf(item)...)
	}
	return data
}

// noise returns the same n bytes on every run; no codec can shrink them.
func noise(n int) []byte {
	data := make([]byte, n)
	state := uint64(1)
	for i := range data {
		state = state*6364136223846793005 + 1442695040888963407
		data[i] = byte(state >> 56)
	}
	return data
}
