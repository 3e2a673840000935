package main

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/interop/kafka"
)

func recordCommand() *cobra.Command {
	var all bool
	cmd := &cobra.Command{
		Use:   "record [FILTER...]",
		Short: "Record Kafka's answers to the scenarios whose recording is missing or stale",
		RunE: func(cmd *cobra.Command, filters []string) error {
			scenarios, err := load(filters)
			if err != nil {
				return err
			}
			scenarios = slices.DeleteFunc(scenarios, func(s *engine.Scenario) bool {
				_, err := s.Recording()
				return err == nil && !all
			})
			return onKafka(cmd.Context(), scenarios, func(s *engine.Scenario, t engine.Transcript) error {
				return s.Record(kafka.Release(s.Shape), t)
			})
		},
	}
	cmd.Flags().BoolVar(&all, "all", false, "record up-to-date scenarios too")
	return cmd
}

// onKafka runs each scenario, starting as few clusters as it can, and hands on each transcript.
func onKafka(ctx context.Context, scenarios []*engine.Scenario, use func(*engine.Scenario, engine.Transcript) error) error {
	var mu sync.Mutex
	failed := 0
	report := func(s *engine.Scenario, t engine.Transcript, err error) {
		mu.Lock()
		defer mu.Unlock()
		if err == nil {
			err = use(s, t)
		} else {
			err = fmt.Errorf("%w\nits last steps:\n%s", err, t[max(0, len(t)-3):])
		}
		if err != nil {
			failed++
			fmt.Printf("FAIL %s: %v\n", s.Name, err)
			return
		}
		fmt.Printf("ok   %s (%d steps)\n", s.Name, len(t))
	}
	for _, group := range byCluster(scenarios) {
		if err := runGroup(ctx, group, report); err != nil {
			return err
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d scenarios failed", failed, len(scenarios))
	}
	return nil
}

// byCluster groups the scenarios that can share a cluster.
func byCluster(scenarios []*engine.Scenario) [][]*engine.Scenario {
	var groups [][]*engine.Scenario
	for _, s := range scenarios {
		i := slices.IndexFunc(groups, func(g []*engine.Scenario) bool {
			return !s.Fresh && !g[0].Fresh && g[0].Shape.Key() == s.Shape.Key()
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], s)
	}
	return groups
}

// concurrentScenarios bounds the scenarios that run on one Kafka at a time. Most of their time is waiting.
const concurrentScenarios = 4

func runGroup(ctx context.Context, group []*engine.Scenario, report func(*engine.Scenario, engine.Transcript, error)) error {
	disrupts := slices.ContainsFunc(group, func(s *engine.Scenario) bool { return s.Disrupts })
	target, closeTarget, err := obtain(ctx, group[0].Shape, disrupts || group[0].Fresh)
	if err != nil {
		return err
	}
	defer closeTarget()
	done := make(chan struct{})
	go func() {
		defer close(done)
		var wg sync.WaitGroup
		slots := make(chan struct{}, concurrentScenarios)
		for _, s := range group {
			run := func() {
				t, err := engine.Run(s, target)
				if own, ok := target.(*kafka.Cluster); ok && err != nil {
					err = errors.Join(err, own.Complaints())
				}
				report(s, t, err)
			}
			if s.Disrupts {
				wg.Wait()
				run()
				continue
			}
			slots <- struct{}{}
			wg.Go(func() { run(); <-slots })
		}
		wg.Wait()
	}()
	select {
	case <-done:
		return nil
	case <-ctx.Done():
		return errors.New("interrupted")
	}
}

// obtain returns the served Kafka of that shape, unless there is none or a private one is needed.
func obtain(ctx context.Context, shape engine.Shape, private bool) (engine.Target, func(), error) {
	if served, ok := kafka.Find(shape); ok && !private {
		return served, func() {}, nil
	}
	c, err := kafka.Start(ctx, shape)
	if err != nil {
		return nil, nil, fmt.Errorf("start Kafka: %w", err)
	}
	return c, c.Close, nil
}
