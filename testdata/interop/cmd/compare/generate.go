package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/engine/simulated"
	"github.com/kafsim/kafsim/testdata/interop/generate"
	"github.com/kafsim/kafsim/testdata/interop/kafka"
)

const (
	stepsPerSeed = 800
	// roundsPerCluster bounds the groups that earlier rounds leave behind, which slow Kafka down.
	roundsPerCluster = 12
)

// search runs generated sequences on both targets, a round of seeds at a time.
type search struct {
	goals   map[generate.Kind]*int
	results generate.Results
	skip    uint64
	tries   int
	again   bool

	kafka  *kafka.Cluster
	rounds int // that kafka has run
}

func (s *search) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	s.goals = map[generate.Kind]*int{
		generate.One:   flags.Int("one", 50_000, "how many requests to compare on one broker"),
		generate.ACLs:  flags.Int("acls", 25_000, "how many on one broker with ACLs"),
		generate.Three: flags.Int("three", 25_000, "how many on three brokers that stop and start"),
	}
	flags.StringVar((*string)(&s.results), "results", "", "keep verdicts and Kafka's answers in this `folder`, and go on from what it has")
	flags.Uint64Var(&s.skip, "skip", 0, "leave out this many `rounds` of 32 seeds, so that several commands can fill one folder")
	flags.IntVar(&s.tries, "tries", 3, "how often to ask Kafka before a seed stays inconclusive; 0 starts no Kafka")
	flags.BoolVar(&s.again, "again", false, "compare kafsim with the kept answers of the seeds that agreed, too")
}

func generateCommand() *cobra.Command {
	var s search
	cmd := &cobra.Command{
		Use:   "generate",
		Short: "Run random requests on Kafka and kafsim, and print the differences",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return s.run(cmd.Context()) },
	}
	s.addFlags(cmd)
	return cmd
}

