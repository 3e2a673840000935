package search

import (
	"cmp"
	"maps"
	"slices"
)

const (
	// maxHashes bounds the records that a ledger can recognise. Past it, it reports no loss.
	maxHashes = 1 << 20
	// maxRefused bounds the refused records that it follows.
	maxRefused = 1000
	maxLosses  = 20
)

// Ledger follows one cluster's writes, to find those that a disturbance refused and that were never stored.
// The zero value is empty.
type Ledger struct {
	stored  int
	copies  map[content]int
	repeats bool
	full    bool
	// open holds each transaction's writes and offsets until it commits.
	open    map[string]*openTransaction
	refused []*refusal
	inputs  inputs
}

type content struct {
	topic string
	sum   uint64
}

type openTransaction struct {
	writes  []Write
	commits []Commit
}

// Write is one batch.
type Write struct {
	Client, Topic string
	Transaction   string
	Records       []Record
}

// Loss is the facts about records of one client and topic that were not stored. [Run.Judge] weighs them.
type Loss struct {
	Client, Topic string
	Records       int
	// First describes the first record.
	First string
	// Answer is what the client was told.
	Answer        string
	Transactional bool
	// Final says that the error could not be retried.
	Final bool
	// Equal says that equal records are stored, which may be retries or others.
	Equal bool
	// Later has the topics that were written afterwards, and whether a record there resembles the first.
	Later map[string]bool
	// Input is set if the record's input was committed.
	Input *Commit
	// Acknowledged is the audit's message, for a write that was stored and then lost in an election.
	Acknowledged string
}

type refusal struct {
	Loss
	record  Record
	sources []source
}

// Stored takes note of a batch that a log has appended.
func (l *Ledger) Stored(w Write) {
	l.inputs.written(w.Topic)
	if w.Transaction != "" {
		t := l.transaction(w.Transaction)
		l.full = l.full || len(t.writes) == maxRefused*10
		if !l.full {
			t.writes = append(t.writes, w)
		}
		return
	}
	if l.copies == nil {
		l.copies = map[content]int{}
	}
	l.stored += len(w.Records)
	for _, r := range w.Records {
		l.full = l.full || len(l.copies) == maxHashes
		if !l.full {
			l.copies[content{w.Topic, r.sum}]++
			l.repeats = l.repeats || l.copies[content{w.Topic, r.sum}] > 1
		}
	}
	for _, lost := range l.refused {
		if (lost.Final || l.copies[content{lost.Topic, lost.record.sum}] == 0) && !lost.Later[w.Topic] && len(lost.Later) < maxCalmTopics {
			lost.Later[w.Topic] = slices.ContainsFunc(w.Records, func(r Record) bool { return r.resembles(lost.record) })
		}
	}
}

// Refused takes note of a batch that a disturbance kept out of the log. fetched is what [Ledger.Ranges] had listed.
func (l *Ledger) Refused(w Write, answer string, final bool, fetched []Input) {
	index := indexInputs(fetched)
	for _, r := range w.Records {
		known := slices.ContainsFunc(l.refused, func(old *refusal) bool { return old.Topic == w.Topic && old.record.sum == r.sum })
		if !known && len(l.refused) < maxRefused {
			l.refused = append(l.refused, &refusal{record: r, sources: l.inputs.sourcesOf(r, w.Topic, index), Loss: Loss{
				Client: w.Client, Topic: w.Topic, Records: 1, First: r.String(), Answer: answer,
				Transactional: w.Transaction != "", Final: final, Later: map[string]bool{},
			}})
		}
	}
}

func (l *Ledger) transaction(id string) *openTransaction {
	if l.open == nil {
		l.open = map[string]*openTransaction{}
	}
	if l.open[id] == nil {
		l.open[id] = &openTransaction{}
	}
	return l.open[id]
}

// Ended takes note that a transaction is over.
func (l *Ledger) Ended(id string, committed bool) {
	t := l.transaction(id)
	delete(l.open, id)
	if !committed {
		return
	}
	for _, w := range t.writes {
		w.Transaction = ""
		l.Stored(w)
	}
	for _, c := range t.commits {
		l.Committed(c, "")
	}
}

// Committed takes note of an offset that a group has committed, within a transaction if one is named.
func (l *Ledger) Committed(c Commit, transaction string) {
	l.Reads(c.Group, c.Topic)
	if transaction == "" {
		l.inputs.commit(c)
	} else if t := l.transaction(transaction); len(t.commits) < maxHashes {
		t.commits = append(t.commits, c)
	}
}

// Close writes the ledger's result into a trace.
func (l *Ledger) Close(t *Trace) {
	t.Stored, t.Repeats = l.stored, l.repeats
	if l.full {
		return
	}
	for _, r := range l.refused {
		loss := r.Loss
		loss.Equal, loss.Later = l.copies[content{r.Topic, r.record.sum}] > 0, maps.Clone(r.Later)
		if loss.Equal && !loss.Final {
			continue // the client retried
		}
		loss.Input = cmp.Or(loss.Input, l.inputs.committedSource(r.sources, r.Topic))
		i := slices.IndexFunc(t.Losses, func(old Loss) bool {
			return old.Client == loss.Client && old.Topic == loss.Topic && old.Equal == loss.Equal && maps.Equal(old.Later, loss.Later)
		})
		switch {
		case i >= 0:
			t.Losses[i].Records++
			if t.Losses[i].Input == nil && loss.Input != nil {
				t.Losses[i].Input, t.Losses[i].First = loss.Input, loss.First
			}
		case len(t.Losses) < maxLosses:
			t.Losses = append(t.Losses, loss)
		}
	}
}
