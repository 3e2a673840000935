package explore

import (
	"context"
	"fmt"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/kafsim/kafsim/broker/explore/internal/agent"
	"github.com/kafsim/kafsim/broker/internal/search"
)

// silentPeriod is how long the first run may send nothing before the user is told. It goes on, since it may be compiling.
const silentPeriod = 20 * time.Second

// warnIfSilent is for a test that waits for a broker at another address, which many clients do for minutes.
func warnIfSilent(test Test, tell func(Progress)) Test {
	return func(ctx context.Context, run *Run) (int, error) {
		ended := make(chan struct{})
		var watching sync.WaitGroup
		defer watching.Wait()
		defer close(ended)
		watching.Go(func() {
			select {
			case <-ended:
			case <-time.After(silentPeriod):
				if !run.contacted() {
					tell(Progress{Warning: fmt.Sprintf("No Kafka request has come in %s. If the command is waiting for Kafka, %s.", silentPeriod, search.AddressCure)})
				}
			}
		})
		return test(ctx, run)
	}
}

// contacted reports whether a cluster has had a request, or the test has started one of its own.
func (r *Run) contacted() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	files, _ := os.ReadDir(r.dir) // one is the plan
	return len(files) > 1 || slices.ContainsFunc(r.agents, (*agent.Agent).Contacted)
}
