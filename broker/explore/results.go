package explore

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kafsim/kafsim/broker/explore/internal/page"
	"github.com/kafsim/kafsim/broker/internal/search"
)

// results is the directory of a search.
type results struct {
	dir   string
	state state
	page  page.Page
}

// state is what a search leaves for the next to resume from.
type state struct {
	Version int `json:"version"`
	// Search is a hash of the command and of the options that change a run's result.
	Search   string       `json:"search"`
	Seed     int64        `json:"seed"`
	Finished bool         `json:"finished"`
	Tried    []search.Try `json:"tried"`
}

const stateFile = "search.json"

func openResults(opts Options) (*results, error) {
	if opts.Out == "" {
		return nil, errors.New("none is given")
	}
	identity := fmt.Appendf(nil, "%q %v %v %d %q", opts.Command, opts.Audit, opts.Timeout, opts.Brokers, opts.Env)
	if opts.OneAddress {
		identity = append(identity, " one address"...)
	}
	r := &results{dir: opts.Out, state: state{Version: search.Version, Search: fmt.Sprintf("%.8x", sha256.Sum256(identity))}}
	var earlier state
	text, _ := os.ReadFile(filepath.Join(r.dir, stateFile))
	// A state that cannot be read costs only the runs in it.
	if json.Unmarshal(text, &earlier) == nil && opts.Command != "" && earlier.Version == r.state.Version && earlier.Search == r.state.Search {
		if opts.Resume == nil && !earlier.Finished || opts.Resume != nil && *opts.Resume {
			r.state = earlier
		}
	}
	return r, os.MkdirAll(r.dir, 0o755)
}

func (r *results) remember(tried []search.Try, finished bool) error {
	r.state.Tried, r.state.Finished = tried, finished
	return writeJSON(filepath.Join(r.dir, stateFile), r.state)
}

// save names a failure's files after its steps, so that a later search rewrites only those of the same plan.
func (r *results) save(f *Failure, run *search.Run) error {
	if f.Plan != "" { // it replaces another plan of this search
		_ = errors.Join(os.Remove(f.Plan), os.Remove(beside(f.Plan, outputSuffix)), os.Remove(beside(f.Plan, timelineSuffix)))
	}
	f.Plan = filepath.Join(r.dir, r.planName(run.Plan.Steps))
	f.Output, f.Timeline = beside(f.Plan, outputSuffix), beside(f.Plan, timelineSuffix)
	r.page.AddRun(f.Plan, run)
	return writeRun(f.Plan, run)
}

// pageFile is not report.html, which a test runner may write into the same directory.
const pageFile = "kafsim-report.html"

func (r *results) writePage(report *Report, replay func(plan string) string) error {
	path := filepath.Join(r.dir, pageFile)
	if err := os.WriteFile(path, r.page.HTML(*report, replay), 0o644); err != nil {
		return err
	}
	report.Page = path
	return nil
}

// doubtfulDir keeps the plans that are no findings apart from those that are.
const doubtfulDir = "unconfirmed"

func (r *results) saveDoubtful(run *search.Run) (output string, err error) {
	plan := filepath.Join(r.dir, doubtfulDir, r.planName(run.Plan.Steps))
	return beside(plan, outputSuffix), cmp.Or(os.MkdirAll(filepath.Dir(plan), 0o755), writeRun(plan, run))
}

func (r *results) planName(steps []search.Step) string {
	what := "calm"
	if len(steps) > 0 {
		what = steps[0].Do + "-" + strings.ToLower(steps[0].API)
	}
	return fmt.Sprintf("%s-%.3x.yaml", what, sha256.Sum256(Plan{Summary: r.state.Search, Steps: steps}.YAML()))
}

func writeRun(plan string, run *search.Run) error {
	return cmp.Or(os.WriteFile(plan, run.Plan.YAML(), 0o644),
		os.WriteFile(beside(plan, outputSuffix), run.Output, 0o644), os.WriteFile(beside(plan, timelineSuffix), run.Timeline(), 0o644))
}

const outputSuffix, timelineSuffix = ".output.txt", ".timeline.txt"

func beside(plan, suffix string) string { return strings.TrimSuffix(plan, ".yaml") + suffix }
