package disturb

import (
	"errors"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/search"
)

var leaderMoves = &Disturbance{
	Kind: search.Kind{
		Name: "leader-moves", Effect: "the partition's leader moves just before REQUEST", Cure: cureByRequest, Fits: ofSomeBrokers, Odds: ifRetriesCanHurt,
		On: map[string]int{"Produce": 68, "Fetch": 40}, Harsh: map[string]int{"ListOffsets": 20},
	},
	Apply: moveLeader,
}

// moveLeader needs no healing: any leader is as good as another.
func moveLeader(s *Scene) error {
	at, err := s.place()
	if err != nil {
		return err
	}
	if len(at.followers) > 0 {
		return s.MoveLeader(at.topic, at.partition, at.followers[0])
	}
	others := slices.DeleteFunc(s.running(), func(id int32) bool { return id == at.leader })
	if len(others) == 0 || s.Part.Replicas > 1 {
		return errors.New("no other broker can lead")
	}
	return s.Reassign(at.topic, at.partition, others[:1])
}
