package goclients

import (
	"context"
	"errors"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// Franz runs a job with franz-go.
func Franz(ctx context.Context, j *Job) error {
	opts, err := franzOptions(j)
	if err != nil {
		return err
	}
	switch j.Kind {
	case job.Producer:
		return franzProduce(ctx, j, opts)
	case job.Consumer:
		return franzConsume(ctx, j, opts)
	case job.ShareConsumer:
		return franzShare(ctx, j, opts)
	case job.Transform:
		for ctx.Err() == nil {
			j.report(job.Warning, franzTransform(ctx, j, opts))
		}
		return nil
	case job.Admin:
		admin, err := kadm.NewOptClient(opts...)
		if err != nil {
			return err
		}
		defer admin.Close()
		return franzAdmin(ctx, j, admin)
	}
	return j.unsupported()
}

func franzOptions(j *Job) ([]kgo.Opt, error) {
	opts := []kgo.Opt{
		kgo.SeedBrokers(j.brokers()...), kgo.ClientID(j.ClientID), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.MetadataMinAge(heartbeat), kgo.FetchMaxWait(fetchWait), kgo.AlwaysRetryEOF(),
	}
	switch s := j.Security; s.Mechanism {
	case "PLAIN":
		opts = append(opts, kgo.SASL(plain.Auth{User: s.User, Pass: s.Password}.AsMechanism()))
	case "SCRAM-SHA-256":
		opts = append(opts, kgo.SASL(scram.Auth{User: s.User, Pass: s.Password}.AsSha256Mechanism()))
	case "SCRAM-SHA-512":
		opts = append(opts, kgo.SASL(scram.Auth{User: s.User, Pass: s.Password}.AsSha512Mechanism()))
	}
	config, err := j.tlsConfig()
	if config != nil {
		opts = append(opts, kgo.DialTLSConfig(config))
	}
	return opts, err
}

var franzCodecs = map[string]kgo.CompressionCodec{
	"none": kgo.NoCompression(), "gzip": kgo.GzipCompression(), "snappy": kgo.SnappyCompression(),
	"lz4": kgo.Lz4Compression(), "zstd": kgo.ZstdCompression(),
}

func franzProduce(ctx context.Context, j *Job, opts []kgo.Opt) error {
	opts = append(opts, kgo.DefaultProduceTopic(j.Topic), kgo.ProducerBatchCompression(franzCodecs[j.Codec]))
	if !j.Idempotent {
		opts = append(opts, kgo.DisableIdempotentWrite())
	}
	client, err := kgo.NewClient(opts...)
	if err != nil {
		return err
	}
	defer client.Close()
	var headers []kgo.RecordHeader
	for key, value := range j.Headers {
		headers = append(headers, kgo.RecordHeader{Key: key, Value: []byte(value)})
	}
	j.eachSend(ctx, func(records []job.Record) {
		for _, r := range records {
			record := &kgo.Record{Partition: r.Partition, Key: []byte(r.Key), Value: []byte(r.Value), Headers: headers}
			client.Produce(ctx, record, func(sent *kgo.Record, err error) { j.delivered(r.ID, sent.Partition, sent.Offset, err) })
		}
	})
	return nil
}

func franzGroupOptions(j *Job) []kgo.Opt {
	listener := func(eventType job.Type) func(context.Context, *kgo.Client, map[string][]int32) {
		return func(_ context.Context, _ *kgo.Client, topics map[string][]int32) {
			j.Emit(job.Event{Type: eventType, Partitions: topics[j.Topic]})
		}
	}
	opts := []kgo.Opt{
		kgo.ConsumerGroup(j.Group), kgo.ConsumeTopics(j.Topic), kgo.HeartbeatInterval(heartbeat),
		kgo.OnPartitionsAssigned(listener(job.Assigned)), kgo.OnPartitionsRevoked(listener(job.Revoked)),
		kgo.OnPartitionsLost(listener(job.Lost)),
	}
	switch j.Protocol {
	case job.Eager:
		return append(opts, kgo.Balancers(kgo.RangeBalancer()))
	case job.KIP848:
		return append(opts, kgo.ServerSideBalancer())
	}
	return opts
}

func franzConsume(ctx context.Context, j *Job, opts []kgo.Opt) error {
	opts = append(opts, kgo.DisableAutoCommit(), kgo.BlockRebalanceOnPoll())
	client, err := kgo.NewClient(append(opts, franzGroupOptions(j)...)...)
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()
	for {
		fetches := client.PollFetches(ctx)
		if ctx.Err() != nil {
			return nil
		}
		fetches.EachError(func(_ string, _ int32, err error) { j.report(job.Warning, err) })
		for _, r := range fetches.Records() {
			headers := map[string]string{}
			for _, h := range r.Headers {
				headers[h.Key] = string(h.Value)
			}
			j.received(r.Partition, r.Offset, r.Key, r.Value, headers)
		}
		j.report(job.CommitFailed, client.CommitUncommittedOffsets(ctx))
		client.AllowRebalance()
	}
}

// franzTransform returns at the first error that the session does not absorb. A new session settles
// the transaction that was open and resumes from the committed offsets.
func franzTransform(ctx context.Context, j *Job, opts []kgo.Opt) error {
	opts = append(opts, kgo.TransactionalID(j.Group), kgo.FetchIsolationLevel(kgo.ReadCommitted()))
	session, err := kgo.NewGroupTransactSession(append(opts, franzGroupOptions(j)...)...)
	if err != nil {
		return err
	}
	defer session.Close()
	if _, _, err := session.Client().ProducerID(ctx); err != nil {
		return err
	}
	for {
		fetches := session.PollFetches(ctx)
		if ctx.Err() != nil {
			return nil
		}
		if err := errors.Join(fetches.Err(), session.Begin()); err != nil {
			return err
		}
		var copies []*kgo.Record
		for _, r := range fetches.Records() {
			copies = append(copies, &kgo.Record{Topic: j.Output, Partition: r.Partition, Key: r.Key, Value: r.Value})
		}
		sendErr := session.ProduceSync(ctx, copies...).FirstErr()
		j.report(job.Warning, sendErr)
		if _, err := session.End(ctx, sendErr == nil); err != nil {
			return err
		}
	}
}

func franzAdmin(ctx context.Context, j *Job, admin *kadm.Client) error {
	switch j.Call {
	case job.CreateTopic:
		_, err := admin.CreateTopic(ctx, j.Partitions, 3, nil, j.Topic)
		return err
	case job.AddPartitions:
		results, err := admin.UpdatePartitions(ctx, int(j.Partitions), j.Topic)
		return errors.Join(err, results.Error())
	case job.DescribeTopic:
		topics, err := admin.ListTopics(ctx, j.Topic)
		for _, p := range topics[j.Topic].Partitions {
			j.foundForPartition(p.Partition, int64(p.Leader))
		}
		return errors.Join(err, topics.Error())
	case job.SetRetention:
		results, err := admin.AlterTopicConfigs(ctx, []kadm.AlterConfig{{Name: "retention.ms", Value: &j.Retention}}, j.Topic)
		result, missing := results.On(j.Topic, nil)
		return errors.Join(err, missing, result.Err)
	case job.TopicConfig:
		results, err := admin.DescribeTopicConfigs(ctx, j.Topic)
		result, missing := results.On(j.Topic, nil)
		for _, config := range result.Configs {
			j.found(config.Key, config.MaybeValue())
		}
		return errors.Join(err, missing, result.Err)
	case job.ListGroups:
		groups, err := admin.ListGroups(ctx)
		for id := range groups {
			j.found(id, "")
		}
		return err
	case job.GroupOffsets:
		offsets, err := admin.FetchOffsets(ctx, j.Group)
		for partition, offset := range offsets[j.Topic] {
			j.foundForPartition(partition, offset.At)
		}
		return errors.Join(err, offsets.Error())
	case job.DeleteTopic:
		_, err := admin.DeleteTopic(ctx, j.Topic)
		return err
	}
	return j.unsupported()
}
