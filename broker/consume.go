package broker

import (
	"bytes"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"math"
	"time"

	"github.com/kafsim/kafsim/broker/internal/core"
	"github.com/kafsim/kafsim/log"
	"github.com/kafsim/kafsim/replication"
)

const (
	defaultPageRecords = 1000
	maxPageRecords     = 10_000
	maxPageBytes       = 8 << 20 // passed by one record at most
)

// ConsumeOptions chooses records. The zero value reads a topic from its start.
type ConsumeOptions struct {
	// Partition, when set, is the only one read.
	Partition *int32
	// Offset is where each partition is read from. A negative one counts back from its end.
	Offset int64
	// Limit is the most records in a page: 1,000 by default, and up to 10,000.
	Limit int
	// ReadCommitted leaves out the records of open and aborted transactions.
	ReadCommitted bool
	// Cursor, from an earlier page with the same options, reads on from there.
	Cursor string
	// Wait is how long to wait for a record when there is none, and for a topic that does not exist yet.
	Wait time.Duration
	// Filter, when set, leaves out the records that it does not match.
	Filter *RecordFilter
	// Decoder, when set, gives each record its Decoded, which the Filter's Key and Grep then apply to.
	Decoder Decoder
}

// Page is some of a topic's records, by partition and then by offset.
type Page struct {
	Records []Record `json:"records"`
	// Cursor reads what follows. When there is no More, that is what was produced since.
	Cursor string `json:"cursor"`
	// More says that records remain of those that were there when the reading began.
	More bool `json:"more"`
	// Leaderless lists the partitions that could not be read.
	Leaderless []int32 `json:"leaderless,omitempty"`
	// Decodable says that a key or value that was read names a schema of the registry, and was not decoded. Only the route sets it.
	Decodable bool `json:"decodable,omitempty"`
}

// partitionRead is batches of one partition, and the offset after them.
type partitionRead struct {
	partition int32
	batches   []*log.Batch
	end       int64
}

// Consume reads records below the high watermark. It belongs to no group and changes nothing.
// A cursor into a topic that has since been made again reads the new one from its start.
func (c *Cluster) Consume(ctx context.Context, topic string, opts ConsumeOptions) (Page, error) {
	opts.Limit = cmp.Or(opts.Limit, defaultPageRecords)
	if opts.Limit < 0 || opts.Limit > maxPageRecords {
		return Page{}, fmt.Errorf("the limit is 1 to %d records, not %d", maxPageRecords, opts.Limit)
	}
	r, err := newReading(topic, opts)
	if err != nil {
		return Page{}, err
	}
	waiting, cancel := context.WithTimeout(ctx, opts.Wait)
	defer cancel()
	for {
		if err := c.advance(waiting, r); err != nil {
			return Page{}, err
		}
		if r.waited {
			continue
		}
		r.page.More = r.at.unfinished()
		searching := opts.Filter != nil && r.page.More && !r.full()
		timedOut := !r.page.More && waiting.Err() != nil
		if len(r.page.Records) > 0 && !searching || timedOut || ctx.Err() != nil {
			r.page.Cursor = base64.RawURLEncoding.EncodeToString(plainJSON(r.at))
			return r.page, ctx.Err()
		}
	}
}

// reading is one call of Consume or WaitRecords.
type reading struct {
	topic string
	opts  ConsumeOptions
	page  Page
	at    cursor
	// The reading ends when it has found the records wanted, or has kept maxBytes. It keeps the first so many.
	wanted, kept, maxBytes int
	found, bytes           int
	// missing says that the topic was not there at the last look, and waited that a wait followed that look.
	missing, waited bool
}

func newReading(topic string, opts ConsumeOptions) (*reading, error) {
	at, err := decodeCursor(opts.Cursor)
	r := &reading{topic: topic, opts: opts, page: Page{Records: []Record{}}, at: at, wanted: opts.Limit, kept: opts.Limit, maxBytes: maxPageBytes}
	return r, cmp.Or(err, opts.Filter.check())
}

func (r *reading) full() bool { return r.found == r.wanted || r.bytes >= r.maxBytes }

