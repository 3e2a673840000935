package goapps

import (
	"context"
	"time"

	"github.com/segmentio/kafka-go"
)

// reportUsage stores each reading at least once.
// The mistake: a Writer that is not told otherwise asks for no acknowledgement.
func reportUsage(ctx context.Context, topic string, readings []string) error {
	writer := &kafka.Writer{
		Addr: kafka.TCP(bootstrap...), Topic: topic, BatchSize: 1,
		Transport: &kafka.Transport{ClientID: "meter", MetadataTTL: 500 * time.Millisecond},
	}
	if mended {
		writer.RequiredAcks = kafka.RequireAll
	}
	defer writer.Close()
	for _, reading := range readings {
		err := retry(ctx, func() error { return writer.WriteMessages(ctx, kafka.Message{Value: []byte(reading)}) })
		if err != nil {
			return err
		}
	}
	return nil
}
