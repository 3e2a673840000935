package goapps

import (
	"context"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
)

// saveStock writes the stock of each item in one transaction. To write it twice does no harm.
func saveStock(ctx context.Context, topic string, stock map[string]string) error {
	return retry(ctx, func() error {
		client, err := connect(kgo.TransactionalID("stock"), kgo.DefaultProduceTopic(topic))
		if err != nil {
			return err
		}
		defer client.Close()
		if err := client.BeginTransaction(); err != nil {
			return err
		}
		var records []*kgo.Record
		for item, count := range stock {
			records = append(records, kgo.KeyStringRecord(item, count))
		}
		if err := client.ProduceSync(ctx, records...).FirstErr(); err != nil {
			return err
		}
		return client.EndTransaction(ctx, kgo.TryCommit)
	})
}

// restoreStock reads what was saved. The mistake: it stops at the last stable offset, which
// stays below a committed transaction until that transaction's markers are written.
func restoreStock(ctx context.Context, topic string) (map[string]string, error) {
	client, err := connect(kgo.ConsumeTopics(topic), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.KeepControlRecords())
	if err != nil {
		return nil, err
	}
	defer client.Close()
	list := kadm.NewClient(client).ListCommittedOffsets
	if mended {
		list = kadm.NewClient(client).ListEndOffsets
	}
	var ends kadm.ListedOffsets
	err = retry(ctx, func() (err error) {
		ends, err = list(ctx, topic)
		if err != nil {
			return err
		}
		return ends.Error()
	})
	if err != nil {
		return nil, err
	}
	stock := map[string]string{}
	for next := int64(0); next < ends[topic][0].Offset && ctx.Err() == nil; {
		client.PollFetches(ctx).EachRecord(func(record *kgo.Record) {
			next = record.Offset + 1
			if !record.Attrs.IsControl() {
				stock[string(record.Key)] = string(record.Value)
			}
		})
	}
	return stock, ctx.Err()
}
