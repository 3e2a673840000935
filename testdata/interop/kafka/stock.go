package kafka

import (
	"context"
	"maps"
	"strings"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/interop/maven"
)

// stockJava undoes the frugal flags, in favour of those of Kafka's own start script.
var stockJava = []string{
	"-XX:TieredStopAtLevel=4", "-XX:-UseSerialGC", "-XX:+UseG1GC", "-Xms1g", "-Xmx1g",
	"-XX:MaxGCPauseMillis=20", "-XX:InitiatingHeapOccupancyPercent=35", "-XX:MaxInlineLevel=15",
}

// Stock formats a cluster with Kafka's default settings, to be measured. Only the
// replication factors are changed, to fit its size. Launch starts it.
func Stock(ctx context.Context, brokers int) (_ *Cluster, err error) {
	c := &Cluster{shape: engine.Shape{Brokers: brokers}, nodes: map[int32]*node{}, release: func() {}}
	defer func() {
		if err != nil {
			c.Close()
		}
	}()
	c.java, err = findJava(ctx, maven.KafkaVersion)
	if err != nil {
		return nil, err
	}
	if err := c.layOut(); err != nil {
		return nil, err
	}
	tuned := c.shape.Settings()
	for _, n := range c.nodes {
		maps.DeleteFunc(n.settings, func(name, _ string) bool {
			fits := strings.HasSuffix(name, "replication.factor") || strings.HasSuffix(name, "min.isr")
			return frugal[name] != "" || tuned[name] != "" && !fits
		})
		if err := n.writeSettings(); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Launch starts a stock cluster's processes and returns their ids, without waiting for them.
func (c *Cluster) Launch() (pids []int, err error) {
	for _, n := range c.nodes {
		if err := n.launch(stockJava...); err != nil {
			return nil, err
		}
		pids = append(pids, n.process.Pid)
	}
	return pids, nil
}
