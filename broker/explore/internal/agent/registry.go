package agent

import (
	"fmt"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/broker/internal/fault"
	"github.com/kafsim/kafsim/broker/internal/search"
	"github.com/kafsim/kafsim/config"
)

// interceptRegistry traces a request to the schema registry, and fires the step that is due at it.
func (a *Agent) interceptRegistry(req fault.RegistryRequest) (own []config.Fault, answered func(code int)) {
	x := &exchange{request: &search.Request{API: req.API, Client: req.Client, Route: req.Route, Brokers: a.brokers}}
	seen := &core.Intercepted{}
	a.arrived(seen, x)
	if x.span != nil {
		a.fire(seen, x, search.Part{})
	}
	return seen.Faults, func(code int) {
		a.mu.Lock()
		defer a.mu.Unlock()
		r := x.request
		r.Took, r.Answer = time.Since(r.At), fmt.Sprint("error ", code)
		if code == 0 {
			r.Answer = search.OK
		} else if code < 0 {
			r.Answer = search.Closed
		}
		if x.span != nil {
			close(x.answered)
		}
	}
}
