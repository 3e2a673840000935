package disturb

import (
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/internal/search"
)

var uncleanElection = &Disturbance{
	Kind: search.Kind{
		Name: "unclean-election", Effect: "a replica that lacks REQUEST is elected", For: time.Second,
		Cure:  map[string]string{"": "Set min.insync.replicas=2 and unclean.leader.election.enable=false on the topic, and have consumers handle a truncated log."},
		Harsh: map[string]int{"Produce": 72}, Fits: replicated,
	},
	Alone: true, LosesWrites: true,
	Apply: func(s *Scene) error {
		at, err := s.place()
		if err != nil {
			return err
		}
		each(at.followers, s.StopBroker)
		s.Release()
		s.wait(s.For / 2) // for the write, and for consumers to read it
		each([]int32{at.leader}, s.KillBroker)
		each(at.followers, s.start)
		_ = s.ElectLeader(at.topic, at.partition, broker.ElectOptions{Unclean: true}) // not needed where a follower is still eligible
		s.wait(s.For / 2)
		each([]int32{at.leader}, s.start)
		return nil
	},
}
