package replication

import (
	"testing"

	"github.com/twmb/franz-go/pkg/kerr"
)

func TestTheReplicasOfAllPartitionsAreLimited(t *testing.T) {
	w := newWorld(t, nil)
	c := w.cluster
	const others = maxReplicas - 7
	c.replicas += others
	if _, err := c.Place(2, 3); !err.Has(kerr.PolicyViolation) {
		t.Errorf("6 replicas where 4 fit: %v", err)
	}
	assignment, err := c.Place(2, 2)
	if err != nil {
		t.Fatal(err)
	}
	last := c.CreateTopic("last", assignment, w.now)
	if err := w.p.Reassign([]int32{2, 3, 4}, false, w.now); !err.Has(kerr.PolicyViolation) {
		t.Errorf("a move at the limit: %v", err)
	}
	c.DeleteTopic(last)
	if err := w.p.Reassign([]int32{2, 3, 4}, false, w.now); err != nil || c.replicas != others+3 {
		t.Errorf("a move after a deletion: %v, and %d replicas are counted", err, c.replicas-others)
	}
}
