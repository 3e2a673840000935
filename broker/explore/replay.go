package explore

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"

	"github.com/kafsim/kafsim/broker/explore/internal/disturb"
	"github.com/kafsim/kafsim/broker/internal/search"
)

// ReadPlan reads and checks a plan's file.
func ReadPlan(path string) (Plan, error) {
	file, err := os.Open(path)
	if err != nil {
		return Plan{}, err
	}
	defer file.Close()
	var text bytes.Buffer
	if _, err := text.ReadFrom(io.LimitReader(file, search.MaxPlanBytes+1)); err != nil {
		return Plan{}, err
	}
	plan, err := search.ParsePlan(text.Bytes(), disturb.Kinds())
	if err != nil {
		return Plan{}, fmt.Errorf("%s: %w", path, err)
	}
	return plan, nil
}

// Replayed is the result of running one plan.
type Replayed struct {
	// Status is the test's own, and Output the end of what it printed.
	Output []byte
	Status int
	// Failure is nil if the run shows no mistake.
	Failure *Explanation
	// Excused says that the test failed on an error that cannot be retried, as a correct application may.
	Excused bool
	// ClientFault is set if the test failed for a fault of its client library. It is a result as in a report, such as "did-not-exit".
	ClientFault string
	// Unfired has a sentence for each step that never fired.
	Unfired []string
}

// Replay runs a test under a plan, and judges it as a search does.
func Replay(ctx context.Context, plan Plan, test Test) (Replayed, error) {
	run, err := execute(ctx, plan, test)
	if err != nil {
		return Replayed{}, err
	}
	v := run.Judge(disturb.Kinds())
	r := Replayed{Status: run.Status, Output: run.Output, Excused: v.Excused, ClientFault: v.ClientFault, Unfired: run.Unfired()}
	if v.How != "" {
		r.Failure = new(run.Explain(v, disturb.Kinds()))
	}
	return r, nil
}