// advance reads on by about a page. If there is nothing to read, it waits for a change until waiting ends.
// Only references to batches are taken under the lock, so a search of any length stalls nobody.
func (c *Cluster) advance(waiting context.Context, r *reading) error {
	var reads []partitionRead
	var watch *core.Watch
	var emitted <-chan struct{}
	err := c.step(func(state *core.Core) (err error) {
		reads, err = r.collectBatches(state)
		switch {
		case waiting.Err() != nil || len(reads) > 0 || err != nil && !r.missing:
			return err
		case c.isClosed():
			return cmp.Or(err, ErrClosed)
		case !r.missing:
			watch = state.WatchTopic(r.topic)
			return nil
		}
		if invalid := replication.CheckTopicName(r.topic); invalid != nil {
			return fmt.Errorf("%w: %w", err, plainError(invalid))
		}
		_, emitted = c.runner.Journal().After(math.MaxUint64) // a new topic is an event
		return nil
	})
	r.waited = watch != nil || emitted != nil
	switch {
	case watch != nil:
		watch.Wait(waiting)
	case emitted != nil:
		select {
		case <-emitted:
		case <-waiting.Done():
		case <-c.closed:
		}
	default:
		r.decode(reads)
	}
	return err
}

// collectBatches takes references to about a page of batches.
func (r *reading) collectBatches(state *core.Core) (reads []partitionRead, err error) {
	t, err := state.FindTopic(r.topic)
	r.missing = err != nil
	if r.missing && r.at.Next == nil {
		r.opts.Offset = max(r.opts.Offset, 0) // all that it gets is new
	}
	if err == nil && r.opts.Partition != nil {
		_, err = state.FindPartition(r.topic, *r.opts.Partition)
	}
	if err != nil {
		return nil, err
	}
	r.updateCursor(t)
	budget := core.ReadBudget{Records: min(r.wanted-r.found, maxPageRecords), Bytes: maxPageBytes}
	if r.opts.Filter != nil {
		budget.Records = maxPageRecords
	}
	for i, p := range t.Partitions {
		from, upTo := r.at.Next[i], r.at.End[i]
		if from < upTo && !budget.Spent() {
			batches, end := core.ReadBatches(p.LeaderLog(), from, upTo, r.opts.ReadCommitted, &budget)
			reads = append(reads, partitionRead{p.Index, batches, end})
		}
	}
	return reads, nil
}

// decode fills the page, and moves the cursor past what it takes.
func (r *reading) decode(reads []partitionRead) {
	for _, s := range reads {
		next := &r.at.Next[s.partition]
		for _, batch := range s.batches {
			for record := range batch.Records() {
				if record.Offset < *next {
					continue
				}
				if r.full() {
					return
				}
				r.consider(record, s.partition)
				*next = record.Offset + 1
			}
		}
		*next = s.end
	}
}

// consider counts a record that the filter matches, and puts it on the page if that has room.
func (r *reading) consider(record log.Record, partition int32) {
	if !r.opts.Filter.matchesTimeAndHeaders(record) {
		return
	}
	var decoded *Decoded
	if r.opts.Decoder != nil {
		decoded = r.opts.Decoder.Decode(r.topic, fromLogRecord(record, partition))
	}
	if !r.opts.Filter.matchesContent(record, decoded) {
		return
	}
	r.found++
	if len(r.page.Records) < r.kept {
		out := fromLogRecord(record, partition)
		out.Decoded = decoded
		_, size := toLogRecord(out)
		r.page.Records, r.bytes = append(r.page.Records, out), r.bytes+size+decoded.bytes()
	}
}

// fromLogRecord copies a record, so that the caller cannot change the log.
func fromLogRecord(r log.Record, partition int32) Record {
	out := Record{Key: bytes.Clone(r.Key), Value: bytes.Clone(r.Value), Partition: &partition, Offset: r.Offset}
	if r.Timestamp >= 0 {
		out.Timestamp = time.UnixMilli(r.Timestamp)
	}
	for _, h := range r.Headers {
		out.Headers = append(out.Headers, Header{h.Key, bytes.Clone(h.Value)})
	}
	return out
}
