package view

import (
	"context"
	"encoding/binary"
	"errors"
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/replication"
)

const (
	maxPageBytes = 1 << 20
	// A page ends early after so long, and its cursor goes on.
	maxSearchTime = 300 * time.Millisecond
	maxPageTime   = 2 * time.Second
)

// RecordsQuery chooses a page of a topic's records. With no place, that is the newest.
type RecordsQuery struct {
	Topic     string `query:"topic"`
	Partition *int32 `query:"partition"`
	Limit     int    `query:"limit"`

	// The place is one of these.
	Before string `query:"before"`
	After  string `query:"after"`
	Oldest bool   `query:"oldest"`
	Offset *int64 `query:"offset"`

	SearchQuery
	// Unless is the version of the last answer to the same query.
	Unless string `query:"unless"`
}

// RecordPage is some records, the newest first.
type RecordPage struct {
	// Unchanged says that the query's Unless is still the Version, and that nothing was read.
	Unchanged bool   `json:"unchanged,omitempty"`
	Version   string `json:"version"`

	TopicID string   `json:"topicId,omitempty"`
	Records []Record `json:"records,omitzero"`
	// Older and Newer are cursors for Before and After. They are empty at the topic's ends.
	Older    string `json:"older,omitempty"`
	Newer    string `json:"newer,omitempty"`
	Searched int    `json:"searched"`
	// Since and Until are the times that the search took those of the query for.
	Since *int64 `json:"since,omitempty"`
	Until *int64 `json:"until,omitempty"`
	// Partial says that the page ended before its limit, with records still to read.
	Partial    bool    `json:"partial,omitempty"`
	Leaderless []int32 `json:"leaderless,omitzero"`
}

// Records reads the partitions of a topic together, up to the ends of the leaders' logs.
func (v *Views) Records(ctx context.Context, q RecordsQuery) (RecordPage, error) {
	limit, limitErr := checkLimit(q.Limit)
	s, searchErr := q.parse()
	if err := errors.Join(limitErr, searchErr, q.checkPlace()); err != nil {
		return RecordPage{}, err
	}
	m, version, err := v.beginMerge(q, s)
	if m == nil {
		return RecordPage{Unchanged: true, Version: version}, err
	}
	page := RecordPage{Version: version, TopicID: idOf(m.topic), Records: []Record{}, Leaderless: m.leaderless}
	if q.Since != "" {
		page.Since = new(s.since)
	}
	if q.Until != "" {
		page.Until = new(s.until)
	}
	var behind, ahead string
	if m.recordsBehind {
		behind = m.cursor()
	}
	v.fill(ctx, &page, m, s, limit)
	if _, more := m.peek(); more {
		ahead, page.Partial = m.cursor(), len(page.Records) < limit
	}
	if m.forward {
		slices.Reverse(page.Records)
		page.Older, page.Newer = behind, ahead
	} else {
		page.Older, page.Newer = ahead, behind
	}
	return page, nil
}

func (q RecordsQuery) checkPlace() error {
	places := []bool{q.Before != "", q.After != "", q.Oldest, q.Offset != nil}
	if len(slices.DeleteFunc(places, func(given bool) bool { return !given })) > 1 {
		return errors.New("give only one of before, after, oldest and offset")
	}
	if q.Offset != nil && q.Partition == nil {
		return errors.New("an offset needs its partition")
	}
	return nil
}

// fill looks at one record at least, so that a reader who follows the cursors gets to the end.
func (v *Views) fill(ctx context.Context, page *RecordPage, m *merge, s search, limit int) {
	allowed := maxPageTime
	if s.hasConditions() {
		allowed = maxSearchTime
	}
	r, more := m.peek()
	ctx, cancel := context.WithTimeout(ctx, allowed)
	defer cancel()
	for bytes := 0; more; r, more = m.peek() {
		m.advance()
		page.Searched++
		if s.matchesTimeAndHeaders(r.Record) {
			if decoded := v.decode(m, r.Record); s.matchesContent(r.Record, decoded) {
				record := preview.record(r, decoded)
				page.Records, bytes = append(page.Records, record), bytes+record.bytes()
			}
		}
		if len(page.Records) == limit || bytes >= maxPageBytes || ctx.Err() != nil {
			return
		}
	}
}

// beginMerge returns no merge if the query's Unless is the version.
func (v *Views) beginMerge(q RecordsQuery, s search) (m *merge, version string, err error) {
	err = v.read(func(state *core.Core) error {
		t, err := state.FindTopic(q.Topic)
		if err == nil && q.Partition != nil {
			_, err = state.FindPartition(q.Topic, *q.Partition)
		}
		if err != nil {
			return err
		}
		// The version comes first: what changes during the reading then shows at the next one.
		schemas := state.Cluster().Topic(schemasTopic)
		version = v.runOf(state)[:8] + versionOf(state, t, schemas)
		if version == q.Unless {
			return nil
		}
		m, err = newMerge(state, v.runner, t, q, s)
		if err == nil {
			m.hasSchemas = schemas != nil && !isInternal(t.Name)
		}
		return err
	})
	return m, version, err
}

// versionOf changes whenever the topics' records do, or what is known of them. It skips a nil topic.
func versionOf(state *core.Core, topics ...*replication.Topic) string {
	hash := fnv.New64a()
	var text []byte
	for _, t := range topics {
		if t == nil {
			continue
		}
		text = append(text[:0], t.ID[:]...)
		for _, p := range t.Partitions {
			state.Spend(core.ItemCost)
			text = binary.AppendVarint(text, int64(p.Leader))
			if l := p.LeaderLog(); l != nil {
				for _, n := range [...]int64{l.StartOffset(), l.HighWatermark(), l.EndOffset(), int64(l.Revision())} {
					text = binary.AppendVarint(text, n)
				}
			}
		}
		_, _ = hash.Write(text) // a hash takes everything
	}
	return strconv.FormatUint(hash.Sum64(), 36)
}
