package simulation

// A mix is what one seed turns on. Most seeds are short and have few kinds of client, which finds more
// in a second than long runs of everything do. One in twenty is such a run, for what only they reach.
type mix struct {
	brokenTicks                     int
	plain, idempotent, transactions bool
	groups                          []string
	shareGroup, restart             bool
}

func (w *world) chooseMix() mix {
	whole := w.chance(0.05)
	on := func(p float64) bool { return w.chance(p) || whole }
	m := mix{
		brokenTicks: pick(w, 20, 30, 40, 60), plain: on(0.4), idempotent: on(0.4), transactions: on(0.35),
		shareGroup: on(0.35) && w.kafka43, restart: on(0.4),
	}
	if whole {
		m.brokenTicks = 120
		w.note("seed with everything")
	}
	if !m.plain && !m.transactions {
		m.idempotent = true
	}
	for _, id := range groups {
		if on(0.25) {
			m.groups = append(m.groups, id)
		}
	}
	return m
}

func (w *world) startClients() {
	if w.mix.plain {
		w.startPlainProducers()
	}
	if w.mix.idempotent {
		w.startIdempotentProducers()
	}
	if w.mix.transactions {
		w.note("seed with transactions")
		w.startTransactions()
	}
	if len(w.mix.groups) > 0 {
		w.note("seed with groups")
		w.startGroups()
	}
	if w.mix.shareGroup {
		w.note("seed with a share group")
		w.startShareGroup()
	}
}
