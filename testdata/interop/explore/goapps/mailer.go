package goapps

import (
	"context"
	"time"

	"github.com/IBM/sarama"
)

// mailer passes on each address that it is asked to write to, at least once.
// The mistake: Consume returns nil at a rebalance, and the mailer takes that for a shutdown.
type mailer struct{ sent chan<- string }

func (m mailer) run(ctx context.Context, topic string) error {
	config := sarama.NewConfig()
	config.ClientID = "mailer"
	config.Consumer.Offsets.Initial = sarama.OffsetOldest
	config.Consumer.MaxWaitTime = 100 * time.Millisecond
	config.Consumer.Retry.Backoff = 100 * time.Millisecond
	config.Consumer.Group.Session.Timeout = 6 * time.Second
	config.Consumer.Group.Heartbeat.Interval = 100 * time.Millisecond
	config.Consumer.Group.Rebalance.Retry.Backoff = 100 * time.Millisecond
	return retry(ctx, func() error {
		group, err := sarama.NewConsumerGroup(bootstrap, "mailer", config)
		if err != nil {
			return err
		}
		defer group.Close()
		for {
			if err := group.Consume(ctx, []string{topic}, m); err != nil || ctx.Err() != nil || !mended {
				return err
			}
		}
	})
}

func (mailer) Setup(sarama.ConsumerGroupSession) error   { return nil }
func (mailer) Cleanup(sarama.ConsumerGroupSession) error { return nil }

func (m mailer) ConsumeClaim(session sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
	for message := range claim.Messages() {
		select {
		case m.sent <- string(message.Value):
			session.MarkMessage(message, "")
			session.Commit()
		case <-session.Context().Done():
			return nil
		}
	}
	return nil
}
