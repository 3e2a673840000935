package fault

import (
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/wire"
)

var shareAPIs = []kmsg.Key{
	kmsg.ShareGroupHeartbeat, kmsg.ShareGroupDescribe, kmsg.ShareFetch, kmsg.ShareAcknowledge,
	kmsg.DescribeShareGroupOffsets, kmsg.AlterShareGroupOffsets, kmsg.DeleteShareGroupOffsets,
	kmsg.InitializeShareGroupState, kmsg.ReadShareGroupState, kmsg.WriteShareGroupState, kmsg.DeleteShareGroupState, kmsg.ReadShareGroupStateSummary,
}

// InSession reports whether a fault fails some partitions of a ShareFetch or ShareAcknowledge, so that the
// request must still be served: its session moves on to the next epoch.
func (f *Fault) InSession(key kmsg.Key) bool {
	return (key == kmsg.ShareFetch || key == kmsg.ShareAcknowledge) && f.Error != "" && !failsShareRequest(f.code)
}

// failsShareRequest reports whether Kafka gives an error to a whole ShareFetch or ShareAcknowledge, and never to a partition.
func failsShareRequest(code int16) bool {
	return slices.ContainsFunc([]*kerr.Error{
		kerr.ShareSessionNotFound, kerr.InvalidShareSessionEpoch, kerr.ShareSessionLimitReached, kerr.GroupAuthorizationFailed, kerr.UnsupportedVersion,
	}, func(e *kerr.Error) bool { return e.Code == code })
}

// failShares fails the selected parts of a reply to a ShareFetch or ShareAcknowledge.
func (s selection) failShares(selected kmsg.Request, resp kmsg.Response) kmsg.Response {
	if fetched, ok := resp.(*wire.ShareFetchResponse); ok {
		resp = fetched.Joined()
	}
	resp = s.failEntries(selected, resp)
	switch resp := resp.(type) {
	case *kmsg.ShareAcknowledgeResponse:
		for _, t := range resp.Topics {
			for i, p := range t.Partitions {
				if s.Covers(s.names(t.TopicID), p.Partition) {
					t.Partitions[i].CurrentLeader.LeaderID, t.Partitions[i].CurrentLeader.LeaderEpoch = -1, -1
				}
			}
		}
	case *kmsg.ShareFetchResponse:
		s.failShareAcks(selected.(*kmsg.ShareFetchRequest), resp)
	}
	return resp
}

// failShareAcks gives the error to the acknowledgements too. INVALID_RECORD_STATE is about them alone.
func (s selection) failShareAcks(selected *kmsg.ShareFetchRequest, resp *kmsg.ShareFetchResponse) {
	type partition struct {
		topicID [16]byte
		index   int32
	}
	acknowledged := map[partition]bool{}
	for _, t := range selected.Topics {
		for _, p := range t.Partitions {
			acknowledged[partition{t.TopicID, p.Partition}] = len(p.AcknowledgementBatches) > 0
		}
	}
	for _, t := range resp.Topics {
		for i := range t.Partitions {
			p := &t.Partitions[i]
			hasAcks, failed := acknowledged[partition{t.TopicID, p.Partition}]
			if !failed {
				continue
			}
			p.CurrentLeader.LeaderID, p.CurrentLeader.LeaderEpoch, p.Records = -1, -1, []byte{}
			if hasAcks {
				p.AcknowledgeErrorCode, p.AcknowledgeErrorMessage = p.ErrorCode, p.ErrorMessage
			}
			if s.code == kerr.InvalidRecordState.Code {
				p.ErrorCode, p.ErrorMessage = 0, nil
			}
		}
	}
}
