package httpapi

import (
	"bytes"
	"net/http"
	"slices"

	"github.com/kafsim/kafsim/broker"
)

// The JSON of 100,000 partitions is over 30 MB. Go cannot interrupt the copying of a buffer that grows so large,
// and a garbage collection that waits for it stops every client. So topics are encoded in pieces.

const partitionsPerPiece = 100

// pieces is the text of an answer.
type pieces struct {
	done    [][]byte
	current bytes.Buffer
}

// writeAnswer sends what writeJSON would.
func writeAnswer(e *exchange, answer any) {
	var p pieces
	switch answer := answer.(type) {
	case TopicList:
		p.topics(answer.Topics)
	case broker.Topic:
		p.topic(answer)
	default:
		writeJSON(e, http.StatusOK, answer)
		return
	}
	p.current.WriteByte('\n')
	all, size := append(p.done, p.current.Bytes()), 0
	for _, piece := range all {
		size += len(piece)
	}
	e.expect(size)
	for _, piece := range all {
		if _, err := e.Write(piece); err != nil {
			return
		}
	}
}

// add appends a value's JSON without its last bytes, and returns what it has appended.
func (p *pieces) add(value any, without string) []byte {
	if p.current.Len() >= writePiece {
		p.done = append(p.done, bytes.Clone(p.current.Bytes()))
		p.current.Reset()
	}
	start := p.current.Len()
	encodeJSON(&p.current, value)
	p.current.Truncate(p.current.Len() - len(without+"\n"))
	return p.current.Bytes()[start:]
}

func (p *pieces) topics(topics []broker.Topic) {
	p.add(TopicList{[]broker.Topic{}}, "]}")
	for i, t := range topics {
		if i > 0 {
			p.current.WriteByte(',')
		}
		p.topic(t)
	}
	p.current.WriteString("]}")
}

// topic relies on Partitions being a topic's last field.
func (p *pieces) topic(t broker.Topic) {
	all := t.Partitions
	t.Partitions = all[:min(len(all), partitionsPerPiece)]
	p.add(t, "]}")
	for some := range slices.Chunk(all[len(t.Partitions):], partitionsPerPiece) {
		p.add(some, "]")[0] = ',' // in place of the bracket
	}
	p.current.WriteString("]}")
}
