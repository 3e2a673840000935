package disturb

import (
	"errors"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
)

var rollingRestart = &Disturbance{
	Kind: search.Kind{
		Name: "rolling-restart", Effect: "the brokers restart one by one, within FOR from REQUEST", For: 1500 * time.Millisecond, Cure: cureByRequest,
		On: map[string]int{"Produce": 60, "Fetch": 44, "OffsetCommit": 33, "EndTxn": 30}, Odds: ifRetriesCanHurt,
	},
	Alone: true,
	Apply: func(s *Scene) error {
		ids := s.running()
		first := slices.Index(ids, s.Request.Broker)
		if first < 0 {
			return errors.New("the request's broker is not running")
		}
		turn := s.For / time.Duration(len(ids))
		for _, id := range slices.Concat(ids[first:], ids[:first]) {
			each([]int32{id}, s.StopBroker)
			down := time.Duration(0)
			if !s.bootstraps(id) {
				down = turn * 2 / 3
				s.Release()
				s.wait(down)
			}
			each([]int32{id}, s.start)
			s.Release()
			if !s.wait(turn - down) {
				break
			}
		}
		return nil
	},
}
