package search

import (
	"cmp"
	"math"
	"slices"

	"github.com/kafsim/kafsim/broker/internal/sorting"
	"github.com/kafsim/kafsim/config"
)

// A candidate is steps that the search may try.
type candidate struct {
	steps []Step
	// repeat is false for the first try of a disturbance at a distinct request.
	repeat bool
	score  float64
}

const (
	// distinctStreams is how many streams of one role count as distinct. Patterns can hide that they are.
	distinctStreams = 3
	maxStreams      = 50
	// pairedSteps is how many of the best single steps are tried in pairs.
	pairedSteps = 24
)

// candidates returns the plans to try, in order: each disturbance once at each distinct request, the likeliest to
// hurt and the rare first; then other positions, and pairs.
func (b *baseline) candidates(kinds Kinds, harsh bool, wanted func(Step) bool) []candidate {
	var roles []role
	byRole := map[role][]*stream{}
	for _, s := range b.streams {
		r := s.selector.role()
		if byRole[r] == nil {
			roles = append(roles, r)
		}
		byRole[r] = append(byRole[r], s)
	}
	var all []candidate
	for _, r := range roles {
		for _, kind := range kinds {
			weight := kind.On[r.api]
			if harsh {
				weight += kind.Harsh[r.api]
			}
			if weight > 0 {
				streams := slices.DeleteFunc(slices.Clone(byRole[r]), func(s *stream) bool { return s.size(kind) == 0 || !harsh && s.isHarsh(kind) })
				all = append(all, b.candidatesOf(streams, kind, float64(weight))...)
				if kind.ThenDelay && len(streams) > 0 {
					all = append(all, streams[0].thenDelay(kind, kinds.Named(plainDelay), float64(weight)))
				}
			}
		}
	}
	unwanted := func(s Step) bool { return !wanted(s) }
	all = spread(inOrder(slices.DeleteFunc(all, func(c candidate) bool { return slices.ContainsFunc(c.steps, unwanted) })))
	return inOrder(append(all, pairs(all, kinds)...))
}

// spread moves back the later tries of a disturbance, and the later tries at a role. Each try
// that passes makes the next less likely to hurt, and no client may use up a short search.
func spread(all []candidate) []candidate {
	byKind, byRole := map[[2]string]int{}, map[role]int{}
	for i, c := range all {
		kind, role := [2]string{c.steps[0].Do, c.steps[0].API}, c.steps[0].role()
		all[i].score /= (1 + 0.12*float64(min(byKind[kind], 6))) * (1 + 0.05*float64(min(byRole[role], 8)))
		byKind[kind]++
		byRole[role]++
	}
	return inOrder(all)
}

// inOrder sorts candidates, and keeps the first of those that are equal.
func inOrder(all []candidate) []candidate {
	sorting.SortStable(all, func(x, y candidate) int {
		if x.repeat == y.repeat {
			return cmp.Compare(y.score, x.score)
		} else if x.repeat {
			return 1
		}
		return -1
	})
	seen := map[string]bool{}
	return slices.DeleteFunc(all, func(c candidate) bool {
		k := key(c.steps)
		repeated := seen[k]
		seen[k] = true
		return repeated
	})
}

func (s *stream) fitting(kind *Kind) []use {
	return slices.DeleteFunc(slices.Clone(s.uses), func(u use) bool { return !kind.fits(u.Request, u.Part) })
}

// size returns the number of positions in a stream: its records, or else its requests.
func (s *stream) size(kind *Kind) (n int) {
	for _, u := range s.fitting(kind) {
		n += max(u.Records, 1)
	}
	return n
}

