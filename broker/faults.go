package broker

import (
	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/config"
)

// FaultStatus is a fault with what it has done.
type FaultStatus struct {
	ID int `json:"id"`
	config.Fault
	// Hits counts the requests that the fault has interfered with.
	Hits int `json:"hits"`
	// Active is false once the fault has used up its Times or its For.
	Active bool `json:"active"`
}

// AddFault interferes with the requests that arrive from now on. It refuses a fault
// that could never hit, such as one with an error that its API's reply cannot carry.
func (c *Cluster) AddFault(spec config.Fault) (status FaultStatus, err error) {
	err = c.change(func(state *core.Core) error {
		f, err := state.AddFault(spec)
		if err == nil {
			status = faultStatus(f)
		}
		return err
	})
	return status, err
}

// Faults lists the faults, oldest first. One that has run out stays listed until it is removed.
func (c *Cluster) Faults() []FaultStatus {
	list := []FaultStatus{}
	c.runner.Step(func(state *core.Core) {
		for _, f := range state.Faults() {
			list = append(list, faultStatus(f))
		}
	})
	return list
}

// RemoveFault removes a fault. What it delays goes ahead, and the connections that it has hung close.
func (c *Cluster) RemoveFault(id int) error {
	return c.change(func(state *core.Core) error { return state.RemoveFault(id) })
}

// ClearFaults removes every fault, as RemoveFault does.
func (c *Cluster) ClearFaults() { c.runner.Step((*core.Core).ClearFaults) }

// UnusedFaults lists the faults that have never hit, oldest first. It covers the cluster's whole
// life, removed faults and resets included. A test that added one did not test what it meant to.
func (c *Cluster) UnusedFaults() []config.Fault {
	unused := []config.Fault{}
	c.runner.Step(func(state *core.Core) {
		for _, f := range state.UnusedFaults() {
			unused = append(unused, f.Clone())
		}
	})
	return unused
}

func faultStatus(f *fault.Fault) FaultStatus {
	return FaultStatus{ID: f.ID, Fault: f.Clone(), Hits: f.Hits, Active: !f.Ended}
}
