package broker_test

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kafsim/kafsim/config"
)

func TestAThrottledSessionReadsEachPartitionOnce(t *testing.T) {
	c := twoTopics(t)
	admin := dialBroker(t, c, 1)
	limit := func(remove bool) {
		admin.ask(&kmsg.AlterClientQuotasRequest{Entries: []kmsg.AlterClientQuotasRequestEntry{{
			Entity: []kmsg.AlterClientQuotasRequestEntryEntity{{Type: "user"}},
			Ops:    []kmsg.AlterClientQuotasRequestEntryOp{{Key: "consumer_byte_rate", Value: 1, Remove: remove}},
		}}})
	}
	var session, epoch int32
	fetch := func(topic string) *kmsg.FetchResponse {
		req := fetchFrom(topic, 0)
		req.MaxWaitMillis, req.SessionID, req.SessionEpoch = 0, session, epoch
		resp := dialBroker(t, c, 1).ask(req).(*kmsg.FetchResponse)
		session, epoch = resp.SessionID, epoch+1
		return resp
	}
	fetch("a")
	limit(false)
	if resp := fetch("b"); resp.ThrottleMillis == 0 {
		t.Fatalf("not throttled: %+v", resp)
	}
	limit(true)
	admin.ask(produceOne("b", 1, -1, "v"))
	if resp := fetch("b"); len(resp.Topics) != 1 || len(resp.Topics[0].Partitions) != 1 || len(resp.Topics[0].Partitions[0].RecordBatches) == 0 {
		t.Errorf("want the record of b once, got %+v", resp.Topics)
	}
}

func TestFetchSessionsChangeNoOtherChoiceOfASeed(t *testing.T) {
	topicID := func(sessions int) [16]byte {
		c := startCluster(t, config.Options{Seed: 5, Topics: []config.TopicSpec{{Name: "orders"}}})
		conn, req := dialBroker(t, c, 1), fetchFrom("orders", 0)
		req.MaxWaitMillis, req.SessionEpoch = 0, 0
		for range sessions {
			if conn.ask(req).(*kmsg.FetchResponse).SessionID == 0 {
				t.Fatal("no session was opened")
			}
		}
		must(t, c.Reset())
		return dialBroker(t, c, 1).ask(&kmsg.MetadataRequest{Version: 12}).(*kmsg.MetadataResponse).Topics[0].TopicID
	}
	if one, other := topicID(0), topicID(3); one != other {
		t.Errorf("got the topic ids %x and %x", one, other)
	}
}
