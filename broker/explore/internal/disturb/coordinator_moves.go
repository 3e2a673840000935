package disturb

import (
	"github.com/kafsim/kafsim/broker/internal/explore"
)

var coordinatorMoves = &Disturbance{
	Kind: explore.Kind{
		Name: "coordinator-moves", Effect: "the coordinator moves just before REQUEST", Cure: cureByRequest, Fits: ofSomeBrokers,
		On: map[string]int{"OffsetCommit": 64, "EndTxn": 50, "TxnOffsetCommit": 28, "Heartbeat": 22, "ConsumerGroupHeartbeat": 22, "JoinGroup": 18, "OffsetFetch": 16},
	},
	Apply: moveLeader,
}
