package disturb

import (
	"errors"
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
)

var leaderDies = &Disturbance{
	Kind: search.Kind{
		Name: "leader-dies", Effect: "the leader dies after REQUEST, before its followers have copied it", For: time.Second,
		Cure: map[string]string{"": cureRetries}, On: map[string]int{"Produce": 90}, Fits: replicated,
		Odds: func(r *search.Request, p search.Part) float64 {
			if !waitsForReplicas(r, p) {
				return 1.2
			}
			return 0.8 * ifRetriesCanHurt(r, p)
		},
	},
	Alone: true,
	Apply: func(s *Scene) error {
		at, err := s.place()
		if err != nil {
			return err
		}
		if len(at.followers) == 0 {
			return errors.New("the partition has no follower in its ISR")
		}
		each(at.followers, s.PauseReplication)
		s.Release()
		// With acks=all there is no answer. Any other must have the time to reach its client.
		s.awaitAnswer(100 * time.Millisecond)
		s.wait(20 * time.Millisecond)
		err = s.KillBroker(at.leader)
		each(at.followers, s.ResumeReplication)
		if err != nil {
			return err
		}
		if !s.bootstraps(at.leader) {
			s.wait(s.For)
		}
		each([]int32{at.leader}, s.start)
		return nil
	},
}
