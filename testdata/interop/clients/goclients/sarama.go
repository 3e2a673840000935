package goclients

import (
	"context"
	"errors"
	"fmt"

	"github.com/IBM/sarama"
	"github.com/xdg-go/scram"

	"github.com/kafsim/kafsim/testdata/interop/clients/job"
)

// Sarama runs a job with IBM/sarama.
func Sarama(ctx context.Context, j *Job) error {
	config, err := saramaConfig(j)
	if err != nil {
		return err
	}
	switch j.Kind {
	case job.Producer:
		return saramaProduce(ctx, j, config)
	case job.Consumer:
		return saramaConsume(ctx, j, config)
	case job.Admin:
		admin, err := sarama.NewClusterAdmin(j.brokers(), config)
		if err != nil {
			return err
		}
		return errors.Join(saramaAdmin(j, admin), admin.Close())
	}
	return j.unsupported()
}

func saramaConfig(j *Job) (*sarama.Config, error) {
	config := sarama.NewConfig()
	config.ClientID = j.ClientID
	if s := j.Security; s.Mechanism != "" {
		sasl := &config.Net.SASL
		sasl.Enable, sasl.Mechanism, sasl.User, sasl.Password = true, sarama.SASLMechanism(s.Mechanism), s.User, s.Password
		hash := map[string]scram.HashGeneratorFcn{"SCRAM-SHA-256": scram.SHA256, "SCRAM-SHA-512": scram.SHA512}[s.Mechanism]
		sasl.SCRAMClientGeneratorFunc = func() sarama.SCRAMClient { return &saramaSCRAM{hash: hash} }
	}
	tlsConfig, err := j.tlsConfig()
	config.Net.TLS.Enable, config.Net.TLS.Config = tlsConfig != nil, tlsConfig
	return config, err
}

type saramaSCRAM struct {
	hash scram.HashGeneratorFcn
	*scram.ClientConversation
}

func (s *saramaSCRAM) Begin(user, password, authzID string) error {
	client, err := s.hash.NewClient(user, password, authzID)
	if err == nil {
		s.ClientConversation = client.NewConversation()
	}
	return err
}

func saramaProduce(ctx context.Context, j *Job, config *sarama.Config) error {
	config.Producer.RequiredAcks = sarama.WaitForAll
	config.Producer.Return.Successes = true
	config.Producer.Partitioner = sarama.NewManualPartitioner
	config.Producer.Idempotent = j.Idempotent
	config.Net.MaxOpenRequests = 1 // required with idempotence
	if err := config.Producer.Compression.UnmarshalText([]byte(j.Codec)); err != nil {
		return err
	}
	producer, err := sarama.NewSyncProducer(j.brokers(), config)
	if err != nil {
		return err
	}
	var headers []sarama.RecordHeader
	for key, value := range j.Headers {
		headers = append(headers, sarama.RecordHeader{Key: []byte(key), Value: []byte(value)})
	}
	j.eachSend(ctx, func(records []job.Record) {
		messages := make([]*sarama.ProducerMessage, len(records))
		for i, r := range records {
			messages[i] = &sarama.ProducerMessage{
				Topic: j.Topic, Partition: r.Partition, Headers: headers,
				Key: sarama.StringEncoder(r.Key), Value: sarama.StringEncoder(r.Value),
			}
		}
		failures, _ := errors.AsType[sarama.ProducerErrors](producer.SendMessages(messages))
		failed := map[*sarama.ProducerMessage]error{}
		for _, failure := range failures {
			failed[failure.Msg] = failure.Err
		}
		for i, m := range messages {
			j.delivered(records[i].ID, m.Partition, m.Offset, failed[m])
		}
	})
	return producer.Close()
}

func saramaConsume(ctx context.Context, j *Job, config *sarama.Config) error {
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.Offsets.AutoCommit.Interval = heartbeat
	config.Consumer.Group.Heartbeat.Interval = heartbeat
	config.Consumer.MaxWaitTime = fetchWait
	if j.Protocol == job.Cooperative {
		config.Consumer.Group.Rebalance.GroupStrategies = []sarama.BalanceStrategy{sarama.NewBalanceStrategyCooperativeSticky()}
	}
	group, err := sarama.NewConsumerGroup(j.brokers(), j.Group, config)
	if err != nil {
		return err
	}
	for err == nil && ctx.Err() == nil {
		err = group.Consume(ctx, []string{j.Topic}, saramaHandler{j})
	}
	if ctx.Err() != nil {
		err = nil
	}
	return errors.Join(err, group.Close())
}

type saramaHandler struct{ j *Job }

func (saramaHandler) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (saramaHandler) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (h saramaHandler) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for m := range claim.Messages() {
		headers := map[string]string{}
		for _, header := range m.Headers {
			headers[string(header.Key)] = string(header.Value)
		}
		h.j.received(m.Partition, m.Offset, m.Key, m.Value, headers)
		session.MarkMessage(m, "")
	}
	return nil
}

func saramaAdmin(j *Job, admin sarama.ClusterAdmin) error {
	switch j.Call {
	case job.CreateTopic:
		return admin.CreateTopic(j.Topic, &sarama.TopicDetail{NumPartitions: j.Partitions, ReplicationFactor: 3}, false)
	case job.AddPartitions:
		return admin.CreatePartitions(j.Topic, j.Partitions, nil, false)
	case job.DescribeTopic:
		topics, err := admin.DescribeTopics([]string{j.Topic})
		for _, topic := range topics {
			for _, p := range topic.Partitions {
				j.foundForPartition(p.ID, int64(p.Leader))
			}
		}
		return err
	case job.SetRetention:
		change := map[string]sarama.IncrementalAlterConfigsEntry{"retention.ms": {Value: &j.Retention}}
		return admin.IncrementalAlterConfig(sarama.TopicResource, j.Topic, change, false)
	case job.TopicConfig:
		results, err := admin.DescribeConfigs([]*sarama.ConfigResource{{Type: sarama.TopicResource, Name: j.Topic}}, sarama.DescribeConfigsOptions{IncludeDocumentation: true})
		for _, result := range results {
			if result.ErrorCode != sarama.ErrNoError {
				return result.ErrorCode
			}
			for _, entry := range result.Configs {
				if entry.Documentation == nil || *entry.Documentation == "" {
					return fmt.Errorf("%s has no documentation", entry.Name)
				}
				j.found(entry.Name, entry.Value)
			}
		}
		return err
	case job.ListGroups:
		groups, err := admin.ListConsumerGroups()
		for id := range groups {
			j.found(id, "")
		}
		return err
	case job.GroupOffsets:
		offsets, err := admin.ListConsumerGroupOffsets(j.Group, nil)
		if err != nil {
			return err
		}
		for partition, block := range offsets.Blocks[j.Topic] {
			j.foundForPartition(partition, block.Offset)
		}
		return nil
	case job.DeleteTopic:
		return admin.DeleteTopic(j.Topic)
	}
	return j.unsupported()
}
