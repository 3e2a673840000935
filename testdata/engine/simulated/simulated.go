// Package simulated runs scenarios on kafsim.
package simulated

import (
	"fmt"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/config"
	"github.com/kafsim/kafsim/testdata/engine"
)

// Run plays a scenario on a new cluster.
func Run(s *engine.Scenario) (engine.Transcript, error) {
	cluster, err := start(s)
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	return engine.Run(s, target{cluster})
}

// RunTogether plays scenarios at the same time on one new cluster.
func RunTogether(scenarios []*engine.Scenario) ([]engine.Result, error) {
	cluster, err := start(scenarios[0])
	if err != nil {
		return nil, err
	}
	defer cluster.Close()
	return engine.RunTogether(scenarios, target{cluster})
}

func start(s *engine.Scenario) (*broker.Cluster, error) {
	opts := config.Options{Brokers: s.Shape.Brokers, Racks: s.Shape.Racks, Settings: s.Shape.Settings()}
	if release := s.Shape.Release; release != "" {
		opts.KafkaVersion = release[:strings.LastIndex(release, ".")]
	}
	for _, user := range s.Shape.Users {
		opts.Users = append(opts.Users, config.User{Name: user, Password: engine.Password(user)})
	}
	cluster, err := broker.Start(opts)
	if err != nil {
		return nil, err
	}
	if err := engine.Prepare(s.Shape, target{cluster}); err != nil {
		cluster.Close()
		return nil, fmt.Errorf("prepare kafsim: %w", err)
	}
	return cluster, nil
}

type target struct{ *broker.Cluster }

func (t target) Act(action engine.Action, id int32) error {
	switch action {
	case engine.Kill:
		return t.KillBroker(id)
	case engine.Stop:
		return t.StopBroker(id)
	case engine.Freeze:
		return t.FreezeBroker(id)
	case engine.Thaw:
		return t.ThawBroker(id)
	}
	return t.StartBroker(id, broker.StartOptions{EmptyLog: action == engine.Wipe})
}

func (t target) Pass(d time.Duration) error { return t.AdvanceClock(d) }

func (target) Asynchronous() bool { return false }

// Absorb gives up after a while, because a request that cannot be read is never counted.
func (t target) Absorb(send func()) {
	before, deadline := t.Status().Requests, time.Now().Add(5*time.Second)
	send()
	for t.Status().Requests == before && time.Now().Before(deadline) {
		time.Sleep(100 * time.Microsecond)
	}
}
