package goclients

import (
	"context"
	"errors"
	"time"

	"github.com/segmentio/kafka-go"

	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// KafkaGo runs a job with segmentio/kafka-go.
func KafkaGo(ctx context.Context, j *Job) error {
	transport := &kafka.Transport{ClientID: j.ClientID}
	defer transport.CloseIdleConnections()
	switch j.Kind {
	case job.Producer:
		return kafkaGoProduce(ctx, j, transport)
	case job.Consumer:
		return kafkaGoConsume(ctx, j)
	case job.Admin:
		client := &kafka.Client{Addr: kafka.TCP(j.brokers()...), Transport: transport}
		if call := kafkaGoCalls[j.Call]; call != nil {
			return call(ctx, j, client)
		}
	}
	return j.unsupported()
}

func kafkaGoProduce(ctx context.Context, j *Job, transport *kafka.Transport) error {
	writer := &kafka.Writer{
		Addr: kafka.TCP(j.brokers()...), Transport: transport, Topic: j.Topic,
		RequiredAcks: kafka.RequireAll, BatchTimeout: 5 * time.Millisecond, Async: true,
		Balancer: kafka.BalancerFunc(func(m kafka.Message, _ ...int) int { return int(m.WriterData.(job.Record).Partition) }),
		Completion: func(messages []kafka.Message, err error) {
			for _, m := range messages {
				j.delivered(m.WriterData.(job.Record).ID, int32(m.Partition), m.Offset, err)
			}
		},
	}
	if err := writer.Compression.UnmarshalText([]byte(j.Codec)); err != nil {
		return err
	}
	var headers []kafka.Header
	for key, value := range j.Headers {
		headers = append(headers, kafka.Header{Key: key, Value: []byte(value)})
	}
	j.eachSend(ctx, func(records []job.Record) {
		for _, r := range records {
			message := kafka.Message{Key: []byte(r.Key), Value: []byte(r.Value), Headers: headers, WriterData: r}
			if err := writer.WriteMessages(ctx, message); err != nil {
				j.delivered(r.ID, r.Partition, -1, err)
			}
		}
	})
	return writer.Close()
}

func kafkaGoConsume(ctx context.Context, j *Job) error {
	reader := kafka.NewReader(kafka.ReaderConfig{
		Brokers: j.brokers(), Dialer: &kafka.Dialer{ClientID: j.ClientID}, Topic: j.Topic, GroupID: j.Group,
		HeartbeatInterval: heartbeat, MaxWait: fetchWait,
	})
	for {
		m, err := reader.FetchMessage(ctx)
		if ctx.Err() != nil {
			return reader.Close()
		}
		if err != nil {
			return errors.Join(err, reader.Close())
		}
		headers := map[string]string{}
		for _, h := range m.Headers {
			headers[h.Key] = string(h.Value)
		}
		j.received(int32(m.Partition), m.Offset, m.Key, m.Value, headers)
		j.report(job.CommitFailed, reader.CommitMessages(ctx, m))
	}
}

var kafkaGoCalls = map[job.Call]func(context.Context, *Job, *kafka.Client) error{
	job.CreateTopic: func(ctx context.Context, j *Job, client *kafka.Client) error {
		topic := kafka.TopicConfig{Topic: j.Topic, NumPartitions: int(j.Partitions), ReplicationFactor: 3}
		resp, err := client.CreateTopics(ctx, &kafka.CreateTopicsRequest{Topics: []kafka.TopicConfig{topic}})
		if err != nil {
			return err
		}
		return resp.Errors[j.Topic]
	},
	job.AddPartitions: func(ctx context.Context, j *Job, client *kafka.Client) error {
		topics := []kafka.TopicPartitionsConfig{{Name: j.Topic, Count: j.Partitions}}
		resp, err := client.CreatePartitions(ctx, &kafka.CreatePartitionsRequest{Topics: topics})
		if err != nil {
			return err
		}
		return resp.Errors[j.Topic]
	},
	job.DescribeTopic: func(ctx context.Context, j *Job, client *kafka.Client) error {
		resp, err := client.Metadata(ctx, &kafka.MetadataRequest{Topics: []string{j.Topic}})
		if err != nil {
			return err
		}
		for _, p := range resp.Topics[0].Partitions {
			j.foundForPartition(int32(p.ID), int64(p.Leader.ID))
		}
		return resp.Topics[0].Error
	},
	job.SetRetention: func(ctx context.Context, j *Job, client *kafka.Client) error {
		resp, err := client.IncrementalAlterConfigs(ctx, &kafka.IncrementalAlterConfigsRequest{
			Resources: []kafka.IncrementalAlterConfigsRequestResource{{
				ResourceType: kafka.ResourceTypeTopic, ResourceName: j.Topic,
				Configs: []kafka.IncrementalAlterConfigsRequestConfig{{Name: "retention.ms", Value: j.Retention}},
			}},
		})
		if err != nil {
			return err
		}
		return resp.Resources[0].Error
	},
	job.TopicConfig: func(ctx context.Context, j *Job, client *kafka.Client) error {
		resources := []kafka.DescribeConfigRequestResource{{ResourceType: kafka.ResourceTypeTopic, ResourceName: j.Topic}}
		resp, err := client.DescribeConfigs(ctx, &kafka.DescribeConfigsRequest{Resources: resources})
		if err != nil {
			return err
		}
		for _, entry := range resp.Resources[0].ConfigEntries {
			j.found(entry.ConfigName, entry.ConfigValue)
		}
		return resp.Resources[0].Error
	},
	job.ListGroups: func(ctx context.Context, j *Job, client *kafka.Client) error {
		resp, err := client.ListGroups(ctx, &kafka.ListGroupsRequest{})
		if err != nil {
			return err
		}
		for _, group := range resp.Groups {
			j.found(group.GroupID, "")
		}
		return resp.Error
	},
	job.GroupOffsets: func(ctx context.Context, j *Job, client *kafka.Client) error {
		resp, err := client.OffsetFetch(ctx, &kafka.OffsetFetchRequest{GroupID: j.Group})
		if err != nil {
			return err
		}
		for _, p := range resp.Topics[j.Topic] {
			j.foundForPartition(int32(p.Partition), p.CommittedOffset)
		}
		return resp.Error
	},
	job.DeleteTopic: func(ctx context.Context, j *Job, client *kafka.Client) error {
		resp, err := client.DeleteTopics(ctx, &kafka.DeleteTopicsRequest{Topics: []string{j.Topic}})
		if err != nil {
			return err
		}
		return resp.Errors[j.Topic]
	},
}
