package core

import (
	"testing"
	"testing/synctest"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/broker/internal/inflight"
	"github.com/kafsim/kafsim/config"
)

// askCounted serves a request as the transport does, up to the encoding of its reply.
func (r *stepRig) askCounted(req kmsg.Request) <-chan kmsg.Response {
	claim, answer := r.InProgress().Claim(nil, nil), make(chan kmsg.Response, 1)
	conn, _ := r.Connect(1, Peer{Claim: claim, Disconnect: func() {}, Wake: func() {}})
	go func() {
		defer claim.Release()
		if err := conn.Handle(Frame{Bytes: kmsg.NewRequestFormatter().AppendRequest(nil, req, 1)[4:]}); err != nil {
			r.t.Error(err)
			return
		}
		resp := (<-conn.Outcomes()).Response
		if _, err := conn.RoomToEncode(resp); err != nil {
			r.t.Error(err)
		}
		answer <- resp
	}()
	synctest.Wait()
	return answer
}

func TestWithoutRoomOnlyLargeRepliesWaitAndTheyHoldNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newStepRig(t, config.Options{})
		sizes := map[string]int{"small": 100, "one-slice": 3000, "many-slices": 20_000}
		describe := func(topic string) <-chan kmsg.Response {
			return r.askCounted(&kmsg.MetadataRequest{Version: 12, Topics: []kmsg.MetadataRequestTopic{{Topic: &topic}}})
		}
		for name, partitions := range sizes {
			r.create(name, partitions, nil)
			<-describe(name)
		}
		hog := r.InProgress().Claim(nil, nil)
		hog.Take(2 * maxInProgress)

		answers := map[string]<-chan kmsg.Response{}
		for name := range sizes {
			answers[name] = describe(name)
			if answered := len(answers[name]) > 0; answered != (name == "small") {
				t.Errorf("%s: answered is %v", name, answered)
			}
		}
		for _, req := range []kmsg.Request{
			&kmsg.ListGroupsRequest{}, &kmsg.FindCoordinatorRequest{CoordinatorKey: "g"}, &kmsg.OffsetFetchRequest{Version: 7, Group: "g"},
			&kmsg.FetchRequest{Version: 12, ReplicaID: -1, SessionEpoch: -1},
		} {
			if len(r.askCounted(req)) == 0 {
				t.Errorf("a small %T waits", req)
			}
		}
		if held := r.InProgress().Used() - (2*maxInProgress - inflight.Free); held != 0 {
			t.Errorf("the requests that wait hold %d bytes", held)
		}
		hog.Release()
		for name, partitions := range sizes {
			if topics := (<-answers[name]).(*kmsg.MetadataResponse).Topics; len(topics) != 1 || len(topics[0].Partitions) != partitions {
				t.Errorf("%s is not described whole", name)
			}
		}
	})
}
