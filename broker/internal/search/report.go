package search

import (
	"slices"

	"github.com/kafsim/kafsim/config"
)

// Report is what a search has found.
type Report struct {
	// Runs counts the plans that were tried, of which Resumed in an earlier search. TotalRuns
	// counts every run of the command in this one, with the calm runs and those that confirm and shrink.
	Runs      int        `json:"runs"`
	Failures  []*Failure `json:"failures"`
	Resumed   int        `json:"resumed"`
	TotalRuns int        `json:"totalRuns"`
	// Untried counts the plans that are left.
	Untried int `json:"untried"`
	// Flaky names the tests that failed with no disturbance.
	Flaky []string `json:"flaky,omitempty"`
	// FlakyOutput is the path of what the first such run printed.
	FlakyOutput string     `json:"flakyOutput,omitempty"`
	Interrupted bool       `json:"interrupted"`
	Coverage    []Coverage `json:"coverage"`
	Tried       []Try      `json:"tried"`
	// Page is the path of the report as HTML. It is empty if no plan was tried and nothing failed.
	Page string `json:"page,omitempty"`
}

// Try is a plan that was tried.
type Try struct {
	Name string `json:"name"`
	// Result is "passed", "failed", "gave-up" (the command failed on an error that cannot be retried, as it may),
	// "flaky", "unconfirmed" (it did not fail again), "did-not-exit" or "commit-dropped" (faults of KafkaJS), or "never-fired".
	Result string          `json:"result"`
	Took   config.Duration `json:"took"`
	// Failure counts from 1 in the report's Failures.
	Failure int `json:"failure,omitempty"`
	// Output is the path of what the command printed, if it failed and that was not confirmed.
	Output string `json:"output,omitempty"`
	// Key identifies the plan to a search that resumes.
	Key string `json:"key"`
}

const (
	resultPassed      = "passed"
	resultFailed      = "failed"
	resultExcused     = "gave-up"
	resultFlaky       = "flaky"
	resultUnconfirmed = "unconfirmed"
	resultUnfired     = "never-fired"
)

// Conclusive reports whether a try says anything about the application.
func Conclusive(t Try) bool {
	return t.Result == resultPassed || t.Result == resultFailed || t.Result == resultExcused
}

// Coverage says at how many distinct requests a disturbance fits, and at how many of them it has fired.
type Coverage struct {
	Disturbance string `json:"disturbance"`
	Distinct    int    `json:"distinct"`
	Covered     int    `json:"covered"`
	// Missed describes the others.
	Missed []string `json:"missed,omitempty"`
}

func coverage(all []candidate, tried []Try) []Coverage {
	fired := map[string]bool{}
	for _, try := range tried {
		fired[try.Key] = try.Result != resultUnfired
	}
	list := []Coverage{}
	for _, c := range all {
		if c.repeat {
			break
		}
		if len(c.steps) > 1 {
			continue
		}
		step := c.steps[0]
		i := slices.IndexFunc(list, func(old Coverage) bool { return old.Disturbance == step.Do })
		if i < 0 {
			i, list = len(list), append(list, Coverage{Disturbance: step.Do})
		}
		list[i].Distinct++
		if fired[key(c.steps)] {
			list[i].Covered++
		} else {
			list[i].Missed = append(list[i].Missed, step.request())
		}
	}
	return list
}
