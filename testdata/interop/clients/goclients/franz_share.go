package goclients

import (
	"context"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

func franzShare(ctx context.Context, j *Job, opts []kgo.Opt) error {
	client, err := kgo.NewClient(append(opts, kgo.ShareGroup(j.Group), kgo.ConsumeTopics(j.Topic), kgo.FetchMaxWait(fetchWait),
		kgo.ShareAckCallback(func(_ *kgo.Client, results kgo.ShareAckResults) { j.report(job.CommitFailed, results.Error()) }))...)
	if err != nil {
		return err
	}
	defer client.Close()
	for ctx.Err() == nil {
		client.PollFetches(ctx).EachRecord(func(r *kgo.Record) {
			j.received(r.Partition, r.Offset, r.Key, r.Value, nil)
			if string(r.Value) == job.Poison {
				r.Ack(kgo.AckRelease)
			} else {
				r.Ack(kgo.AckAccept)
			}
		})
	}
	return nil
}
