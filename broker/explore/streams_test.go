package explore_test

import (
	"fmt"
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker"
)

func TestDisturbancesReachAStreamsMember(t *testing.T) {
	for step, want := range map[string]string{
		"evict-member":                    "member-left",
		"coordinator-moves":               "leader-changed",
		"coordinator-loading, for: 100ms": "fault-hit",
		"week-later":                      "clock-advanced",
	} {
		t.Run(step, func(t *testing.T) {
			result := replay(t, fmt.Sprintf("{api: StreamsGroupHeartbeat, group: app, do: %s}", step), func(a *app) error {
				if err := heartbeatAsStreams(a); err != nil {
					return err
				}
				events, err := a.Events(a.ctx, broker.EventOptions{Kinds: []string{want}})
				if err != nil {
					return err
				}
				for range events {
					return nil
				}
				return fmt.Errorf("no %s event", want)
			})
			if result.Status != 0 || result.Unfired != nil {
				t.Errorf("got %+v: %s", result, result.Output)
			}
		})
	}
}

// heartbeatAsStreams joins, again if it is put out, until a later heartbeat succeeds.
func heartbeatAsStreams(a *app) error {
	client, epoch := a.client(), int32(0)
	for a.ctx.Err() == nil {
		req := kmsg.NewPtrStreamsGroupHeartbeatRequest()
		req.Group, req.MemberID, req.MemberEpoch = "app", "m", epoch
		if epoch == 0 {
			req.RebalanceTimeoutMillis, req.ActiveTasks, req.StandbyTasks, req.WarmupTasks = 60_000, []kmsg.TaskIDs{}, []kmsg.TaskIDs{}, []kmsg.TaskIDs{}
			req.Topology = &kmsg.StreamsGroupHeartbeatRequestTopology{
				Subtopologies: []kmsg.StreamsGroupHeartbeatRequestTopologySubtopology{{SourceTopics: []string{"in"}}},
			}
		}
		found, err := (&kmsg.FindCoordinatorRequest{CoordinatorKey: "app"}).RequestWith(a.ctx, client)
		if err != nil {
			return err
		}
		resp, err := req.RequestWith(a.ctx, client.Broker(int(found.NodeID)))
		switch {
		case err != nil:
			return err
		case resp.ErrorCode == 0 && epoch > 0:
			return nil
		case resp.ErrorCode == 0 || resp.ErrorCode == kerr.UnknownMemberID.Code:
			epoch = resp.MemberEpoch
		}
	}
	return a.ctx.Err()
}
