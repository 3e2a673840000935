package broker_test

import (
	"testing"

	"github.com/kafsim/kafsim/config"
)

func TestAReplicaThatLeadsAsSoonAsItIsAddedKnowsWhatIsCommitted(t *testing.T) {
	c := startCluster(t, config.Options{Brokers: 3, Topics: []config.TopicSpec{{Name: "t", Replicas: 2}}})
	must(t, c.Reassign("t", 0, []int32{1, 2}))
	must(t, c.MoveLeader("t", 0, 1))
	dialBroker(t, c, 1).ask(produceOne("t", -1, -1, "x"))
	must(t, c.PauseReplication(2)) // so that the next leader cannot work it out again
	must(t, c.Reassign("t", 0, []int32{3, 2}))
	if p := partitionOf(t, c, "t", 0); p.Leader != 3 || p.HighWatermark != 1 {
		t.Errorf("%+v", p)
	}
}
