package search

import (
	"slices"
	"strings"
)

// Failure is one cause of failure, with the smallest plan that shows it.
type Failure struct {
	// Plan, Output and Timeline are the paths of its files.
	Plan     string `json:"plan"`
	Output   string `json:"output"`
	Timeline string `json:"timeline"`
	Explanation
	Steps int `json:"steps"`
	// Run is the number of the search's run that found it.
	Run int `json:"run"`
	// Timing says that a plain delay of the same length causes it too.
	Timing bool `json:"timing"`
	// The plan failed again in Reproduced of its Reruns.
	Reproduced int `json:"reproduced"`
	Reruns     int `json:"reruns"`
	// Unconfirmed says that the search was interrupted before it was sure.
	Unconfirmed bool `json:"unconfirmed,omitempty"`
	// Also describes the other plans that fail for the same cause.
	Also []string `json:"also,omitempty"`

	run     *Run
	verdict Verdict
	// rivals counts the plans that were confirmed in the hope of a better one.
	rivals int
}

func (s *Search) newFailure(run *Run, v Verdict) *Failure {
	onlyDelays := !slices.ContainsFunc(run.Plan.Steps, func(step Step) bool { return !s.Kinds.Named(step.Do).Delay })
	return &Failure{run: run, verdict: v, Timing: onlyDelays && v.How != Lost}
}

// side returns the part of an application that a request comes from.
func side(api string) string {
	if api == Produce || api == "InitProducerId" || strings.Contains(api, "Txn") {
		return "producer"
	}
	return "consumer"
}

// sameCause reports whether one change to the application is likely to mend two failures.
func sameCause(a, b *Failure) bool {
	va, vb := a.verdict, b.verdict
	x, y := a.run.Plan.Steps[0], b.run.Plan.Steps[0]
	sameTests := slices.Equal(va.Tests, vb.Tests) || va.How == Hung || vb.How == Hung // a hang names none
	sameWriter := x.API == Produce && x.role() == y.role()
	switch {
	case va.How == Lost && vb.How == Lost:
		return (va.Loss.Acknowledged == "") == (vb.Loss.Acknowledged == "") && (sameWriter || va.Loss.Topic == vb.Loss.Topic)
	case va.Loss != nil && vb.Loss != nil && sameWriter:
		return (va.Loss.Acknowledged == "") == (vb.Loss.Acknowledged == "")
	case !va.sameAs(vb):
		return false
	case va.How == Audited:
		return va.Finding.Rule == vb.Finding.Rule && side(x.API) == side(y.API)
	case x.Do == y.Do && x.role() == y.role():
		return true // the same code, in another test
	case a.Timing && b.Timing || len(a.run.Plan.Steps)+len(b.run.Plan.Steps) > 2:
		return sameTests
	}
	return sameTests && side(x.API) == side(y.API) && (x.API != Produce || y.API != Produce || sameWriter)
}

func (s *Search) withCause(f *Failure) *Failure {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.IndexFunc(s.report.Failures, func(known *Failure) bool { return sameCause(known, f) }); i >= 0 {
		return s.report.Failures[i]
	}
	return nil
}

// mayReplace reports whether a plan is worth confirming although its cause is known: the known plan does not always fail, or it is one of timing.
func (f *Failure) mayReplace(known *Failure) bool {
	const mostRivals = 2
	if known.rivals == mostRivals || known.Reproduced == known.Reruns && (!known.Timing || f.Timing) {
		return false
	}
	known.rivals++
	return true
}

func (f *Failure) betterThan(known *Failure) bool {
	if f.Unconfirmed || f.Timing != known.Timing {
		return !f.Unconfirmed && known.Timing
	}
	return f.Reproduced*known.Reruns > known.Reproduced*f.Reruns
}

func (s *Search) merge(known *Failure, try *Try) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known.Also = append(known.Also, try.Name)
	try.Result, try.Failure = resultFailed, slices.Index(s.report.Failures, known)+1
}

// keep adds a failure to the report, or to the one that has its cause.
func (s *Search) keep(f *Failure, try *Try) error {
	known := s.withCause(f)
	if known != nil && !f.betterThan(known) {
		s.merge(known, try)
		return nil
	}
	f.Explanation, f.Steps = f.run.Explain(f.verdict, s.Kinds), len(f.run.Plan.Steps)
	if f.Timing {
		f.Summary = "Timing: " + f.Summary
		f.Cure = "A plain delay causes this too. Wait for the condition, with a generous deadline, in place of a sleep, a single poll or a short timeout; and flush a producer before relying on its writes."
	}
	f.run.Plan.Summary = f.Summary
	s.mu.Lock()
	defer s.mu.Unlock()
	if known == nil {
		f.Run, s.report.Failures = len(s.report.Tried)+1, append(s.report.Failures, f)
	} else {
		f.Plan, f.Run, f.rivals, f.Also = known.Plan, known.Run, known.rivals, append(known.Also, s.name(known.run.Plan.Steps))
		s.report.Failures[slices.Index(s.report.Failures, known)] = f
	}
	try.Result, try.Failure = resultFailed, slices.Index(s.report.Failures, f)+1
	err := s.Save(f, f.run)
	f.run = &Run{Plan: f.run.Plan} // its traces and output are on disk now
	return err
}
