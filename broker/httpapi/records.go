package httpapi

import (
	"context"
	"time"

	"github.com/kafsim/kafsim/broker"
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
}

func recordRoutes(c *broker.Cluster) []route {
	type produce struct {
		topicName
		RecordList
	}
	type consume struct {
		topicName
		Partition     *int32          `query:"partition" json:"-"`
		Offset        int64           `query:"offset" json:"-"`
		Limit         int             `query:"limit" json:"-"`
		ReadCommitted bool            `query:"readCommitted" json:"-"`
		Cursor        string          `query:"cursor" json:"-"`
		Wait          config.Duration `query:"wait" json:"-"`
	}
	return []route{
		control("Produce", "POST /v1/topics/{name}/records", "Store records, all or none", func(_ context.Context, in produce) (Produced, error) {
			positions, err := c.Produce(in.Name, in.Records...)
			return Produced{positions}, err
		}),
		control("Consume", "GET /v1/topics/{name}/records", "Read a page of records", func(ctx context.Context, in consume) (broker.Page, error) {
			return consumeInTurn(ctx, c, in.Name, broker.ConsumeOptions{
				Partition: in.Partition, Offset: in.Offset, Limit: in.Limit, ReadCommitted: in.ReadCommitted,
				Cursor: in.Cursor, Wait: time.Duration(in.Wait),
			})
		}),
	}
}

// consumeInTurn builds a page during the request's turn, and waits for records outside it.
func consumeInTurn(ctx context.Context, c *broker.Cluster, topic string, opts broker.ConsumeOptions) (broker.Page, error) {
	waiting := opts
	opts.Wait = 0
	page, err := c.Consume(ctx, topic, opts)
	if err != nil || len(page.Records) > 0 || waiting.Wait <= 0 {
		return page, err
	}
	exchange := exchangeOf(ctx)
	exchange.endTurn()
	opts.Cursor, waiting.Cursor, waiting.Limit = page.Cursor, page.Cursor, 1
	if _, err := c.Consume(ctx, topic, waiting); err != nil {
		return broker.Page{}, err
	}
	if err := exchange.awaitTurn(); err != nil {
		return broker.Page{}, err
	}
	return c.Consume(ctx, topic, opts)
}
