package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/engine/simulated"
	"github.com/kafsim/kafsim/testdata/interop/generate"
	"github.com/kafsim/kafsim/testdata/interop/kafka"
)

const stepsPerSeed = 250

// search runs generated sequences on both targets.
type search struct {
	requests int    // stop once this many have been compared
	seed     uint64 // the next to run
	shrinks  int    // how many kinds of difference to shrink into scenarios

	kafka    engine.Target
	turns    sync.RWMutex
	mu       sync.Mutex
	compared int
	found    []finding // one of each kind
	differed int
}

type finding struct {
	sequence   generate.Sequence
	difference engine.Difference
}

func (s *search) addFlags(cmd *cobra.Command) {
	cmd.Flags().IntVar(&s.requests, "requests", 100_000, "how many generated requests to compare")
	cmd.Flags().Uint64Var(&s.seed, "seed", 1, "the first seed; each gives one sequence")
	cmd.Flags().IntVar(&s.shrinks, "shrink", 5, "how many kinds of difference to shrink into scenarios")
}

func generateCommand() *cobra.Command {
	var s search
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Run random requests on Kafka and kafsim, and shrink each kind of difference into a scenario",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context()) },
	}
	s.addFlags(cmd)
	return cmd
}

func (s *search) run(ctx context.Context) error {
	target, closeTarget, err := obtain(ctx, engine.Shape{Brokers: 1}, false)
	if err != nil {
		return err
	}
	defer closeTarget()
	s.kafka = target
	first := s.seed
	errs := make([]error, min(concurrentScenarios, 1+s.requests/stepsPerSeed))
	var wg sync.WaitGroup
	for i := range errs {
		wg.Go(func() { errs[i] = s.work(ctx) })
	}
	wg.Wait()
	fmt.Printf("seeds %d to %d: %d requests compared; %d sequences differ, in %d ways\n", first, s.seed-1, s.compared, s.differed, len(s.found))
	for _, f := range s.found[:min(s.shrinks, len(s.found))] {
		errs = append(errs, s.keep(ctx, f))
	}
	if s.differed > 0 {
		errs = append(errs, errors.New("kafsim differs from Kafka"))
	}
	return errors.Join(errs...)
}

func (s *search) work(ctx context.Context) error {
	for seed, ok := s.next(); ok && ctx.Err() == nil; seed, ok = s.next() {
		sequence := generate.New(seed, stepsPerSeed)
		same, d, err := s.confirm(sequence)
		if err != nil {
			return fmt.Errorf("seed %d: %w", seed, err)
		}
		s.note(sequence, same, d)
	}
	return ctx.Err()
}

// confirm runs a sequence that differs once more, alone, because Kafka lets concurrent runs affect each other.
func (s *search) confirm(sequence generate.Sequence) (int, *engine.Difference, error) {
	s.turns.RLock()
	same, first, err := s.compare(sequence, false)
	s.turns.RUnlock()
	if first == nil {
		return same, nil, err
	}
	s.turns.Lock()
	defer s.turns.Unlock()
	same, second, err := s.compare(sequence, false)
	if second == nil {
		fmt.Printf("seed %d, only beside other runs: %v\n", sequence.Seed, first)
	}
	return same, second, err
}

func (s *search) next() (seed uint64, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.compared >= s.requests {
		return 0, false
	}
	s.seed++
	return s.seed - 1, true
}

func (s *search) note(sequence generate.Sequence, same int, d *engine.Difference) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.compared += same
	if d == nil {
		return
	}
	s.compared++
	s.differed++
	if !slices.ContainsFunc(s.found, func(f finding) bool { return kind(f.difference) == kind(*d) }) {
		s.found = append(s.found, finding{sequence, *d})
		fmt.Printf("seed %d: %v\n", sequence.Seed, d)
	}
}

// compare returns how many answers are the same before the first difference, if there is one.
func (s *search) compare(sequence generate.Sequence, shrinking bool) (int, *engine.Difference, error) {
	scenario, err := engine.Parse("generated", sequence.String())
	if err != nil {
		return 0, nil, err
	}
	scenario.Patience = 2 * time.Second
	kafsim, kafsimErr := simulated.Run(scenario)
	if kafsimErr != nil && shrinking {
		return 0, nil, kafsimErr // shrinking broke the sequence, so Kafka need not be asked
	}
	scenario.Patience = 20 * time.Second
	reference, kafkaErr := engine.Run(scenario, s.kafka)
	if differences := engine.Compare(reference, kafsim); len(differences) > 0 {
		return differences[0].Index, &differences[0], nil
	}
	return len(reference), nil, errors.Join(kafkaErr, kafsimErr)
}

var errorCode = regexp.MustCompile(`ErrorCode=\w+|^closed`)

// kind tells differences apart by their API and by the error codes that only one side gave.
func kind(d engine.Difference) string {
	api, _, _ := d.Kafka.API()
	kafka, kafsim := errorCode.FindAllString(d.Kafka.Outcome, -1), errorCode.FindAllString(d.Kafsim.Outcome, -1)
	only := func(a, b []string) []string {
		a = slices.DeleteFunc(slices.Clone(a), func(code string) bool { return slices.Contains(b, code) })
		return slices.Compact(slices.Sorted(slices.Values(a)))
	}
	return fmt.Sprint(api, only(kafka, kafsim), only(kafsim, kafka))
}

// keep shrinks a finding, and saves it as a scenario with Kafka's answers.
func (s *search) keep(ctx context.Context, f finding) error {
	fails := func(sequence generate.Sequence) bool {
		if ctx.Err() != nil {
			return false
		}
		_, d, _ := s.compare(sequence, true)
		return d != nil && kind(*d) == kind(f.difference)
	}
	if !fails(f.sequence) {
		fmt.Printf("seed %d: the difference did not come again\n", f.sequence.Seed)
		return nil
	}
	small := generate.Shrink(f.sequence, fails)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	path := filepath.Join(scenarioDir, "generated", fmt.Sprintf("seed-%d.scenario", small.Seed))
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(small.String()), 0o644)); err != nil {
		return err
	}
	fmt.Printf("wrote %s (%d steps)\n", path, len(small.Steps))
	scenario, err := engine.Parse(path, small.String())
	if err != nil {
		return err
	}
	t, err := engine.Run(scenario, s.kafka)
	if err != nil {
		return err
	}
	return scenario.Record(kafka.Release(scenario.Shape), t)
}
