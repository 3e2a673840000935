// Command compare records Apache Kafka's answers to the scenarios and compares
// kafsim with a running Kafka. Run it from testdata/interop.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/testdata/engine"
	"github.com/kafsim/kafsim/testdata/interop/kafka"
)

const scenarioDir = "../scenarios"

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	root := &cobra.Command{Use: "compare", Short: "Compare kafsim with Apache Kafka", SilenceUsage: true}
	root.AddCommand(recordCommand(), serveCommand(), liveCommand(), generateCommand(), sequenceCommand())
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		os.Exit(1)
	}
}

// load returns the scenarios whose names contain one of the filters, or all if there is none.
func load(filters []string) ([]*engine.Scenario, error) {
	scenarios, err := engine.Load(scenarioDir, func(name string) bool {
		return len(filters) == 0 || slices.ContainsFunc(filters, func(f string) bool { return strings.Contains(name, f) })
	})
	if err == nil && len(scenarios) == 0 {
		err = fmt.Errorf("no scenario in %s matches %q", scenarioDir, filters)
	}
	return scenarios, err
}

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve [SCENARIO]",
		Short: "Keep a Kafka running for the other commands: the default one, or one with a scenario's settings",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			shape := engine.Shape{Brokers: 1}
			if len(args) > 0 {
				scenarios, err := load(args)
				if err != nil {
					return err
				}
				shape = scenarios[0].Shape
			}
			if shape.Brokers > 1 {
				return fmt.Errorf("%s needs %d brokers; only one can be served", args[0], shape.Brokers)
			}
			return kafka.Serve(cmd.Context(), shape, func(addrs []string) {
				fmt.Printf("Kafka %s is at %s; process %d\n", kafka.Release(shape), addrs[0], os.Getpid())
			})
		},
	}
}
