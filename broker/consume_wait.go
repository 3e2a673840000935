package broker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
)

// WaitRecords blocks until a topic has count records that opts chooses, and returns them. The topic
// need not exist yet. If ctx ends first, it returns those that it found, and an error that wraps ctx's.
//
// With opts.Limit it returns only the first so many, and counts the rest. opts.Wait is not used.
func (c *Cluster) WaitRecords(ctx context.Context, topic string, count int, opts ConsumeOptions) ([]Record, error) {
	if count < 1 || opts.Limit < 0 {
		return nil, errors.New("the count must be above zero, and the limit cannot be negative")
	}
	r, err := newReading(topic, opts)
	if err != nil {
		return nil, err
	}
	r.wanted, r.kept, r.maxBytes = count, cmp.Or(opts.Limit, count), math.MaxInt
	for {
		err := c.advance(ctx, r)
		switch {
		case r.waited:
		case r.missing && ctx.Err() != nil:
			return nil, fmt.Errorf("topic %q has 0 of %d records, and does not exist: %w", topic, count, ctx.Err())
		case err != nil || r.full():
			return r.page.Records, err
		case ctx.Err() != nil && len(r.page.Leaderless) > 0:
			return r.page.Records, fmt.Errorf("topic %q has %d of %d records, and no leader for partitions %v: %w", topic, r.found, count, r.page.Leaderless, ctx.Err())
		case ctx.Err() != nil:
			return r.page.Records, fmt.Errorf("topic %q has %d of %d records: %w", topic, r.found, count, ctx.Err())
		}
	}
}
