package core

import (
	"testing"
	"time"

	"github.com/kafsim/kafsim/config"
)

func TestAWaiterIsTriedOnceForPartitionsThatChangeTogether(t *testing.T) {
	opts, settings, err := config.Options{}.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	r := NewRunner(opts, settings, []int{9092}, func() time.Time { return time.Unix(1_800_000_000, 0) })
	defer r.Close()
	r.Step(func(c *Core) { _, _ = c.CreateTopic(config.TopicSpec{Name: "t", Partitions: 100}, "configured") })
	tries := 0
	r.Step(func(c *Core) {
		c.await(c.cluster.Topic("t").Partitions, time.Hour, func(bool) bool { tries++; return tries == 3 })
	})
	for _, want := range []int{2, 3, 3} {
		r.Step(func(c *Core) { c.cluster.Topic("t").Reconfigure(c.now) })
		if tries != want {
			t.Fatalf("%d tries, want %d", tries, want)
		}
	}
}
