package main

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/child"
)

// This file puts a cluster under a plan, for explore, run --plan and --embedded.

// exploreNameVariable names the cluster of a kafsim that an explored command starts.
const exploreNameVariable = "KAFSIM_EXPLORE_NAME"

// runUnderPlan runs a command on a new cluster.
func runUnderPlan(ctx context.Context, flags startFlags, run *explore.Run, command child.Command) (int, error) {
	joining, err := run.Environment()
	if err != nil {
		return 0, err
	}
	return onPlannedCluster(flags, run, func(running *instance) (int, error) {
		command.Env = append(flags.environment(running), joining)
		status, err := command.Run(ctx)
		if err != nil {
			return status, fmt.Errorf("cannot run the command: %w", err)
		}
		return status, nil
	})
}

// onPlannedCluster runs a test on a new cluster that follows the run's plan.
func onPlannedCluster(flags startFlags, run *explore.Run, test func(*instance) (status int, err error)) (int, error) {
	flags.opts.Seed, flags.underPlan = run.Plan.Seed, true
	running, err := flags.start()
	if err != nil {
		return 0, err
	}
	defer running.stop()
	detach, err := run.Attach(running.cluster)
	if err != nil {
		return 0, err
	}
	defer detach()
	if run.Plan.OneAddress {
		running.Bootstrap = running.cluster.Addrs()[0]
	}
	return test(running)
}

// joinRun puts the cluster under the plan of the command that has started this process, if that is being explored.
func (i *instance) joinRun(f *startFlags) error {
	if f.underPlan {
		return nil
	}
	leave, err := explore.Join(i.cluster, cmp.Or(f.name, os.Getenv(exploreNameVariable)))
	if err != nil {
		return err
	}
	i.leaveRun = func() {
		if err := leave(); err != nil {
			f.opts.Logger.Error(fmt.Sprintf("cannot hand the trace to kafsim explore: %v", err))
		}
	}
	return nil
}
