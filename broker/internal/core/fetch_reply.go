package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// fetchReply builds the answer to a Fetch, partition by partition.
type fetchReply struct {
	*fetching
	resp   *wire.FetchResponse
	opened *fetchSession // the session that this reply begins
	budget int
	// hasRecords is false while a partition may still pass the limits with its first batch.
	hasRecords bool
	newLeaders []int32
}

func (c *Core) answerFetch(f *fetching) {
	count := len(f.reads) + len(f.refused)
	budget := min(f.maxBytes, int(f.call.conn.peer.Claim.Share()))
	reply := fetchReply{fetching: f, budget: budget, resp: &wire.FetchResponse{Records: make([][][]byte, 0, count)}}
	if f.req.SessionEpoch == openSessionEpoch {
		reply.opened = c.openSession(f.call.conn.broker, f.req, count)
	}
	for _, r := range f.reads {
		c.answerRead(&reply, r)
	}
	for _, unknownID := range []bool{true, false} { // Kafka's order
		for _, r := range f.refused {
			if r.err.Has(kerr.UnknownTopicID) == unknownID {
				out := refusedRead(r, r.err)
				c.addRead(&reply, r, &out, foundRecords{})
			}
		}
	}
	if f.session != nil {
		f.session.answered() // first, or withhold would list a partition as active twice
	}
	if c.overFetchQuota(f.call, reply.resp) {
		c.emptyThrottledReply(&reply)
	}
	if f.session != nil {
		reply.resp.SessionID = f.session.id
	} else if reply.opened != nil {
		reply.resp.SessionID = reply.opened.id
	}
	for _, n := range c.leaderEndpoints(f.call, reply.newLeaders) {
		reply.resp.Brokers = append(reply.resp.Brokers, kmsg.FetchResponseBroker{NodeID: n.id, Host: n.host, Port: n.port, Rack: n.rack})
	}
	f.call.conn.claimRecords(reply.resp)
	f.call.reply(reply.resp)
}

// fetchErrorResponse answers a request that Kafka's handler throws on.
func fetchErrorResponse(req *kmsg.FetchRequest) *wire.FetchResponse {
	err := wire.Err(kerr.UnknownServerError)
	resp := &wire.FetchResponse{FetchResponse: kmsg.FetchResponse{ErrorCode: err.Code(), SessionID: req.SessionID}}
	if !fetchesByID(req) {
		for r := range requestedReads(req) {
			appendRead(resp, r, refusedRead(r, err), nil)
		}
	}
	return resp
}

// emptyThrottledReply empties a throttled reply, and has its session forget that it was told.
func (c *Core) emptyThrottledReply(reply *fetchReply) {
	for _, t := range reply.resp.Topics {
		for i := 0; i < len(t.Partitions) && reply.session != nil; i++ {
			sp := reply.session.partitions[fetchKey{t.Topic, t.TopicID, t.Partitions[i].Partition}]
			sp.highWatermark = -1
			sp.activate()
		}
	}
	c.fetchSessions.close(reply.opened)
	reply.opened, reply.resp.Topics, reply.resp.Records = nil, nil, nil
}

// foundRecords is what a read found.
type foundRecords struct {
	chunks [][]byte
	size   int
	next   int64 // the offset after the last whole batch
	// exist says that there are records from the offset on, whether or not they fitted.
	exist bool
}

func (c *Core) answerRead(reply *fetchReply, r read) {
	var out kmsg.FetchResponseTopicPartition
	var found foundRecords
	if l := c.openRead(reply.fetching, r, &out); l != nil {
		found = reply.readRecords(l, r, &out)
		c.auditor.Fetched(reply.call.auditedClient(), reply.call.conn.id, r.partition, r.asked.FetchOffset, found.next)
	}
	if reply.req.Version >= 16 && (out.ErrorCode == kerr.NotLeaderForPartition.Code || out.ErrorCode == kerr.FencedLeaderEpoch.Code) {
		out.CurrentLeader.LeaderID, out.CurrentLeader.LeaderEpoch = r.partition.Leader, r.partition.LeaderEpoch
		reply.newLeaders = append(reply.newLeaders, r.partition.Leader)
	}
	c.addRead(reply, r, &out, found)
}

func (reply *fetchReply) readRecords(l *log.Log, r read, out *kmsg.FetchResponseTopicPartition) foundRecords {
	from, upTo := r.asked.FetchOffset, visibleEnd(l, reply.req.IsolationLevel)
	limit := min(int(r.asked.PartitionMaxBytes), reply.budget)
	if limit < 0 && from < upTo {
		*out, reply.budget = failedRead(r, wire.Err(kerr.UnknownServerError)), max(reply.budget, 0)
		return foundRecords{}
	}
	chunks, size, next := l.Read(nil, from, upTo, limit, !reply.hasRecords)
	reply.budget, reply.hasRecords = max(reply.budget-size, 0), reply.hasRecords || size > 0
	found := foundRecords{chunks: chunks, size: size, next: next, exist: from < upTo}
	// Kafka drops the list along with a first batch that does not fit.
	if tooBig := found.exist && size == 0 && limit > 0; reply.req.IsolationLevel == readCommitted && !tooBig {
		out.AbortedTransactions = []kmsg.FetchResponseTopicPartitionAbortedTransaction{}
		if found.exist {
			for _, txn := range l.AbortedForRead(from, next) {
				out.AbortedTransactions = append(out.AbortedTransactions,
					kmsg.FetchResponseTopicPartitionAbortedTransaction{ProducerID: txn.ProducerID, FirstOffset: txn.FirstOffset})
			}
		}
	}
	return found
}

// addRead appends a partition to the reply, unless its session knows it all.
func (c *Core) addRead(reply *fetchReply, r read, out *kmsg.FetchResponseTopicPartition, found foundRecords) {
	if s := reply.opened; s != nil {
		c.fetchSessions.told(c.fetchSessions.put(s, r), out, found.size, found.exist)
	} else if s := reply.session; s != nil {
		sp := s.partitions[r.fetchKey]
		if !c.fetchSessions.told(sp, out, found.size, found.exist) {
			return
		}
		if found.size > 0 {
			s.turns++
			sp.turn = s.turns
		}
	}
	appendRead(reply.resp, r, *out, found.chunks)
}

func appendRead(resp *wire.FetchResponse, r read, out kmsg.FetchResponseTopicPartition, chunks [][]byte) {
	if n := len(resp.Topics); n == 0 || resp.Topics[n-1].Topic != r.topic || resp.Topics[n-1].TopicID != r.topicID {
		resp.Topics = append(resp.Topics, kmsg.FetchResponseTopic{Topic: r.topic, TopicID: r.topicID})
	}
	topic := &resp.Topics[len(resp.Topics)-1]
	topic.Partitions = append(topic.Partitions, out)
	resp.Records = append(resp.Records, chunks)
}
