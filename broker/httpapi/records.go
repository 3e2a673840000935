package httpapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/registry"
	"github.com/kafsim/kafsim/config"
)

// RecordList is the body of POST /v1/topics/{name}/records.
type RecordList struct {
	Records []broker.Record `json:"records"`
}

// Produced is the answer of POST /v1/topics/{name}/records.
type Produced struct {
	// Records says where each record went, in the order of the request.
	Records []broker.Position `json:"records"`
	// Notices has a warning if retention will soon delete some of them.
	Notices []string `json:"notices,omitempty"`
}

func recordRoutes(c *broker.Cluster, schemas *registry.Registry) []route {
	type produce struct {
		topicName
		RecordList
		config.Encoding
	}
	type consume struct {
		topicName
		Partition     *int32          `query:"partition" json:"-"`
		Offset        int64           `query:"offset" json:"-"`
		Limit         int             `query:"limit" json:"-"`
		ReadCommitted bool            `query:"readCommitted" json:"-"`
		Cursor        string          `query:"cursor" json:"-"`
		Wait          config.Duration `query:"wait" json:"-"`
		Key           *string         `query:"key" json:"-"`
		Grep          string          `query:"grep" json:"-"`
		Header        []string        `query:"header" json:"-"`
		Since         string          `query:"since" json:"-"`
		Until         string          `query:"until" json:"-"`
		Decode        bool            `query:"decode" json:"-"`
	}
	return []route{
		control("Produce", "POST /v1/topics/{name}/records", "Store records, all or none", func(_ context.Context, in produce) (Produced, error) {
			records, err := schemas.Encode(in.Encoding, in.Records...)
			if err != nil {
				return Produced{}, err
			}
			positions, notices, err := c.ProduceWithNotices(in.Name, records...)
			return Produced{positions, notices}, err
		}),
		control("Consume", "GET /v1/topics/{name}/records", "Read or search a page of records", func(ctx context.Context, in consume) (broker.Page, error) {
			filter, err := search{in.Key, in.Grep, in.Header, in.Since, in.Until}.filter()
			if err != nil {
				return broker.Page{}, err
			}
			probe := &decodeProbe{schemas: schemas}
			page, err := consumeInTurn(ctx, c, in.Name, broker.ConsumeOptions{
				Partition: in.Partition, Offset: in.Offset, Limit: in.Limit, ReadCommitted: in.ReadCommitted,
				Cursor: in.Cursor, Wait: time.Duration(in.Wait), Filter: filter, Decoder: probe.decoder(c, in.Decode),
			})
			page.Decodable = probe.decodable
			return page, err
		}),
		control("WaitRecords", "POST /v1/topics/{name}/wait", "Wait until a topic has so many records", func(ctx context.Context, in recordWait) (broker.Page, error) {
			return waitInTurn(ctx, c, schemas, in)
		}),
	}
}

// search is a broker.RecordFilter as text.
type search struct {
	Key  *string `json:"key,omitempty"`
	Grep string  `json:"grep,omitempty"`
	// Header holds NAME=VALUE, or NAME for any value.
	Header []string `json:"header,omitempty"`
	Since  string   `json:"since,omitempty"`
	Until  string   `json:"until,omitempty"`
}

// filter returns nil if the search has no condition.
func (s search) filter() (*broker.RecordFilter, error) {
	if s.Key == nil && len(s.Header) == 0 && s.Grep+s.Since+s.Until == "" {
		return nil, nil
	}
	f := &broker.RecordFilter{Grep: s.Grep}
	if s.Key != nil {
		f.Key = []byte(*s.Key)
	}
	for _, text := range s.Header {
		name, value, hasValue := strings.Cut(text, "=")
		h := broker.Header{Key: name}
		if hasValue {
			h.Value = []byte(value)
		}
		f.Headers = append(f.Headers, h)
	}
	var sinceErr, untilErr error
	f.Since, sinceErr = optionalTime("since", s.Since)
	f.Until, untilErr = optionalTime("until", s.Until)
	return f, cmp.Or(sinceErr, untilErr)
}

func optionalTime(name, text string) (time.Time, error) {
	t, err := broker.ParseTime(text)
	if err != nil && text != "" {
		return t, fmt.Errorf("%s: %w", name, err)
	}
	return t, nil
}

type recordWait struct {
	topicName
	Count         int             `json:"count"`
	Timeout       config.Duration `json:"timeout,omitempty"`
	Partition     *int32          `json:"partition,omitempty"`
	ReadCommitted bool            `json:"readCommitted,omitempty"`
	Cursor        string          `json:"cursor,omitempty"`
	Decode        bool            `json:"decode,omitempty"`
	search
}

// waitInTurn counts records outside the request's turn, and builds their first page during it.
func waitInTurn(ctx context.Context, c *broker.Cluster, schemas *registry.Registry, in recordWait) (broker.Page, error) {
	const mostInPage = 10_000
	filter, err := in.filter()
	if err != nil {
		return broker.Page{}, err
	}
	opts := broker.ConsumeOptions{Partition: in.Partition, ReadCommitted: in.ReadCommitted, Cursor: in.Cursor, Filter: filter, Limit: 1}
	if in.Decode {
		opts.Decoder = schemas
	}
	waiting, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(in.Timeout, DefaultWaitTimeout)))
	defer cancel()
	exchange := exchangeOf(ctx)
	exchange.endTurn()
	if _, err := c.WaitRecords(waiting, in.Name, in.Count, opts); err != nil {
		return broker.Page{}, err
	}
	if err := exchange.awaitTurn(); err != nil {
		return broker.Page{}, err
	}
	opts.Limit = min(in.Count, mostInPage)
	return c.Consume(ctx, in.Name, opts)
}

// consumeInTurn builds a page during the request's turn, and waits for records outside it.
func consumeInTurn(ctx context.Context, c *broker.Cluster, topic string, opts broker.ConsumeOptions) (broker.Page, error) {
	waiting := opts
	opts.Wait = 0
	page, err := c.Consume(ctx, topic, opts)
	missing := errors.Is(err, broker.ErrNotFound)
	if err != nil && !missing || len(page.Records) > 0 || waiting.Wait <= 0 {
		return page, err
	}
	if missing {
		opts.Offset = max(opts.Offset, 0) // all that the topic gets is new
	}
	exchange := exchangeOf(ctx)
	exchange.endTurn()
	opts.Cursor = cmp.Or(page.Cursor, opts.Cursor)
	waiting.Cursor, waiting.Offset, waiting.Limit = opts.Cursor, opts.Offset, 1
	if _, err := c.Consume(ctx, topic, waiting); err != nil {
		return broker.Page{}, err
	}
	if err := exchange.awaitTurn(); err != nil {
		return broker.Page{}, err
	}
	return c.Consume(ctx, topic, opts)
}
