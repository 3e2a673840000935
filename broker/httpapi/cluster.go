package httpapi

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// Health is the answer of /healthz. It says that kafsim is up, whatever has been done to its brokers.
type Health struct {
	Status string `json:"status"`
}

// ClockAdvance is the body of POST /v1/clock/advance.
type ClockAdvance struct {
	By config.Duration `json:"by"`
}

// Advertisement is the body of PUT /v1/advertise.
type Advertisement struct {
	// Brokers maps a broker's id to the HOST or HOST:PORT that clients are told. An empty address undoes that.
	Brokers map[int32]string `json:"brokers"`
}

func clusterRoutes(c *broker.Cluster) []route {
	return []route{
		control("Health", "GET "+healthPath, "Check that kafsim is up", func(context.Context, none) (Health, error) {
			return Health{"ok"}, nil
		}),
		control("Status", "GET /v1/cluster", "An overview of the cluster", func(context.Context, none) (broker.Status, error) {
			return c.Status(), nil
		}),
		control("Reset", "POST /v1/reset", "Return to the state at start", func(context.Context, none) (broker.Status, error) {
			return statusAfter(c, c.Reset())
		}),
		control("AdvanceClock", "POST /v1/clock/advance", "Act as if time had passed", func(_ context.Context, in ClockAdvance) (broker.Status, error) {
			return statusAfter(c, c.AdvanceClock(time.Duration(in.By)))
		}),
		control("Advertise", "PUT /v1/advertise", "Set the addresses that clients are told", func(_ context.Context, in Advertisement) (broker.Status, error) {
			return statusAfter(c, advertise(c, in.Brokers))
		}),
	}
}

func statusAfter(c *broker.Cluster, err error) (broker.Status, error) { return c.Status(), err }

// advertise sets all of the addresses or none.
func advertise(c *broker.Cluster, addresses map[int32]string) error {
	ids, count := slices.Sorted(maps.Keys(addresses)), len(c.Addrs())
	for _, id := range ids {
		if id < 1 || int(id) > count {
			return c.Advertise(id, "")
		}
		if _, _, err := config.SplitAdvertise(addresses[id]); err != nil && addresses[id] != "" {
			return err
		}
	}
	for _, id := range ids {
		if err := c.Advertise(id, addresses[id]); err != nil {
			return err
		}
	}
	return nil
}
