package demo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/config"
)

// shop is a small application with two mistakes, unless it is mended.
type shop struct{ mended bool }

const shopOrders = 20

// run writes the orders, and a refund among them.
func (app shop) run(ctx context.Context, s *stage) error {
	var opts []kgo.Opt
	if !app.mended {
		opts = append(opts, kgo.DisableIdempotentWrite())
	}
	client, err := s.client("shop", opts...)
	if err != nil {
		return err
	}
	send := func(value string) error {
		return client.ProduceSync(ctx, &kgo.Record{Topic: "orders", Value: []byte(value)}).FirstErr()
	}
	for i := range shopOrders {
		if err := send(fmt.Sprint("order ", i)); err != nil {
			return err
		}
		if i != shopOrders/2 {
			continue
		}
		if err := send(fmt.Sprint("refund ", i)); err != nil && app.mended {
			return err
		}
	}
	return nil
}

// test is the application's own test, which knows nothing of failures.
func (app shop) test(ctx context.Context, s *stage) error {
	if err := app.run(ctx, s); err != nil {
		return err
	}
	page, err := s.Consume(ctx, "orders", broker.ConsumeOptions{})
	orders := 0
	for _, r := range page.Records {
		if strings.HasPrefix(string(r.Value), "order") {
			orders++
		}
	}
	if err == nil && orders != shopOrders {
		return fmt.Errorf("%d orders are stored, not %d", orders, shopOrders)
	}
	return err
}

var shopTopic = config.TopicSpec{Name: "orders", Configs: map[string]string{"min.insync.replicas": "2"}}

// explored runs the test on a cluster of its own.
func (app shop) explored(ctx context.Context, run *explore.Run) (int, error) {
	cluster, err := run.Start(config.Options{Brokers: Brokers, Topics: []config.TopicSpec{shopTopic}})
	if err != nil {
		return 0, err
	}
	s := &stage{Cluster: cluster}
	defer s.closeClients()
	if err := app.test(ctx, s); err != nil {
		_, _ = fmt.Fprintln(run.Output, err) // into memory
		return 1, nil
	}
	return 0, nil
}

func exploreShop(s *stage) []step {
	search := func(app shop) func(context.Context) error {
		return func(ctx context.Context) error {
			dir, err := os.MkdirTemp("", "kafsim-demo-")
			if err != nil {
				return err
			}
			report, err := explore.Search(ctx, explore.Options{Runs: 12, Jobs: 4, Out: dir}, app.explored)
			for _, f := range report.Failures {
				s.say("%s", f.Summary)
				for _, line := range f.Evidence {
					s.say("  %s", line)
				}
				s.say("  Cure: %s", f.Cure)
			}
			s.say("runs: %d, failures: %d", report.Runs, len(report.Failures))
			return errors.Join(err, os.RemoveAll(dir))
		}
	}
	return []step{
		{"A shop writes 20 orders and a refund. Run its test on a calm cluster", func(ctx context.Context) error {
			_, err := s.CreateTopic(shopTopic)
			if err := errors.Join(err, shop{}.test(ctx, s)); err != nil {
				return err
			}
			s.say("the test passes")
			return nil
		}},
		{"Explore the same test, as kafsim explore -- COMMAND would. Each run has a cluster of its own", search(shop{})},
		{"Turn idempotence on, check the refund's result, and explore again", search(shop{mended: true})},
	}
}
