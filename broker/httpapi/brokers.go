package httpapi

import (
	"context"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
)

// Slowdown is the body of POST /v1/brokers/{id}/slow-replication.
type Slowdown struct {
	Lag config.Duration `json:"lag"`
}

type brokerID struct {
	ID int32 `path:"id" json:"-"`
}

type outage struct{ broker.Outage }

func (o outage) CheckZeros(given func(string) bool) error {
	return refuseZero("for", o.For == 0, given)
}

func brokerRoutes(c *broker.Cluster) []route {
	after := func(id int32, err error) (broker.BrokerStatus, error) {
		if err != nil {
			return broker.BrokerStatus{}, err
		}
		brokers := c.Status().Brokers
		return brokers[id-brokers[0].ID], nil
	}
	action := func(name, verb, summary string, do func(int32) error) route {
		return control(name, "POST /v1/brokers/{id}/"+verb, summary, func(_ context.Context, in brokerID) (broker.BrokerStatus, error) {
			return after(in.ID, do(in.ID))
		})
	}
	type start struct {
		brokerID
		broker.StartOptions
	}
	type slow struct {
		brokerID
		Slowdown
	}
	return []route{
		action("KillBroker", "kill", "Close a broker's sockets with no warning", c.KillBroker),
		action("StopBroker", "stop", "Move a broker's leaders, then shut it down", c.StopBroker),
		control("StartBroker", "POST /v1/brokers/{id}/start", "Bring a broker back", func(_ context.Context, in start) (broker.BrokerStatus, error) {
			return after(in.ID, c.StartBroker(in.ID, in.StartOptions))
		}),
		action("FreezeBroker", "freeze", "Leave a broker's sockets open while nothing answers", c.FreezeBroker),
		action("ThawBroker", "thaw", "Let a frozen broker go on", c.ThawBroker),
		control("StartOutage", "POST /v1/outages", "Kill, stop or freeze a broker, a leader or a coordinator", func(_ context.Context, in outage) (broker.BrokerStatus, error) {
			return after(c.StartOutage(in.Outage))
		}),
		action("PauseReplication", "pause-replication", "Stop a broker's followers from fetching", c.PauseReplication),
		control("SlowReplication", "POST /v1/brokers/{id}/slow-replication", "Make a broker's followers lag", func(_ context.Context, in slow) (broker.BrokerStatus, error) {
			return after(in.ID, c.SlowReplication(in.ID, time.Duration(in.Lag)))
		}),
		action("ResumeReplication", "resume-replication", "Let a broker's followers catch up", c.ResumeReplication),
	}
}
