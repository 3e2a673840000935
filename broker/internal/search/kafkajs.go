package search

import (
	"maps"
	"slices"
	"time"
)

// KafkaJS has two faults that fail the tests of a correct application. A run that shows one is no finding.
const (
	DidNotExit    = "did-not-exit"
	CommitDropped = "commit-dropped"
)

// faultOfKafkaJS returns the fault that explains a failed run in which no write is missing, if any does.
func (r *Run) faultOfKafkaJS() string {
	var requests []*Request
	for _, t := range r.Traces {
		requests = append(requests, t.Requests...)
	}
	sent := func(api string, version int16) bool {
		return slices.ContainsFunc(requests, func(req *Request) bool { return req.API == api && req.Version == version })
	}
	isKafkaJS := sent("Metadata", 6) && sent(Fetch, 11) // it does not name itself
	switch {
	case !isKafkaJS || len(r.fired()) == 0 || stored(r.Traces) < r.Plan.Calm.Records:
		return ""
	case droppedCommit(requests):
		return CommitDropped
	case r.Hung && consumersFinished(requests, r.Took) && len(failedTests(r.Output)) == 0:
		return DidNotExit // a consumer that has lost a connection often keeps Node running after its disconnect, or never returns from that
	}
	return ""
}

// consumersFinished reports whether each group's consumer has left, or has committed and then fallen silent with every other client.
// One that still waits for records goes on fetching.
func consumersFinished(requests []*Request, took time.Duration) bool {
	silent := requests[len(requests)-1].At.Sub(requests[0].At) < took/2
	finished := map[string]bool{}
	for _, req := range requests {
		if req.Joins || req.API == "LeaveGroup" || req.API == "OffsetCommit" {
			finished[req.Group] = req.API == "LeaveGroup" || req.API == "OffsetCommit" && req.Answer == OK && silent
		}
	}
	return len(finished) > 0 && !slices.Contains(slices.Collect(maps.Values(finished)), false)
}

// droppedCommit reports whether a member's last commit failed, and it then went on fetching with no rebalance. No record
// is lost or comes again that way, but a test that waits for the group to have no lag fails.
func droppedCommit(requests []*Request) bool {
	const waited = 2 * time.Second
	failed := map[string]*Request{} // by group
	lastFetch := map[string]time.Time{}
	for _, req := range requests {
		switch {
		case req.API == Fetch:
			lastFetch[req.Client] = req.At
		case req.API == "OffsetCommit" && req.Answer != OK:
			failed[req.Group] = req
		case req.API == "OffsetCommit" || req.Joins && req.Answer == OK:
			delete(failed, req.Group)
		}
	}
	for _, commit := range failed {
		if lastFetch[commit.Client].Sub(commit.At) > waited {
			return true
		}
	}
	return false
}
