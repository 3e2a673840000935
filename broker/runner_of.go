package broker

import "github.com/kafsim/kafsim/broker/internal/core"

func init() {
	core.RunnerOf = func(cluster interface{ Addrs() []string }) *core.Runner { return cluster.(*Cluster).runner }
}
