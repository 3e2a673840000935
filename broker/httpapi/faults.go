package httpapi

import (
	"context"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// FaultList is the answer of GET /v1/faults.
type FaultList struct {
	Faults []broker.FaultStatus `json:"faults"`
}

// UnusedFaultList is the answer of GET /v1/unused-faults.
type UnusedFaultList struct {
	Faults []config.Fault `json:"faults"`
}

func faultRoutes(c *broker.Cluster) []route {
	type faultID struct {
		ID int `path:"id" json:"-"`
	}
	return []route{
		control("AddFault", "POST /v1/faults", "Interfere with requests", func(_ context.Context, in config.Fault) (broker.FaultStatus, error) {
			return c.AddFault(in)
		}),
		control("Faults", "GET /v1/faults", "List the faults, with their hits", func(context.Context, none) (FaultList, error) {
			return FaultList{c.Faults()}, nil
		}),
		control("UnusedFaults", "GET /v1/unused-faults", "List the faults that have never hit", func(context.Context, none) (UnusedFaultList, error) {
			return UnusedFaultList{c.UnusedFaults()}, nil
		}),
		control("ClearFaults", "DELETE /v1/faults", "Remove every fault", func(context.Context, none) (none, error) {
			c.ClearFaults()
			return none{}, nil
		}),
		control("RemoveFault", "DELETE /v1/faults/{id}", "Remove a fault", func(_ context.Context, in faultID) (none, error) {
			return none{}, c.RemoveFault(in.ID)
		}),
	}
}