func (b *baseline) candidatesOf(streams []*stream, kind *Kind, weight float64) (all []candidate) {
	add := func(s Step, repeat bool, share float64) {
		s.Do, s.For = kind.Name, config.Duration(kind.For)
		all = append(all, candidate{[]Step{s}, repeat, weight * share})
	}
	if len(streams) == 0 {
		return nil
	}
	writes := streams[0].selector.API == Produce
	if writes {
		for i, c := range b.unusualWrites(streams, kind) {
			switch odds := kind.odds(c.use); {
			case c.ownSettings:
				add(c.step, false, odds*math.Pow(0.9, float64(i)))
			case kind.PerRecord:
				add(c.step, i >= 6, odds*0.98*c.strength*math.Pow(0.85, float64(i)))
			default:
				add(c.step, i >= 1, odds*0.7*c.strength*math.Pow(0.7, float64(i)))
			}
		}
	}
	slices.SortStableFunc(streams[1:], func(x, y *stream) int { return cmp.Compare(x.size(kind), y.size(kind)) })
	for rank, s := range streams[:min(len(streams), maxStreams)] {
		size := s.size(kind)
		share := kind.odds(s.fitting(kind)[0]) / (1 + 0.02*math.Log2(float64(size))) / math.Sqrt(1+0.6*float64(rank))
		if s.onlyAtClose() {
			share *= 0.6
		}
		add(s.at(1), rank >= distinctStreams, share)
		if writes {
			add(s.at(size), rank >= distinctStreams || !kind.LastWrite, share*0.7)
		}
		if kind.SecondToo && size > 1 {
			add(s.at(2), rank >= distinctStreams, share*0.7)
		}
		for _, p := range []struct{ at, share float64 }{{0.5, 0.5}, {0, 0.4}, {0.25, 0.2}, {0.75, 0.2}, {0.125, 0.1}, {0.375, 0.1}, {0.625, 0.1}, {0.875, 0.1}} {
			add(s.at(min(max(int(p.at*float64(size)), 2), size)), true, share*p.share)
		}
	}
	return all
}

// thenDelay returns a kind at the first request that it fits, and a delay that is due there too and so fires at the next.
func (s *stream) thenDelay(kind, delay *Kind, weight float64) candidate {
	first, next := s.at(1), s.at(1+slices.IndexFunc(s.uses, func(u use) bool { return kind.fits(u.Request, u.Part) }))
	first.Do, first.For = kind.Name, config.Duration(kind.For)
	next.Do, next.For = delay.Name, config.Duration(delay.For)
	return candidate{[]Step{first, next}, false, 0.8 * weight}
}

// onlyAtClose reports whether a stream is the one commit that a consumer makes as it leaves, as those do that only check a test's result.
func (s *stream) onlyAtClose() bool {
	if s.selector.API != "OffsetCommit" || len(s.uses) > 1 {
		return false
	}
	next := s.next(func(r *Request) bool { return r.Group == s.group || r.API == Produce })
	return next == nil || next.API == "LeaveGroup"
}

func (s *stream) isHarsh(kind *Kind) bool {
	if kind.HarshIf == nil {
		return false
	}
	next := s.next(func(r *Request) bool { return r.Client == s.client })
	return kind.HarshIf(s.uses[0].Request, cmp.Or(next, &Request{}))
}

// next returns the first wanted request after the stream's first, or nil.
func (s *stream) next(wanted func(*Request) bool) *Request {
	after := s.trace.Requests[slices.Index(s.trace.Requests, s.uses[0].Request)+1:]
	if i := slices.IndexFunc(after, wanted); i >= 0 {
		return after[i]
	}
	return nil
}

// at returns the selector of a position in the stream, which counts from 1.
func (s *stream) at(position int) Step {
	step := s.selector
	if step.API == Produce && position > 1 {
		step.Record = position
	} else {
		step.Nth = position
	}
	return step
}

// pairs joins the best single steps. Two at the same request put the second on the retry.
func pairs(singles []candidate, kinds Kinds) (all []candidate) {
	singles = slices.DeleteFunc(slices.Clone(singles), func(c candidate) bool {
		kind := kinds.Named(c.steps[0].Do)
		return kind.Final || kind.Delay || len(c.steps) > 1
	})
	singles = singles[:min(len(singles), pairedSteps)]
	for i, a := range singles {
		for _, b := range singles[i:] {
			share := 0.15
			if a.steps[0].role() == b.steps[0].role() {
				share = 0.2
			}
			all = append(all, candidate{slices.Concat(a.steps, b.steps), true, share * math.Sqrt(a.score*b.score)})
		}
	}
	return all
}
