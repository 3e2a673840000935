package search

import (
	"slices"
	"strings"
)

// baseline is what two calm runs show.
type baseline struct {
	traces                            []Trace // of the first
	clusters, clients, topics, groups *roles
	// traits are those of the second run's records.
	traits  map[string]bool
	streams []*stream
	calm    Calm
}

// A stream is the requests of one API with the same names.
type stream struct {
	names
	trace *Trace
	// selector is a step that takes only this stream's requests.
	selector Step
	uses     []use
}

// use is a stream's part of one request.
type use struct {
	*Request
	Part
}

// maxCalmTopics bounds the list in a plan.
const maxCalmTopics = 100

func newBaseline(first, second []Trace) *baseline {
	rolesOf := func(name func(*Trace, names) string) *roles {
		return newRoles(namesIn(first, name), namesIn(second, name))
	}
	b := &baseline{
		traces:   first,
		clusters: rolesOf(func(t *Trace, _ names) string { return t.Cluster }),
		clients:  rolesOf(func(_ *Trace, n names) string { return n.client }),
		topics:   rolesOf(func(_ *Trace, n names) string { return n.topic }),
		groups:   rolesOf(func(_ *Trace, n names) string { return n.group }),
		traits:   map[string]bool{},
	}
	for _, t := range second {
		for _, trait := range slices.Concat(t.Shapes...) {
			b.traits[trait] = true
		}
	}
	for i := range first {
		b.addStreams(&first[i])
		b.calm.Repeats = b.calm.Repeats || first[i].Repeats
	}
	if stored(first) == stored(second) {
		b.calm.Records = stored(first)
	}
	for _, s := range b.streams {
		if s.selector.API == Produce && !slices.Contains(b.calm.Topics, s.selector.Topic) {
			b.calm.Topics = append(b.calm.Topics, s.selector.Topic)
		}
	}
	if len(b.calm.Topics) > maxCalmTopics {
		b.calm.Topics = nil
	}
	return b
}

func stored(traces []Trace) (records int) {
	for _, t := range traces {
		records += t.Stored
	}
	return records
}

func namesIn(traces []Trace, name func(*Trace, names) string) (all []string) {
	for i := range traces {
		for _, r := range traces[i].Requests {
			for _, p := range r.PartsOrEmpty() {
				all = append(all, name(&traces[i], namesOf(r, p)))
			}
		}
	}
	return all
}

func (b *baseline) addStreams(t *Trace) {
	type id struct {
		api string
		names
	}
	known := map[id]*stream{}
	var streams []*stream
	for _, r := range t.Requests {
		for _, p := range r.PartsOrEmpty() {
			n := namesOf(r, p)
			s := known[id{r.API, n}]
			if s == nil {
				s = &stream{names: n, trace: t, selector: Step{
					API: r.API, Cluster: b.clusters.pattern(t.Cluster),
					Client: b.clients.pattern(n.client), Topic: b.topics.pattern(n.topic), Group: b.groups.pattern(n.group),
				}}
				known[id{r.API, n}], streams = s, append(streams, s)
			}
			s.uses = append(s.uses, use{r, p})
		}
	}
	for _, s := range streams {
		s.setOrder(streams)
	}
	b.streams = append(b.streams, streams...)
}

// setOrder tells a stream from the others that its patterns match.
func (s *stream) setOrder(all []*stream) {
	if s.client != "" && !strings.Contains(s.selector.Client+s.selector.Topic+s.selector.Group, "*") {
		return
	}
	alike := slices.DeleteFunc(slices.Clone(all), func(other *stream) bool {
		return other.selector.API != s.selector.API || !s.selector.selects(other.names)
	})
	if len(alike) > 1 {
		s.selector.Order = slices.Index(alike, s) + 1
	}
}

// role is what the streams of one place in the code share, across tests.
type role struct {
	api string
	names
}

func (s Step) role() role {
	return role{s.API, names{family(s.Client), family(s.Topic), family(s.Group)}}
}
