// Package goapps holds the Go applications. Their tests need a cluster at KAFKA_BOOTSTRAP_SERVERS.
package goapps

import (
	"context"
	"errors"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

var (
	bootstrap = strings.Split(os.Getenv("KAFKA_BOOTSTRAP_SERVERS"), ",")
	mended    = os.Getenv("MENDED") == "1"
)

func connect(options ...kgo.Opt) (*kgo.Client, error) {
	return kgo.NewClient(append(options, kgo.SeedBrokers(bootstrap...), kgo.UnknownTopicRetries(-1),
		kgo.MetadataMinAge(100*time.Millisecond), kgo.FetchMaxWait(100*time.Millisecond))...)
}

// retry repeats an attempt until it succeeds or the context ends.
func retry(ctx context.Context, attempt func() error) error {
	for {
		err := attempt()
		if err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return err
		case <-time.After(100 * time.Millisecond):
		}
	}
}

func createTopic(ctx context.Context, client *kgo.Client, topic string, partitions int32) error {
	settings := map[string]*string{"min.insync.replicas": new("2")}
	return retry(ctx, func() error {
		_, err := kadm.NewClient(client).CreateTopic(ctx, partitions, 3, settings, topic)
		if errors.Is(err, kerr.TopicAlreadyExists) {
			return nil
		}
		return err
	})
}
