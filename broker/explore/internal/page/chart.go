package page

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kafsim/kafsim/broker/internal/search"
)

const (
	// columns is a lane's width. Requests that fall in one column are drawn as one.
	columns = 200
	// maxLanes bounds the clients' lanes, and the brokers'. The rest share one more.
	maxLanes = 10
)

type period struct{ from, to time.Time }

func (p period) length() time.Duration { return p.to.Sub(p.from) }

func (p period) overlaps(other period) bool {
	return !p.to.Before(other.from) && !other.to.Before(p.from)
}

func (p period) column(t time.Time) int {
	share := float64(t.Sub(p.from)) / float64(max(p.length(), 1))
	return int(min(max(share, 0), 1) * (columns - 1))
}

type lane struct {
	name     string
	requests []*search.Request
}

// chart has a lane for each client and broker of one cluster.
type chart struct {
	trace            search.Trace
	whole            period
	clients, servers []lane
}

func newChart(t search.Trace) chart {
	c := chart{trace: t, whole: period{t.Requests[0].At, t.Requests[0].At}}
	extend := func(to time.Time) {
		if to.After(c.whole.to) {
			c.whole.to = to
		}
	}
	var disturbedClients, disturbedServers []string
	for _, f := range t.Firings {
		extend(f.At)
		disturbedClients, disturbedServers = append(disturbedClients, clientOf(f.Request)), append(disturbedServers, f.Request.Server())
	}
	clients, servers := map[string][]*search.Request{}, map[string][]*search.Request{}
	for _, r := range t.Requests {
		extend(r.At.Add(r.Took))
		clients[clientOf(r)] = append(clients[clientOf(r)], r)
		servers[r.Server()] = append(servers[r.Server()], r)
	}
	c.clients, c.servers = lanesOf(clients, disturbedClients, "other client"), lanesOf(servers, disturbedServers, "other broker")
	return c
}

func clientOf(r *search.Request) string { return cmp.Or(r.Client, "(no client id)") }

// lanesOf orders by name, with broker 2 before broker 10. If there are too many, the disturbed come first, to keep their own lanes.
func lanesOf(byName map[string][]*search.Request, disturbed []string, other string) (lanes []lane) {
	names := slices.SortedFunc(maps.Keys(byName), func(a, b string) int { return cmp.Or(len(a)-len(b), cmp.Compare(a, b)) })
	if len(names) > maxLanes {
		isDisturbed := func(name string) bool { return slices.Contains(disturbed, name) }
		ahead := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !isDisturbed(name) })
		names = append(ahead, slices.DeleteFunc(names, isDisturbed)...)
	}
	for i, name := range names {
		if i < maxLanes {
			lanes = append(lanes, lane{name: name})
		} else if i == maxLanes {
			lanes = append(lanes, lane{name: count(len(names)-maxLanes, other)})
		}
		last := &lanes[len(lanes)-1]
		last.requests = append(last.requests, byName[name]...)
	}
	return lanes
}

func (b *builder) chart(c chart, p period) {
	var steps, events marks
	for _, f := range c.trace.Firings {
		steps.add(p, period{f.At, f.At})
	}
	for _, e := range c.trace.Events {
		events.add(p, period{e.At, e.At})
	}
	b.add(`<div class="chart">`)
	for _, l := range c.clients {
		b.lane("client", l.name, steps, c.layers(l, p)...)
	}
	for _, l := range c.servers {
		b.lane("broker", l.name, steps, c.layers(l, p)...)
	}
	b.lane("cluster", "events", steps, layer{"event", events})
	b.add(`<p class="axis"><time>%s</time><time>%s</time><time>%s</time></p></div>`+"\n",
		seconds(p.from.Sub(c.whole.from)), seconds(p.from.Sub(c.whole.from)+p.length()/2), seconds(p.to.Sub(c.whole.from)))
}

// layer is the columns that have one colour. A later layer covers an earlier one.
type layer struct {
	class string
	marks marks
}

// layers shows a wait faintly and its request's start in full, so that a long poll hides nothing.
func (c chart) layers(l lane, p period) []layer {
	var waits marks
	starts := map[outcome]*marks{answered: {}, unanswered: {}, refused: {}}
	for _, r := range l.requests {
		waits.add(p, period{r.At, r.At.Add(r.Took)})
		starts[outcomeOf(r)].add(p, period{r.At, r.At})
	}
	layers := []layer{{"wait", waits}}
	for _, o := range []outcome{answered, unanswered, refused} {
		layers = append(layers, layer{string(o), *starts[o]})
	}
	return layers
}

func (b *builder) lane(kind, name string, steps marks, layers ...layer) {
	b.add(`<div class="lane %s"><span>%s</span><svg viewBox="0 0 %d 10" preserveAspectRatio="none" aria-hidden="true">`, kind, name, columns)
	b.path("step", steps, -50, 110) // to the edges of a lane with a long name
	for _, l := range layers {
		if l.class == string(refused) { // taller, for those who cannot tell the colours apart
			b.path(l.class, l.marks, 1, 8)
		} else {
			b.path(l.class, l.marks, 3, 4)
		}
	}
	b.add("</svg></div>\n")
}

// marks says which columns are drawn.
type marks [columns]bool

func (m *marks) add(shown, during period) {
	if !shown.overlaps(during) {
		return
	}
	for i, last := shown.column(during.from), shown.column(during.to); i <= last; i++ {
		m[i] = true
	}
}

func (b *builder) path(class string, m marks, top, height int) {
	var d []byte
	for x := 0; x < columns; x++ {
		left := x
		for x < columns && m[x] {
			x++
		}
		if x > left {
			d = fmt.Appendf(d, "M%d %dH%dv%dH%[1]dz", left, top, x, height)
		}
	}
	if d != nil {
		b.add(`<path class="%s" d="%s"/>`, class, markup(d))
	}
}
