package core

import (
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/sharepartition"
	"github.com/kafsim/kafsim/broker/internal/sharesession"
	"github.com/kafsim/kafsim/wire"
)

// shareFetch serves ShareFetch v1 to v2 (KIP-932, KIP-1206, KIP-1222), by the rules of KafkaApis. As there, the fetch
// begins while the acknowledgements are being stored, and the reply waits for both.
func (c *Core) shareFetch(call *Call, req *kmsg.ShareFetchRequest) {
	f := &shareFetching{call: call, req: req, broker: c.shareBroker(call.conn.broker), acks: fetchAcks(req)}
	refuse := func(err *wire.Error) {
		call.reply(&wire.ShareFetchResponse{ShareFetchResponse: kmsg.ShareFetchResponse{ErrorCode: err.Code(), ErrorMessage: err.Message()}})
	}
	if err := c.joinShareSession(f); err.Has(kerr.ShareSessionLimitReached) && req.MaxWaitMillis > 0 {
		call.waiter = c.after(millis(req.MaxWaitMillis), func() { refuse(err) })
		return
	} else if err != nil {
		refuse(err)
		return
	}
	finish := countdown(2, func() {
		if f.err != nil {
			refuse(f.err)
			return
		}
		resp := c.shareFetchResponse(f)
		if req.ShareSessionEpoch == sharesession.FinalEpoch {
			c.closeShareSession(f.broker, f.session)
		}
		call.reply(resp)
	})
	c.beginAcks(call, f.broker, f.session, f.acks, req.IsRenewAck)
	f.err = f.acks.failure()
	if f.err != nil || req.IsRenewAck || req.ShareSessionEpoch == sharesession.FinalEpoch {
		finish()
	} else {
		c.readShares(f, finish)
	}
	c.storeAcks(f.acks, finish)
}

// fetchAcks returns all of a request's partitions if any has an acknowledgement, and else none.
func fetchAcks(req *kmsg.ShareFetchRequest) (acks shareAcks) {
	if !sharesession.Acknowledges(req) {
		return acks
	}
	for _, t := range req.Topics {
		for _, p := range t.Partitions {
			a := acks.add(t.TopicID, p.Partition)
			for _, batch := range p.AcknowledgementBatches {
				a.batches = append(a.batches, sharepartition.Acknowledgement{First: batch.FirstOffset, Last: batch.LastOffset, Types: batch.AcknowledgeTypes})
			}
		}
	}
	return acks
}

// joinShareSession checks a request, and opens or updates its session (SharePartitionManager.newContext).
func (c *Core) joinShareSession(f *shareFetching) (err *wire.Error) {
	call, req, sessions := f.call, f.req, &f.broker.sessions
	if err := c.checkShareMember(call, req.GroupID, req.MemberID); err != nil {
		return err
	}
	key := sharesession.Key{Group: *req.GroupID, MemberID: *req.MemberID}
	switch {
	case req.IsRenewAck && req.MaxBytes|req.MinBytes|req.MaxRecords|req.MaxWaitMillis != 0:
		return wire.Errorf(kerr.InvalidRequest, "a request that renews locks cannot fetch: its limits and its wait must be 0")
	case req.ShareSessionEpoch == sharesession.InitialEpoch && len(f.acks.list) > 0:
		return wire.Errorf(kerr.InvalidRequest, "the request that opens a session cannot acknowledge")
	case req.ShareSessionEpoch == sharesession.FinalEpoch:
		f.session, err = sessions.Continue(key, req.ShareSessionEpoch)
		return err
	}
	named, forgotten := c.sessionChanges(call, req)
	if err := c.keep("a share session", sessions.Growth(key, named)); err != nil {
		return err
	}
	if req.ShareSessionEpoch == sharesession.InitialEpoch {
		holder := sharepartition.Holder{MemberID: key.MemberID, ClientID: call.header.ClientID, Host: call.conn.client.Host}
		f.session, err = sessions.Open(key.Group, holder, call.conn.id, named, int(c.settings.Broker().GroupShareMaxShareSessions))
		return err
	}
	f.session, err = sessions.Continue(key, req.ShareSessionEpoch)
	if err == nil {
		f.session.Update(named, forgotten)
		f.nextEpoch = f.session.Epoch
	}
	return err
}

func (c *Core) sessionChanges(call *Call, req *kmsg.ShareFetchRequest) (named []sharesession.Partition, forgotten []sharesession.PartitionID) {
	for _, t := range req.Topics {
		_, name, _ := c.requestedTopic(call, true, t.TopicID, "")
		for _, p := range t.Partitions {
			named = append(named, sharesession.Partition{PartitionID: sharesession.PartitionID{TopicID: t.TopicID, Index: p.Partition}, Topic: name})
		}
	}
	for _, t := range req.ForgottenTopicsData {
		for _, index := range t.Partitions {
			forgotten = append(forgotten, sharesession.PartitionID{TopicID: t.TopicID, Index: index})
		}
	}
	return named, forgotten
}
