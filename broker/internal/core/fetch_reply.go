package core

import (
	"math/rand/v2"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/fetchsession"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/wire"
)

// fetchReply builds the answer to a Fetch, partition by partition.
type fetchReply struct {
	*fetching
	resp   *wire.FetchResponse
	opened *fetchsession.Session // the session that this reply begins
	budget int
	// hasRecords is false while a partition may still pass the limits with its first batch.
	hasRecords bool
	newLeaders []int32
	diverges   bool // some partition has a DivergingEpoch
	// changedByFault is set once a fault has cut or corrupted a partition's records.
	changedByFault bool
}

func (c *Core) answerFetch(f *fetching) {
	if c.faults.WatchesReads(f.call.conn.origin()) && !c.applyReadFaults(f) {
		return
	}
	count := len(f.reads) + len(f.refused)
	budget := min(f.maxBytes, int(f.call.conn.peer.Claim.Share()))
	reply := fetchReply{fetching: f, budget: budget, resp: &wire.FetchResponse{Records: make([][][]byte, 0, count)}}
	if f.req.SessionEpoch == fetchsession.InitialEpoch {
		broker := f.call.conn.broker
		slots := int(c.settings.BrokerOn(broker).MaxIncrementalFetchSessionCacheSlots)
		// Not c.rand: how many sessions open depends on timing, which must change no topic id or member id.
		random := rand.New(rand.NewPCG(uint64(c.runner.opts.Seed), uint64(c.runner.requests)))
		reply.opened = c.fetchSessions.Open(broker, f.req, count, slots, random, c.now.Time)
	}
	for _, r := range f.reads {
		c.answerRead(&reply, r)
	}
	for _, unknownID := range []bool{true, false} { // the order of KafkaApis
		for _, r := range f.refused {
			if r.Err.Has(kerr.UnknownTopicID) == unknownID {
				out := refusedRead(r, r.Err)
				reply.addRead(r, &out, foundRecords{})
			}
		}
	}
	if f.session != nil {
		f.session.EndRequest()
	}
	if c.overFetchQuota(f.call, reply.resp) {
		reply.emptyThrottled()
	}
	if reply.diverges && f.req.Version < 12 { // the session has a last fetched epoch from a later version, and this one has no field for the answer
		f.call.reply(fetchErrorResponse(f.req, wire.Err(kerr.UnsupportedVersion)))
		return
	}
	if f.session != nil {
		reply.resp.SessionID = f.session.ID
	} else if reply.opened != nil {
		reply.resp.SessionID = reply.opened.ID
	}
	for _, n := range c.leaderEndpoints(f.call, reply.newLeaders) {
		reply.resp.Brokers = append(reply.resp.Brokers, kmsg.FetchResponseBroker{NodeID: n.id, Host: n.host, Port: n.port, Rack: n.rack})
	}
	f.call.conn.claimRecords(reply.resp.Records)
	f.call.reply(reply.resp)
}

// fetchErrorResponse answers a request on which KafkaApis throws (FetchRequest.getErrorResponse).
func fetchErrorResponse(req *kmsg.FetchRequest, err *wire.Error) *wire.FetchResponse {
	resp := &wire.FetchResponse{FetchResponse: kmsg.FetchResponse{ErrorCode: err.Code(), SessionID: req.SessionID}}
	if !fetchsession.UsesTopicIDs(req) {
		for r := range fetchsession.Reads(req) {
			appendRead(resp, r, refusedRead(r, err), nil)
		}
	}
	return resp
}

// emptyThrottled removes all partitions from the reply, as KafkaApis does for a client that is over its quota.
func (reply *fetchReply) emptyThrottled() {
	if reply.session != nil {
		reply.session.Resend(reply.resp.Topics)
	}
	reply.opened.Close()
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
		c.auditor.Fetched(reply.call.auditedClient(), reply.call.conn.id, r.Partition, r.FetchOffset, found.next)
	}
	if reply.req.Version >= 16 && (out.ErrorCode == kerr.NotLeaderForPartition.Code || out.ErrorCode == kerr.FencedLeaderEpoch.Code) {
		out.CurrentLeader.LeaderID, out.CurrentLeader.LeaderEpoch = r.Partition.Leader, r.Partition.LeaderEpoch
		reply.newLeaders = append(reply.newLeaders, r.Partition.Leader)
	}
	reply.diverges = reply.diverges || out.DivergingEpoch.Epoch != -1
	reply.addRead(r, &out, found)
}

func (reply *fetchReply) readRecords(l *log.Log, r read, out *kmsg.FetchResponseTopicPartition) foundRecords {
	from, upTo := r.FetchOffset, visibleEnd(l, reply.req.IsolationLevel)
	limit := min(int(r.PartitionMaxBytes), reply.budget)
	if limit < 0 && from < upTo {
		*out, reply.budget = failedRead(r, wire.Err(kerr.UnknownServerError)), max(reply.budget, 0)
		return foundRecords{}
	}
	chunks, size, next := reply.readUnderFaults(l, r, upTo, limit)
	reply.budget, reply.hasRecords = max(reply.budget-size, 0), reply.hasRecords || size > 0
	found := foundRecords{chunks: chunks, size: size, next: next, exist: from < upTo}
	// ReplicaManager drops the list along with a first batch that does not fit.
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

// addRead appends a partition to the reply, unless its session has sent the same already.
func (reply *fetchReply) addRead(r read, out *kmsg.FetchResponseTopicPartition, found foundRecords) {
	result := fetchsession.Result{FetchResponseTopicPartition: out, Sent: found.size > 0, Unread: found.exist}
	if reply.opened != nil {
		reply.opened.Add(r, result)
	} else if reply.session != nil && !reply.session.Record(r.Key, result) {
		return
	}
	appendRead(reply.resp, r, *out, found.chunks)
}

func appendRead(resp *wire.FetchResponse, r read, out kmsg.FetchResponseTopicPartition, chunks [][]byte) {
	if n := len(resp.Topics); n == 0 || resp.Topics[n-1].Topic != r.Topic || resp.Topics[n-1].TopicID != r.TopicID {
		resp.Topics = append(resp.Topics, kmsg.FetchResponseTopic{Topic: r.Topic, TopicID: r.TopicID})
	}
	topic := &resp.Topics[len(resp.Topics)-1]
	topic.Partitions = append(topic.Partitions, out)
	resp.Records = append(resp.Records, chunks)
}
