package disturb

import (
	"errors"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/search"
)

var transactionExpires = &Disturbance{
	Kind: search.Kind{
		Name: "transaction-expires", Effect: "the transaction times out just before REQUEST",
		Cure: map[string]string{"": "A commit can fail. Abort, or make a new producer if it is fenced; then seek back to the committed offsets and do the work again."},
		On:   map[string]int{"EndTxn": 88, "TxnOffsetCommit": 32}, SecondToo: true,
		Fits: func(r *search.Request, _ search.Part) bool { return r.API != "EndTxn" || r.Commit },
	},
	Apply: func(s *Scene) error {
		var timeout time.Duration
		s.step(func(c *core.Core) { timeout = c.TransactionTimeout(s.Request.Transaction) })
		if timeout == 0 {
			return errors.New("no transaction is open")
		}
		return s.AdvanceClock(timeout + time.Millisecond)
	},
}