func (s *search) run(ctx context.Context) error {
	debug.SetGCPercent(400) // replies' trees are garbage at once
	if s.results == "" {
		dir, err := os.MkdirTemp("", "kafsim-generate-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		s.results = generate.Results(dir)
	}
	var errs []error
	for _, kind := range generate.Kinds {
		errs = append(errs, s.runKind(ctx, kind))
	}
	return errors.Join(errs...)
}

// tally sums the entries of one kind.
type tally struct {
	requests, retried int
	seeds             map[generate.Outcome]int
}

func (s *search) runKind(ctx context.Context, kind generate.Kind) error {
	defer s.closeKafka()
	t := tally{seeds: map[generate.Outcome]int{}}
	for first := s.skip * generate.RoundSize; t.requests < *s.goals[kind]; first += generate.RoundSize {
		before, began := t.requests, time.Now()
		entries, err := s.round(ctx, kind, first)
		if err != nil {
			return fmt.Errorf("%s, from seed %d: %w", kind, first, err)
		}
		for i, e := range entries {
			if e.Tries == 0 {
				continue
			}
			t.requests += e.Requests
			t.seeds[e.Outcome]++
			if e.Outcome != generate.Agrees {
				fmt.Printf("%s %d %s: %s\n", kind, first+uint64(i), e.Outcome, strings.Join(e.Notes, "\n"))
			} else if e.Notes != nil {
				t.retried++
			}
		}
		if t.requests == before && s.tries == 0 {
			break
		} else if t.requests == before {
			return fmt.Errorf("%s: no seed from %d on came to a verdict", kind, first)
		}
		fmt.Printf("%s to seed %d, in %.0f s: %d requests are equal; %d seeds agree (%d not on Kafka's first run), %d differ, %d are inconclusive\n",
			kind, first+generate.RoundSize-1, time.Since(began).Seconds(), t.requests,
			t.seeds[generate.Agrees], t.retried, t.seeds[generate.Differs], t.seeds[generate.Inconclusive])
	}
	if t.seeds[generate.Differs] > 0 {
		return fmt.Errorf("%s: kafsim differs from Kafka", kind)
	}
	return nil
}

// seed is one of a round.
type seed struct {
	sequence generate.Sequence
	scenario *engine.Scenario
	kafka    []generate.Try
	entry    *generate.Entry
}

// round brings each seed of a round to its verdict, and asks Kafka only what the results lack.
func (s *search) round(ctx context.Context, kind generate.Kind, first uint64) ([]generate.Entry, error) {
	entries := make([]generate.Entry, generate.RoundSize)
	var open []*seed
	for i := range entries {
		sequence := generate.New(kind, first+uint64(i), stepsPerSeed)
		var err error
		entries[i], err = s.results.Entry(sequence)
		if err != nil {
			return nil, err
		}
		if entries[i].Outcome == generate.Agrees && !s.again {
			continue
		}
		scenario, parseErr := engine.Parse(fmt.Sprint(kind, "-", sequence.Seed), sequence.String())
		tries, err := s.results.Tries(sequence)
		if err := errors.Join(parseErr, err); err != nil {
			return nil, err
		}
		open = append(open, &seed{sequence, scenario, tries, &entries[i]})
	}
	for {
		if err := errors.Join(ctx.Err(), s.judgeAll(open)); err != nil {
			return nil, err
		}
		var undecided []*seed
		for _, one := range open {
			if (one.kafka == nil || one.entry.Outcome == generate.Inconclusive) && len(one.kafka) < s.tries {
				undecided = append(undecided, one)
			}
		}
		open = undecided
		if open == nil {
			return entries, nil
		}
		if err := s.ask(ctx, open); err != nil {
			return nil, err
		}
	}
}

func (s *search) judgeAll(seeds []*seed) error {
	errs := make([]error, len(seeds))
	var wg sync.WaitGroup
	for i, one := range seeds {
		if one.kafka != nil {
			wg.Go(func() { errs[i] = s.judge(one) })
		}
	}
	wg.Wait()
	return errors.Join(errs...)
}

// judge runs kafsim twice before it says that a seed differs, since load can break off that run too.
func (s *search) judge(one *seed) error {
	verdict := generate.Judge(one.kafka, asTry(simulated.Run(one.scenario)))
	if verdict.Outcome == generate.Differs {
		second := generate.Judge(one.kafka, asTry(simulated.Run(one.scenario)))
		if second.Outcome != verdict.Outcome || second.Requests != verdict.Requests {
			verdict = generate.Verdict{Outcome: generate.Inconclusive, Notes: append(verdict.Notes, "kafsim's second run went another way")}
		}
	}
	*one.entry = generate.Entry{Verdict: verdict, Tries: len(one.kafka)}
	return s.results.SetEntry(one.sequence, *one.entry)
}

func asTry(t engine.Transcript, err error) generate.Try {
	if err != nil {
		return generate.Try{Transcript: t, Error: err.Error()}
	}
	return generate.Try{Transcript: t}
}

// ask runs the seeds together on Kafka, and keeps its answers.
func (s *search) ask(ctx context.Context, seeds []*seed) (err error) {
	if s.rounds == roundsPerCluster {
		s.closeKafka()
	}
	if s.kafka == nil {
		s.kafka, err = kafka.Start(ctx, seeds[0].scenario.Shape)
		if err != nil {
			return fmt.Errorf("start Kafka: %w", err)
		}
	}
	s.rounds++
	var scenarios []*engine.Scenario
	for _, one := range seeds {
		scenarios = append(scenarios, one.scenario)
	}
	var results []engine.Result
	done := make(chan error, 1)
	go func(target engine.Target) {
		var err error
		results, err = engine.RunTogether(scenarios, target)
		done <- err
	}(s.kafka)
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-done:
		if err != nil {
			fmt.Printf("Kafka will be replaced: %v\n", errors.Join(err, s.kafka.Complaints()))
			s.closeKafka()
		}
	}
	for i, one := range seeds {
		one.kafka = append(one.kafka, asTry(results[i].Transcript, results[i].Err))
		if err := s.results.SetTries(one.sequence, one.kafka); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) closeKafka() {
	if s.kafka != nil {
		s.kafka.Close()
	}
	s.kafka, s.rounds = nil, 0
}
