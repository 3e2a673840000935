package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
)

const (
	// adminTimeout is the admin client's default.api.timeout.ms. Init lines rely on it to wait for the broker.
	adminTimeout = time.Minute
	retryPause   = 100 * time.Millisecond
)

// connection says how to reach a cluster.
type connection struct {
	bootstrap, configFile string
	timeout               time.Duration
	// brokers is how many must be alive.
	brokers int
}

func connectionFlags(flags *pflag.FlagSet, timeout time.Duration) *connection {
	c := &connection{timeout: timeout, brokers: 1}
	flags.StringVarP(&c.bootstrap, "bootstrap-server", "b", "", "`HOST:PORT` of brokers, separated by commas")
	flags.StringVar(&c.configFile, "command-config", "", "properties `FILE` with the client's SASL and TLS settings")
	return c
}

// use waits until the cluster answers, and then calls f.
func (c *connection) use(ctx context.Context, f func(context.Context, *kadm.Client, kadm.Metadata) error) error {
	if c.bootstrap == "" {
		return errors.New("--bootstrap-server is required")
	}
	opts, err := securityOptions(c.configFile)
	if err != nil {
		return err
	}
	var seeds []string
	for address := range strings.SplitSeq(c.bootstrap, ",") {
		seeds = append(seeds, strings.TrimSpace(address[strings.LastIndex(address, "/")+1:])) // without PLAINTEXT://
	}
	client, err := kgo.NewClient(append(opts, kgo.SeedBrokers(seeds...), kgo.ClientID("kafka-tools"), kgo.RequestRetries(2))...)
	if err != nil {
		return err
	}
	defer client.Close()
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	admin := kadm.NewClient(client)
	var cause error
	for {
		metadata, err := admin.BrokerMetadata(ctx)
		switch {
		case err == nil && len(metadata.Brokers) >= c.brokers:
			return f(ctx, admin, metadata)
		case err == nil:
			cause = fmt.Errorf("it has %d of %d brokers", len(metadata.Brokers), c.brokers)
		case errors.Is(err, kerr.SaslAuthenticationFailed), errors.Is(err, kerr.UnsupportedSaslMechanism):
			return err
		case cause == nil || ctx.Err() == nil:
			cause = err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%s is not ready after %s: %w", c.bootstrap, c.timeout, cause)
		case <-time.After(retryPause):
		}
	}
}
