//go:build linux

// Command bench measures kafsim beside kfake, Apache Kafka and a socket baseline.
// Each runs as its own process, they take turns within every round, and the table
// gives medians and kafsim's ratio to each. Run it from testdata/interop.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/spf13/cobra"
)

// The targets, in the order of the table's columns.
const (
	kafsim   = "kafsim"
	kfake    = "kfake"
	kafkaJVM = "kafka"
	warmJVM  = "kafka-warm"
	baseline = "baseline"
)

var allTargets = []string{kafsim, kfake, kafkaJVM, warmJVM, baseline}

func isKafka(target string) bool { return target == kafkaJVM || target == warmJVM }

type bench struct {
	targets     []string
	rounds      int
	kafkaRounds int
	mebibytes   int
	warmUp      int    // MiB
	binaries    string // a directory
	table       table
}

// A section measures some figures on one target, once.
type section struct {
	name    string
	targets []string
	run     func(*bench, context.Context, string) error
}

var sections = []section{
	{"start", []string{kafsim, kfake, kafkaJVM}, (*bench).startAndIdle},
	{"bulk", allTargets, (*bench).bulk},
	{"latency", []string{kafsim, kfake, kafkaJVM, baseline}, (*bench).latency},
	{"tools", []string{kafsim, kafkaJVM}, (*bench).tools},
	{"test", []string{kafsim, kfake, kafkaJVM}, (*bench).wholeTest},
	{"group", []string{kafsim, kfake}, (*bench).largeGroup},
	{"share", []string{kafsim, kfake}, (*bench).shareConsumption},
	{"scale", []string{kafsim}, (*bench).scale},
}

func main() {
	b := &bench{}
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	root := &cobra.Command{
		Use: fmt.Sprintf("bench %v", names), Short: "Measure kafsim beside its peers; every section unless some are named",
		ValidArgs: names, Args: cobra.OnlyValidArgs, SilenceUsage: true,
		RunE: func(cmd *cobra.Command, only []string) error { return b.run(cmd.Context(), only) },
	}
	root.Flags().StringSliceVar(&b.targets, "targets", allTargets, "what to measure")
	root.Flags().IntVar(&b.rounds, "rounds", 5, "how often to measure each figure")
	root.Flags().IntVar(&b.kafkaRounds, "kafka-rounds", 3, "the most rounds that start a JVM")
	root.Flags().IntVar(&b.mebibytes, "mib", 512, "how much the bulk and tools sections write")
	root.Flags().IntVar(&b.warmUp, "warm-up-mib", 1024, "how much kafka-warm writes and reads before it is measured")
	root.Flags().StringVar(&b.binaries, "keep", "", "a directory in which to keep the built programs, whose symbols a profiler needs")
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, only []string) (err error) {
	for _, target := range b.targets {
		if !slices.Contains(allTargets, target) {
			return fmt.Errorf("no target is called %q", target)
		}
	}
	if b.binaries == "" {
		b.binaries, err = os.MkdirTemp("", "kafsim-bench-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(b.binaries) }()
	}
	b.binaries, err = filepath.Abs(b.binaries)
	if err != nil {
		return err
	}
	if err := b.build(ctx); err != nil {
		return err
	}
	defer b.table.print(os.Stdout, b.targets) // what was measured before a failure is worth having
	for _, s := range sections {
		if len(only) == 0 || slices.Contains(only, s.name) {
			if err := b.runSection(ctx, s); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *bench) runSection(ctx context.Context, s section) error {
	for round := range b.rounds {
		for _, target := range s.targets {
			needsJava := isKafka(target) || s.name == "tools"
			if !slices.Contains(b.targets, target) || needsJava && round >= b.kafkaRounds {
				continue
			}
			fmt.Fprintf(os.Stderr, "%s, round %d: %s\n", s.name, round+1, target)
			if err := s.run(b, ctx, target); err != nil {
				return fmt.Errorf("%s on %s: %w", s.name, target, err)
			}
		}
	}
	return nil
}
