package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker"
	"github.com/kafsim/kafsim/broker/explore"
	"github.com/kafsim/kafsim/cmd/kafsim/internal/child"
)

// resolveWithPlan reads a plan, and resolves the flags. A flag, variable or settings file beats what the plan says of the cluster.
func (f *startFlags) resolveWithPlan(cmd *cobra.Command, path string) (explore.Plan, error) {
	plan, err := explore.ReadPlan(path)
	if err != nil {
		return plan, err
	}
	if !f.set.Changed("brokers") {
		f.opts.Brokers = cmp.Or(plan.Brokers, exploreBrokers)
	}
	if !f.set.Changed("seed") {
		f.opts.Seed = plan.Seed
	}
	f.env = slices.Concat(f.env, plan.Env)
	err = f.resolve(cmd)
	plan.Seed = f.opts.Seed
	return plan, err
}

// replay is run --plan.
func replay(cmd *cobra.Command, flags *startFlags, path string, audit *broker.AuditOptions, args []string) error {
	plan, err := flags.resolveWithPlan(cmd, path)
	if err != nil {
		return err
	}
	if audit != nil {
		plan.Audit = (*explore.Audit)(audit)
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
	printVerdict(p, result)
	if result.Failure == nil {
		return nil
	}
	if result.Failure.How == "failed" {
		return exitStatus(result.Status)
	}
	return foundFailures
}

func printVerdict(p *page, result explore.Replayed) {
	if result.ClientFault != "" {
		p.line("kafsim: warning: this is no failure: the run %s", resultNotes[result.ClientFault])
	}
	if result.Excused {
		p.line("kafsim: the plan passes: the command failed on an error that cannot be retried, as it may, and lost no write in silence")
	}
	if result.Failure != nil {
		p.line("kafsim: %s", result.Failure.Summary)
		printExplanation(p, *result.Failure)
	}
}
