package core

import (
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sharepartition"
	"github.com/kafsim/kafsim/broker/internal/sharesession"
)

// shareAcknowledge serves ShareAcknowledge v1 to v2 (KIP-932, KIP-1222). It answers once the share coordinator has stored the acknowledgements.
func (c *Core) shareAcknowledge(call *Call, req *kmsg.ShareAcknowledgeRequest) {
	b := c.shareBroker(call.conn.broker)
	var s *sharesession.Session
	err := c.checkShareMember(call, req.GroupID, req.MemberID)
	if err == nil {
		s, err = b.sessions.Continue(sharesession.Key{Group: *req.GroupID, MemberID: *req.MemberID}, req.ShareSessionEpoch)
	}
	if err != nil {
		call.reply(&kmsg.ShareAcknowledgeResponse{ErrorCode: err.Code(), ErrorMessage: err.Message()})
		return
	}
	var acks shareAcks
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			a := acks.add(t.TopicID, p.Partition)
			for _, batch := range p.AcknowledgementBatches {
				a.batches = append(a.batches, sharepartition.Acknowledgement{First: batch.FirstOffset, Last: batch.LastOffset, Types: batch.AcknowledgeTypes})
			}
		}
	}
	c.beginAcks(call, b, s, acks, req.IsRenewAck)
	failure := acks.failure()
	c.storeAcks(acks, func() {
		if failure != nil {
			call.reply(&kmsg.ShareAcknowledgeResponse{ErrorCode: failure.Code(), ErrorMessage: failure.Message()})
			return
		}
		if req.ShareSessionEpoch == sharesession.FinalEpoch {
			c.closeShareSession(b, s)
		}
		call.reply(c.acknowledgeResponse(call, s.Group, acks))
	})
}

func (c *Core) acknowledgeResponse(call *Call, group string, acks shareAcks) *kmsg.ShareAcknowledgeResponse {
	resp := &kmsg.ShareAcknowledgeResponse{AcquisitionLockTimeoutMillis: c.settings.Group(group).ShareRecordLockDurationMs}
	var leaders []int32
	places := map[[16]byte]int{}
	for _, a := range acks.list {
		if !a.answered {
			continue
		}
		if _, listed := places[a.TopicID]; !listed {
			places[a.TopicID], resp.Topics = len(resp.Topics), append(resp.Topics, kmsg.ShareAcknowledgeResponseTopic{TopicID: a.TopicID})
		}
		out := kmsg.ShareAcknowledgeResponseTopicPartition{Partition: a.Index, ErrorCode: a.err.Code(), ErrorMessage: a.err.Message()}
		out.CurrentLeader.LeaderID, out.CurrentLeader.LeaderEpoch = c.currentLeader(a.PartitionID, a.err, &leaders)
		t := &resp.Topics[places[a.TopicID]]
		t.Partitions = append(t.Partitions, out)
	}
	for _, n := range c.leaderEndpoints(call, leaders) {
		resp.NodeEndpoints = append(resp.NodeEndpoints, kmsg.ShareAcknowledgeResponseNodeEndpoint{NodeID: n.id, Host: n.host, Port: n.port, Rack: n.rack})
	}
	return resp
}
