package agent

import (
	"strings"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/broker/internal/sharesession"
)

// maxName bounds a name in a trace. No topic's is longer.
const maxName = 255

func clip(name string) string { return strings.Clone(name[:min(len(name), maxName)]) }

// describe copies what the trace and the ledger need of a request.
func (a *Agent) describe(seen *core.Intercepted) *exchange {
	r := &search.Request{
		Conn: seen.Conn.ID(), Broker: seen.Broker, Brokers: a.brokers, API: fault.APIName(kmsg.Key(seen.Body.Key())), Client: clip(seen.Client),
		Version: seen.Body.GetVersion(), Member: clip(fault.MemberOf(seen.Body)), Transaction: clip(fault.TransactionalIDOf(seen.Body)),
	}
	if search.NamesGroup(r.API) {
		r.Group = clip(fault.GroupOf(seen.Body))
	}
	switch req := seen.Body.(type) {
	case *kmsg.ProduceRequest:
		r.Acks = req.Acks
		if req.TransactionID != nil {
			r.Transaction = clip(*req.TransactionID)
		}
	case *kmsg.JoinGroupRequest:
		r.Joins = true
	case *kmsg.ConsumerGroupHeartbeatRequest:
		r.Joins = req.MemberEpoch == 0
	case *kmsg.StreamsGroupHeartbeatRequest:
		r.Joins = req.MemberEpoch == 0
	case *kmsg.ShareFetchRequest:
		r.Acknowledges = sharesession.Acknowledges(req)
	case *kmsg.ShareAcknowledgeRequest:
		r.Acknowledges = len(req.Topics) > 0
	case *kmsg.EndTxnRequest:
		r.Commit = req.Commit
	}
	x := &exchange{request: r}
	for _, t := range seen.Topics {
		part := search.Part{Topic: clip(t.Name), Partition: t.Partition, Replicas: t.Replicas, Backlog: t.Backlog}
		var records []search.Record
		if t.Batch != nil {
			h := t.Batch.Header()
			part.Records, part.Producer, part.Sequence = int(h.Count), h.ProducerID, h.BaseSequence
			for record := range t.Batch.Records() {
				var headers []byte
				for _, header := range record.Headers {
					headers = append(append(append(append(headers, header.Key...), '='), header.Value...), ' ')
				}
				records = append(records, search.NewRecord(record.Key, record.Value, headers))
			}
		}
		if search.NamesTopics(r.API) {
			r.Parts, x.records = append(r.Parts, part), append(x.records, records)
		}
		t.Name, t.Batch = part.Topic, nil
		x.topics = append(x.topics, t)
	}
	return x
}

// shapes numbers the distinct lists of traits in a calm run.
type shapes struct {
	list    [][]string
	indexes map[string]int
	records int
}

// maxShaped bounds the records whose traits are kept.
const maxShaped = 50_000

func (s *shapes) add(r *search.Request, records [][]search.Record) {
	if s.indexes == nil {
		s.indexes = map[string]int{}
	}
	for i := range r.Parts {
		for _, record := range records[i][:min(len(records[i]), maxShaped-s.records)] {
			traits := record.Traits()
			id := strings.Join(traits, "\n")
			if _, known := s.indexes[id]; !known {
				s.indexes[id], s.list = len(s.list), append(s.list, strings.Split(id, "\n"))
			}
			r.Parts[i].Shapes = append(r.Parts[i].Shapes, s.indexes[id])
			s.records++
		}
	}
}
