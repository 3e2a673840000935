package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/child"
)

// replay is run --plan. A flag, variable or settings file beats what the plan says of the cluster.
func replay(cmd *cobra.Command, flags *startFlags, path string, audit *broker.AuditOptions, args []string) error {
	plan, err := explore.ReadPlan(path)
	if err != nil {
		return err
	}
	if !flags.set.Changed("brokers") {
		flags.opts.Brokers = exploreBrokers
		if plan.Brokers > 0 {
			flags.opts.Brokers = plan.Brokers
		}
	}
	if !flags.set.Changed("seed") {
		flags.opts.Seed = plan.Seed
	}
	flags.env = slices.Concat(flags.env, plan.Env)
	if err := flags.resolve(cmd); err != nil {
		return err
	}
	plan.Seed = flags.opts.Seed
	if audit != nil {
		plan.Audit = explore.AuditOf(*audit)
	}
	stderr, status := cmd.ErrOrStderr(), 0
	result, err := explore.Replay(cmd.Context(), plan, func(ctx context.Context, run *explore.Run) (_ int, err error) {
		status, err = runUnderPlan(ctx, *flags, run, child.Command{
			Args: args, Stdin: cmd.InOrStdin(), PassSignals: true,
			Stdout: io.MultiWriter(run.Output, cmd.OutOrStdout()), Stderr: io.MultiWriter(run.Output, stderr),
		})
		return status, err
	})
	if err != nil && status != 0 {
		_, _ = fmt.Fprintln(stderr, "kafsim:", escape(err.Error()))
		return exitStatus(status)
	} else if err != nil {
		return err
	}
	p := newPage(stderr)
	defer func() { _ = p.flush() }()
	for _, reason := range result.Unfired {
		p.line("kafsim: warning: %s", reason)
	}
	if result.ClientFault != "" {
		p.line("kafsim: warning: this is no failure: the run %s", result.ClientFault)
	}
	if result.Excused {
		p.line("kafsim: the plan passes: the command failed on an error that cannot be retried, as it may, and lost no write in silence")
	}
	if result.Failure == nil {
		return nil
	}
	p.line("kafsim: %s", result.Failure.Summary)
	printExplanation(p, *result.Failure)
	if result.Failure.How == "failed" {
		return exitStatus(result.Status)
	}
	return foundFailures
}

// joinRun puts the cluster under the plan of the command that has started this process, if that is being explored.
func (i *instance) joinRun(f *startFlags) error {
	if f.underPlan {
		return nil
	}
	leave, err := explore.Join(i.cluster, os.Getenv(explore.NameVariable))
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
