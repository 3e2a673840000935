package main

import (
	"cmp"
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/kafsim/kafsim/broker/explore"
)

// unshareable names the flags that are not read from variables, since every cluster would get the same value.
var unshareable = []string{"port", "ports", "http-port", "registry-port", "advertise", "listener", "data-dir", "ready-file"}

// embed sets the flags up for one of the many clusters that a test library may start at once.
func (f *startFlags) embed() {
	f.embedded, f.pinned, f.warnings = true, fixedPorts, &startWarnings{}
	if !f.set.Changed("port") {
		f.opts.Port = 0
	}
	if !f.set.Changed("http-port") {
		f.httpPort = 0
	}
}

// serveEmbedded is kafsim --embedded.
func serveEmbedded(cmd *cobra.Command, flags *startFlags, planFile string) error {
	ctx, release := untilStopped(cmd.Context())
	defer release()
	flags.embed()
	if !flags.set.Changed("log-level") {
		flags.logLevel = "warn"
	}
	if planFile != "" {
		return replayEmbedded(ctx, cmd, flags, planFile)
	}
	if err := flags.resolve(cmd); err != nil {
		return err
	}
	_, err := lendOnce(ctx, newLibrary(cmd), flags)
	return unlessStopped(ctx, err)
}

// lendOnce runs the library's test on a cluster with no plan of its own.
func lendOnce(ctx context.Context, l *library, flags *startFlags) (answerLine, error) {
	running, err := flags.start()
	if err != nil {
		return answerLine{}, err
	}
	answer, err := l.lend(ctx, flags, running, 0)
	if err == nil {
		warnOfUnusedFaults(l.errOut, running.cluster)
	}
	running.stop()
	return answer, cmp.Or(running.lastSaveError(), err)
}

// unlessStopped drops the errors that only say that a signal, or the library's end, has stopped the cluster.
func unlessStopped(ctx context.Context, err error) error {
	if errors.Is(err, errLibraryGone) || ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		return nil
	}
	return err
}

// replayEmbedded fails if the plan shows a mistake, and also if a step never fires, since it then guards nothing.
func replayEmbedded(ctx context.Context, cmd *cobra.Command, flags *startFlags, planFile string) error {
	plan, err := flags.resolveWithPlan(cmd, planFile)
	if err != nil {
		return err
	}
	name := cmp.Or(os.Getenv(exploreNameVariable), "the test")
	result, err := explore.Replay(ctx, plan.OnAnyCluster(), newLibrary(cmd).test(ctx, flags, name))
	if err != nil || ctx.Err() != nil {
		return unlessStopped(ctx, err)
	}
	p := newPage(cmd.ErrOrStderr())
	defer func() { _ = p.flush() }()
	for _, reason := range result.Unfired {
		p.line("kafsim: %s", reason)
	}
	printVerdict(p, result)
	if result.Failure != nil || len(result.Unfired) > 0 {
		return foundFailures
	}
	return nil
}
